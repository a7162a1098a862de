# cython: wraparound=False
"""Decodes one block at a time into flat arrays, skipping over its sub-blocks."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import cython
from cython import Py_ssize_t, ulonglong

from bcpy import limits
from bcpy.bitstream.abbreviation import Abbreviation, BlockInfo
from bcpy.bitstream.entries import Entries, RawBlock
from bcpy.bitstream.vector import Vector
from bcpy.errors import BitcodeError
from bcpy_schemas import bitstream
from bcpy_schemas.bitstream import SETBID, Encoding

_END_BLOCK = cython.declare(ulonglong, bitstream.END_BLOCK)
_ENTER_BLOCK = cython.declare(ulonglong, bitstream.ENTER_BLOCK)
_UNABBREVIATED = cython.declare(ulonglong, bitstream.UNABBREVIATED)
_FIRST_ABBREVIATION = cython.declare(ulonglong, bitstream.FIRST_ABBREVIATION)
_OPERAND_VBR = cython.declare(cython.int, bitstream.OPERAND_VBR)
_BLOCK_ID_VBR = cython.declare(cython.int, bitstream.BLOCK_ID_VBR)
_BLOCK_WIDTH_VBR = cython.declare(cython.int, bitstream.BLOCK_WIDTH_VBR)
_MAX_WIDTH = cython.declare(ulonglong, bitstream.MAX_WIDTH)
_LITERAL = cython.declare(ulonglong, int(Encoding.LITERAL))
_FIXED = cython.declare(ulonglong, int(Encoding.FIXED))
_VBR = cython.declare(ulonglong, int(Encoding.VBR))
_CHAR6 = cython.declare(Vector, Vector(bitstream.CHAR6_ALPHABET))
_OPERANDS_PER_BIT = cython.declare(Py_ssize_t, limits.MAX_OPERANDS_PER_BIT)
_OPERAND_ALLOWANCE = cython.declare(Py_ssize_t, limits.OPERAND_ALLOWANCE)
_MOST_WORDS_GUESSED_FROM = cython.declare(Py_ssize_t, 1024)
_NO_ABBREVIATIONS: list[Abbreviation] = []

# Every file of a producer defines the same few dozen.
_LONGEST_SHARED = 32
_shared_abbreviation = lru_cache(512)(Abbreviation)


class BitReader:
    """Reads blocks out of one stream. `origin` is the stream's bit offset in its file.

    Reading a number never raises, so that it compiles to a few inline instructions. `_check`
    finds one that was too wide or past the end, once for each entry.
    """

    def __init__(self, data: bytes | bytearray | memoryview, origin: int = 0) -> None:
        self.data = memoryview(data)
        self.origin = origin
        self.words: Any = self.data[: len(self.data) & ~3].cast("I")
        self._enter(0, 0)

    def read(self, block: RawBlock, info: BlockInfo, into: Entries | None = None) -> Entries:
        self._enter(block.start, block.end)
        entries: Entries = self._new_entries() if into is None else into
        entries.block_id, entries.width = block.id, block.width
        self._decode(entries, info)
        return entries

    def read_child(
        self, parent: Entries, index: Py_ssize_t, info: BlockInfo, into: Entries | None = None
    ) -> Entries:
        """Decodes a sub-block. A loop over many passes `into`, to reuse its arrays."""
        self._enter(parent.operand(index, 1), parent.operand(index, 2))
        entries: Entries = self._new_entries() if into is None else into
        entries.block_id, entries.width = parent.codes.data[index], parent.operand(index, 0)
        self._decode(entries, info)
        return entries

    def read_top_level(self, start: Py_ssize_t) -> RawBlock | None:
        """The block whose header is at byte `start`, or `None` if something else is there."""
        self._enter(start, len(self.data))
        kind: ulonglong = self._fixed(bitstream.TOP_LEVEL_WIDTH)
        self._check()
        if kind != _ENTER_BLOCK:
            return None
        extent: Vector = Vector()
        return RawBlock(self._skip_block(extent), *extent.slice(0, extent.size))

    def _new_entries(self) -> Entries:
        """A guess at the block's size saves most of the steps of growing."""
        return Entries(min(self.end_word - self._next_word(), _MOST_WORDS_GUESSED_FROM))

    def _decode(self, entries: Entries, info: BlockInfo) -> int:
        start: Py_ssize_t = self.position
        kind: ulonglong
        code: ulonglong
        choice: Py_ssize_t
        inherited: list[Abbreviation] = info.get(entries.block_id, _NO_ABBREVIATIONS)
        entries.clear()
        entries.source, entries.inherited = self, inherited
        entries.offsets.data[0] = start
        while True:
            kind = self._fixed(entries.width)
            if kind >= _FIRST_ABBREVIATION:
                choice = kind - _FIRST_ABBREVIATION
                if choice < len(inherited):
                    code = self._abbreviated(inherited[choice], entries)
                elif choice - len(inherited) < len(entries.defined):
                    code = self._abbreviated(entries.defined[choice - len(inherited)], entries)
                else:
                    return self._fail(f"abbreviation {kind} is used but not defined")
                allowed: Py_ssize_t = _OPERANDS_PER_BIT * (self.position - start)
                if entries.operands.size > allowed + _OPERAND_ALLOWANCE:
                    return self._fail("a block decodes to more operands than the limit")
            elif kind == _UNABBREVIATED:
                code = self._unabbreviated(entries.operands)
            elif kind == _END_BLOCK:
                break
            elif kind == _ENTER_BLOCK:
                code = self._skip_block(entries.operands)
            else:
                code = len(entries.defined)
                entries.defined.append(self._definition())
            self._check()
            entries.close(kind, code, self.position, False)
        self._check()
        if self._left() >= 32:
            return self._fail("a block ends before its stated length")
        return 0

    # In bounds: it makes room first.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _unabbreviated(self, operands: Vector) -> int:
        code: ulonglong = self._vbr(_OPERAND_VBR)
        count: Py_ssize_t = self._count(_OPERAND_VBR)
        index: Py_ssize_t
        if operands.size + count > operands.capacity:
            operands.reserve(count)
        for index in range(operands.size, operands.size + count):
            operands.data[index] = self._vbr(_OPERAND_VBR)
        operands.size += count
        return code

    # In bounds: it makes room first, and there is a step for each scalar and for the array.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _abbreviated(self, abbreviation: Abbreviation, entries: Entries) -> int:
        index: Py_ssize_t
        count: Py_ssize_t = abbreviation.scalars - 1
        size: Py_ssize_t = entries.operands.size
        if count < 0:
            self._fail("a record's abbreviation has a misplaced array or blob")
        code: ulonglong = self._scalar(abbreviation.steps.data[0], abbreviation.steps.data[1])
        if size + count > entries.operands.capacity:
            entries.operands.reserve(count)
        for index in range(count):
            entries.operands.data[size + index] = self._scalar(
                abbreviation.steps.data[2 * index + 2], abbreviation.steps.data[2 * index + 3]
            )
        entries.operands.size = size = size + count
        if abbreviation.has_array:
            encoding: ulonglong = abbreviation.steps.data[2 * count + 2]
            value: ulonglong = abbreviation.steps.data[2 * count + 3]
            count = self._count(1)
            if size + count > entries.operands.capacity:
                entries.operands.reserve(count)
            for index in range(size, size + count):
                entries.operands.data[index] = self._scalar(encoding, value)
            entries.operands.size += count
        elif abbreviation.has_blob:
            self._blob(entries)
        return code

    def _blob(self, entries: Entries) -> int:
        count: Py_ssize_t = self._count(8)
        start: Py_ssize_t = 4 * self._next_word()
        if start + count > 4 * self.end_word:
            self._fail("a blob runs past the end of its block")
        entries.blobs[entries.size] = self.data[start : start + count]
        return self._seek((start + count + 3) >> 2)

    def _skip_block(self, operands: Vector) -> int:
        block_id: ulonglong = self._vbr(_BLOCK_ID_VBR)
        width: ulonglong = self._vbr(_BLOCK_WIDTH_VBR)
        self._seek(self._next_word())
        length: Py_ssize_t = self._fixed(32)
        self._check()
        if not 0 < width <= _MAX_WIDTH:
            self._fail(f"block {block_id} has abbreviation ids {width} bits wide")
        if length > self.end_word - self._next_word():
            missing = 4 * (length - self.end_word + self._next_word())
            self._fail(f"cut or damaged: block {block_id} lacks its last {missing} bytes")
        operands.append(width)
        operands.append(4 * self._next_word())
        self._seek(self._next_word() + length)
        operands.append(4 * self._next_word())
        return block_id

    def _definition(self) -> Abbreviation:
        operands = []
        count: ulonglong = self._vbr(bitstream.ABBREVIATION_COUNT_VBR)
        for _ in range(count):
            if self._fixed(1):
                operands.append((_LITERAL, self._vbr(bitstream.LITERAL_VBR)))
                continue
            encoding: ulonglong = self._fixed(bitstream.ENCODING_BITS)
            if encoding == _LITERAL:
                self._fail("an abbreviation has an unknown encoding")
            sized = encoding in (_FIXED, _VBR)
            operands.append((encoding, self._vbr(bitstream.ENCODING_WIDTH_VBR) if sized else 0))
        self._check()
        try:
            shared = len(operands) <= _LONGEST_SHARED
            return _shared_abbreviation(tuple(operands)) if shared else Abbreviation(operands)
        except ValueError as error:
            raise BitcodeError(str(error), self.origin + self.position) from None

    def _count(self, bits_each: cython.int) -> int:
        """A count of things, checked before anything is allocated for them."""
        count: ulonglong = self._vbr(_OPERAND_VBR)
        left: ulonglong = max(self._left(), 0)
        if count > left or count * bits_each > left:
            self._fail_count(count)
        return count

    def _fail_count(self, count: ulonglong) -> int:
        return self._fail(f"a count of {count} exceeds the bits left in its block")

    # In bounds: six bits index 64 characters.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _scalar(self, encoding: ulonglong, value: ulonglong) -> int:
        if encoding == _VBR:
            return self._vbr(value)
        if encoding == _FIXED:
            return self._fixed(value)
        if encoding == _LITERAL:
            return value
        character: ulonglong = _CHAR6.data[self._fixed(6)]
        return character

    def _vbr(self, width: cython.int) -> int:
        more: ulonglong = 1
        more <<= width - 1
        chunk: ulonglong = self._fixed(width)
        return chunk if chunk < more else self._rest_of_vbr(chunk - more, width)

    def _rest_of_vbr(self, value: ulonglong, width: cython.int) -> int:
        more: ulonglong = 1
        more <<= width - 1
        chunk: ulonglong = more
        shift: cython.int = 0
        while chunk & more:
            shift += width - 1
            chunk = self._fixed(width)
            if shift > 63 or (chunk & (more - 1)) >> (64 - shift):
                self.is_too_wide = True
                break
            value |= (chunk & (more - 1)) << shift
        return value

    # In bounds: `_enter` keeps `end_word` within the words.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _fixed(self, width: cython.int) -> int:
        """Up to 32 bits. Past the end of the block they are zeros."""
        word: Py_ssize_t = self.position >> 5
        bits: ulonglong = 0
        if word + 1 < self.end_word:
            bits = self.words[word + 1]
            bits = bits << 32 | self.words[word]
        elif word < self.end_word:
            bits = self.words[word]
        bits >>= self.position & 31
        self.position += width
        one: ulonglong = 1
        return bits & ((one << width) - 1)

    def _enter(self, start: Py_ssize_t, end: Py_ssize_t) -> int:
        """Both are in bytes."""
        if start < 0 or end >> 2 > len(self.words):
            raise IndexError("a block lies outside its stream")
        self.end_word: int = end >> 2
        self.is_too_wide = False
        return self._seek(start >> 2)

    def _seek(self, word: Py_ssize_t) -> int:
        self.position: int = 32 * word
        return 0

    def _next_word(self) -> int:
        return (self.position + 31) >> 5

    def _left(self) -> int:
        return 32 * self.end_word - self.position

    def _check(self) -> int:
        return self._fail("") if self.is_too_wide or self._left() < 0 else 0

    def _fail(self, cause: str) -> int:
        """What follows a bad number is noise, so that is the cause if there was one."""
        if self.is_too_wide:
            cause = "a number is wider than 64 bits"
        elif self._left() < 0:
            cause = "cut or damaged: a record runs past the end of its block"
        raise BitcodeError(cause, self.origin + min(self.position, 32 * self.end_word))


def block_info(entries: Entries) -> BlockInfo:
    """What a decoded BLOCKINFO block gives to the blocks that follow it."""
    info: BlockInfo = {}
    target = None
    index: Py_ssize_t
    for index in range(entries.size):
        if entries.kinds.data[index] == bitstream.DEFINE_ABBREVIATION:
            if target is None:
                raise entries.error(index, "BLOCKINFO defines an abbreviation for no block")
            target.append(entries.defined[entries.codes[index]])
        elif entries.is_record(index) and entries.codes[index] == SETBID.code:
            target = info.setdefault(entries.operand(index, SETBID.position("block")), [])
            if len(info) > limits.MAX_DESCRIBED_BLOCKS:
                raise entries.error(index, "BLOCKINFO describes more kinds of block than the limit")
    return info
