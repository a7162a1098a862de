"""The parts of ELF that lead to a section and refer to it, with the gABI's field names."""

from __future__ import annotations

from functools import cache
from typing import Any

from construct import Bytes, FormatField, Int8ul, Struct

IDENTIFICATION: Any = Struct(
    "magic" / Bytes(4), "ei_class" / Int8ul, "ei_data" / Int8ul, "rest" / Bytes(10)
)
CLASS_BITS = {1: 32, 2: 64}
DATA_ORDER = {1: "<", 2: ">"}

ET_REL = 1
EM_MIPS = 8
PN_XNUM = 0xFFFF

SHN_LORESERVE = 0xFF00
SHN_XINDEX = 0xFFFF

SHT_NULL = 0
SHT_SYMTAB = 2
SHT_RELA = 4
SHT_NOBITS = 8
SHT_REL = 9
SHT_SYMTAB_SHNDX = 18
SHT_CREL = 0x40000014

SHF_EXECINSTR = 0x4
SHF_COMPRESSED = 0x800


class Layouts:
    """The structures of one class and byte order."""

    def __init__(self, bits: int, order: str) -> None:
        field: Any = FormatField
        half, word = field(order, "H"), field(order, "L")
        native = field(order, "Q") if bits == 64 else word
        self.bits = bits
        self.order = order
        self.header: Any = Struct(
            "e_ident" / Bytes(IDENTIFICATION.sizeof()),
            "e_type" / half,
            "e_machine" / half,
            "e_version" / word,
            "e_entry" / native,
            "e_phoff" / native,
            "e_shoff" / native,
            "e_flags" / word,
            "e_ehsize" / half,
            "e_phentsize" / half,
            "e_phnum" / half,
            "e_shentsize" / half,
            "e_shnum" / half,
            "e_shstrndx" / half,
        )
        self.section: Any = Struct(
            "sh_name" / word,
            "sh_type" / word,
            "sh_flags" / native,
            "sh_addr" / native,
            "sh_offset" / native,
            "sh_size" / native,
            "sh_link" / word,
            "sh_info" / word,
            "sh_addralign" / native,
            "sh_entsize" / native,
        )
        flags: Any = "p_flags" / word
        extent = [name / native for name in ("p_offset", "p_vaddr", "p_paddr", "p_filesz")]
        extent.append("p_memsz" / native)
        self.segment: Any = Struct(
            "p_type" / word,
            *([flags, *extent] if bits == 64 else [*extent, flags]),
            "p_align" / native,
        )
        value = ["st_value" / native, "st_size" / native]
        binding = ["st_info" / field(order, "B"), "st_other" / field(order, "B"), "st_shndx" / half]
        self.symbol: Any = Struct(
            "st_name" / word, *(binding + value if bits == 64 else value + binding)
        )
        self.symbol_section: Any = Struct("index" / word)
        relocation = ["r_offset" / native, "r_info" / native]
        self.relocations: dict[int, Any] = {
            SHT_REL: Struct(*relocation),
            SHT_RELA: Struct(*relocation, "r_addend" / native),
        }

    def relocation_symbol(self, r_info: int, machine: int) -> int:
        if self.bits == 32:
            return r_info >> 8
        # MIPS64 stores the symbol as a word of its own, first in either byte order.
        return r_info & 0xFFFF_FFFF if machine == EM_MIPS and self.order == "<" else r_info >> 32


@cache
def layouts(bits: int, order: str) -> Layouts:
    return Layouts(bits, order)
