"""What ten times the functions, calls, attribute lists or files costs."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from tools import corpus
from tools.benchmark.jobs import bcpy, tool
from tools.benchmark.measure import Command, run

_COUNT = 10_000
_PASSES = ("--passes", "dce,drop-convergent")


def _functions(count: int) -> Iterator[str]:
    return (f"define void @f{i}() convergent {{ ret void }}" for i in range(count))


def _calls(count: int) -> Iterator[str]:
    yield "define internal void @g() convergent { ret void }"
    yield "define void @f() convergent {"
    yield from ["call void @g() convergent"] * (10 * count)
    yield "ret void }"


def _lists(count: int) -> Iterator[str]:
    return (f'define void @f{i}() "key"="{i}" {{ ret void }}' for i in range(count // 5))


_SHAPES: dict[str, tuple[Callable[[int], Iterator[str]], int]] = {
    "functions": (_functions, _COUNT),
    "calls": (_calls, 10 * _COUNT),
    "attribute lists": (_lists, _COUNT // 5),
}


def pairs(scratch: Path) -> Iterator[tuple[str, Command, Command]]:
    """A label, a command, and the same command on ten times as much."""
    for name, (lines, size) in _SHAPES.items():
        commands = []
        for scale in (1, 10):
            text, path = scratch / "scaled.ll", scratch / f"scaled-{scale}.bc"
            with text.open("w") as stream:
                stream.writelines(f"{line}\n" for line in lines(scale * _COUNT))
            run(tool("llvm-as", text, "-o", path))
            commands.append(bcpy("rewrite", path, "--add", "cold", *_PASSES, "-o", os.devnull))
        yield f"{size:,} {name}", commands[0], commands[1]

    tree, copies = corpus.directory("postgres"), scratch / "copies"
    for index in range(10):
        shutil.copytree(tree, copies / str(index))
    once, tenfold = (
        bcpy("rewrite", each, "--add", "cold", "-o", scratch / "trees") for each in (tree, copies)
    )
    yield f"{len(corpus.files('postgres'))} files", once, tenfold
