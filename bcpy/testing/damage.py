"""Damages a stream at exact bits.

bitstring counts from a byte's highest bit and bitcode from its lowest. So a stream is held
reversed, which makes index `i` bitcode's bit `i`, and each field is laid lowest bit first.
"""

from __future__ import annotations

from bitstring import BitArray, Bits

from bcpy.bitstream.entries import Entries
from bcpy_schemas.bitstream import OPERAND_VBR, UNABBREVIATED


def cut(data: bytes, position: int) -> bytes:
    """What comes before a bit, with zeros up to a whole word."""
    kept = _stream(data)[:position]
    return _bytes(kept + Bits.from_zeros(-len(kept) % 32))


def replace_record(data: bytes, entries: Entries, index: int, operands: list[int]) -> bytes:
    """Lays a record anew in its own place. It must take as many bits as before."""
    numbers = (entries.codes[index], len(operands), *operands)
    record = Bits.from_joined([_fixed(UNABBREVIATED, entries.width), *map(_variable, numbers)])
    start, end = entries.offsets[index], entries.offsets[index + 1]
    assert len(record) == end - start
    stream = _stream(data)
    stream[start:end] = record
    return _bytes(stream)


def _stream(data: bytes) -> BitArray:
    return BitArray.from_bytes(data[::-1])[::-1]


def _bytes(stream: BitArray) -> bytes:
    return stream[::-1].to_bytes()[::-1]


def _fixed(number: int, width: int) -> Bits:
    return Bits(u=number, length=width)[::-1]


def _variable(number: int) -> Bits:
    """In chunks whose last bit says that another follows."""
    more = 1 << OPERAND_VBR - 1
    chunks = []
    while number >= more:
        number, low = divmod(number, more)
        chunks.append(low | more)
    return Bits.from_joined([_fixed(chunk, OPERAND_VBR) for chunk in (*chunks, number)])
