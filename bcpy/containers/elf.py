"""Bitcode in the sections of an ELF file."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from bcpy.containers.elf_file import ElfFile, has_content
from bcpy.containers.elf_references import References
from bcpy.containers.model import Bytes, Container, Reader, read_parts, unreadable
from bcpy.containers.sections import section_reader
from bcpy.containers.span import Span
from bcpy_schemas import elf


def read(span: Span) -> Container:
    file = ElfFile(span)
    kind = "ELF object" if file.header.e_type == elf.ET_REL else "linked ELF file"
    found = _find_sections(file)
    indexes = list(found)
    parts = read_parts(span, found.values())
    names = {
        index: part.span.path[-1]
        for index, part in zip(indexes, parts, strict=True)
        if part.streams and not part.refusal
    }
    has_code = any(s.sh_flags & elf.SHF_EXECINSTR and s.sh_size for s in file.sections)
    if not names:
        return Container(kind, span, parts, has_native_code=has_code)
    file.extents()  # finds damage now, and before the tables in those sections are read
    references = References(file, names)

    def assemble(changed: Mapping[int, Bytes]) -> Bytes:
        contents = {indexes[part]: data for part, data in changed.items()}
        return file.with_sections(contents | references.resized_symbols(contents))

    obstacle = references.obstacle()
    refusal = obstacle and f"bcpy cannot rewrite this {kind}: {obstacle}"
    return Container(kind, span, parts, assemble, refusal=refusal, has_native_code=has_code)


def _find_sections(file: ElfFile) -> dict[int, tuple[Reader, Span]]:
    found = {}
    for index, name in enumerate(file.section_names()):
        section = file.sections[index]
        reader = section_reader(name)
        if reader is None or not has_content(section):
            continue
        if section.sh_flags & elf.SHF_COMPRESSED:
            reader = partial(unreadable, "compressed ELF section", advice="decompress it first")
        found[index] = reader, file.span.part(section.sh_offset, section.sh_size, name, name)
    return found
