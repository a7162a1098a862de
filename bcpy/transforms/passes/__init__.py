"""One file a pass. A pass is any callable that takes a module and a `Log`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from bcpy.errors import UsageError
from bcpy.text import nearest, printable

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function

NAMES = ("dce", "drop-convergent", "propagate-convergent", "strip-tokens", "inline")


class Note(NamedTuple):
    """What a pass did in a function, or why it left a candidate alone."""

    pass_name: str
    function: str
    message: str
    is_change: bool


class Log:
    """`counts` and `warnings` are always kept; `notes` only when it is verbose."""

    def __init__(self, *, is_verbose: bool = False) -> None:
        self.is_verbose = is_verbose
        self.pass_name = ""
        self.notes: list[Note] = []
        self.warnings: list[Note] = []
        self.counts: dict[str, int] = {}

    def count(self, what: str, number: int = 1) -> None:
        """Adds to a total for the closing summary, such as "instructions removed"."""
        if number:
            self.counts[what] = self.counts.get(what, 0) + number

    def did(self, function: Function, message: str) -> None:
        if self.is_verbose:
            self.notes.append(Note(self.pass_name, function.name, message, True))

    def left(self, function: Function, reason: str) -> None:
        if self.is_verbose:
            self.notes.append(Note(self.pass_name, function.name, reason, False))

    def warn(self, function: Function, message: str) -> None:
        """For what the user must hear without asking, such as a body that is opaque."""
        self.warnings.append(Note(self.pass_name, function.name, message, False))


Pass = Callable[["Module", Log], None]


def find_pass(name: str) -> Pass:
    """A built-in pass: the function `run` of the file that is named after it."""
    if name not in NAMES:
        choices = nearest(name, NAMES) or NAMES
        raise UsageError(
            f"there is no pass {printable(name)}; did you mean {' or '.join(choices)}?"
        )
    run: Pass = import_module(f"{__name__}.{name.replace('-', '_')}").run
    return run
