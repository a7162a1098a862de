"""Ordered results from any `concurrent.futures.Executor`, whose workers may die."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import closing
from itertools import chain, islice
from typing import Any

from bcpy.batch.outcomes import Lost, attempt
from bcpy.batch.pool import CHUNKS_AHEAD_PER_WORKER, run_on_pool
from bcpy.errors import Error

_Stamped = tuple[Any, object]
"""An item, and its stamp from before it was first handed out."""


class _AtMostOnce:
    """Calls the function, unless the item's stamp shows that an earlier try got to the end."""

    def __init__(
        self, function: Callable[[Any], object], stamp: Callable[[Any], object] | None
    ) -> None:
        self._function = function
        self._stamp = stamp

    def stamped(self, item: object) -> _Stamped:
        return item, self._stamp(item) if self._stamp else None

    def __call__(self, stamped: _Stamped) -> object:
        item, stamp = stamped
        if self.stamped(item)[1] != stamp:
            return Lost(
                "not tried again: it has changed since the run began, probably because a worker "
                "finished it and then died, or else the worker sees another file at that path"
            )
        return self._function(item)


def run_on_executor(
    function: Callable[[Any], object],
    chunks: Iterator[list[Any]],
    executor: Executor,
    workers: int,
    stamp: Callable[[Any], object] | None,
    *,
    local_workers: int,
) -> Generator[object, None, None]:
    """If the executor breaks, as a process pool does at one death, local workers finish the job."""
    task = _AtMostOnce(function, stamp)
    unsent = ([task.stamped(item) for item in chunk] for chunk in chunks)
    window: deque[tuple[list[_Stamped], Future[list[object]]]] = deque()
    try:
        while True:
            room = max(0, workers * CHUNKS_AHEAD_PER_WORKER - len(window))
            window.extend((chunk, _submit(executor, task, chunk)) for chunk in islice(unsent, room))
            if not window:
                return
            chunk, future = window[0]
            failure = _failure(future)
            if isinstance(failure, BrokenExecutor):
                break
            window.popleft()
            if failure is None:
                yield from future.result()
                continue
            # An executor may blame all that a dead worker held, so each item gets a try alone.
            for _, other in window:
                _failure(other)
            yield from (_run_alone(executor, task, item) for item in chunk)
        executor.shutdown()  # none of its workers may still be writing
        unfinished = [chunk for chunk, future in window if _failure(future)]
        with closing(run_on_pool(task, chain(unfinished, unsent), local_workers)) as redone:
            for chunk, future in window:
                yield from islice(redone, len(chunk)) if _failure(future) else future.result()
            yield from redone
    finally:
        for _, future in window:
            future.cancel()


def _run_alone(executor: Executor, task: _AtMostOnce, item: _Stamped) -> object:
    future = _submit(executor, task, [item])
    failure = _failure(future)
    return future.result()[0] if failure is None else Lost(_summary(failure))


def _submit(executor: Executor, task: _AtMostOnce, chunk: list[_Stamped]) -> Future[list[object]]:
    try:
        return executor.submit(run_chunk, task, chunk)
    except BrokenExecutor as error:
        failed: Future[list[object]] = Future()
        failed.set_exception(error)
        return failed


def run_chunk(task: _AtMostOnce, chunk: list[_Stamped]) -> list[object]:
    return [attempt(task, item) for item in chunk]


def _failure(future: Future[list[object]]) -> BaseException | None:
    """Waits. The function's own exceptions come back as values, so this is the executor's."""
    try:
        return future.exception()
    except CancelledError as error:
        return error


def _summary(error: BaseException) -> str:
    if isinstance(error, Error):
        return str(error)
    first_line = str(error).partition("\n")[0]
    return f"its worker failed: {type(error).__name__}: {first_line}".removesuffix(": ")
