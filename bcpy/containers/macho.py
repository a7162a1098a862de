"""Bitcode in Mach-O files, thin or fat. Read only."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bcpy.containers.locate import read_any
from bcpy.containers.model import Container, Reader, read_only, read_parts, unreadable
from bcpy.containers.rows import row_format
from bcpy.containers.span import Span
from bcpy.containers.streams import read_section
from bcpy.text import decode
from bcpy_schemas import macho


def read(span: Span) -> Container:
    parts = []
    has_code = False
    for section in _sections(span):
        name = ",".join(decode(part.rstrip(b"\0")) for part in (section.segname, section.sectname))
        has_code |= bool(section.size and section.flags & macho.S_ATTR_INSTRUCTIONS)
        # A debug-symbol file lists sections whose content it leaves out, at offset zero.
        if name in _SECTION_READERS and section.offset:
            content = span.part(section.offset, section.size, name, name)
            parts.append((_SECTION_READERS[name], content))
    return read_only("Mach-O file", span, read_parts(span, parts), has_native_code=has_code)


def read_fat(span: Span) -> Container:
    header = span.parse(macho.FAT_HEADER, 0, "the fat header")
    rows = row_format(macho.FAT_ARCHES[header.magic])
    slices = []
    for arch in rows.read_table(
        span, macho.FAT_HEADER.sizeof(), header.nfat_arch, "the fat header"
    ):
        name = macho.CPU_NAMES.get(arch.cputype, f"cpu{arch.cputype}")
        slices.append((read_any, span.part(arch.offset, arch.size, f"the {name} slice", name)))
    return read_only("fat Mach-O file", span, read_parts(span, slices))


def _sections(span: Span) -> Iterator[Any]:
    layouts = macho.layouts(*macho.MAGICS[span.head(4)])
    header = span.parse(layouts.header, 0, "the Mach-O header")
    commands = span.slice(layouts.header.sizeof(), header.sizeofcmds, "the list of load commands")
    command_rows, segment_rows = row_format(layouts.command), row_format(layouts.segment)
    offset = 0
    for _ in range(header.ncmds):
        command = command_rows.read(commands, offset, "a load command")
        if command.cmdsize < command_rows.size:
            raise commands.error("damaged: a load command is too short", offset)
        if command.cmd == layouts.segment_command:
            body = commands.slice(offset, command.cmdsize, "a load command")
            count = segment_rows.read(body, 0, "a segment").nsects
            rows = row_format(layouts.section)
            yield from rows.read_table(body, segment_rows.size, count, "a segment")
        offset += command.cmdsize


def _read_bundle(span: Span) -> Container:
    """Apple's linker packs its inputs' bitcode into a xar archive, or leaves a marker."""
    if not span.head(4).startswith(b"xar!"):
        return Container("data", span)
    return unreadable("Mach-O bitcode bundle", span, "unpack it with `segedit` and `xar`")


_SECTION_READERS: dict[str, Reader] = {
    "__LLVM,__bitcode": read_section,
    "__LLVM,__bundle": _read_bundle,
}
