"""What LLVM knows of its intrinsics.

LLVM replaces a known intrinsic's declared attributes as it loads a module, so these facts hold
whatever the file stores. `tools.generate_intrinsics` writes them to `intrinsics.txt`, one sorted
line for each name: the name without `llvm.`, then a column for each of `RELEASES`, holding its
`Fact` bits in hexadecimal or `ABSENT`.
"""

from __future__ import annotations

from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

RELEASES = (14, 16, 19, 22)
PREFIX = "llvm."
ABSENT = "-"
TABLE_PATH = Path(__file__).with_suffix(".txt")


class Fact:
    """The bits of a column in the table."""

    OVERLOADED = 1 << 0
    CONVERGENT = 1 << 1
    NOUNWIND = 1 << 2
    WILLRETURN = 1 << 3
    WRITES_MEMORY = 1 << 4
    READS_MEMORY = 1 << 5
    NODUPLICATE = 1 << 6


class Intrinsic(NamedTuple):
    """The attributes that LLVM gives an intrinsic's declaration."""

    name: str
    """The name without the suffixes that spell an overload's types: `llvm.memcpy`."""
    convergent: bool
    nounwind: bool
    willreturn: bool
    writes_memory: bool
    reads_memory: bool
    noduplicate: bool


@lru_cache(maxsize=4096)
def lookup(name: str, release: float) -> Intrinsic | None:
    """The intrinsic that a function's name denotes, or None if no release in the table knows it.

    A release between two of `RELEASES` gets the worse of their facts. Where one of them does not
    know the name, the worst is assumed, except that `convergent` comes from those that do.
    """
    known = _match(name)
    if not known:
        return None
    neighbours = [known.get(neighbour) for neighbour in _neighbours(int(release))]
    found = [intrinsic for intrinsic in neighbours if intrinsic]
    if len(found) == len(neighbours) == 1:
        return found[0]
    sources = found or list(known.values())
    certain = len(found) == len(neighbours)
    return Intrinsic(
        name=max((source.name for source in sources), key=len),
        convergent=any(source.convergent for source in sources),
        nounwind=certain and all(source.nounwind for source in sources),
        willreturn=certain and all(source.willreturn for source in sources),
        writes_memory=not certain or any(source.writes_memory for source in sources),
        reads_memory=not certain or any(source.reads_memory for source in sources),
        noduplicate=not certain or any(source.noduplicate for source in sources),
    )


def releases_knowing(name: str) -> tuple[int, ...]:
    """Those of `RELEASES` in which a function's name denotes an intrinsic."""
    return tuple(_match(name))


def _neighbours(release: int) -> tuple[int, ...]:
    """The releases in the table that speak for this one."""
    index = bisect_left(RELEASES, release)
    if release in RELEASES:
        return (release,)
    return RELEASES[max(index - 1, 0) : index + 1]


def _match(name: str) -> dict[int, Intrinsic]:
    """What the name denotes in each release that knows it.

    The longest dotted prefix that is an intrinsic decides, and it may differ from the name only if
    that intrinsic is overloaded.
    """
    if not name.startswith(PREFIX):
        return {}
    longest: dict[int, tuple[str, int]] = {}
    base = ""
    for component in name.removeprefix(PREFIX).split("."):
        base += component
        if (stated := _stated(base)) is None:
            break
        longest |= stated
        base += "."
    return {
        release: _decode(base, facts)
        for release, (base, facts) in longest.items()
        if base == name or facts & Fact.OVERLOADED
    }


@lru_cache(maxsize=4096)  # overloads share one
def _decode(name: str, facts: int) -> Intrinsic:
    return Intrinsic(
        name,
        convergent=bool(facts & Fact.CONVERGENT),
        nounwind=bool(facts & Fact.NOUNWIND),
        willreturn=bool(facts & Fact.WILLRETURN),
        writes_memory=bool(facts & Fact.WRITES_MEMORY),
        reads_memory=bool(facts & Fact.READS_MEMORY),
        noduplicate=bool(facts & Fact.NODUPLICATE),
    )


@lru_cache(maxsize=4096)  # overloads share their prefixes
def _stated(base: str) -> dict[int, tuple[str, int]] | None:
    """Its full name and facts in each release that has it. `None` if no name starts with it."""
    rows = _rows()
    name, *columns = rows[bisect_left(rows, base, hi=len(rows) - 1)].split()
    if not name.startswith(base):
        return None
    return {
        release: (PREFIX + base, int(column, 16))
        for release, column in zip(RELEASES, columns, strict=True)
        if name == base and column != ABSENT
    }


@cache
def _rows() -> list[str]:
    return TABLE_PATH.read_text("ascii").splitlines()
