"""The blob of the SYMTAB block, which lets a linker read symbols without loading the IR.

Nothing in it depends on attributes, bodies or where blocks lie, so edits leave it true.
"""

from __future__ import annotations

from typing import Any

from construct import Array, Const, Int32ul, Pointer, Struct, this

VERSION = 3

_SPAN = Struct("offset" / Int32ul, "size" / Int32ul)  # a string's offset is in the string table

MODULE = Struct("first_symbol" / Int32ul, "end_symbol" / Int32ul, "first_uncommon" / Int32ul)
COMDAT = Struct("name" / _SPAN, "selection" / Int32ul)
SYMBOL = Struct("name" / _SPAN, "ir_name" / _SPAN, "comdat" / Int32ul, "flags" / Int32ul)
UNCOMMON = Struct(
    "common_size" / Int32ul,
    "common_alignment" / Int32ul,
    "coff_weak_fallback" / _SPAN,
    "section" / _SPAN,
)
HEADER = Struct(
    "version" / Const(VERSION, Int32ul),
    *(name / _SPAN for name in ("producer", "modules", "comdats", "symbols", "uncommons")),
    *(name / _SPAN for name in ("triple", "source_filename", "coff_options", "libraries")),
)


def _table(name: str, item: Any) -> Any:
    span = this.header[name]
    return name / Pointer(span.offset, Array(span.size, item))


LINKER_SYMBOLS = Struct(
    "header" / HEADER,
    _table("modules", MODULE),
    _table("comdats", COMDAT),
    _table("symbols", SYMBOL),
    _table("uncommons", UNCOMMON),
    _table("libraries", _SPAN),
)
