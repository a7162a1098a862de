"""What else in an ELF file depends on the size and layout of its bitcode sections."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bcpy.containers.elf_file import ElfFile
from bcpy.containers.model import Bytes
from bcpy.containers.rows import row_format
from bcpy_schemas import elf


class _Symbol(NamedTuple):
    table: int
    number: int
    section: int
    row: Any


class References:
    """`names` gives the bitcode sections, by index."""

    def __init__(self, file: ElfFile, names: Mapping[int, str]) -> None:
        self._file = file
        self._names = names
        self._symbols = list(self._find_symbols())

    def obstacle(self) -> str | None:
        """Why the sections cannot change size, if they cannot."""
        return self._segment_obstacle() or self._symbol_obstacle() or self._relocation_obstacle()

    def resized_symbols(self, contents: Mapping[int, Bytes]) -> dict[int, Bytes]:
        """New symbol tables, in which a symbol that covered a whole section still does."""
        rows = row_format(self._file.layouts.symbol)
        tables: dict[int, Bytes] = {}
        for table, number, section, row in self._symbols:
            if not row.st_size or section not in contents:
                continue
            if table not in tables:
                tables[table] = bytearray(self._file.content(self._file.sections[table]).view)
            entry = memoryview(tables[table])[number * rows.size : (number + 1) * rows.size]
            entry[:] = rows.build(row._replace(st_size=len(contents[section])))
        return tables

    def _find_symbols(self) -> Iterator[_Symbol]:
        file = self._file
        overflows = {s.sh_link: s for s in file.sections if s.sh_type == elf.SHT_SYMTAB_SHNDX}
        for table, section in enumerate(file.sections):
            if section.sh_type != elf.SHT_SYMTAB:
                continue
            overflow = overflows.get(table)
            large = file.rows(overflow, file.layouts.symbol_section) if overflow else []
            for number, row in enumerate(file.rows(section, file.layouts.symbol)):
                index = row.st_shndx if row.st_shndx < elf.SHN_LORESERVE else None
                if row.st_shndx == elf.SHN_XINDEX and number < len(large):
                    index = large[number][0]
                if index is not None and index in self._names:
                    yield _Symbol(table, number, index, row)

    def _segment_obstacle(self) -> str | None:
        segments = self._file.segments()
        if not segments:
            return None
        ends = [segment.p_offset + segment.p_filesz for segment in segments if segment.p_filesz]
        fixed_end = max(self._file.header.e_phoff + 1, *ends, 0)
        tables = {
            symbol.table: "the symbol table" for symbol in self._symbols if symbol.row.st_size
        }
        for index, name in {**self._names, **tables}.items():
            if self._file.sections[index].sh_offset < fixed_end:
                return (
                    f"{name} lies in or before a loaded segment, which cannot move; "
                    "rewrite the objects and link again"
                )
        return None

    def _symbol_obstacle(self) -> str | None:
        for symbol in self._symbols:
            section = self._file.sections[symbol.section]
            is_at_start = symbol.row.st_value in (0, section.sh_addr)
            if not is_at_start or symbol.row.st_size not in (0, section.sh_size):
                return f"a symbol marks a part of {self._names[symbol.section]}"
        return None

    def _relocation_obstacle(self) -> str | None:
        file = self._file
        names = {(s.table, s.number): self._names[s.section] for s in self._symbols}
        for section in file.sections:
            if section.sh_type not in (*file.layouts.relocations, elf.SHT_CREL):
                continue
            if section.sh_info in self._names:
                return f"relocations apply to {self._names[section.sh_info]}"
            if not names:
                continue
            if section.sh_type == elf.SHT_CREL:
                return f"compact relocations may refer to {next(iter(names.values()))}"
            for row in file.rows(section, file.layouts.relocations[section.sh_type]):
                number = file.layouts.relocation_symbol(row.r_info, file.header.e_machine)
                if name := names.get((section.sh_link, number)):
                    return f"code or data refers to {name}"
        return None
