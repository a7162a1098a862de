"""The parts of a COFF object that lead to a section, with the PE specification's field names."""

from __future__ import annotations

from typing import Any

from construct import Bytes, Int16ul, Int32ul, Struct

HEADER: Any = Struct(
    "Machine" / Int16ul,
    "NumberOfSections" / Int16ul,
    "TimeDateStamp" / Int32ul,
    "PointerToSymbolTable" / Int32ul,
    "NumberOfSymbols" / Int32ul,
    "SizeOfOptionalHeader" / Int16ul,
    "Characteristics" / Int16ul,
)
SYMBOL_SIZE = 18

BIG_HEADER: Any = Struct(
    "Signature" / Bytes(4),
    "Version" / Int16ul,
    "Machine" / Int16ul,
    "TimeDateStamp" / Int32ul,
    "ClassID" / Bytes(16),
    "Unused" / Bytes(16),
    "NumberOfSections" / Int32ul,
    "PointerToSymbolTable" / Int32ul,
    "NumberOfSymbols" / Int32ul,
)
BIG_SYMBOL_SIZE = 20

SECTION: Any = Struct(
    "Name" / Bytes(8),
    "VirtualSize" / Int32ul,
    "VirtualAddress" / Int32ul,
    "SizeOfRawData" / Int32ul,
    "PointerToRawData" / Int32ul,
    "PointerToRelocations" / Int32ul,
    "PointerToLinenumbers" / Int32ul,
    "NumberOfRelocations" / Int16ul,
    "NumberOfLinenumbers" / Int16ul,
    "Characteristics" / Int32ul,
)
IMAGE_SCN_CNT_CODE = 0x20
