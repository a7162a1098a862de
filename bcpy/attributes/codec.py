"""Attribute sets to and from the operands of their records."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from construct import ConstructError

from bcpy.attributes.value import (
    MAX_INTEGER_WIDTH,
    UNKNOWN_FORM_PREFIX,
    Attribute,
    AttributeSet,
    Ranges,
    SharedSet,
    kind_name,
    signed,
    sort_key,
)
from bcpy.errors import BitcodeError
from bcpy.text import decode, encode
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE, Form
from bcpy_schemas.attributes import (
    ATTRIBUTE,
    GROUP,
    PACKED_ALIGN_SHIFT,
    PACKED_FLAGS,
    PACKED_STACK_ALIGN_SHIFT,
    WORD_BITS,
    sign_extended,
)
from bcpy_schemas.fields import Cursor, folded, unfolded

_HEADER = GROUP.position("slot") + 1
_WORD_BYTES = WORD_BITS // 8
_PACKED_ALIGN_MASK = 0xFFFF
_PACKED_STACK_ALIGN_MASK = 0b111

# The caches outlive a module, so their size is bounded both ways.
_CACHE_ENTRIES = 2048
_LONGEST_CACHED = 4096


def decode_group(
    operands: Sequence[int], type_text: Callable[[int], str], producer: float = NEWEST_RELEASE
) -> AttributeSet:
    """The attributes of a whole GROUP record.

    `producer` tells LLVM 21's `memory` from LLVM 22's, which store different meanings alike.
    """
    if len(operands) < _HEADER:
        raise BitcodeError("an attribute group ends before its slot")
    parse = _parse if len(operands) <= _LONGEST_CACHED else _parse.__wrapped__
    attributes = parse(array("Q", operands[_HEADER:]).tobytes(), producer)
    if not attributes.has_types:
        return attributes
    return tuple(
        each._replace(value=type_text(each.value)) if each.form == Form.TYPE else each
        for each in attributes
    )


@lru_cache(_CACHE_ENTRIES)
def _parse(packed: bytes, producer: float) -> SharedSet:
    """The attributes, with their types still as ids."""
    attributes = []
    cursor = None
    start = 0
    while start < len(packed):
        attribute, size = _seen.at(packed, start)
        if attribute is None:
            cursor = cursor or Cursor(array("Q", packed).tolist())
            cursor.position = start // _WORD_BYTES
            try:
                attribute = _from_fields(ATTRIBUTE.parse_stream(cursor))  # type: ignore[arg-type]
            except ConstructError as error:
                raise BitcodeError(f"an attribute group is damaged: {error}") from None
            size = cursor.position * _WORD_BYTES - start
            _seen.add(packed[start : start + size], attribute)
        attributes.append(attribute.written_by(producer))
        start += size
    return SharedSet(attributes)


class _SeenAttributes:
    """Groups differ, but hold the same few attributes, so Construct need parse each only once.

    An attribute's own operands say where it ends, so the same ones always mean the same.
    """

    _HEAD = 2 * _WORD_BYTES
    _MOST_SIZES = 16

    def __init__(self) -> None:
        self._attributes: dict[bytes, Attribute] = {}
        self._sizes: dict[bytes, tuple[int, ...]] = {}  # of those that start alike

    def at(self, packed: bytes, start: int) -> tuple[Attribute | None, int]:
        for size in self._sizes.get(packed[start : start + self._HEAD], ()):
            stored = packed[start : start + size]
            if attribute := self._attributes.get(stored):
                return attribute, len(stored)
        return None, 0

    def add(self, stored: bytes, attribute: Attribute) -> None:
        if attribute.is_opaque or len(stored) > _LONGEST_CACHED * _WORD_BYTES:
            return
        if len(self._attributes) >= _CACHE_ENTRIES:
            self._attributes, self._sizes = {}, {}
        self._attributes[stored] = attribute
        sizes = self._sizes.get(stored[: self._HEAD], ())
        if len(stored) not in sizes:
            self._sizes[stored[: self._HEAD]] = (len(stored), *sizes[: self._MOST_SIZES])


_seen = _SeenAttributes()


def _from_fields(fields: Any) -> Attribute:
    form = fields["form"]
    if "key" in fields:
        return Attribute(decode(fields["key"]), None, form, decode(fields.get("value", b"")))
    if "kind" not in fields:
        return Attribute(f"{UNKNOWN_FORM_PREFIX}{form}", None, form, tuple(fields["operands"]))
    value = _ranges(fields) if "width" in fields else fields.get("value", fields.get("type"))
    return Attribute(kind_name(fields["kind"]), fields["kind"], form, value)


def _ranges(fields: Any) -> Ranges:
    width = fields["width"]
    if not 0 < width <= MAX_INTEGER_WIDTH:
        raise BitcodeError(f"an attribute group is damaged: it has a range of {width} bits")
    ranges = fields["ranges"] if "ranges" in fields else [fields["range"]]
    bounds = ((_bound(each["lower"], width), _bound(each["upper"], width)) for each in ranges)
    return Ranges(width, tuple(bounds))


def _bound(words: Sequence[int], width: int) -> int:
    stored = b"".join(unfolded(word).to_bytes(_WORD_BYTES, "little", signed=True) for word in words)
    return signed(int.from_bytes(stored, "little"), width)


def _words(bound: int, width: int) -> list[int]:
    if width <= WORD_BITS:
        return [folded(bound)]
    bits = bound + (1 << width) if bound < 0 else bound
    count = max(1, -(-bits.bit_length() // WORD_BITS))
    stored = bits.to_bytes(count * _WORD_BYTES, "little")
    starts = range(0, len(stored), _WORD_BYTES)
    words = [stored[at : at + _WORD_BYTES] for at in starts]
    return [folded(int.from_bytes(word, "little", signed=True)) for word in words]


def encode_group(
    group_id: int, slot: int, attributes: AttributeSet, type_id: Callable[[str], int]
) -> list[int]:
    """The operands of a whole GROUP record."""
    operands = [group_id, slot]
    for attribute in sorted(attributes, key=lambda each: each.is_opaque):
        if attribute.form == Form.TYPE:
            operands += _build(attribute._replace(value=type_id(attribute.value)))
        elif attribute.is_string and len(attribute.value) > _LONGEST_CACHED:
            operands += _build.__wrapped__(attribute)
        else:
            operands += _build(attribute)
    return operands


@lru_cache(_CACHE_ENTRIES)
def _build(attribute: Attribute) -> list[int]:
    return GROUP.build({"id": 0, "slot": 0, "attributes": [_to_fields(attribute)]})[_HEADER:]


def _to_fields(attribute: Attribute) -> dict[str, object]:
    """Each form's schema takes the fields that it stores."""
    value = attribute.value
    fields: dict[str, object] = {"form": int(attribute.form), "kind": attribute.code}
    if attribute.is_string:
        return fields | {
            "key": sign_extended(encode(attribute.name)),
            "value": sign_extended(encode(value)),
        }
    if not isinstance(value, Ranges):
        return fields | {"value": value, "type": value, "operands": value}
    ranges = [
        {"lower": _words(lower, value.width), "upper": _words(upper, value.width)}
        for lower, upper in value.bounds
    ]
    if attribute.form == Form.RANGE:
        return fields | {"width": value.width, "range": ranges[0]}
    return fields | {"width": value.width, "count": len(ranges), "ranges": ranges}


def decode_packed(bits: int) -> AttributeSet:
    """One entry of the list record that LLVM 3.2 and older write."""
    attributes = [Attribute.of(name) for name, bit in PACKED_FLAGS.items() if bits >> bit & 1]
    if alignment := bits >> PACKED_ALIGN_SHIFT & _PACKED_ALIGN_MASK:
        attributes.append(Attribute.of("align", alignment))
    if stack := bits >> PACKED_STACK_ALIGN_SHIFT & _PACKED_STACK_ALIGN_MASK:
        attributes.append(Attribute.of("alignstack", 1 << stack - 1))
    return tuple(sorted(attributes, key=sort_key))


def encode_packed(attributes: AttributeSet) -> int | None:
    """`None` if the old form cannot hold the attributes."""
    bits = 0
    for name, _, form, value, _ in attributes:
        if form == Form.ENUM and name in PACKED_FLAGS:
            bits |= 1 << PACKED_FLAGS[name]
        elif form == Form.INTEGER and name == "align":
            bits |= value << PACKED_ALIGN_SHIFT
        elif form == Form.INTEGER and name == "alignstack":
            bits |= value.bit_length() << PACKED_STACK_ALIGN_SHIFT
        else:
            return None
    # A number too large for its field comes back as something else.
    return bits if set(decode_packed(bits)) == set(attributes) else None
