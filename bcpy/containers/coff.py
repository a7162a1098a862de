"""Bitcode in the sections of a COFF object. Read only."""

from __future__ import annotations

from typing import Any

from bcpy.containers.model import Container, read_only, read_parts
from bcpy.containers.rows import row_format
from bcpy.containers.sections import section_reader
from bcpy.containers.span import Span
from bcpy.text import decode
from bcpy_schemas import coff


def read(span: Span) -> Container:
    # Its magic is two bytes, which data can match by chance, so what does not fit is not COFF.
    if len(span) >= coff.HEADER.sizeof():
        count = span.parse(coff.HEADER, 0, "the COFF header").NumberOfSections
        if coff.HEADER.sizeof() + count * coff.SECTION.sizeof() <= len(span):
            return _read(span, coff.HEADER, coff.SYMBOL_SIZE)
    return Container("data", span)


def read_big(span: Span) -> Container:
    return _read(span, coff.BIG_HEADER, coff.BIG_SYMBOL_SIZE)


def _read(span: Span, header_layout: Any, symbol_size: int) -> Container:
    header = span.parse(header_layout, 0, "the COFF header")
    sections = row_format(coff.SECTION).read_table(
        span, header_layout.sizeof(), header.NumberOfSections, "the section table"
    )
    strings = header.PointerToSymbolTable + header.NumberOfSymbols * symbol_size
    parts = []
    for section in sections:
        field = section.Name.rstrip(b"\0")
        is_long = field.startswith(b"/") and field[1:].isdigit()
        name = span.text(strings + int(field[1:]), "a section's name") if is_long else decode(field)
        if (reader := section_reader(name)) and section.PointerToRawData:
            content = span.part(section.PointerToRawData, section.SizeOfRawData, name, name)
            parts.append((reader, content))
    has_code = any(
        s.SizeOfRawData and s.Characteristics & coff.IMAGE_SCN_CNT_CODE for s in sections
    )
    return read_only("COFF object", span, read_parts(span, parts), has_native_code=has_code)
