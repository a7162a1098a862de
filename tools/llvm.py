"""Finds LLVM's programs and the corpus, for the tools and the tests. bcpy itself needs neither."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"

DEBIAN_RELEASES = (14, 15, 16, 19, 22)
CONDA_RELEASES = (8, 17, 18, 20, 21)
RELEASES = tuple(sorted(DEBIAN_RELEASES + CONDA_RELEASES))


def corpus_directory() -> Path:
    """Where `tools.corpus` collects bitcode and conda-forge's LLVM releases."""
    return Path(os.environ.get("BCPY_CORPUS") or CHECKOUT / ".corpus").absolute()


def conda_prefix(release: int) -> Path:
    return corpus_directory() / f"llvm-{release}"


def include_directory(release: int) -> Path:
    """The headers and TableGen files of Debian's `llvm-N-dev`."""
    return Path(f"/usr/include/llvm-{release}")


def find_tool(name: str, release: int) -> str | None:
    """The path of one release's program, such as `opt` or `clang`, if it is installed."""
    return shutil.which(f"{name}-{release}") or shutil.which(conda_prefix(release) / "bin" / name)


def describe_missing(name: str, release: int) -> str:
    if release in CONDA_RELEASES:
        return f"LLVM {release}'s {name} is not installed: run `python -m tools.corpus`"
    return f"{name}-{release} is not installed: Debian packages it"


def require_tool(name: str, release: int) -> str:
    """Like `find_tool`, but ends the program when it is missing."""
    path = find_tool(name, release)
    if path is None:
        raise SystemExit(describe_missing(name, release))
    return path
