"""One input and one output, either of which may be `-`."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bcpy.atomic import Data
from bcpy.batch.discovery import STANDARD_STREAM
from bcpy.batch.outputs import write_output
from bcpy.batch.runs import holds_bitcode
from bcpy.cli.output import naming
from bcpy.errors import RefusedError, UsageError
from bcpy.file import File, load
from bcpy.pages import Loaded, read_whole


def check_standard_input() -> None:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("- reads standard input, but nothing is piped into it")


def read_bytes(path: str) -> bytes:
    if path == STANDARD_STREAM:
        check_standard_input()
        return sys.stdin.buffer.read()
    with open(path, "rb") as stream:
        return stream.read()


def read_input(path: str) -> Loaded:
    return read_bytes(path) if path == STANDARD_STREAM else read_whole(path)


@contextmanager
def opened(path: str) -> Iterator[File]:
    """Loads a file that holds bitcode. Errors inside the `with` block get the file's name."""
    with naming(path):
        file = load(read_bytes(path) if path == STANDARD_STREAM else path)
        holds_bitcode(file.container, is_required=True)
        yield file
        if not file.container.is_complete:
            raise RefusedError(file.container.refusal)


def check_binary_output(path: str, *, as_json: bool = False) -> None:
    """Call this before the work, so that wrong usage costs no time."""
    if path == STANDARD_STREAM and as_json:
        raise UsageError("-o - and --json both need standard output; give -o a file")
    if _is_terminal(path):
        raise UsageError("bitcode is not written to a terminal; redirect it, or give -o a file")


def _is_terminal(path: str) -> bool:
    if path == STANDARD_STREAM:
        return sys.stdout.isatty()
    if not os.path.exists(path) or not stat.S_ISCHR(os.stat(path).st_mode):
        return False
    with open(path, "ab") as device:
        return device.isatty()


def write_binary(path: str, data: Data) -> None:
    """Atomically, and durably if it replaces a file."""
    check_binary_output(path)
    write_output(path, data, durable=os.path.exists(path))
