"""What `memory(...)` means, and the four ways in which releases have stored it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

NONE, READ, WRITE, READWRITE = range(4)
ACCESS_NAMES = ("none", "read", "write", "readwrite")

MEMORY_SINCE = 16
ERRNO_SINCE = 21
TARGET_MEMORY_SINCE = 22
ENCODINGS = (MEMORY_SINCE, ERRNO_SINCE, TARGET_MEMORY_SINCE)

_VERSION_SHIFT = 56
_ACCESS_BITS = 2
_FIRST_LOCATIONS = ("argmem", "inaccessiblemem", "other")

OLD_ACCESS = {"readnone": NONE, "readonly": READ, "writeonly": WRITE}
OLD_LOCATIONS = {
    "argmemonly": ("argmem",),
    "inaccessiblememonly": ("inaccessiblemem",),
    "inaccessiblemem_or_argmemonly": ("argmem", "inaccessiblemem"),
}
OLD_WORDS = frozenset({*OLD_ACCESS, *OLD_LOCATIONS})
"""The function attributes that `memory` replaced."""


class Effects(NamedTuple):
    """The access to each location, in the newest stored order.

    A location that a release does not know is part of its `other`.
    """

    argmem: int
    inaccessiblemem: int
    errnomem: int
    other: int
    target_mem0: int
    target_mem1: int

    @classmethod
    def of(cls, other: int, **locations: int) -> Effects:
        return cls._make(locations.get(name, other) for name in cls._fields)

    @property
    def access(self) -> int:
        """The access to all locations together."""
        combined = NONE
        for access in self:
            combined |= access
        return combined

    @property
    def since(self) -> float:
        """The first release whose `memory` can say exactly this."""
        if not self.other == self.target_mem0 == self.target_mem1:
            return TARGET_MEMORY_SINCE
        return MEMORY_SINCE if self.errnomem == self.other else ERRNO_SINCE

    def within(self, bound: Effects) -> Effects:
        return Effects._make(mine & theirs for mine, theirs in zip(self, bound, strict=True))

    def __str__(self) -> str:
        parts = [ACCESS_NAMES[self.other]] if self.other or not self.access else []
        parts += [
            f"{location}: {ACCESS_NAMES[access]}"
            for location, access in zip(self._fields, self, strict=True)
            if access != self.other
        ]
        return ", ".join(parts)


UNRESTRICTED = Effects.of(READWRITE)


def _layout(release: float) -> tuple[int, tuple[str, ...]]:
    """The version that a release writes in the top byte, and its locations from bit 0 up."""
    if release < ERRNO_SINCE:
        return 0, _FIRST_LOCATIONS
    if release < TARGET_MEMORY_SINCE:
        return 1, Effects._fields[: Effects._fields.index("target_mem0")]
    return 1, Effects._fields


def encode_memory(effects: Effects, release: float) -> int:
    version, locations = _layout(release)
    stored = version << _VERSION_SHIFT
    for index, location in enumerate(locations):
        stored |= getattr(effects, location) << index * _ACCESS_BITS
    return stored


def decode_memory(stored: int, release: float) -> Effects | None:
    """`None` for a value that `release` and those before it do not write."""
    if not stored >> _VERSION_SHIFT:
        release = MEMORY_SINCE
    locations = enumerate(_layout(release)[1])
    effects = Effects.of(
        **{name: stored >> at * _ACCESS_BITS & READWRITE for at, name in locations}
    )
    return effects if encode_memory(effects, release) == stored else None


def effects_of_word(word: str) -> Effects:
    if word in OLD_ACCESS:
        return Effects.of(OLD_ACCESS[word])
    return Effects.of(NONE, **dict.fromkeys(OLD_LOCATIONS[word], READWRITE))


def effects_of_words(words: Iterable[str]) -> Effects:
    effects = UNRESTRICTED
    for word in words:
        effects = effects.within(effects_of_word(word))
    return effects


def words_for(effects: Effects) -> list[str]:
    """The tightest old words that hold of the effects. They may say less than the effects do."""
    touched = tuple(name for name in effects._fields if getattr(effects, name))
    return [
        *(word for word, access in OLD_ACCESS.items() if access == effects.access),
        *(word for word, locations in OLD_LOCATIONS.items() if locations == touched),
    ]


def without_word(effects: Effects, word: str) -> Effects:
    """Lifts the limit that one of `words_for(effects)` states, and keeps the other."""
    if word in OLD_LOCATIONS:
        return Effects.of(effects.access)
    if word == "readnone":
        return UNRESTRICTED
    return Effects._make(READWRITE if access else NONE for access in effects)
