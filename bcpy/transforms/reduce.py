"""Finds the attributes that a test needs, by removing all the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from hashlib import sha256

from bcpy.analysis.guard import refuse_new_faults
from bcpy.errors import RefusedError, UsageError
from bcpy.file import File
from bcpy.transforms.reduction.constraints import Constraints
from bcpy.transforms.reduction.items import Items, PlacedAttribute
from bcpy.transforms.reduction.search import Search, Trial

Test = Callable[[bytes], object]
"""Takes a candidate file, and returns something true if it is interesting."""


class NotInterestingError(RefusedError):
    """The test rejects the input itself."""


class Reduction:
    """The interesting file with the fewest attributes so far, as `data`.

    It has `count` of the input's `initial_count` attributes, after `runs` of the test.
    """

    def __init__(self, items: Items, kept: bytes, data: bytes, runs: int) -> None:
        self._items = items
        self._kept = kept
        self.data = data
        self.runs = runs
        self.initial_count = len(items)
        self.count = kept.count(1)

    def __repr__(self) -> str:
        return f"<Reduction to {self.count} of {self.initial_count} attributes>"

    @cached_property
    def attributes(self) -> list[PlacedAttribute]:
        """Those that remain. The calls of an opaque body are neither reduced nor listed."""
        return list(self._items.describe(self._kept))


def reduce(
    source: File | bytes,
    is_interesting: Test,
    *,
    jobs: int = 1,
    progress: Callable[[Reduction], object] | None = None,
) -> Reduction:
    """Removes attributes until no single one can go. `source` is left as it is.

    `is_interesting` sees only valid files, and none twice; with `jobs`, from that many threads.
    `progress` gets the best result after each run, so that it outlives an interruption.
    """
    if jobs < 1:
        raise UsageError("the number of jobs must be at least 1")
    file = File(source.to_bytes(), source.path) if isinstance(source, File) else File(bytes(source))
    items = Items(file.modules)
    if not is_interesting(file.data):
        raise NotInterestingError("the input is not interesting")
    pool = ThreadPoolExecutor(jobs)
    run_all = map if jobs == 1 else pool.map
    try:
        reducer = _Reducer(file, items, lambda datas: run_all(is_interesting, datas), progress)
        return reducer.run(jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # an interruption must not wait for tests


class _Reducer:
    """Every candidate comes from the one loaded file, by editing only what differs."""

    def __init__(
        self,
        file: File,
        items: Items,
        run_all: Callable[[Iterable[bytes]], Iterable[object]],
        progress: Callable[[Reduction], object] | None,
    ) -> None:
        self._file = file
        self._items = items
        self._run_all = run_all
        self._progress = progress
        self._runs = 1
        self._kept, self._data = b"\1" * len(items), file.data
        self._verdicts: dict[bytes, bool] = {}
        self._made: dict[bytes, bytes] = {}  # the latest candidates, by subset
        self._applied: list[int] = []  # where the loaded file may differ from the best subset

    def run(self, jobs: int) -> Reduction:
        self._report()
        constraints = Constraints(self._items)
        search = Search(self._kept, constraints.without, self._judge, self._accept, jobs)
        search.run(constraints.plain, constraints.late)
        return self._report()

    def _judge(self, trials: list[Trial]) -> list[bool]:
        keys = [sha256(kept).digest() for kept, _ in trials]
        tested: list[bytes] = []

        def candidates() -> Iterable[bytes]:
            for key, trial in zip(keys, trials, strict=True):
                if key in self._verdicts:
                    continue
                self._verdicts[key] = False
                if (data := self._make(trial)) is not None:
                    tested.append(key)
                    self._made[trial[0]] = data
                    yield data

        self._made = {}
        for index, verdict in enumerate(self._run_all(candidates())):
            self._verdicts[tested[index]] = bool(verdict)
            self._runs += 1
            self._report()
        return [self._verdicts[key] for key in keys]

    def _make(self, trial: Trial) -> bytes | None:
        """`None` if it would be invalid."""
        kept, lost = trial
        self._items.apply(kept, self._applied + lost)
        self._applied = lost
        try:
            for module in self._file.modules:
                refuse_new_faults(module)
        except RefusedError:
            return None
        return self._file.to_bytes(validate=False)

    def _accept(self, trial: Trial) -> None:
        kept, lost = trial
        self._data = self._made.get(kept) or self._make(trial) or self._data
        self._kept = kept
        self._applied = [] if self._applied is lost else self._applied + lost
        self._report()

    def _report(self) -> Reduction:
        best = Reduction(self._items, self._kept, self._data, self._runs)
        if self._progress is not None:
            self._progress(best)
        return best
