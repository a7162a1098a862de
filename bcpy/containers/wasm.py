"""Bitcode in the custom sections of a WebAssembly object. Read only."""

from __future__ import annotations

from io import BytesIO

from construct import ConstructError, VarInt

from bcpy.containers.model import Container, read_only
from bcpy.containers.sections import section_reader
from bcpy.containers.span import Span
from bcpy.limits import MAX_NAME_KEPT
from bcpy.text import decode

_HEADER_SIZE = 8
_CUSTOM_SECTION = 0
_CODE_SECTION = 10
_LONGEST_SIZE = 5  # bytes in a 32-bit LEB128 number


def read(span: Span) -> Container:
    parts = []
    has_code = False
    offset = _HEADER_SIZE
    while offset < len(span):
        section_id = span.view[offset]
        body = _sized(span, offset + 1, "a section")
        has_code |= section_id == _CODE_SECTION
        if section_id == _CUSTOM_SECTION:
            stored_name = _sized(body, 0, "a section's name")
            name = decode(stored_name.head(MAX_NAME_KEPT))
            if reader := section_reader(name):
                start = stored_name.end - body.start
                parts.append(reader(body.part(start, len(body) - start, name, name)))
        offset = body.end - span.start
    return read_only("WebAssembly file", span, parts, has_native_code=has_code)


def _sized(span: Span, offset: int, what: str) -> Span:
    """The bytes that follow their own length."""
    stream = BytesIO(span.view[offset : offset + _LONGEST_SIZE])
    try:
        size = VarInt.parse_stream(stream)
    except ConstructError:
        raise span.error(f"cut short or damaged: {what} has no size", offset) from None
    return span.slice(offset + stream.tell(), size, what)
