"""Where each field of a record lies in the stream, and its bits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bitstring import Bits

from bcpy.analysis.dump_items import Run
from bcpy_schemas.bitstream import (
    DEFINE_ABBREVIATION,
    FIRST_ABBREVIATION,
    OPERAND_VBR,
    Encoding,
)

_CHAR6_BITS = 6


class FieldBits(NamedTuple):
    """`bits` are in the order of the stream, so the least significant comes first."""

    offset: int
    name: str
    value: int
    bits: str


def field_bits(run: Run, index: int) -> list[FieldBits]:
    """A literal has no bits. A definition is shown whole, and a blob by its length."""
    entries = run.labelled.entries
    start, stop = entries.offsets[index], entries.offsets[index + 1]
    if index in entries.blobs:
        stop -= 8 * len(entries.blobs[index])
    stored = bytes(entries.source.data[start // 8 : (stop + 7) // 8])
    # bitstring counts from each byte's top bit, and the stream from its bottom one.
    bits = Bits.from_bytes(stored[::-1]).bin[::-1][start % 8 :]
    fields = []
    position = 0
    for name, value, encoding, width in _fields(run, index):
        end = position + (0 if encoding == Encoding.LITERAL else width)
        while encoding == Encoding.VBR and width and bits[end - 1] == "1":
            end += width
        offset = entries.source.origin + start + position
        fields.append(FieldBits(offset, name, value, bits[position:end]))
        position = end
    return fields


def _fields(run: Run, index: int) -> Iterator[tuple[str, int, int, int]]:
    entries = run.labelled.entries
    kind, code = entries.kinds[index], entries.codes[index]
    yield "abbreviation", kind, Encoding.FIXED, entries.width
    if kind == DEFINE_ABBREVIATION:
        size = entries.offsets[index + 1] - entries.offsets[index] - entries.width
        yield "definition", FIRST_ABBREVIATION + len(entries.inherited) + code, Encoding.FIXED, size
        return
    names = ["code", *(name for name, _ in run.labels(index))]
    values = list(zip(names, [code, *entries.operands_of(index)], strict=True))
    plain = (int(Encoding.VBR), OPERAND_VBR)
    scalars, element, has_array = [plain], plain, True
    if kind >= FIRST_ABBREVIATION:
        abbreviation = [*entries.inherited, *entries.defined][kind - FIRST_ABBREVIATION]
        encodings = [
            (each, _CHAR6_BITS if each == Encoding.CHAR6 else width)
            for each, width in abbreviation.operands
        ]
        scalars, has_array = encodings[: abbreviation.scalars], abbreviation.has_array
        element = encodings[-1]
    for value, encoding in zip(values, scalars, strict=False):
        yield *value, *encoding
    if has_array:
        yield "length", len(values) - len(scalars), *plain
        for value in values[len(scalars) :]:
            yield *value, *element
    elif index in entries.blobs:
        yield "blob_bytes", len(entries.blobs[index]), *plain
