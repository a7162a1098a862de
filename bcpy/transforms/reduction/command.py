"""A program as the test of whether a candidate is interesting."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, mkdtemp
from typing import IO, Self

from bcpy.errors import UsageError
from bcpy.text import decode, printable

_TAIL_BYTES = 300  # of what a test printed, for a message


class CommandTest:
    """Call it with a candidate's bytes, inside a `with` block. Threads may call it at once.

    A string is split into words as a shell would, but no shell runs it. The path of the candidate,
    which ends in `name`, is added as the last word. Exit status 0 means interesting, and a run
    that lasts `timeout` seconds is killed and is not. Leaving the block kills what still runs.
    """

    def __init__(
        self, command: str | Sequence[str], timeout: float | None = None, name: str = "candidate.bc"
    ) -> None:
        try:
            self._words = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise UsageError(f"cannot split the test into words: {str(error).lower()}") from None
        if not self._words:
            raise UsageError("the test is empty; give a program and its arguments")
        if timeout is not None and not timeout > 0:
            raise UsageError("the timeout must be more than 0 seconds")
        self._timeout = timeout and min(timeout, threading.TIMEOUT_MAX)
        self._name = name
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._folder: TemporaryDirectory[str] | None = None
        self.timeouts = 0
        self.last_failure = ""
        """How the latest run that was not interesting ended."""

    def __enter__(self) -> Self:
        self._folder = TemporaryDirectory(prefix="bcpy-reduce-", ignore_cleanup_errors=True)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            folder, self._folder = self._folder, None
            running = list(self._running)
        for process in running:
            _kill_group(process)
            process.wait()
        if folder is not None:
            folder.cleanup()

    def __call__(self, data: bytes) -> bool:
        with TemporaryFile() as log:
            with self._lock:
                if self._folder is None:
                    raise UsageError("a CommandTest runs only inside its `with` block")
                # A folder for each run keeps apart what tests write beside their input.
                path = Path(mkdtemp(dir=self._folder.name), self._name)
                path.write_bytes(data)
                process = self._start(path, log)
                self._running.add(process)
            failure = self._wait(process)
            self._running.discard(process)
            shutil.rmtree(path.parent, ignore_errors=True)
            if failure:
                self.last_failure = failure + _last_line(log)
        return not failure

    def _start(self, path: Path, log: IO[bytes]) -> subprocess.Popen[bytes]:
        """In a session of its own, Ctrl-C cannot end a test and so pass for its verdict."""
        try:
            return subprocess.Popen(
                [*self._words, path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            program = printable(self._words[0])
            is_here = isinstance(error, FileNotFoundError) and os.path.isfile(self._words[0])
            hint = f"; write ./{program}" if is_here and os.sep not in program else ""
            raise UsageError(f"cannot run the test {program}: {error.strerror}{hint}") from None

    def _wait(self, process: subprocess.Popen[bytes]) -> str:
        """How it failed, if it did. `wait(timeout)` would poll, and slow every quick test."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill_group(process)

        timer = threading.Timer(self._timeout or 0, expire)
        if self._timeout:
            timer.start()
        try:
            status = process.wait()
        finally:
            timer.cancel()
        if status and expired.is_set():
            with self._lock:
                self.timeouts += 1
            return f"the test was still running after {self._timeout:g} s"
        if status < 0:
            return f"the test was killed by signal {-status}"
        return f"the test exited with {status}" if status else ""


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
    line = decode(log.read()).strip().rpartition("\n")[2]
    return f": {printable(line)}" if line else ""
