"""An ELF file's tables, and the file laid out again around sections of a new size."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from bcpy.containers.model import Bytes
from bcpy.containers.rows import row_format
from bcpy.containers.span import Span
from bcpy.errors import RefusedError
from bcpy_schemas import elf

_SECTION_TABLE = -1


class _Extent(NamedTuple):
    """The bytes that a section, or the section table, takes up in the file."""

    offset: int
    size: int
    section: int
    alignment: int


class ElfFile:
    def __init__(self, span: Span) -> None:
        self.span = span
        identification = row_format(elf.IDENTIFICATION).read(span, 0, "the ELF header")
        bits = elf.CLASS_BITS.get(identification.ei_class)
        order = elf.DATA_ORDER.get(identification.ei_data)
        if bits is None or order is None:
            raise span.error("damaged: the ELF header has an unknown class or byte order")
        self.layouts = elf.layouts(bits, order)
        self.header = row_format(self.layouts.header).read(span, 0, "the ELF header")
        self.sections = self._read_sections()

    def _read_sections(self) -> list[Any]:
        header, rows = self.header, row_format(self.layouts.section)
        if not header.e_shoff:
            return []
        if header.e_shentsize != rows.size:
            raise self.span.error("damaged: the ELF section headers have the wrong size")
        # Counts too large for the header are in the first section's fields.
        count = header.e_shnum or rows.read(self.span, header.e_shoff, "the section table").sh_size
        return rows.read_table(self.span, header.e_shoff, count, "the section table")

    def section_names(self) -> list[str]:
        """Long names are cut. A section named for a C++ function can run to any length."""
        index = self.header.e_shstrndx
        if not index or not self.sections:
            return []
        if index == elf.SHN_XINDEX:
            index = self.sections[0].sh_link
        if index >= len(self.sections):
            raise self.span.error("damaged: the table of section names is missing")
        table = self.content(self.sections[index])
        return [table.text(section.sh_name, "a section's name") for section in self.sections]

    def segments(self) -> list[Any]:
        count = self.header.e_phnum
        if count == elf.PN_XNUM:
            count = self.sections[0].sh_info
        rows = row_format(self.layouts.segment)
        return rows.read_table(self.span, self.header.e_phoff, count, "the segment table")

    def content(self, section: Any) -> Span:
        return self.span.slice(section.sh_offset, section.sh_size, "a section")

    def rows(self, section: Any, layout: Any) -> list[Any]:
        rows = row_format(layout)
        count = section.sh_size // rows.size
        return rows.read_table(self.span, section.sh_offset, count, "a section")

    def extents(self) -> list[_Extent]:
        """In file order. Raises BitcodeError unless they can be moved one by one."""
        table_size = len(self.sections) * self.header.e_shentsize
        extents = [_Extent(self.header.e_shoff, table_size, _SECTION_TABLE, self.layouts.bits // 8)]
        for index, section in enumerate(self.sections):
            size = section.sh_size if has_content(section) else 0
            if section.sh_type != elf.SHT_NULL and (size or section.sh_offset <= len(self.span)):
                extents.append(_Extent(section.sh_offset, size, index, section.sh_addralign))
        extents.sort()
        end = row_format(self.layouts.header).size
        for extent in extents:
            if extent.size and extent.offset < end:
                raise self.span.error("damaged: ELF sections overlap", extent.offset)
            end = max(end, extent.offset + extent.size)
        self.span.slice(0, end, "a section")
        return extents

    def with_sections(self, contents: Mapping[int, Bytes]) -> bytes:
        """What comes before the first of these sections stays put; the rest closes up behind."""
        old = self.span.view
        first = min(self.sections[index].sh_offset for index in contents)
        sections = list(self.sections)
        table_offset = self.header.e_shoff
        new = bytearray(old[:first])
        position = first
        for offset, size, index, alignment in self.extents():
            if offset < first:
                continue
            if any(old[position:offset]):  # not padding, so somebody put it there
                new += old[position:offset]
            # No stricter than the old offset was, which also bounds what damage can ask for.
            new += bytes(-len(new) % max(1, min(alignment, offset & -offset)))
            content = contents.get(index, old[offset : offset + size])
            if index == _SECTION_TABLE:
                table_offset = len(new)
            elif index in contents:
                sections[index] = sections[index]._replace(sh_offset=len(new), sh_size=len(content))
            else:
                sections[index] = sections[index]._replace(sh_offset=len(new))
            new += content
            position = max(position, offset + size)
        new += old[position:]
        if len(new) >> self.layouts.bits:
            raise RefusedError(self.span.about("the result is too large for 32-bit ELF"))
        header = row_format(self.layouts.header).build(self.header._replace(e_shoff=table_offset))
        table = b"".join(map(row_format(self.layouts.section).build, sections))
        new[: len(header)] = header
        new[table_offset : table_offset + len(table)] = table
        return bytes(new)


def has_content(section: Any) -> bool:
    return section.sh_type not in (elf.SHT_NULL, elf.SHT_NOBITS)
