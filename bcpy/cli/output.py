"""Results go to standard output, all else to standard error, and errors become exit statuses."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from typing import Any, TextIO

from bcpy.batch.outcomes import describe
from bcpy.errors import Error, UsageError
from bcpy.text import printable

OK, FAILED, WRONG_USAGE = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE

_COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # the shell closed it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        elif isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painter(stream: TextIO | None = None) -> Callable[[str, str], str]:
    """Gives `paint(text, colour)` for a stream, by default standard output."""
    return _painted if has_colour(stream or sys.stdout) else _plain


def _painted(text: str, colour: str) -> str:
    return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"


def _plain(text: str, _colour: str) -> str:
    return text


def print_json(value: Any) -> None:
    """One line of ASCII. A byte of a name that is not UTF-8 becomes a lone surrogate."""
    import json

    print(json.dumps(value))


def note(message: str) -> None:
    """A line for the person, on standard error. It is escaped here."""
    sys.stdout.flush()  # keeps the order where both lead to one place
    print(printable(message), file=sys.stderr)


def report_error(message: str) -> None:
    sys.stdout.flush()
    _print_error(message)


def _print_error(message: str) -> None:
    print(f"{painter(sys.stderr)('error:', 'red')} {printable(message)}", file=sys.stderr)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Puts a file's name in front of any error about it. Bodies are read late, so keep all the
    work on the file inside."""
    try:
        yield
    except UsageError:
        raise
    except Error as error:
        raise Error(f"{display_name(path)}: {error}") from None


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def exit_status(command: Callable[[], int | None]) -> int:
    """Runs a command, and reports what it raises in one line."""
    try:
        status = command() or OK
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        status, message = PIPE_CLOSED, ""
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "interrupted"
    except Exception as error:
        status, message = WRONG_USAGE if isinstance(error, UsageError) else FAILED, describe(error)
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message:
        with suppress(OSError):
            _print_error(message)
    return status
