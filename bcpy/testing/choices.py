"""Where generators get their decisions: from a seed, or from Hypothesis.

The lowest answer always gives the simplest result, which is what lets Hypothesis shrink.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Choices(ABC):
    @abstractmethod
    def below(self, limit: int) -> int:
        """A number from 0 to `limit - 1`."""

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def some(self, most: int, make: Callable[[], T], percent: int = 50) -> list[T]:
        """Up to `most` things, and about `percent` of that many."""
        return [make() for _ in range(most) if self.chance(percent)]

    def bits(self, width: int) -> int:
        """A number of up to `width` bits, where every length is as likely as another."""
        return self.below(1 << self.below(width + 1))


class SeededChoices(Choices):
    """Uses only `random()`, the one method whose results Python promises never to change."""

    _CHUNK_BITS = 32

    def __init__(self, seed: int | str) -> None:
        self._random = Random()
        self._random.seed(str(seed), version=2)

    def below(self, limit: int) -> int:
        number = bits = 0
        while bits < limit.bit_length():
            chunk = int(self._random.random() * (1 << self._CHUNK_BITS))
            number, bits = number << self._CHUNK_BITS | chunk, bits + self._CHUNK_BITS
        return number * limit >> bits
