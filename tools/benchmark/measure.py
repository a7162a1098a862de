"""Runs rivals in turn, so that a change in the machine's load falls on all alike."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

BCPY = [sys.executable, "-P", "-m", "bcpy"]
PATIENCE = 20
_TIMED_OUT = 124


class Command(NamedTuple):
    """With `times_itself`, the process prints the seconds that count on standard output.

    `folder` is emptied before each run, so that every run writes new files.
    """

    words: Sequence[object]
    statuses: tuple[int, ...] = (0,)
    times_itself: bool = False
    folder: Path | None = None


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def in_process(call: str, *arguments: object) -> Command:
    """One of the functions of `in_process.py`, timed without start-up and imports."""
    script = os.path.join(os.path.dirname(__file__), "in_process.py")
    return Command([sys.executable, "-P", script, call, *arguments], times_itself=True)


def cut_short(command: Command) -> Command:
    """Stopped at `PATIENCE`, which makes its time a lower bound."""
    return Command(["timeout", PATIENCE, *command.words], (*command.statuses, _TIMED_OUT))


def race(commands: Mapping[str, Command], runs: int, seconds: float) -> dict[str, Cost]:
    """Each command's median wall time and peak memory. One stops repeating after `seconds`."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            if sum(each.seconds for each in costs[name]) < seconds:
                costs[name].append(run(command))
    return {
        name: Cost(median(c.seconds for c in each), median(c.megabytes for c in each))
        for name, each in costs.items()
    }


def run(command: Command) -> Cost:
    words = list(map(str, command.words))
    if command.folder:
        shutil.rmtree(command.folder, ignore_errors=True)
        command.folder.mkdir()
    with tempfile.TemporaryFile() as printed:
        stdout = printed if command.times_itself else subprocess.DEVNULL
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=stdout, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in command.statuses:
            raise SystemExit(f"exit status {process.returncode} from: {' '.join(words)}")
        printed.seek(0)
        return Cost(float(printed.read() or seconds), usage.ru_maxrss / 1024)
