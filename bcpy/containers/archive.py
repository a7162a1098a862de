"""Bitcode in `ar` archives: static libraries and Rust's `.rlib` files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from bcpy.containers.archive_index import SymbolIndex, read_indexes
from bcpy.containers.archive_members import HEADER, Member, read_members
from bcpy.containers.locate import read_any
from bcpy.containers.model import Bytes, Container, unreadable
from bcpy.containers.span import Span
from bcpy.errors import RefusedError
from bcpy_schemas import archive


def read(span: Span) -> Container:
    members = read_members(span)
    files = [member for member in members if not member.is_table]
    is_darwin = _is_darwin(members)
    parts = [read_any(_content(span, member, is_darwin)) for member in files]
    indexes = read_indexes(span, members) if any(part.streams for part in parts) else []

    def assemble(changed: Mapping[int, Bytes]) -> Bytes:
        contents = {files[part].offset: data for part, data in changed.items()}
        return _write(span, members, indexes, contents, is_darwin)

    return Container("archive", span, parts, assemble)


def read_thin(span: Span, folder: str | os.PathLike[str] | None = None) -> Container:
    """A thin archive holds only its members' paths, relative to its own folder."""
    if folder is None:
        return unreadable("thin archive", span, "its members are other files, so give its path")
    members = read_members(span, is_thin=True)
    parts: dict[str, Container] = {}
    for name in (member.name for member in members if not member.is_table):
        path = os.path.realpath(os.path.join(folder, name.replace("\0", "")))
        if path not in parts:
            data = _read_member_file(span, path, name)
            parts[path] = read_any(Span(data, 0, len(data), (name,), span.depth + 1))
    refusal = "bcpy reads but cannot rewrite this thin archive; rewrite its members' own files"
    return Container("thin archive", span, list(parts.values()), refusal=refusal)


def read_big(span: Span) -> Container:
    return unreadable("AIX big archive", span, "take its members out with `llvm-ar x`")


def _read_member_file(span: Span, path: str, name: str) -> bytes:
    if not os.path.isfile(path):  # reading a device or a pipe might never end
        raise span.error(f"the thin archive's member {name} is missing")
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise span.error(
            f"cannot read the thin archive's member {name}: {error.strerror}"
        ) from None


def _is_darwin(members: Sequence[Member]) -> bool:
    return all(
        member.has_bsd_name and member.end % archive.DARWIN_ALIGNMENT == 0 for member in members
    )


def _content(span: Span, member: Member, is_darwin: bool) -> Span:
    """Leaves out Darwin's padding, which would otherwise pile up until LLVM rejects it."""
    size = member.end - member.data_offset
    content = span.part(member.data_offset, size, "a member", member.name)
    if is_darwin and size >= archive.DARWIN_ALIGNMENT:
        # Bitcode and objects are whole words, so their padding is one word or none.
        word = archive.DARWIN_ALIGNMENT // 2
        if content.view[-word:] == archive.PADDING * word:
            content.end -= word
    return content


def _write(
    span: Span,
    members: Sequence[Member],
    indexes: Sequence[SymbolIndex],
    contents: Mapping[int, Bytes],
    is_darwin: bool,
) -> bytearray:
    """`contents` has the changed members' data, by their old offsets."""
    new = bytearray(span.head(archive.MAGIC_SIZE))
    offsets = {}
    data_offsets = {}
    for member in members:
        offsets[member.offset] = len(new)
        data = contents.get(member.offset, member.data(span).view)
        padding = archive.PADDING * (-len(data) % archive.DARWIN_ALIGNMENT if is_darwin else 0)
        new += _heading(span, member, len(new), len(data) + len(padding))
        data_offsets[member.offset] = len(new)
        new += data
        new += padding
        new += archive.PADDING * (len(new) % archive.MEMBER_ALIGNMENT)
    for index in indexes:
        moved = index.moved(offsets)
        start = data_offsets[index.member.offset]
        new[start : start + len(moved)] = moved
    return new


def _heading(span: Span, member: Member, offset: int, size: int) -> bytes:
    """The header, and a BSD name after it, of a member that now lies at `offset`."""
    header = member.header
    name = bytes(span.view[member.offset + HEADER.size : member.data_offset])
    alignment = archive.DARWIN_ALIGNMENT
    if name and member.data_offset % alignment == 0 and (offset - member.offset) % alignment:
        name = name.rstrip(b"\0")
        name += bytes(-(offset + HEADER.size + len(name)) % alignment)
        field = archive.BSD_NAME_PREFIX + b"%d" % len(name)
        header = header._replace(ar_name=field.ljust(len(header.ar_name)))
    size_field = b"%d" % (len(name) + size)
    if len(size_field) > len(header.ar_size):
        raise RefusedError(span.about(f"the member {member.name} would be too large for `ar`"))
    return HEADER.build(header._replace(ar_size=size_field.ljust(len(header.ar_size)))) + name
