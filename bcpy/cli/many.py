"""What the commands that take many files share: inputs, workers, progress and failures."""

import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, Protocol, Self, TypeVar

from bcpy.batch.discovery import STANDARD_STREAM, parse_path_list
from bcpy.batch.runs import RunOptions
from bcpy.cli import output
from bcpy.cli.files import check_standard_input, read_bytes
from bcpy.cli.progress import Progress
from bcpy.errors import UsageError
from bcpy.text import printable

_LINES_AT_ONCE = 1000


class _Result(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def error(self) -> str | None: ...


Result = TypeVar("Result", bound=_Result)


class Run(ExitStack):
    """Inside its `with` block, print through it, so that the progress bar makes room."""

    def __init__(
        self,
        paths: list[str] | None,
        files_from: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        super().__init__()
        self.paths = paths or []
        self.listed = _listed(self.paths, files_from)
        self.failures = 0
        self._scheduler = scheduler
        self._progress = Progress()
        self.options: RunOptions = {"jobs": jobs}
        if sys.stderr.isatty():
            self.options["progress"] = self._progress

    def __enter__(self) -> Self:
        self.callback(self._progress.hide)
        if self._scheduler is not None:
            from bcpy.batch.cluster import dask_executor

            self.options["executor"] = self.enter_context(dask_executor(self._scheduler))
        return self

    def each(self, results: Generator[Result, None, None]) -> Iterator[Result]:
        """Reports a file's error once the caller has shown whatever else it has."""
        for result in self.enter_context(closing(results)):
            yield result
            if result.error:
                self.failures += 1
                self._progress.hide()
                output.report_error(f"{output.display_name(result.path)}: {result.error}")

    def print(self, lines: Iterable[str]) -> None:
        lines = iter(lines)
        while some := list(islice(lines, _LINES_AT_ONCE)):
            self._progress.hide()
            print("\n".join(some))

    def print_json(self, value: Any) -> None:
        self._progress.hide()
        output.print_json(value)

    def note(self, message: str) -> None:
        self._progress.hide()
        output.note(message)


def module_label(path: str, member: str, number: int) -> str:
    """`lib.a(k.o)` as a linker writes it, or `k.bc(module 1)`. It is escaped."""
    part = member or (f"module {number}" if number else "")
    return printable(output.display_name(path) + (f"({part})" if part else ""))


def module_keys(path: str, member: str, number: int) -> dict[str, Any]:
    return {"file": path, "module": number} | ({"member": member} if member else {})


def opaque_note(label: str, function: str, reason: str) -> str:
    return f"warning: {label}: the calls in @{function} are not known: {reason}"


def _listed(paths: list[str], files_from: str | None) -> list[str]:
    if STANDARD_STREAM in paths:
        if files_from == STANDARD_STREAM:
            raise UsageError("standard input cannot be both an input and the list of files")
        check_standard_input()
    if files_from is not None:
        return parse_path_list(read_bytes(files_from))
    if not paths:
        raise UsageError("give a file, a folder, - for standard input, or --files-from")
    return []
