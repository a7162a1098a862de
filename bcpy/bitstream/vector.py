# cython: wraparound=False
"""A growable array of 64-bit numbers that compiled loops read without making objects."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cython import Py_ssize_t, ulonglong

from bcpy.pages import allocate

_ZERO = array("Q", [0])
_SMALLEST_MAPPED = 1 << 17
_LONGEST_LEAP = 1 << 22


class Vector:
    """Compiled modules read `data` directly. It has room past `size`, and moves as it grows."""

    def __init__(self, values: Iterable[int] = (), capacity: Py_ssize_t = 16) -> None:
        self.capacity = capacity
        self.size = 0
        if capacity:
            self.storage = _allocate(capacity)
            self.data: Any = self.storage
        for value in values:
            self.append(value)

    def append(self, value: ulonglong) -> int:
        if self.size == self.capacity:
            self.reserve(1)
        self.data[self.size] = value
        self.size += 1
        return 0

    def reserve(self, extra: Py_ssize_t) -> int:
        """Makes room for `extra` more numbers."""
        if self.size + extra > self.capacity:
            old = self.data
            capacity: Py_ssize_t = max(self.size + extra, 4 * self.capacity)
            if capacity >= _SMALLEST_MAPPED:  # unused room is free there, and copying is not
                capacity = max(capacity, _LONGEST_LEAP)
            self.data = self.storage = _allocate(capacity)
            self.capacity = capacity
            self.data[: self.size] = old[: self.size]
        return 0

    def part(self, start: Py_ssize_t, capacity: Py_ssize_t) -> Vector:
        """An empty vector that starts out in this one's room, which spares it an allocation."""
        part: Vector = Vector((), 0)
        part.data, part.capacity = self.data[start : start + capacity], capacity
        return part

    def fill(self, count: Py_ssize_t, value: ulonglong) -> int:
        """Makes it `count` times one value."""
        index: Py_ssize_t
        self.size = 0
        self.reserve(count)
        for index in range(count):
            self.data[index] = value
        self.size = count
        return 0

    def packed(self, start: Py_ssize_t, stop: Py_ssize_t) -> Sequence[int]:
        """A slice with no object made for each number."""
        numbers: Sequence[int] = self.storage[start:stop]
        return numbers

    def slice(self, start: Py_ssize_t, stop: Py_ssize_t) -> list[int]:
        index: Py_ssize_t
        return [self.data[index] for index in range(start, stop)]

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[int]:
        return iter(self.slice(0, self.size))

    def __getitem__(self, index: Py_ssize_t) -> int:
        if not 0 <= index < self.size:
            raise IndexError(index)
        value: int = self.data[index]
        return value

    def __setitem__(self, index: Py_ssize_t, value: ulonglong) -> None:
        if not 0 <= index < self.size:
            raise IndexError(index)
        self.data[index] = value


def _allocate(count: Py_ssize_t) -> Any:
    return _ZERO * count if count < _SMALLEST_MAPPED else memoryview(allocate(8 * count)).cast("Q")
