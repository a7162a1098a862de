"""Bitcode files, bare or wrapped, alone or joined end to end by `ld -r` or `cat`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from bcpy.bitstream.top_level import top_level_blocks
from bcpy.containers.magic import BITCODE, WRAPPER
from bcpy.containers.model import Bytes, Container, single_stream
from bcpy.containers.span import Span
from bcpy.errors import BitcodeError


def read_file(span: Span) -> Container:
    """Reads a span that starts with either magic. A lone bare stream keeps its trailing bytes."""
    extents = list(_extents(span))
    if len(extents) == 1 and span.head(len(BITCODE)) == BITCODE:
        return single_stream(span)
    return _read_joined(span, extents)


def read_section(span: Span) -> Container:
    """Reads a section meant for bitcode. `-fembed-bitcode=marker` leaves it empty or zero."""
    extents = list(_extents(span))
    if not extents and any(span.view):
        raise span.error("damaged: the section holds no bitcode")
    return _read_joined(span, extents)


def _extents(span: Span) -> Iterator[tuple[int, int]]:
    """The offset and size of each stream or wrapper. What lies between them is padding."""
    position = 0
    while (start := _next_magic(span, position)) is not None:
        rest = span.slice(start, len(span) - start, "a stream")
        size = _wrapper_size(rest) if rest.head(len(WRAPPER)) == WRAPPER else _stream_size(rest)
        yield start, size
        position = start + size


def _next_magic(span: Span, position: int) -> int | None:
    if position == len(span):
        return None
    if span.view[position : position + len(BITCODE)] in (BITCODE, WRAPPER):
        return position
    found = re.compile(BITCODE + b"|" + WRAPPER).search(span.view, position)
    return found.start() if found else None


def _stream_size(span: Span) -> int:
    try:
        return top_level_blocks(span.view, origin=8 * span.start)[1]
    except BitcodeError as error:
        raise BitcodeError(span.about(error.cause), error.bit_offset) from None


def _read_joined(span: Span, extents: list[tuple[int, int]]) -> Container:
    is_joined = len(extents) > 1
    parts = []
    for index, (offset, size) in enumerate(extents):
        part = span.part(offset, size, "a stream", f"#{index}" if is_joined else None)
        is_wrapped = part.head(len(WRAPPER)) == WRAPPER
        parts.append(_read_wrapper(part) if is_wrapped else single_stream(part))
    return Container("joined bitcode" if is_joined else "wrapped bitcode", span, parts)


def _payload(span: Span) -> Span:
    from bcpy_schemas.wrapper import HEADER

    header = span.parse(HEADER, 0, "the wrapper's header")
    payload = span.part(header.offset, header.size, "the wrapper's bitcode")
    if header.offset < HEADER.sizeof() or payload.head(len(BITCODE)) != BITCODE:
        raise span.error("damaged: the wrapper does not point at bitcode", header.offset)
    return payload


def _wrapper_size(span: Span) -> int:
    """Counts LLVM's padding, where it is there."""
    from bcpy_schemas.wrapper import ALIGNMENT

    size = _payload(span).end - span.start
    padding = bytes(-size % ALIGNMENT)
    return size + len(padding) if span.view[size : size + len(padding)] == padding else size


def _read_wrapper(span: Span) -> Container:
    from bcpy_schemas.wrapper import ALIGNMENT, HEADER

    payload = _payload(span)

    def assemble(changed: Mapping[int, Bytes]) -> Bytes:
        header = HEADER.parse(span.view[: HEADER.sizeof()])
        header.size = len(changed[0])
        gap = span.view[HEADER.sizeof() : header.offset]
        is_padded = len(span) % ALIGNMENT == 0
        padding = bytes(-(header.offset + header.size) % ALIGNMENT if is_padded else 0)
        return b"".join([HEADER.build(header), gap, changed[0], padding])

    return Container("wrapped bitcode", span, [read_file(payload)], assemble)
