"""Bitcode in a DirectX container. Read only: the container is signed with a hash of itself."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.containers.model import Container, Reader, read_only, read_parts
from bcpy.containers.span import Span
from bcpy.containers.streams import read_section
from bcpy.text import decode
from bcpy_schemas import gpu_containers as layouts


def read(span: Span) -> Container:
    return read_only("DXIL container", span, read_parts(span, _programs(span)))


def _programs(span: Span) -> Iterator[tuple[Reader, Span]]:
    header = span.parse(layouts.DX_HEADER, 0, "the DXIL container's header")
    offsets = layouts.DX_PART_OFFSET[header.part_count]
    for offset in span.parse(offsets, layouts.DX_HEADER.sizeof(), "the DXIL container's header"):
        what = "a part of the DXIL container"
        part = span.parse(layouts.DX_PART_HEADER, offset, what)
        body = span.slice(offset + layouts.DX_PART_HEADER.sizeof(), part.size, what)
        start = layouts.DX_PROGRAM_HEADER.sizeof()
        # Older shaders have a STAT part too, which holds counts and no program.
        if part.name in layouts.DX_PROGRAM_PARTS and body.head(start + 4)[start:] == b"DXIL":
            bitcode = body.parse(layouts.DX_BITCODE_HEADER, start, what)
            name = decode(part.name)
            yield read_section, body.part(start + bitcode.offset, bitcode.size, what, name)
