# cython: wraparound=False
"""One block's contents in flat arrays: the form that hot loops read and patch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.abbreviation import Abbreviation
from bcpy.bitstream.vector import Vector
from bcpy.errors import BitcodeError
from bcpy_schemas import bitstream

DROPPED = 2

_DROPPED = cython.declare(ulonglong, DROPPED)
_ENTER_BLOCK = cython.declare(ulonglong, bitstream.ENTER_BLOCK)
_UNABBREVIATED = cython.declare(ulonglong, bitstream.UNABBREVIATED)


class RawBlock(NamedTuple):
    """A block that has not been decoded. `start` and `end` bound its contents, in bytes."""

    id: int
    width: int
    start: int
    end: int


class Entries:
    """The records, abbreviation definitions and sub-blocks of one block, in order.

    For entry `i`, `kinds[i]` is its abbreviation id, its operands are
    `operands[starts[i]:starts[i + 1]]`, and its bits are `offsets[i]` to `offsets[i + 1]`.
    A sub-block's code is its id, and its operands are the rest of its `RawBlock`. A definition's
    code is its index in `defined`. The writer copies the bits of every entry not `edited`, and
    leaves out those where that is `DROPPED`.
    """

    def __init__(self, expected_words: Py_ssize_t = 0) -> None:
        room: Py_ssize_t = 16 + expected_words // 2
        self.block_id = 0
        self.width = 0
        self.source: Any = None
        self.inherited: list[Abbreviation] = []
        self.defined: list[Abbreviation] = []
        self.blobs: dict[int, memoryview] = {}
        columns: Vector = Vector((), 5 * room)
        self.kinds = columns.part(0, room)
        self.codes = columns.part(room, room)
        self.starts = columns.part(2 * room, room)
        self.offsets = columns.part(3 * room, room)
        self.edited = columns.part(4 * room, room)
        self.operands = Vector((), 8 * room)
        self.clear()

    def clear(self) -> int:
        self.size = 0
        self.kinds.size = self.codes.size = self.edited.size = self.operands.size = 0
        self.starts.size = self.offsets.size = 1
        self.defined.clear()
        self.blobs.clear()
        return 0

    def close(self, kind: ulonglong, code: ulonglong, end: ulonglong, edited: bint) -> int:
        """Makes an entry of the operands appended since the last one."""
        size: Py_ssize_t = self.size
        if size + 2 > self.starts.capacity or size + 1 > self.kinds.capacity:
            self.reserve(size)
        self.kinds.data[size] = kind
        self.codes.data[size] = code
        self.edited.data[size] = edited
        self.starts.data[size + 1] = self.operands.size
        self.offsets.data[size + 1] = end
        self.size = self.kinds.size = self.codes.size = self.edited.size = size + 1
        self.starts.size = self.offsets.size = size + 2
        return 0

    def reserve(self, extra: Py_ssize_t) -> int:
        """Makes room for more entries."""
        column: Vector
        for column in (self.kinds, self.codes, self.edited, self.starts, self.offsets):
            column.reserve(extra)
        return 0

    def is_record(self, index: Py_ssize_t) -> bool:
        kind: ulonglong = self.kinds.data[index]
        return kind >= _UNABBREVIATED

    def is_block(self, index: Py_ssize_t, block_id: ulonglong) -> bool:
        found: bint = self.kinds.data[index] == _ENTER_BLOCK
        return found and self.codes.data[index] == block_id

    def count(self, index: Py_ssize_t) -> int:
        """How many operands an entry has."""
        count: Py_ssize_t = self.starts.data[index + 1] - self.starts.data[index]
        return count

    def operands_of(self, index: Py_ssize_t) -> list[int]:
        return self.operands.slice(self.starts.data[index], self.starts.data[index + 1])

    def packed_operands(self, index: Py_ssize_t) -> Sequence[int]:
        return self.operands.packed(self.starts.data[index], self.starts.data[index + 1])

    def operand(self, index: Py_ssize_t, position: Py_ssize_t) -> int:
        if position >= self.count(index):
            raise self.error(index, f"record {self.codes.data[index]} has too few operands")
        value: ulonglong = self.operands.data[self.starts.data[index] + position]
        return value

    def set_operand(self, index: Py_ssize_t, position: Py_ssize_t, value: ulonglong) -> int:
        if self.operand(index, position) != value:
            self.operands.data[self.starts.data[index] + position] = value
            self.edited.data[index] = self.edited.data[index] or True
        return 0

    def drop(self, index: Py_ssize_t) -> int:
        self.edited.data[index] = _DROPPED
        return 0

    def block(self, index: Py_ssize_t) -> RawBlock:
        return RawBlock(self.codes.data[index], *self.operands_of(index))

    def records(self, code: ulonglong) -> list[int]:
        """The indices of the records that have a code."""
        index: Py_ssize_t
        return [
            index
            for index in range(self.size)
            if self.codes.data[index] == code and self.is_record(index)
        ]

    def blocks(self, block_id: ulonglong) -> list[int]:
        """The indices of the sub-blocks that have an id."""
        index: Py_ssize_t
        return [
            index
            for index in range(self.size)
            if self.codes.data[index] == block_id and self.is_block(index, block_id)
        ]

    def block_sizes(self) -> dict[int, int]:
        """The bytes that the sub-blocks hold, by their id."""
        index: Py_ssize_t
        sizes: dict[int, int] = {}
        for index in range(self.size):
            if self.kinds.data[index] == _ENTER_BLOCK:
                block_id = self.codes.data[index]
                size = self.operand(index, 2) - self.operand(index, 1)
                sizes[block_id] = sizes.get(block_id, 0) + size
        return sizes

    def error(self, index: int, cause: str) -> BitcodeError:
        return BitcodeError(cause, self.source.origin + self.offsets[index])
