"""Runs the real command in a process of its own."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import bcpy as package
import bcpy_schemas

COMMAND = [sys.executable, "-P", "-m", "bcpy"]

# The child runs the same copy of bcpy as the tests do, compiled or not.
_ROOTS = [str(Path(module.__file__).parents[1]) for module in (package, bcpy_schemas)]
ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join(_ROOTS), "TERM": "xterm"}
ENVIRONMENT.pop("NO_COLOR", None)


class Result(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


def command_line(*arguments):
    return [*COMMAND, *map(str, arguments)]


def run(*arguments, status=0, stdin=b"", **options):
    """Checks the exit status, unless `status` is None, and that there was no traceback."""
    options = {"env": ENVIRONMENT, "stdout": subprocess.PIPE, "timeout": 300, **options}
    done = subprocess.run(command_line(*arguments), input=stdin, stderr=subprocess.PIPE, **options)
    result = Result(done.returncode, done.stdout or b"", done.stderr.decode())
    assert "Traceback" not in result.err and "PYTHONDEVMODE" not in result.err, result.err
    assert status in (None, result.status), f"exit {result.status}: {result.err}"
    return result


def run_on_terminal(*arguments, **options):
    """The exit status, and all that the terminal was sent."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    options = {"env": ENVIRONMENT, **streams, **options}
    with subprocess.Popen(command_line(*arguments), **options) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux reports the other side's closing as an error
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()
