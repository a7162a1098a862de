"""Arbitrary bitstreams, as trees of blocks. They are well formed, but hold no IR."""

from __future__ import annotations

from itertools import chain, repeat

from bcpy.bitstream.abbreviation import Abbreviation, BlockInfo
from bcpy.bitstream.tree import Block, Record, Tree
from bcpy.testing.choices import Choices
from bcpy_schemas import bitstream
from bcpy_schemas.attributes import WORD_BITS
from bcpy_schemas.bitstream import CHAR6_ALPHABET, FIRST_ABBREVIATION, SETBID, BlockId, Encoding

_MAGICS = (bitstream.IR_MAGIC, b"DIAG", b"TEST")
# A few ids, so that BLOCKINFO often applies. IR gives none of them a meaning.
_BLOCK_IDS = (100, 101, 102, 70_000)
_NARROWEST = {Encoding.FIXED: 1, Encoding.VBR: 2}
_CODE_BITS = 30
_MOST_OPERANDS = 5
_NEWEST_USED = 6  # how far back a record may reach for its abbreviation
_MOST_ENTRIES = (8, 5, 3, 2)  # by depth
_MAX_DEPTH = len(_MOST_ENTRIES) - 1

_Field = tuple[int, int]


def random_tree(choices: Choices) -> Tree:
    return _RandomTree(choices).build()


class _RandomTree:
    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.info: BlockInfo = {}

    def build(self) -> Tree:
        choices = self.choices
        magic = choices.pick(_MAGICS)
        blocks = choices.some(3, lambda: self._block(0), 70)
        # A trailer starts with a zero byte, since another might start a block.
        trailer = b"\0" + _as_bytes(choices.some(4, self._word)) if choices.chance(30) else b""
        return Tree(magic, blocks, trailer)

    def _block(self, depth: int) -> Block:
        choices = self.choices
        width = bitstream.TOP_LEVEL_WIDTH + choices.pick((2, 0, 1, 3, 13, 30))
        if choices.chance(25):
            return self._block_info(width)
        block = Block(choices.pick(_BLOCK_IDS), width)
        known = list(self.info.get(block.id, []))

        def entry() -> Record | Abbreviation | Block:
            if choices.chance(30):
                known.append(self._abbreviation())
                return known[-1]
            if depth < _MAX_DEPTH and choices.chance(20):
                return self._block(depth + 1)
            return self._record(known[: (1 << width) - FIRST_ABBREVIATION])

        block.entries = choices.some(_MOST_ENTRIES[depth], entry, 60)
        return block

    def _block_info(self, width: int) -> Block:
        """It replaces the one before, for the blocks that start after it."""
        block = Block(BlockId.BLOCKINFO, width)
        self.info = {}
        for block_id in self.choices.some(3, lambda: self.choices.pick(_BLOCK_IDS), 70):
            defined = self.choices.some(3, self._abbreviation)
            self.info.setdefault(block_id, []).extend(defined)
            block.entries += [Record(SETBID.code, SETBID.build({"block": block_id})), *defined]
        return block

    def _word(self) -> int:
        return self.choices.bits(WORD_BITS)

    def _abbreviation(self) -> Abbreviation:
        choices = self.choices
        literal = (Encoding.LITERAL, choices.bits(8))
        code = choices.pick((literal, literal, self._stored_field()))
        fields = [code, *choices.some(4, self._field)]
        array = [(Encoding.ARRAY, 0), self._stored_field()]
        endings: list[list[_Field]] = [[], [(Encoding.BLOB, 0)], array]
        return Abbreviation(fields + choices.pick(endings))

    def _field(self) -> _Field:
        if not self.choices.chance(30):
            return self._stored_field()
        return self.choices.pick(
            ((Encoding.LITERAL, self._word()), (Encoding.FIXED, 0), (Encoding.VBR, 0))
        )

    def _stored_field(self) -> _Field:
        """One that takes up bits, as an array's element must."""
        encoding = self.choices.pick((Encoding.FIXED, Encoding.VBR, Encoding.CHAR6))
        width = 1 + self.choices.below(bitstream.MAX_WIDTH)
        return encoding, 0 if encoding == Encoding.CHAR6 else max(width, _NARROWEST[encoding])

    def _record(self, usable: list[Abbreviation]) -> Record:
        """Its decisions do not depend on the abbreviations, so those can shrink by themselves."""
        choices = self.choices
        age = choices.below(_NEWEST_USED + 1)
        code, numbers = choices.bits(_CODE_BITS), choices.some(_MOST_OPERANDS, self._word)
        if not age or not usable:
            return Record(code, numbers)
        index = -age % len(usable)
        abbreviation = usable[index]
        code_field, *fields = abbreviation.operands[: abbreviation.scalars]
        blob = _as_bytes(numbers) if abbreviation.has_blob else None
        if abbreviation.has_array:
            fields += [abbreviation.operands[-1]] * len(numbers)
        padded = chain(numbers, numbers, repeat(0))
        operands = list(map(_fitted, fields, padded))
        return Record(_fitted(code_field, code), operands, FIRST_ABBREVIATION + index, blob)


def _as_bytes(numbers: list[int]) -> bytes:
    return b"".join(each.to_bytes(-(-each.bit_length() // 8), "little") for each in numbers)


def _fitted(field: _Field, number: int) -> int:
    encoding, value = field
    if encoding == Encoding.LITERAL:
        return value
    if encoding == Encoding.CHAR6:
        return CHAR6_ALPHABET[number % len(CHAR6_ALPHABET)]
    return number if encoding == Encoding.VBR and value else number % (1 << value)
