"""Local worker processes that answer item by item, so that a death is pinned on one item.

The standard pools will not do: when one worker dies they hang, or fail all the work in flight
without saying which of it was done.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

from bcpy.batch.outcomes import Lost, attempt

CHUNKS_AHEAD_PER_WORKER = 16
"""How far the work may run ahead of the result that the caller waits for."""

_SECONDS_TO_CLEAN_UP = 2


def run_on_pool(
    function: Callable[[Any], object], chunks: Iterator[list[Any]], workers: int
) -> Generator[object, None, None]:
    if multiprocessing.current_process().daemon:  # such a process may have no children
        yield from (attempt(function, item) for chunk in chunks for item in chunk)
        return
    pool = _Pool(function, chunks, workers)
    try:
        yield from pool.outcomes()
    finally:
        pool.stop()


class _Chunk:
    def __init__(self, items: list[Any]) -> None:
        self.unanswered = deque(items)
        self.outcomes: deque[object] = deque()

    def answer(self, outcome: object) -> None:
        self.unanswered.popleft()
        self.outcomes.append(outcome)


class _Pool:
    def __init__(
        self, function: Callable[[Any], object], chunks: Iterator[list[Any]], workers: int
    ) -> None:
        self._function = function
        self._chunks = chunks
        self._size = workers
        self._window: deque[_Chunk] = deque()
        self._unassigned: deque[_Chunk] = deque()
        self._processes: dict[Connection, Any] = {}
        self._busy: dict[Connection, _Chunk] = {}

    def outcomes(self) -> Iterator[object]:
        self._assign()
        while self._window:
            first = self._window[0]
            while first.outcomes:
                yield first.outcomes.popleft()
            if first.unanswered:
                ready: list[Any] = wait(list(self._busy))
                for connection in ready:
                    self._receive(connection)
            else:
                self._window.popleft()
            self._assign()

    def stop(self) -> None:
        for process in self._processes.values():
            process.terminate()
        deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
        for connection in list(self._processes):
            self._bury(connection, max(0, deadline - time.monotonic()))

    def _assign(self) -> None:
        """Only an idle worker is sent work, so that neither side can block the other's write."""
        while len(self._busy) < self._size and (chunk := self._next_chunk()):
            connection = self._idle_worker()
            self._busy[connection] = chunk
            with suppress(ConnectionError):  # a death shows when its answer is read
                connection.send(chunk.unanswered)

    def _next_chunk(self) -> _Chunk | None:
        if self._unassigned:
            return self._unassigned.popleft()
        if len(self._window) >= self._size * CHUNKS_AHEAD_PER_WORKER:
            return None
        if items := next(self._chunks, None):
            self._window.append(_Chunk(items))
            return self._window[-1]
        return None

    def _idle_worker(self) -> Connection:
        for connection in self._processes.keys() - self._busy.keys():
            if self._processes[connection].is_alive():
                return connection
            self._bury(connection, 0)
        # Forking skips the imports, which cost more than a small job. It is safe only on Linux.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        ours, theirs = multiprocessing.Pipe()
        process = context.Process(target=_serve, args=(self._function, theirs), daemon=True)
        with theirs, _signals_held():
            process.start()
            self._processes[ours] = process
        return ours

    def _receive(self, connection: Connection) -> None:
        chunk = self._busy[connection]
        try:
            chunk.answer(connection.recv())
        except (EOFError, OSError):
            # The worker takes items in order, so it never started those after this one.
            chunk.answer(Lost(_cause_of_death(self._bury(connection, _SECONDS_TO_CLEAN_UP))))
            del self._busy[connection]
            if chunk.unanswered:
                self._unassigned.append(chunk)
            return
        if not chunk.unanswered:
            del self._busy[connection]

    def _bury(self, connection: Connection, patience: float) -> int:
        process = self._processes.pop(connection)
        process.join(patience)
        process.kill()
        process.join()
        connection.close()
        return int(process.exitcode)


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"its worker stopped with status {status}"
    hint = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
    return f"its worker was killed by signal {-status}{hint}"


@contextmanager
def _signals_held() -> Iterator[None]:
    """Until a new worker has its own handlers, and the pool knows of it."""
    _mask_signals("SIG_BLOCK")
    try:
        yield
    finally:
        _mask_signals("SIG_UNBLOCK")


def _mask_signals(how: str) -> None:
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(getattr(signal, how), {signal.SIGINT, signal.SIGTERM})


def _serve(function: Callable[[Any], object], connection: Connection) -> None:
    # Ctrl-C reaches the whole process group. The parent answers it, by stopping the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _unwind)
    sys.unraisablehook = _stop_if_swallowed
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _mask_signals("SIG_UNBLOCK")
        while True:
            for item in connection.recv():
                connection.send(attempt(function, item))
    except (EOFError, ConnectionError, _Stopped):
        # A normal exit would flush streams whose locks the parent's other threads held at the fork.
        os._exit(128 + signal.SIGTERM)


class _Stopped(BaseException):
    """Unwinds a worker, so that a write in progress removes its temporary file."""


def _unwind(_signal: int, _frame: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Stopped


def _stop_if_swallowed(unraisable: Any) -> None:
    """The signal may arrive during a finaliser, out of which no exception unwinds."""
    if unraisable.exc_type is _Stopped:
        os._exit(128 + signal.SIGTERM)
    sys.__unraisablehook__(unraisable)


def _end_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_SECONDS_TO_CLEAN_UP)
    os._exit(1)
