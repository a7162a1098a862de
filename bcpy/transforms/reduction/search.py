"""Delta debugging: try to remove a run of items, and halve the runs that cannot go."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import chain, compress

Trial = tuple[bytes, list[int]]
"""A subset, and the items that it lacks and the best so far has."""

_POOL_SIZE = 4
_MAX_FAILED_POOLS = 8


class _Chunk:
    """`rest` is the other half of a chunk that could not go."""

    def __init__(self, items: list[int], rest: _Chunk | None = None) -> None:
        self.items = items
        self.rest = rest
        self.is_needed = False
        self.is_pool = False


class Search:
    """It ends when no single item can go.

    `without(kept, items)` proposes a trial, `judge` says which of up to `width` trials are
    interesting, and `accept` is told of each new best.
    """

    def __init__(
        self,
        kept: bytes,
        without: Callable[[bytes, list[int]], Trial],
        judge: Callable[[list[Trial]], list[bool]],
        accept: Callable[[Trial], None],
        width: int,
    ) -> None:
        self._kept = kept
        self._without = without
        self._judge = judge
        self._accept = accept
        self._width = width
        self._queue: deque[_Chunk] = deque()
        self._held: list[int] = []  # those that others still needed when their turn came
        self._pool: list[list[int]] = []
        self._failed_pools = 0

    def run(self, items: list[int], late: list[int]) -> None:
        """The `late` items wait until the others have had their turn."""
        self._sweep([items])
        chunks, is_one_by_one = [self._held, late], False
        while True:
            before = self._kept
            self._sweep(chunks)
            has_shrunk = self._kept != before
            if is_one_by_one and not has_shrunk:
                return
            # Halving takes it that what was needed stays needed, which a test need not honour.
            is_one_by_one = not (has_shrunk and self._held)
            if is_one_by_one:
                chunks = [[item] for item in self._present(items + late)]
            else:
                chunks = [self._held]

    def _sweep(self, chunks: list[list[int]]) -> None:
        self._held = []
        self._queue.extend([_Chunk(items) for items in chunks if items])
        while batch := self._next_batch():
            verdicts = self._judge([trial for _, trial in batch])
            good = []
            for (chunk, trial), is_interesting in zip(batch, verdicts, strict=True):
                if is_interesting:
                    good.append((chunk, trial))
                else:
                    self._fail(chunk)
            if good:
                self._take(*good[0])
                # Each of the others could go alone, but not surely together with the first.
                self._queue.extendleft([chunk for chunk, _ in good[:0:-1]])

    def _next_batch(self) -> list[tuple[_Chunk, Trial]]:
        batch: list[tuple[_Chunk, Trial]] = []
        while (self._queue or self._pool) and len(batch) < self._width:
            if not self._queue or len(self._pool) >= _POOL_SIZE:
                self._queue.appendleft(_Chunk(sorted(chain.from_iterable(self._pool))))
                self._queue[0].is_pool, self._pool = True, []
            chunk = self._queue.popleft()
            if chunk.is_needed:
                self._split(chunk)
                continue
            trial = self._without(self._kept, chunk.items)
            if trial[1]:
                batch.append((chunk, trial))
            else:
                self._held += chunk.items
        return batch

    def _take(self, chunk: _Chunk, trial: Trial) -> None:
        self._kept = trial[0]
        self._accept(trial)
        self._held += self._present(chunk.items)
        if chunk.rest is not None:
            chunk.rest.is_needed = True  # which saves a run

    def _fail(self, chunk: _Chunk) -> None:
        """While few items are needed, the other half seldom has one: such halves share a run."""
        self._failed_pools += chunk.is_pool
        is_sparse = self._failed_pools < _MAX_FAILED_POOLS
        if is_sparse and self._queue and self._queue[0] is chunk.rest:
            self._pool.append(self._queue.popleft().items)
        self._split(chunk)

    def _split(self, chunk: _Chunk) -> None:
        if middle := len(chunk.items) // 2:
            rest = _Chunk(chunk.items[middle:])
            self._queue += (_Chunk(chunk.items[:middle], rest), rest)

    def _present(self, items: list[int]) -> list[int]:
        return list(compress(items, map(self._kept.__getitem__, items)))
