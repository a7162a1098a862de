"""The records of the attribute group block and the attribute list block."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from construct import Container, Struct

from bcpy_schemas.attribute_kinds import Form
from bcpy_schemas.fields import (
    Field,
    LayoutError,
    Number,
    Rest,
    Role,
    Text,
    TypeId,
    build_field,
    parse_field,
    to_text,
)
from bcpy_schemas.layout import Layout

WORD_BITS = 64
_COUNT_BITS = 32


class Tagged(Field):
    """One of several Structs, chosen by the first field of each, `form`.

    A `Switch` would need a Struct around it, which doubles the cost of every attribute.
    """

    def __init__(self, cases: Mapping[int, Field], default: Field) -> None:
        super().__init__()
        self.cases = cases
        self.default = default

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        case = self.cases.get(stream.operands[stream.position], self.default)
        return parse_field(case, stream, context, path)

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        build_field(self.cases.get(obj["form"], self.default), obj, stream, context, path)
        return obj


class Bounds(Field):
    """A range of the context's `width`. `lower` and `upper` are words, with the sign in bit 0.

    A bound of up to 64 bits is one word. Wider ones follow an operand with both word counts.
    """

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        lower_words = upper_words = 1
        if context.width > WORD_BITS:
            upper_words, lower_words = divmod(stream.take(1, path)[0], 1 << _COUNT_BITS)
        return Container(lower=stream.take(lower_words, path), upper=stream.take(upper_words, path))

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        if context.width > WORD_BITS:
            stream.put(len(obj["lower"]) | len(obj["upper"]) << _COUNT_BITS, Role.NUMBER, "words")
        for bound in ("lower", "upper"):
            for word in obj[bound]:
                stream.put(word, Role.NUMBER, bound)
        return obj


class BoundsList(Bounds):
    """As many ranges as the context's `count` says."""

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        if context["count"] > stream.left:
            raise LayoutError(f"the record is too short for {context['count']} ranges")
        return [Bounds._parse(self, stream, context, path) for _ in range(context["count"])]

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        return [Bounds._build(self, bounds, stream, context, path) for bounds in obj]


_FORM = "form" / Number
_KIND = "kind" / Number
_KEY = "key" / Text(terminated=True)
_WIDTH = "width" / Number

ATTRIBUTE = Tagged(
    {
        Form.ENUM: Struct(_FORM, _KIND),
        Form.INTEGER: Struct(_FORM, _KIND, "value" / Number),
        Form.STRING: Struct(_FORM, _KEY),
        Form.STRING_WITH_VALUE: Struct(_FORM, _KEY, "value" / Text(terminated=True)),
        Form.TYPE_UNSET: Struct(_FORM, _KIND),
        Form.TYPE: Struct(_FORM, _KIND, "type" / TypeId),
        Form.RANGE: Struct(_FORM, _KIND, _WIDTH, "range" / Bounds()),
        Form.RANGE_LIST: Struct(_FORM, _KIND, "count" / Number, _WIDTH, "ranges" / BoundsList()),
    },
    # Nothing says how long an unknown form is, so it takes the rest of the record.
    default=Struct(_FORM, "operands" / Rest(Number)),
)

GROUP = Layout(
    3, "GROUP", "id" / Number, "slot" / Number, "attributes" / Rest(ATTRIBUTE), since=3.3
)

PACKED_LIST = Layout(1, "PACKED_LIST", "entries" / Rest(Struct("slot" / Number, "bits" / Number)))
LIST = Layout(2, "LIST", "groups" / Rest(Number), since=3.3)

GROUP_LAYOUTS = {GROUP.code: GROUP}
LIST_LAYOUTS = {layout.code: layout for layout in (PACKED_LIST, LIST)}

PACKED_ALIGN_SHIFT = 16
"""A packed entry holds the alignment itself in 16 bits here."""

PACKED_STACK_ALIGN_SHIFT = 37
"""A packed entry holds one more than the stack alignment's logarithm in 3 bits here."""

PACKED_FLAGS = {
    "zeroext": 0,
    "signext": 1,
    "noreturn": 2,
    "inreg": 3,
    "sret": 4,
    "nounwind": 5,
    "noalias": 6,
    "byval": 7,
    "nest": 8,
    "readnone": 9,
    "readonly": 10,
    "noinline": 11,
    "alwaysinline": 12,
    "optsize": 13,
    "ssp": 14,
    "sspreq": 15,
    "nocapture": 32,
    "noredzone": 33,
    "noimplicitfloat": 34,
    "naked": 35,
    "inlinehint": 36,
    "returns_twice": 40,
    "uwtable": 41,
    "nonlazybind": 42,
    "sanitize_address": 43,
    "minsize": 44,
    "noduplicate": 45,
    "sspstrong": 46,
    "sanitize_thread": 47,
    "sanitize_memory": 48,
    "nobuiltin": 49,
    "returned": 50,
    "cold": 51,
}
"""The bit of each kind in a packed entry."""


def sign_extended(text: bytes) -> bytes:
    """Text as LLVM writes it where `char` is signed: each byte from 0x80 up fills a whole word."""
    high_bits = (1 << WORD_BITS) - 0x100
    return to_text([byte | high_bits if byte >= 0x80 else byte for byte in text])
