"""The members of an `ar` archive, and their names."""

from __future__ import annotations

from typing import Any, NamedTuple

from bcpy.containers.rows import row_format
from bcpy.containers.span import Span
from bcpy.text import decode
from bcpy_schemas import archive

HEADER = row_format(archive.MEMBER_HEADER)


class Member(NamedTuple):
    """Offsets count from the start of the archive. `end` is before the padding byte, if any."""

    name: str
    header: Any
    offset: int
    data_offset: int
    end: int
    is_table: bool
    """An index or the long names, which the archiver made, as against a file that it was given."""

    @property
    def has_bsd_name(self) -> bool:
        return self.data_offset > self.offset + HEADER.size

    def data(self, span: Span) -> Span:
        return span.slice(self.data_offset, self.end - self.data_offset, "a member")


def read_members(span: Span, *, is_thin: bool = False) -> list[Member]:
    members = []
    long_names = span.slice(0, 0, "the long names")
    offset = archive.MAGIC_SIZE
    while offset < len(span):
        member = _read_member(span, offset, long_names, is_thin)
        if member.is_table and member.name == archive.LONG_NAMES:
            long_names = member.data(span)
        members.append(member)
        offset = member.end + member.end % archive.MEMBER_ALIGNMENT
    return members


def _read_member(span: Span, offset: int, long_names: Span, is_thin: bool) -> Member:
    header = HEADER.read(span, offset, "an archive member's header")
    if header.ar_fmag != archive.HEADER_END:
        raise span.error("damaged: an archive member's header is malformed", offset)
    size = _number(header.ar_size, span, offset)
    field = header.ar_name.rstrip(b" ")
    start = offset + HEADER.size
    name_size = 0
    is_table = False
    if field.startswith(archive.BSD_NAME_PREFIX) and field != archive.BSD_NAME_PREFIX:
        name_size = _number(field.removeprefix(archive.BSD_NAME_PREFIX), span, offset)
        stored = span.slice(start, size, "an archive member").slice(0, name_size, "its name")
        name = stored.text(0, "a member's name") if name_size else ""
        is_table = name in archive.BSD_INDEXES
    elif field.startswith(b"/") and field[1:2].isdigit():
        # In a thin archive, ":OFFSET" follows for a member of another archive.
        place = _number(field[1:].partition(b":")[0].rstrip(b" /"), span, offset)
        name = long_names.text(place, "a member's name", b"/\n").partition("\0")[0]
    else:
        is_table = field.startswith(b"/") or decode(field) in archive.BSD_INDEXES
        name = decode(field if is_table else field.removesuffix(b"/"))
    if is_thin and not is_table:
        size = name_size
    span.slice(start, size, f"the member {name}")
    return Member(name, header, offset, start + name_size, start + size, is_table)


def _number(field: bytes, span: Span, offset: int) -> int:
    if not field.strip().isdigit():
        raise span.error("damaged: an archive member's header has a malformed number", offset)
    return int(field)
