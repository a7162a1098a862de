"""Runs damaged copies of real files through bcpy: `python -m tools.robustness.damage`.

Case N is the same file on every run. A crash ends the run, and names its case.
"""

from __future__ import annotations

import faulthandler
import resource
import sys
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from tools import corpus
from tools.llvm import CHECKOUT
from tools.robustness.mutations import MUTATIONS
from tools.robustness.targets import exercise

MEMORY_CAP = 2 << 30
SECONDS_ALLOWED = 2
_LARGEST_SOURCE = 25_000
_HANG_SECONDS = 60


@cache
def sources() -> list[list[Path]]:
    """The small files of each group, and the fixtures. Each group is drawn from equally."""
    groups = [*map(corpus.files, corpus.GROUPS), sorted((CHECKOUT / "fixtures").glob("*.bc"))]
    small = [[path for path in paths if path.stat().st_size <= _LARGEST_SOURCE] for paths in groups]
    return [paths for paths in small if paths]


def damaged(case: int, mutations: Sequence[str]) -> bytes:
    random = Random(case)
    data = random.choice(random.choice(sources())).read_bytes()
    return MUTATIONS[random.choice(mutations)](data, random)


def main(
    count: int = 100_000,
    first: int = 0,
    mutation: Annotated[
        list[str] | None, typer.Option(help="cut, flip or records. Repeats, as a weight.")
    ] = None,
    target: Annotated[str, typer.Option(help="module, schemas or bitstream.")] = "module",
) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    outcomes: Counter[str] = Counter()
    slowest = 0.0
    for case in range(first, first + count):
        data = damaged(case, mutation or ["cut", "flip", "flip", "flip"])
        print(case, end="\r", file=sys.stderr)
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        start = time.process_time()
        try:
            outcome = "result" if exercise(target, data) else "error"
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            outcome = f"FAULT {type(error).__name__} at {place.filename}:{place.lineno}"
            if outcome not in outcomes:
                print(f"case {case}: {outcome}: {error}", flush=True)
        seconds = time.process_time() - start
        if seconds > SECONDS_ALLOWED:
            outcome = f"FAULT case {case} took {seconds:.1f} s"
        slowest = max(slowest, seconds)
        outcomes[outcome] += 1
    print(f"{count} cases, the slowest {slowest:.2f} s: {dict(outcomes)}")
    raise typer.Exit(int(any(outcome.startswith("FAULT") for outcome in outcomes)))


if __name__ == "__main__":
    typer.run(main)
