# cython: wraparound=False
"""Encodes blocks and records, and copies the bits of those that did not change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.abbreviation import Abbreviation
from bcpy.bitstream.entries import DROPPED, Entries
from bcpy.bitstream.reader import BitReader
from bcpy.bitstream.vector import Vector
from bcpy_schemas import bitstream
from bcpy_schemas.bitstream import Encoding

_DROPPED = cython.declare(ulonglong, DROPPED)
_END_BLOCK = cython.declare(ulonglong, bitstream.END_BLOCK)
_ENTER_BLOCK = cython.declare(ulonglong, bitstream.ENTER_BLOCK)
_DEFINE = cython.declare(ulonglong, bitstream.DEFINE_ABBREVIATION)
_UNABBREVIATED = cython.declare(ulonglong, bitstream.UNABBREVIATED)
_FIRST_ABBREVIATION = cython.declare(ulonglong, bitstream.FIRST_ABBREVIATION)
_OPERAND_VBR = cython.declare(cython.int, bitstream.OPERAND_VBR)
_BLOCK_ID_VBR = cython.declare(cython.int, bitstream.BLOCK_ID_VBR)
_BLOCK_WIDTH_VBR = cython.declare(cython.int, bitstream.BLOCK_WIDTH_VBR)
_LITERAL = cython.declare(ulonglong, int(Encoding.LITERAL))
_FIXED = cython.declare(ulonglong, int(Encoding.FIXED))
_VBR = cython.declare(ulonglong, int(Encoding.VBR))
_WORD_MASK = cython.declare(ulonglong, 0xFFFFFFFF)
_SHORTEST_BULK = cython.declare(Py_ssize_t, 1024)  # bits; a shorter run is quicker word by word
_SHORTEST_BORROWED = cython.declare(Py_ssize_t, 128)  # words
# One more than each byte's char6 code, and 0 for a byte that has none.
_CHAR6 = cython.declare(
    Vector, Vector([bitstream.CHAR6_ALPHABET.find(byte) + 1 for byte in range(256)])
)


class BitWriter:
    """Builds one stream.

    Long runs of copied words are only borrowed until `finish`, so that they are copied once.
    `buffer` has the rest, and `borrowed` each run with the index of the word that it precedes.
    """

    def __init__(self, expected_bytes: int = 0) -> None:
        self.capacity = expected_bytes // 4 + 64
        self.buffer = bytearray(4 * self.capacity)
        self.words: Any = memoryview(self.buffer).cast("I")
        self.filled = 0
        self.borrowed: list[tuple[int, memoryview]] = []
        self.borrowed_words = 0
        self.pending = 0
        self.pending_bits = 0
        self.width = bitstream.TOP_LEVEL_WIDTH
        self.inherited: list[Abbreviation] = []
        self.defined: list[Abbreviation] = []
        self.enclosing: list[tuple[int, int, int, list[Abbreviation], list[Abbreviation]]] = []
        self.scratch = Vector()
        self.watched_id = 0
        self.watched_depth = -1
        self.watched = Vector()

    def finish(self, trailer: bytes | memoryview = b"") -> bytes:
        return b"".join([*self.pieces(0), trailer])

    def pieces(self, first_word: Py_ssize_t) -> list[memoryview]:
        """The whole words written so far, from one on."""
        own = memoryview(self.buffer)
        found = []
        start: Py_ssize_t = 0
        skip: Py_ssize_t = 4 * first_word
        word: Py_ssize_t
        for word, run in [*self.borrowed, (self.filled, own[:0])]:
            for piece in (own[4 * start : 4 * word], run):
                found.append(piece[skip:] if skip else piece)
                skip = max(0, skip - len(piece))
            start = word
        return found

    @property
    def size(self) -> int:
        """The whole 32-bit words written so far."""
        return self._size()

    def _size(self) -> int:
        return self.filled + self.borrowed_words

    def watch(self, block_id: int) -> Vector:
        """Collects the first content word of each such sub-block of the current block."""
        self.watched_id, self.watched_depth = block_id, len(self.enclosing)
        self.watched = Vector()
        return self.watched

    @property
    def position(self) -> int:
        return 32 * self._size() + self.pending_bits

    def mark(self) -> int:
        """Names the last 32 bits written, for `patch`. They must come from `record`."""
        return 32 * (self.filled - 1) + self.pending_bits

    def patch(self, mark: int, value: int) -> None:
        """Overwrites 32 bits, once the word that they end in is whole."""
        byte, shift = divmod(mark, 8)
        old = int.from_bytes(self.buffer[byte : byte + 5], "little")
        new = old & ~(((1 << 32) - 1) << shift) | value << shift
        self.buffer[byte : byte + 5] = new.to_bytes(5, "little")

    def raw(self, data: bytes | memoryview) -> None:
        """Appends bytes at the next word, padded to whole words."""
        self._align()
        count: Py_ssize_t = (len(data) + 3) // 4
        self._reserve(count)
        memoryview(self.buffer)[4 * self.filled : 4 * self.filled + len(data)] = data
        self.filled += count

    def enter(self, block_id: ulonglong, width: cython.int, inherited: Any) -> int:
        self._header(block_id, width, 0)
        self.enclosing.append((self.filled, self._size(), self.width, self.inherited, self.defined))
        self.width, self.inherited, self.defined = width, inherited, []
        return 0

    def leave(self) -> int:
        self._fixed(_END_BLOCK, self.width)
        self._align()
        start: Py_ssize_t
        place: Py_ssize_t
        place, start, self.width, self.inherited, self.defined = self.enclosing.pop()
        self.words[place - 1] = self._size() - start
        return 0

    def define(self, abbreviation: Abbreviation) -> None:
        self._fixed(_DEFINE, self.width)
        self._vbr(len(abbreviation.operands), bitstream.ABBREVIATION_COUNT_VBR)
        for encoding, value in abbreviation.operands:
            self._fixed(encoding == _LITERAL, 1)
            if encoding == _LITERAL:
                self._vbr(value, bitstream.LITERAL_VBR)
                continue
            self._fixed(encoding, bitstream.ENCODING_BITS)
            if encoding in (_FIXED, _VBR):
                self._vbr(value, bitstream.ENCODING_WIDTH_VBR)
        self.defined.append(abbreviation)

    def record(
        self,
        code: ulonglong,
        operands: Iterable[int],
        kind: ulonglong = bitstream.UNABBREVIATED,
        blob: Any = None,
    ) -> int:
        self.scratch.size = 0
        for operand in operands:
            self.scratch.append(operand)
        return self.emit(kind, code, self.scratch, 0, self.scratch.size, blob)

    def emit(
        self,
        kind: ulonglong,
        code: ulonglong,
        operands: Vector,
        start: Py_ssize_t,
        stop: Py_ssize_t,
        blob: Any,
    ) -> int:
        """Writes a record with abbreviation `kind`, or with none if its operands do not fit."""
        index: Py_ssize_t
        abbreviation: Abbreviation = self._abbreviation(kind)
        if abbreviation is None or not _fits(
            abbreviation, code, operands, start, stop, blob is not None
        ):
            if blob is not None:
                raise ValueError(f"abbreviation {kind} cannot hold record {code} and its blob")
            self._fixed(_UNABBREVIATED, self.width)
            self._vbr(code, _OPERAND_VBR)
            self._vbr(stop - start, _OPERAND_VBR)
            for index in range(start, stop):
                self._vbr(operands.data[index], _OPERAND_VBR)
            return 0
        steps: Vector = abbreviation.steps
        self._fixed(kind, self.width)
        self._scalar(steps.data[0], steps.data[1], code)
        for index in range(1, abbreviation.scalars):
            self._scalar(steps.data[2 * index], steps.data[2 * index + 1], operands.data[start])
            start += 1
        if abbreviation.has_array:
            self._vbr(stop - start, _OPERAND_VBR)
            encoding: ulonglong = steps.data[steps.size - 2]
            width: ulonglong = steps.data[steps.size - 1]
            for index in range(start, stop):
                self._scalar(encoding, width, operands.data[index])
        elif abbreviation.has_blob:
            self._vbr(len(blob), _OPERAND_VBR)
            self.raw(blob)
        return 0

    def copy(self, entries: Entries, first: Py_ssize_t, last: Py_ssize_t) -> int:
        """Writes a range of a decoded block's entries, re-encoding only the edited ones."""
        source: BitReader = entries.source
        index: Py_ssize_t
        run: Py_ssize_t = entries.offsets.data[first]
        has_blobs: bint = len(entries.blobs) > 0
        for index in range(first, last):
            kind: ulonglong = entries.kinds.data[index]
            code: ulonglong = entries.codes.data[index]
            if kind == _DEFINE:
                self.defined.append(entries.defined[code])
            blob = entries.blobs.get(index) if has_blobs else None
            if not entries.edited.data[index]:
                if kind != _ENTER_BLOCK and blob is None:
                    continue
                # Sub-blocks and blobs are padded to a word, so they move only by whole words.
                if (run - self.pending_bits) & 31 == 0:
                    if kind == _ENTER_BLOCK and self._is_watched(code):
                        start: Py_ssize_t = entries.operand(index, 1) >> 2
                        self.watched.append(self._size() + start - (run >> 5))
                    continue
            self._copy_bits(source, run, entries.offsets.data[index])
            run = entries.offsets.data[index + 1]
            if entries.edited.data[index] == _DROPPED:
                continue
            if kind == _ENTER_BLOCK:
                start = entries.operand(index, 1) >> 2
                self._header(code, entries.operand(index, 0), (run >> 5) - start)
                self._copy_words(source, start, run >> 5)
            else:
                starts: Vector = entries.starts
                self.emit(
                    kind, code, entries.operands, starts.data[index], starts.data[index + 1], blob
                )
        return self._copy_bits(source, run, entries.offsets.data[last])

    def copy_block(self, entries: Entries) -> None:
        self.enter(entries.block_id, entries.width, entries.inherited)
        self.copy(entries, 0, entries.size)
        self.leave()

    def add_block(self, block_id: ulonglong, width: cython.int, contents: bytes) -> None:
        """Writes a block whose contents are encoded already."""
        self._header(block_id, width, len(contents) // 4)
        self._borrow(memoryview(contents))

    def _abbreviation(self, kind: ulonglong) -> Any:
        choice: Py_ssize_t = kind
        choice -= _FIRST_ABBREVIATION
        if choice < 0 or choice >= len(self.inherited) + len(self.defined):
            return None
        if choice < len(self.inherited):
            return self.inherited[choice]
        return self.defined[choice - len(self.inherited)]

    def _header(self, block_id: ulonglong, width: cython.int, length: Py_ssize_t) -> int:
        self._fixed(_ENTER_BLOCK, self.width)
        self._vbr(block_id, _BLOCK_ID_VBR)
        self._vbr(width, _BLOCK_WIDTH_VBR)
        self._align()
        self._fixed(length, 32)
        if self._is_watched(block_id):
            self.watched.append(self._size())
        return 0

    def _is_watched(self, block_id: ulonglong) -> bool:
        return block_id == self.watched_id and len(self.enclosing) == self.watched_depth

    def _copy_words(self, source: BitReader, start: Py_ssize_t, stop: Py_ssize_t) -> int:
        if stop - start >= _SHORTEST_BORROWED:
            return self._borrow(source.data[4 * start : 4 * stop])
        self._reserve(stop - start)
        self.words[self.filled : self.filled + stop - start] = source.words[start:stop]
        self.filled += stop - start
        return 0

    def _borrow(self, run: Any) -> int:
        self.borrowed.append((self.filled, run))
        self.borrowed_words += len(run) // 4
        return 0

    def _copy_bits(self, source: BitReader, start: Py_ssize_t, stop: Py_ssize_t) -> int:
        one: ulonglong = 1
        while start < stop:
            if self.pending_bits == 0 and start & 31 == 0 and stop - start >= _SHORTEST_BULK:
                self._copy_words(source, start >> 5, stop >> 5)
                start = stop & ~31
                continue
            width: cython.int = min(32 - (start & 31), stop - start)
            bits: ulonglong = source.words[start >> 5]
            self._fixed((bits >> (start & 31)) & ((one << width) - 1), width)
            start += width
        return 0

    def _scalar(self, encoding: ulonglong, width: ulonglong, value: ulonglong) -> int:
        if encoding == _VBR:
            return self._vbr(value, width)
        if encoding == _FIXED:
            return self._fixed(value, width)
        if encoding == _LITERAL:
            return 0
        return self._fixed(_CHAR6.data[value] - 1, 6)

    def _vbr(self, value: ulonglong, width: cython.int) -> int:
        more: ulonglong = 1
        more <<= width - 1
        return self._fixed(value, width) if value < more else self._long_vbr(value, width)

    def _long_vbr(self, value: ulonglong, width: cython.int) -> int:
        more: ulonglong = 1
        more <<= width - 1
        while value >= more:
            self._fixed(value & (more - 1) | more, width)
            value >>= width - 1
        return self._fixed(value, width)

    def _fixed(self, value: ulonglong, width: cython.int) -> int:
        self.pending |= value << self.pending_bits
        self.pending_bits += width
        return self._flush() if self.pending_bits >= 32 else 0

    def _flush(self) -> int:
        if self.filled == self.capacity:
            self._reserve(1)
        self.words[self.filled] = self.pending & _WORD_MASK
        self.filled += 1
        self.pending >>= 32
        self.pending_bits -= 32
        return 0

    def _align(self) -> int:
        return self._fixed(0, -self.pending_bits & 31)

    def _reserve(self, extra: Py_ssize_t) -> int:
        if self.filled + extra > self.capacity:
            self.capacity = self.filled + extra + self.capacity // 2
            self.buffer = self.buffer.ljust(4 * self.capacity, b"\0")
            self.words = memoryview(self.buffer).cast("I")
        return 0


def _fits(
    abbreviation: Abbreviation,
    code: ulonglong,
    operands: Vector,
    start: Py_ssize_t,
    stop: Py_ssize_t,
    has_blob: bint,
) -> bool:
    steps: Vector = abbreviation.steps
    index: Py_ssize_t
    extra: Py_ssize_t = stop - start - (abbreviation.scalars - 1)
    if abbreviation.scalars == 0 or extra < 0 or (extra > 0 and not abbreviation.has_array):
        return False
    if has_blob != abbreviation.has_blob or not _scalar_fits(steps.data[0], steps.data[1], code):
        return False
    for index in range(stop - start):
        step: Py_ssize_t = 2 * min(index + 1, abbreviation.scalars)
        if not _scalar_fits(steps.data[step], steps.data[step + 1], operands.data[start + index]):
            return False
    return True


# In bounds: the table has every byte.
@cython.boundscheck(False)  # type: ignore[no-untyped-call]
def _scalar_fits(encoding: ulonglong, width: ulonglong, value: ulonglong) -> bool:
    if encoding == _VBR:
        return True
    if encoding == _FIXED:
        return value >> width == 0
    if encoding == _LITERAL:
        return value == width
    return value < 256 and _CHAR6.data[value] != 0
