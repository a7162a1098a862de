"""Decides the ids of a module's attribute lists and groups, and writes their two blocks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bcpy.attributes.codec import encode_packed
from bcpy.attributes.value import shared
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import RefusedError
from bcpy.ir.attribute_lists import AttributeList, Group
from bcpy_schemas.attribute_kinds import Form
from bcpy_schemas.attributes import GROUP, LIST, PACKED_LIST
from bcpy_schemas.bitstream import BlockId

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_NEW_BLOCK_WIDTH = 3

_Record = tuple[int, list[int]]


class AttributeWriter:
    """Stored lists keep their ids, so that bodies can be copied. `file_ids` maps the others.

    `used` holds the list ids in use, and `released` those that lost a user. Where every user is
    known, a released list that nothing uses is dropped: an old LLVM rejects a file for an unknown
    kind even in a group that nothing refers to.
    """

    def __init__(self, module: Module, used: set[int], released: set[int]) -> None:
        table = self._table = module.attribute_table
        stored_count = len(table.stored)
        self._lists = table.lists[:stored_count]
        free = sorted(released - used - {0}, reverse=True)
        for list_id in free:
            self._lists[list_id] = table.empty
        self.file_ids = list(range(len(table.lists)))
        for list_id in sorted(each for each in used if each >= stored_count):
            if not free:
                free.append(len(self._lists))
                self._lists.append(table.empty)
            self.file_ids[list_id] = free.pop()
            self._lists[self.file_ids[list_id]] = table.lists[list_id]

        self._is_packed = bool(table.list_entries.records(PACKED_LIST.code))
        self._is_packed |= module.release < LIST.since
        self._next_group_id = max(table.stored_groups, default=0) + 1
        self._new_groups: dict[Group, int] = {}
        self._list_records = {
            list_id: self._list_record(each)
            for list_id, each in enumerate(self._lists)
            if list_id >= stored_count or each is not table.stored[list_id]
        }
        self._dropped_groups = set(table.stored_groups.values()) - _groups(self._lists)
        self.adds_types = False
        new_sets = [shared(table.decode(group)) for group in self._new_groups]
        for attribute in [each for held in new_sets if held.has_types for each in held]:
            if attribute.form == Form.TYPE:
                module.types.keep(module.type_syntax.id_of(attribute.value))
                self.adds_types = True

    @property
    def is_changed(self) -> bool:
        return bool(self._list_records)

    def write_groups(self, writer: BitWriter) -> None:
        table = self._table
        dropped: dict[int, _Record | None] = {
            group.entry: None for group in self._dropped_groups if group.entry >= 0
        }
        added = [
            (GROUP.code, table.encode(group_id, group.slot, table.decode(group)))
            for group, group_id in self._new_groups.items()
        ]
        _write_block(writer, BlockId.PARAMATTR_GROUP, table.group_entries, dropped, added)

    def write_lists(self, writer: BitWriter) -> None:
        rows = self._table.list_rows
        records = self._list_records.items()
        replaced: dict[int, _Record | None] = {
            rows[list_id]: record for list_id, record in records if list_id < len(rows)
        }
        added = [record for list_id, record in records if list_id >= len(rows)]
        _write_block(writer, BlockId.PARAMATTR, self._table.list_entries, replaced, added)

    def _list_record(self, attribute_list: AttributeList) -> _Record:
        if self._is_packed:
            module = self._table.module
            slots = attribute_list.slots()
            # The old form has the function's slot last.
            entries = [{"slot": slot, "bits": encode_packed(slots[slot])} for slot in sorted(slots)]
            if all(entry["bits"] is not None for entry in entries):
                return PACKED_LIST.code, PACKED_LIST.build({"entries": entries})
            if module.reader_release < LIST.since:
                raise RefusedError(
                    f"LLVM {module.reader_release:g} cannot store these attributes; "
                    "name a newer reader with --llvm"
                )
        group: Group
        ids = [
            group.id if group.entry >= 0 else self._new_id(group) for group in attribute_list.groups
        ]
        return LIST.code, ids

    def _new_id(self, group: Group) -> int:
        return self._new_groups.setdefault(group, self._next_group_id + len(self._new_groups))


def _groups(lists: Iterable[AttributeList]) -> set[Group]:
    each: AttributeList
    found: set[Group] = set()
    for each in lists:
        found.update(each.groups)
    return found


def _write_block(
    writer: BitWriter,
    block_id: int,
    entries: Entries,
    replaced: dict[int, _Record | None],
    added: list[_Record],
) -> None:
    if entries.source is None:
        if not added:
            return
        writer.enter(block_id, _NEW_BLOCK_WIDTH, [])
    else:
        writer.enter(block_id, entries.width, entries.inherited)
        first = 0
        for index, record in sorted(replaced.items()):
            writer.copy(entries, first, index)
            if record:
                writer.record(*record, entries.kinds[index])
            first = index + 1
        writer.copy(entries, first, entries.size)
    for code, operands in added:
        writer.record(code, operands)
    writer.leave()
