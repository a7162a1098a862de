"""`bcpy reduce`"""

import os
import sys
import time
from typing import TYPE_CHECKING, Annotated

from typer import Option

from bcpy.batch.discovery import STANDARD_STREAM
from bcpy.cli.files import check_binary_output, opened, write_binary
from bcpy.cli.options import InputFile, Json
from bcpy.cli.output import INTERRUPTED, OK, note, print_json
from bcpy.errors import RefusedError, UsageError
from bcpy.text import counted, printable

if TYPE_CHECKING:
    from bcpy.transforms.reduce import Reduction
    from bcpy.transforms.reduction.items import PlacedAttribute

_SECONDS_BETWEEN_NOTES = 1.0
_SLOTS = {"function": "", "return": ", return"}


def command(
    path: InputFile,
    test: Annotated[
        str,
        Option(
            metavar="CMD",
            help="Gets a candidate's path as its last argument, and exits 0 if it is interesting. "
            "It is split into words, but no shell runs it.",
        ),
    ],
    out: Annotated[
        str, Option("-o", "--output", metavar="OUT", help="The reduced file, or - for stdout.")
    ],
    jobs: Annotated[
        int, Option("-j", "--jobs", metavar="N", min=1, help="Tests to run at once.")
    ] = 1,
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Kill a test after this long; it is then not interesting."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Remove every attribute that a test does not need, and print those that remain.

    Every candidate is valid IR, and only its attributes differ from the input's. Ctrl-C writes the
    best result so far.

    Examples:
      bcpy reduce crash.bc --test ./crashes.sh -o reduced.bc
      bcpy reduce crash.bc --test 'python3 check.py --cpu gfx90a' -j 4 --timeout 60 -o reduced.bc
    """
    import signal

    from bcpy.transforms.reduce import NotInterestingError, reduce
    from bcpy.transforms.reduction.command import CommandTest

    _check_output(out, as_json)
    name = "candidate.bc" if path == STANDARD_STREAM else os.path.basename(path)
    runner = CommandTest(test, timeout, name)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    watcher, is_interrupted = _Watcher(), False
    try:
        with runner, opened(path) as file:
            try:
                reduce(file, runner, jobs=jobs, progress=watcher)
            except NotInterestingError as error:
                raise RefusedError(f"{error}: {runner.last_failure}") from None
    except KeyboardInterrupt:
        if watcher.best is None:
            raise
        is_interrupted = True
    finally:
        if watcher.best is not None and (watcher.has_shrunk or sys.exception() is None):
            write_binary(out, watcher.best.data)
    assert watcher.best is not None
    _print_result(watcher.best, path, out, as_json, is_interrupted, runner.timeouts)
    return INTERRUPTED if is_interrupted else OK


def _check_output(out: str, as_json: bool) -> None:
    """A reduction may take hours, and must not then find that it has nowhere to go."""
    check_binary_output(out, as_json=as_json)
    if out == STANDARD_STREAM:
        return
    if os.path.isdir(out) or not os.path.basename(out):
        raise UsageError(f"-o takes a file, and {out!r} is not one")
    folder = os.path.dirname(out) or os.curdir
    if not os.path.isdir(folder):
        raise RefusedError(f"{out}: the folder {folder} does not exist")
    if not os.access(out if os.path.exists(out) else folder, os.W_OK):
        raise RefusedError(f"{out}: it cannot be written")


class _Watcher:
    """Keeps the best result, and says now and then how far it has come."""

    def __init__(self) -> None:
        self.best: Reduction | None = None
        self.has_shrunk = False
        self._due = time.monotonic() + _SECONDS_BETWEEN_NOTES

    def __call__(self, best: "Reduction") -> None:
        self.best, self.has_shrunk = best, best.count < best.initial_count
        if time.monotonic() >= self._due:
            note(_tally(best))
            self._due = time.monotonic() + _SECONDS_BETWEEN_NOTES


def _tally(best: "Reduction") -> str:
    runs = counted(best.runs, "test run")
    return f"{best.count:,} of {best.initial_count:,} attributes remain after {runs}"


def _print_result(
    best: "Reduction", path: str, out: str, as_json: bool, is_interrupted: bool, timeouts: int
) -> None:
    if as_json:
        print_json(
            {
                "file": path,
                "output": out,
                "initial_count": best.initial_count,
                "count": best.count,
                "runs": best.runs,
                "timeouts": timeouts,
                "interrupted": is_interrupted,
                "attributes": [each._asdict() for each in best.attributes],
            }
        )
    elif not is_interrupted:
        stream = sys.stderr if out == STANDARD_STREAM else sys.stdout
        for each in best.attributes:
            print(printable(f"{_place(each)}: {each.attribute}"), file=stream)
    ending = f"; {timeouts:,} timed out" if timeouts else ""
    note(f"{'interrupted: ' * is_interrupted}{_tally(best)}{ending}")
    if best.initial_count and not best.count:
        note("the test passes with no attributes at all; check that it can fail")


def _place(found: "PlacedAttribute") -> str:
    place = f"module {found.module}, @{found.name}" if found.module else f"@{found.name}"
    if found.place == "call":
        target = f" to @{found.callee}" if found.callee else ""
        place += f", call{target} (instruction {found.instruction})"
    return place + _SLOTS.get(str(found.slot), f", parameter {found.slot}")
