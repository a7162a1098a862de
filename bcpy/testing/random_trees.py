"""Arbitrary bitstreams, as trees of blocks. They are well formed, but hold no IR."""

from __future__ import annotations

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
        trailer = b"\0" + self._bytes() if choices.chance(30) else b""
        return Tree(magic, blocks, trailer)

    def _bytes(self) -> bytes:
        return bytes(self.choices.below(0x100) for _ in range(self.choices.bits(4)))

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
            usable = known[: (1 << width) - FIRST_ABBREVIATION]
            if usable and not choices.chance(25):
                index = choices.below(len(usable))
                return self._abbreviated(usable[index], FIRST_ABBREVIATION + index)
            return Record(choices.bits(_CODE_BITS), choices.some(5, self._word))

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
        code = self._stored_field() if choices.chance(30) else (Encoding.LITERAL, choices.bits(8))
        fields = [code, *choices.some(4, self._field)]
        if choices.chance(35):
            fields += [(Encoding.ARRAY, 0), self._stored_field()]
        elif choices.chance(30):
            fields.append((Encoding.BLOB, 0))
        return Abbreviation(fields)

    def _field(self) -> _Field:
        if not self.choices.chance(30):
            return self._stored_field()
        return self.choices.pick(
            ((Encoding.LITERAL, self._word()), (Encoding.FIXED, 0), (Encoding.VBR, 0))
        )

    def _stored_field(self) -> _Field:
        """One that takes up bits, as an array's element must."""
        encoding = self.choices.pick((Encoding.FIXED, Encoding.VBR, Encoding.CHAR6))
        if encoding == Encoding.CHAR6:
            return encoding, 0
        narrowest = _NARROWEST[encoding]
        return encoding, narrowest + self.choices.below(bitstream.MAX_WIDTH + 1 - narrowest)

    def _abbreviated(self, abbreviation: Abbreviation, kind: int) -> Record:
        code_field, *fields = abbreviation.operands[: abbreviation.scalars]
        if abbreviation.has_array:
            fields += [abbreviation.operands[-1]] * self.choices.bits(3)
        code = self._fitting(code_field, _CODE_BITS)
        operands = [self._fitting(field, WORD_BITS) for field in fields]
        return Record(code, operands, kind, self._bytes() if abbreviation.has_blob else None)

    def _fitting(self, field: _Field, most_bits: int) -> int:
        encoding, value = field
        if encoding == Encoding.LITERAL:
            return value
        if encoding == Encoding.CHAR6:
            return self.choices.pick(CHAR6_ALPHABET)
        is_unbounded = encoding == Encoding.VBR and value
        return self.choices.bits(most_bits if is_unbounded else min(value, most_bits))
