"""The records of the identification and module blocks."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from bcpy_schemas.fields import AttributeListId, Field, Number, Rest, Text, Trailing, TypeId
from bcpy_schemas.layout import Layout, by_code

VERSION = Layout(1, "VERSION", "version" / Number)
TRIPLE = Layout(2, "TRIPLE", "text" / Text())
DATALAYOUT = Layout(3, "DATALAYOUT", "text" / Text())
ASM = Layout(4, "ASM", "text" / Text())
SECTIONNAME = Layout(5, "SECTIONNAME", "text" / Text())
DEPLIB = Layout(6, "DEPLIB", "text" / Text())
GCNAME = Layout(11, "GCNAME", "text" / Text())
VSTOFFSET = Layout(13, "VSTOFFSET", "offset" / Number, since=3.8)
SOURCE_FILENAME = Layout(16, "SOURCE_FILENAME", "text" / Text(), since=3.9)
HASH = Layout(17, "HASH", "words" / Rest(Number), since=3.9)

_SHARED_LAYOUTS = by_code(globals())

PRODUCER = Layout(1, "STRING", "producer" / Text())
EPOCH = Layout(2, "EPOCH", "epoch" / Number)
IDENTIFICATION_LAYOUTS = {layout.code: layout for layout in (PRODUCER, EPOCH)}

RELATIVE_VALUES_VERSION = 1
STRING_TABLE_VERSION = 2
NEWEST_VERSION = 2

# A variable's `flags` hold these, below its address space.
CONSTANT_FLAG = 1
EXPLICIT_TYPE_FLAG = 2
ADDRESS_SPACE_SHIFT = 2


class Linkage(IntEnum):
    EXTERNAL = 0
    APPENDING = 2
    INTERNAL = 3
    EXTERN_WEAK = 7
    COMMON = 8
    PRIVATE = 9
    AVAILABLE_EXTERNALLY = 12
    WEAK = 16
    WEAK_ODR = 17
    LINKONCE = 18
    LINKONCE_ODR = 19


# These also imply a comdat or a DLL storage class, in a record too short to state one.
IMPLYING_LINKAGES = {
    1: Linkage.WEAK,
    4: Linkage.LINKONCE,
    5: Linkage.EXTERNAL,
    6: Linkage.EXTERNAL,
    10: Linkage.WEAK_ODR,
    11: Linkage.LINKONCE_ODR,
}
LINKAGES = {
    **{int(linkage): linkage for linkage in Linkage},
    **IMPLYING_LINKAGES,
    13: Linkage.PRIVATE,
    14: Linkage.PRIVATE,
    15: Linkage.LINKONCE_ODR,
}


class SymbolLayouts(NamedTuple):
    variable: Layout
    function: Layout
    old_alias: Layout
    alias: Layout
    ifunc: Layout
    comdat: Layout


def _trailing(names: str) -> list[Field]:
    return [name / Trailing(Number) for name in names.split()]


def _symbol_layouts(*name: Field) -> SymbolLayouts:
    """Fields that refer to a value, such as `initializer`, hold its id plus one, or 0."""
    alias = ("address_space" / Number, "target" / Number, "linkage" / Number)
    return SymbolLayouts(
        Layout(
            7,
            "GLOBALVAR",
            *name,
            "type" / TypeId,
            "flags" / Number,
            "initializer" / Number,
            "linkage" / Number,
            *_trailing("alignment section visibility thread_local unnamed_addr"),
            *_trailing("externally_initialized dll_storage comdat"),
            "attributes" / Trailing(AttributeListId),
            *_trailing("dso_local partition_offset partition_size sanitizer code_model"),
        ),
        Layout(
            8,
            "FUNCTION",
            *name,
            "type" / TypeId,
            "calling_convention" / Number,
            "is_declaration" / Number,
            "linkage" / Number,
            "attributes" / Trailing(AttributeListId),
            *_trailing("alignment section visibility gc unnamed_addr prologue dll_storage comdat"),
            *_trailing("prefix personality dso_local address_space"),
            *_trailing("partition_offset partition_size"),
        ),
        # An alias's `target` is a plain value id.
        Layout(9, "ALIAS_OLD", *name, "type" / TypeId, *alias[1:], *_trailing("visibility")),
        Layout(
            14,
            "ALIAS",
            *name,
            "type" / TypeId,
            *alias,
            *_trailing("visibility dll_storage thread_local unnamed_addr dso_local"),
            *_trailing("partition_offset partition_size"),
            since=3.8,
        ),
        Layout(
            18,
            "IFUNC",
            *name,
            "type" / TypeId,
            *alias,
            *_trailing("visibility dso_local partition_offset partition_size"),
            since=3.9,
        ),
        Layout(12, "COMDAT", *name, "selection" / Number, since=3.5),
    )


_NAMED_IN_SYMBOL_TABLE = _symbol_layouts()
_NAMED_IN_STRING_TABLE = _symbol_layouts("name_offset" / Number, "name_size" / Number)


def symbol_layouts(version: int) -> SymbolLayouts:
    return _NAMED_IN_STRING_TABLE if version >= STRING_TABLE_VERSION else _NAMED_IN_SYMBOL_TABLE


def layouts(version: int) -> dict[int, Layout]:
    return _SHARED_LAYOUTS | {layout.code: layout for layout in symbol_layouts(version)}
