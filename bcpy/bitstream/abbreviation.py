"""Abbreviations: the compact encodings that a stream defines for its own records."""

from __future__ import annotations

from collections.abc import Iterable

from bcpy.bitstream.vector import Vector
from bcpy_schemas.bitstream import MAX_WIDTH, Encoding

_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = Encoding


class Abbreviation:
    """A list of (encoding, value): a literal's value, a width, or 0. The first gives the code.

    `steps` is the same list for the hot loops, flattened, with no entry for the array or blob
    itself: `scalars` single operands, then the array's element. One with a misplaced array or blob
    has no scalars: it may be defined, as Zig does, but no record can use it.
    """

    def __init__(self, operands: Iterable[tuple[int, int]]) -> None:
        self.operands = tuple(operands)
        count = len(self.operands)
        self.has_array = count > 2 and self.operands[count - 2][0] == _ARRAY
        self.has_blob = not self.has_array and count > 1 and self.operands[count - 1][0] == _BLOB
        self.scalars = count - (2 if self.has_array else 1 if self.has_blob else 0)
        if not count:
            raise ValueError("an abbreviation has no operands")
        self.steps = Vector()
        elements = self.operands[count - 1 :] if self.has_array else ()
        for encoding, value in self.operands[: self.scalars] + elements:
            if encoding in (_ARRAY, _BLOB):
                self.scalars = 0
            else:
                _add_step(self.steps, encoding, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Abbreviation) and self.operands == other.operands

    def __hash__(self) -> int:
        return hash(self.operands)

    def __repr__(self) -> str:
        return f"Abbreviation({[(int(encoding), value) for encoding, value in self.operands]})"

    def __reduce__(self) -> tuple[type[Abbreviation], tuple[object]]:
        return Abbreviation, (self.operands,)


def _add_step(steps: Vector, encoding: int, value: int) -> None:
    if encoding in (_FIXED, _VBR):
        if value > MAX_WIDTH or (encoding == _VBR and value == 1):
            raise ValueError(f"an abbreviation has a field of width {value}")
        if value == 0:
            encoding = _LITERAL  # no bits are stored, and the operand reads as zero
    elif encoding != _LITERAL and encoding != _CHAR6:
        raise ValueError("an abbreviation has an unknown encoding")
    steps.append(encoding)
    steps.append(value)


# The abbreviations that blocks inherit, by block id.
BlockInfo = dict[int, list[Abbreviation]]
