"""Runs one function over many items, on as many cores or machines as the job deserves."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

from bcpy.batch.outcomes import Lost, Raised, attempt
from bcpy.errors import UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Lost", "run_in_order", "usable_cores"]

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is weighed in bytes of input.
_ITEM_WEIGHT = 64 << 10  # what any file costs, however small
_LIGHTEST_POOL_JOB = 4 << 20  # below this, starting a pool takes longer than it saves
_HEAVIEST_CHUNK = 2 << 20
_CHUNKS_PER_WORKER = 8  # at least, so that the workers finish together
_PRESUMED_EXECUTOR_WORKERS = 16  # an Executor does not say how many it has


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def run_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    size: Callable[[Item], int] | None = None,
    stamp: Callable[[Item], object] | None = None,
) -> Generator[Result | Lost, None, None]:
    """Yields `function(item)` for each item in order, or `Lost` where its worker died.

    The function, items and results must pickle. An exception from the function is raised here
    in its turn and ends the run, so have it return its failures. Only a bounded number of results
    wait in memory. Closing the generator stops the workers: use `contextlib.closing`.

    `jobs` is the number of workers. By default it is all usable cores, or no pool at all when the
    items are few and their `size` in bytes is small. These workers start each item at most once.

    An `executor` takes their place, and is left open. It may run an item again after a worker
    dies. If that is not safe, as with an edit in place, give a `stamp` that changes once the item
    is done (see `discovery.file_stamp`); such an item is then reported `Lost` and not repeated.
    That can befall any finished item whose result a dying worker had not yet handed over.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of workers must be at least 1, not {jobs}")
    work = list(items)
    weights = [_ITEM_WEIGHT + (size(item) if size else 0) for item in work]
    outcomes: Generator[Any, None, None]
    if executor is not None:
        from bcpy.batch.executors import run_on_executor

        workers = jobs or _PRESUMED_EXECUTOR_WORKERS
        chunks = _chunks(work, weights, workers)
        outcomes = run_on_executor(
            function, chunks, executor, workers, stamp, local_workers=jobs or usable_cores()
        )
    elif (workers := _worker_count(weights, jobs)) > 1:
        from bcpy.batch.pool import run_on_pool

        outcomes = run_on_pool(function, _chunks(work, weights, workers), workers)
    else:
        outcomes = (attempt(function, item) for item in work)
    return _results(outcomes)


def _results(outcomes: Generator[Any, None, None]) -> Generator[Any, None, None]:
    with closing(outcomes):
        for outcome in outcomes:
            if isinstance(outcome, Raised):
                raise outcome.error
            yield outcome


def _worker_count(weights: Sequence[int], jobs: int | None) -> int:
    if jobs is None and sum(weights) < _LIGHTEST_POOL_JOB:
        return 1
    return min(jobs or usable_cores(), len(weights))


def _chunks(items: Sequence[Item], weights: Sequence[int], workers: int) -> Iterator[list[Item]]:
    limit = min(_HEAVIEST_CHUNK, sum(weights) // (workers * _CHUNKS_PER_WORKER))
    chunk: list[Item] = []
    chunk_weight = 0
    for item, weight in zip(items, weights, strict=True):
        if chunk and chunk_weight + weight > limit:
            yield chunk
            chunk, chunk_weight = [], 0
        chunk.append(item)
        chunk_weight += weight
    if chunk:
        yield chunk
