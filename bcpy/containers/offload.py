"""Bitcode in the bundles that clang makes of host and device code. Read only."""

from __future__ import annotations

from collections.abc import Callable

from bcpy.containers.locate import read_any
from bcpy.containers.magic import COMPRESSED_BUNDLE, OFFLOAD_BINARY, OFFLOAD_BUNDLE
from bcpy.containers.model import Container, read_only, read_parts, unreadable
from bcpy.containers.span import Span
from bcpy.limits import MAX_NAME_KEPT
from bcpy.text import decode
from bcpy_schemas import gpu_containers as layouts

_Images = tuple[list[Span], int]
"""The files in one bundle, and the bundle's size."""


def read_bundle(span: Span) -> Container:
    return _read_row("offload bundle", span, OFFLOAD_BUNDLE, _bundle_images)


def read_binaries(span: Span) -> Container:
    return _read_row("offload binary", span, OFFLOAD_BINARY, _binary_images)


def read_compressed_bundle(span: Span) -> Container:
    advice = "unpack it with `clang-offload-bundler --unbundle`"
    return unreadable("compressed offload bundle", span, advice)


def _read_row(
    kind: str, span: Span, magic: bytes, read_images: Callable[[Span, int], _Images | None]
) -> Container:
    """A linker joins its inputs' bundles, with padding between."""
    images: list[Span] = []
    compressed = []
    start = span.start
    while start >= 0:
        rest = span.slice(start - span.start, span.end - start, f"the {kind}")
        found = read_images(rest, len(images))
        if found is None:
            return unreadable(kind, span, "its version is newer than bcpy")
        images += found[0]
        end = start + found[1]
        start = span.file.find(magic, end, span.end)
        if span.file.find(COMPRESSED_BUNDLE, end, span.end if start < 0 else start) >= 0:
            compressed.append(read_compressed_bundle(span))
    parts = read_parts(span, ((read_any, image) for image in images))
    return read_only(kind, span, parts + compressed)


def _bundle_images(span: Span, _number: int) -> _Images:
    what = "an entry of the offload bundle"
    header = span.parse(layouts.BUNDLE_HEADER, 0, "the offload bundle's header")
    images = []
    offset = size = layouts.BUNDLE_HEADER.sizeof()
    for _ in range(header.entry_count):
        entry = span.parse(layouts.BUNDLE_ENTRY, offset, what)
        offset += layouts.BUNDLE_ENTRY.sizeof()
        name = decode(span.slice(offset, entry.id_size, what).head(MAX_NAME_KEPT))
        offset += entry.id_size
        images.append(span.part(entry.offset, entry.size, what, name))
        size = max(size, offset, entry.offset + entry.size)
    return images, size


def _binary_images(span: Span, number: int) -> _Images | None:
    what = "the offload binary"
    header = span.parse(layouts.BINARY_HEADER, 0, what)
    if header.version != layouts.BINARY_VERSION:
        return None
    binary = span.slice(0, header.size, what)
    entry = binary.parse(layouts.BINARY_ENTRY, header.entry_offset, what)
    return [binary.part(entry.image_offset, entry.image_size, what, f"#{number}")], header.size
