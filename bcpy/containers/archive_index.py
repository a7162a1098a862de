"""An archive's symbol index, which gives each symbol the offset of its member's header."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence

from bcpy.containers.archive_members import Member
from bcpy.containers.span import Span
from bcpy.errors import RefusedError
from bcpy_schemas.archive import BSD_INDEXES, GNU_INDEXES

_NUMBER_CODES = {4: "L", 8: "Q"}


class SymbolIndex:
    """Edits define and remove no linker symbols, so only the offsets ever change."""

    def __init__(self, member: Member, archive: Span, *, is_coff_second: bool) -> None:
        self._data = data = member.data(archive)
        is_bsd = member.name in BSD_INDEXES
        self._width = width = (BSD_INDEXES | GNU_INDEXES)[member.name]
        first = data.slice(0, width, "the symbol index").view
        little, big = int.from_bytes(first, "little"), int.from_bytes(first, "big")
        # Nothing marks a BSD index's byte order, but in the wrong one its size does not fit.
        is_little = little < len(data) if is_bsd else is_coff_second
        count = (little if is_little else big) // (width if is_bsd else 1)
        table = data.slice(width, count * width, "the symbol index")
        self._format = f"{'<' if is_little else '>'}{count}{_NUMBER_CODES[width]}"
        self._numbers = struct.unpack(self._format, table.view)
        self._places = slice(1, None, 2) if is_bsd else slice(None)
        self.member = member

    @property
    def member_offsets(self) -> Sequence[int]:
        return self._numbers[self._places]

    def moved(self, offsets: Mapping[int, int]) -> bytearray:
        """The index once each member has moved from its old offset to its new one."""
        numbers = list(self._numbers)
        numbers[self._places] = [offsets[old] for old in self.member_offsets]
        if max(numbers, default=0) >> (8 * self._width):
            raise RefusedError(self._data.about("the archive would outgrow its 32-bit index"))
        data = bytearray(self._data.view)
        struct.pack_into(self._format, data, self._width, *numbers)
        return data


def read_indexes(archive: Span, members: Sequence[Member]) -> list[SymbolIndex]:
    indexes: list[SymbolIndex] = []
    offsets = {member.offset for member in members}
    for member in members:
        is_index = member.name in GNU_INDEXES or member.name in BSD_INDEXES
        if not member.is_table or not is_index or member.end == member.data_offset:
            continue
        index = SymbolIndex(member, archive, is_coff_second=bool(indexes))
        if not offsets.issuperset(index.member_offsets):
            raise archive.error(
                "damaged: the symbol index points between members; run `ranlib` to remake it",
                member.offset,
            )
        indexes.append(index)
    return indexes
