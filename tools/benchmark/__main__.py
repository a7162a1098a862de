"""Prints the benchmark as Markdown tables. It needs LLVM 22, llvmlite and the corpus."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tools.benchmark import jobs, scaling
from tools.benchmark.jobs import Job
from tools.benchmark.measure import BCPY, PATIENCE, Command, Cost, race

_Race = Callable[[dict[str, Command]], dict[str, Cost]]


def main(
    job: Annotated[str, typer.Option(help="Only the jobs that match this glob.")] = "*",
    size: Annotated[str, typer.Option(help="Only the inputs that match this glob.")] = "*",
    runs: Annotated[int, typer.Option(min=1, help="The most runs of each; the median counts.")] = 5,
    seconds: Annotated[float, typer.Option(min=1, help="When a rival stops repeating.")] = 5,
) -> None:
    racing = partial(race, runs=runs, seconds=seconds)
    subprocess.run([*BCPY, "--version"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        _header("Input", "Job", "Command", "Library", "Beside", "Its cost", "Ratio", "Target")
        for label, each in _jobs(scratch, size):
            if fnmatch(each.name, job) and fnmatch(label, size):
                _row(label, each.name, *_compared(each, racing, label != jobs.INPUTS[0].label))
        if fnmatch("scaling", job) and fnmatch("scaling", size):
            _header("Input", "Cost", "Ten times as much", "Time", "Memory")
            for label, once, tenfold in scaling.pairs(scratch):
                small, large = racing({"once": once, "tenfold": tenfold}).values()
                growth = (f"{b / a:.1f}x" for a, b in zip(small, large, strict=True))
                _row(label, _text(small), _text(large), *growth)


def _jobs(scratch: Path, size: str) -> Iterator[tuple[str, Job]]:
    for source in jobs.INPUTS:
        if fnmatch(source.label, size):
            yield from ((source.label, job) for job in jobs.file_jobs(source, scratch))
    yield from (("887 files", job) for job in jobs.tree_jobs(scratch))
    yield from jobs.other_jobs(scratch)


def _compared(job: Job, racing: _Race, has_target: bool) -> list[str]:
    """The ratio is the command's where there is one, and else the library's."""
    ways = {"command": job.command, "library": job.library}
    costs = racing({name: way for name, way in ways.items() if way} | job.peers)
    peer = min(job.peers, key=lambda name: costs[name].seconds)
    ratio = costs[peer].seconds / (costs.get("command") or costs["library"]).seconds
    target = f"{job.target:g}x" + ("" if ratio >= job.target else ", **missed**")
    ours = [_text(costs[name]) if name in costs else "" for name in ways]
    is_cut = job.peers[peer].words[0] == "timeout" and costs[peer].seconds >= PATIENCE
    bound = "over " * is_cut
    shown = f"{bound}{ratio:.{2 if ratio < 1 else 1 if ratio < 10 else 0}f}x"
    return [*ours, f"`{peer}`", bound + _text(costs[peer]), shown, target * has_target]


def _text(cost: Cost) -> str:
    return f"{1000 * cost.seconds:,.0f} ms, {cost.megabytes:,.0f} MB"


def _header(*titles: str) -> None:
    print()
    _row(*titles)
    _row(*["---"] * len(titles))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


typer.run(main)
