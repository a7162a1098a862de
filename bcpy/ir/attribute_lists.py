"""A module's attribute lists, as shared values that are decoded slot by slot."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING, Any, SupportsIndex

import cython
from cython import Py_ssize_t, ulonglong

from bcpy.attributes.codec import decode_group, decode_packed, encode_group
from bcpy.attributes.value import FUNCTION_SLOT, Attribute, AttributeSet, shared
from bcpy.bitstream.entries import Entries
from bcpy.errors import BitcodeError
from bcpy.ir.records import parse
from bcpy_schemas.attribute_kinds import Form
from bcpy_schemas.attributes import GROUP, LIST, PACKED_LIST

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_FUNCTION_SLOT = cython.declare(ulonglong, FUNCTION_SLOT)
_MOST_GROUPS_SEARCHED = cython.declare(Py_ssize_t, 16)
_ID = GROUP.position("id")
_SLOT = GROUP.position("slot")


class Group:
    """The attributes of one slot. `entry` is its record, and -1 if the file has none."""

    def __init__(self, slot: ulonglong, attributes: Any, id: Any, entry: Py_ssize_t) -> None:
        self.slot = slot
        self.attributes: AttributeSet | None = attributes
        self.id: int = id
        self.entry = entry


class AttributeList:
    """The attributes of every slot of a function or a call. Never changed.

    Thousands of functions share one object, so work on it can be cached by identity.
    """

    def __init__(self, table: Any, groups: Any) -> None:
        self.table: AttributeTable = table
        self.groups: tuple[Group, ...] = groups
        self.id = 0  # where `table.lists` holds it, or 0
        self.edits: dict[object, AttributeList] | None = None  # what views have made of it
        self._function_set: AttributeSet | None = None
        self._slots: dict[int, AttributeSet] | None = None

    def __repr__(self) -> str:
        return f"<AttributeList {self.slots()}>"

    def get(self, slot: SupportsIndex = FUNCTION_SLOT) -> AttributeSet:
        """Most jobs ask for one slot, so only that is decoded."""
        index: ulonglong = slot  # type: ignore[assignment]
        if index != _FUNCTION_SLOT:
            return self._of_slot(index)
        if self._function_set is None:
            self._function_set = self._of_slot(index)
        return self._function_set

    def slots(self) -> dict[int, AttributeSet]:
        """The slots that have attributes."""
        group: Group
        if self._slots is None:
            by_slot: dict[int, list[Group]] = {}
            for group in self.groups:
                by_slot.setdefault(group.slot, []).append(group)
            self._slots = {slot: _joined(self.table, each) for slot, each in by_slot.items()}
        return dict(self._slots)

    def with_slot(self, slot: int, attributes: AttributeSet) -> AttributeList:
        """The list with one slot replaced; itself if that changes nothing. Checks nothing."""
        # Not by `with_slots`: every distinct list of every file in a batch comes through here.
        if _same(attributes, self.get(slot)):
            return self
        index: ulonglong = slot
        group: Group
        groups = [self.table.group(slot, attributes)] if attributes else []
        groups += [group for group in self.groups if group.slot != index]
        return self.table.intern(_in_stored_order(groups))

    def with_slots(self, new: Mapping[int, AttributeSet]) -> AttributeList:
        changed = {slot: each for slot, each in new.items() if not _same(each, self.get(slot))}
        if not changed:
            return self
        group: Group
        groups = [group for group in self.groups if group.slot not in changed]
        groups += [self.table.group(slot, each) for slot, each in changed.items() if each]
        return self.table.intern(_in_stored_order(groups))

    def mapped(self, change: Callable[[AttributeSet, int], AttributeSet]) -> AttributeList:
        """The list with `change(attributes, slot)` applied to each slot that has attributes."""
        return self.with_slots({slot: change(each, slot) for slot, each in self.slots().items()})

    def groups_not_in(self, other: AttributeList) -> tuple[Group, ...]:
        if len(other.groups) > _MOST_GROUPS_SEARCHED:
            return tuple(filterfalse(set(other.groups).__contains__, self.groups))
        missing = []
        for group in self.groups:
            for each in other.groups:
                if each is group:  # `in` would ask each pair whether they are equal
                    break
            else:
                missing.append(group)
        return tuple(missing)

    def _of_slot(self, slot: ulonglong) -> AttributeSet:
        group: Group
        if self._slots is None and len(self.groups) > _MOST_GROUPS_SEARCHED:
            self.slots()
        if self._slots is not None:
            return self._slots.get(slot, ())
        return _joined(self.table, [group for group in self.groups if group.slot == slot])


@cython.cfunc
def _joined(table: AttributeTable, groups: list[Any]) -> AttributeSet:
    """LLVM writes one group for a slot, but reads any number."""
    sets: list[Any] = []
    group: Group
    for group in groups:
        sets.append(table.decode(group) if group.attributes is None else group.attributes)
    joined: AttributeSet = sets[0] if len(sets) == 1 else tuple(chain(*sets))
    return joined


@cython.cfunc
def _same(a: AttributeSet, b: AttributeSet) -> bool:
    return a is b or (len(a) == len(b) and set(a) == set(b))


@lru_cache(256)  # a batch makes the same groups in file after file
def _encoded(slot: int, attributes: AttributeSet) -> list[int]:
    return encode_group(0, slot, attributes, int)


@cython.cfunc
def _is_in_order(groups: list[Any]) -> cython.bint:
    """Whether they are as LLVM writes them: the function's first, then one for each other slot."""
    index: Py_ssize_t
    for index in range(1, len(groups)):
        first: Group = groups[index - 1]
        second: Group = groups[index]
        if second.slot == _FUNCTION_SLOT or _FUNCTION_SLOT != first.slot >= second.slot:
            return False
    return True


@cython.cfunc
def _in_stored_order(groups: list[Any]) -> Any:
    return tuple(groups if _is_in_order(groups) else sorted(groups, key=_stored_order))


def _stored_order(group: Group) -> int:
    return -1 if group.slot == _FUNCTION_SLOT else group.slot


class AttributeTable:
    """`lists[i]` is what list id `i` means now, and `stored[i]` what it means in the file."""

    def __init__(self, module: Module, groups: Entries | None, lists: Entries | None) -> None:
        self.module = module
        self.group_entries = groups or Entries()
        self.list_entries = lists or Entries()
        self._lists: dict[tuple[Group, ...], AttributeList] = {}
        self._groups: dict[tuple[int, frozenset[object]], Group] = {}
        self._by_identity: dict[int, tuple[AttributeSet, Group]] = {}
        self.stored_groups = self._read_groups()
        self.empty = self.intern(())
        self.list_rows = [-1]
        self.stored = [self.empty]
        self._read_lists()
        self.lists = list(self.stored)
        self._number()

    def decode(self, group: Group) -> AttributeSet:
        if group.attributes is None:
            operands = self.group_entries.packed_operands(group.entry)
            try:
                attributes = shared(decode_group(operands, self._type_text, self.module.release))
            except BitcodeError as error:
                raise self.group_entries.error(group.entry, error.cause) from None
            group.attributes = attributes
            self._groups.setdefault((group.slot, attributes.members), group)
        return group.attributes

    def groups_apart_from(self, kind_codes: set[int]) -> list[Group]:
        """The stored groups of the slots that have none of some kinds."""
        group: Group
        slots = set()
        for group in self.stored_groups.values():
            operands = self.group_entries.operands_of(group.entry)[_SLOT + 1 :]
            if group.slot in slots or kind_codes.isdisjoint(operands):  # spares decoding it
                continue
            if not kind_codes.isdisjoint([each.code for each in self.decode(group)]):
                slots.add(group.slot)
        return [group for group in self.stored_groups.values() if group.slot not in slots]

    def encode(self, group_id: int, slot: int, attributes: AttributeSet) -> list[int]:
        if shared(attributes).has_types:
            return encode_group(group_id, slot, attributes, self._type_id)
        operands = list(_encoded(slot, attributes))
        operands[_ID] = group_id
        return operands

    def group(self, slot: Any, attributes: AttributeSet) -> Group:
        """The one group that holds these attributes, a stored one if that has been decoded."""
        # One set goes into list after list, and hashing it each time would cost the most.
        known = self._by_identity.get(id(attributes))
        if known is None or known[1].slot != slot:
            known = self._by_identity[id(attributes)] = (attributes, self._find(slot, attributes))
        return known[1]

    def _find(self, slot: int, attributes: AttributeSet) -> Group:
        held = shared(attributes)
        if held.has_types:
            held = shared(tuple([self._with_plain_type(each) for each in held]))
        return self._groups.setdefault((slot, held.members), Group(slot, held, -1, -1))

    def intern(self, groups: Any) -> AttributeList:
        found = self._lists.get(groups)
        if found is None:
            found = self._lists[groups] = AttributeList(self, groups)
        return found

    def id_of(self, attribute_list: AttributeList) -> int:
        if attribute_list.table is not self:
            raise ValueError("the attribute list belongs to another module")
        if attribute_list.id == 0 and attribute_list is not self.empty:
            attribute_list.id = len(self.lists)
            self.lists.append(attribute_list)
        return attribute_list.id

    def replace_everywhere(self, replacements: Mapping[AttributeList, AttributeList]) -> None:
        """Gives every function and call that has a key its value, without opening any body."""
        with_attributes = filter(attrgetter("list_id"), self.module.symbols.variables)
        kept = [(variable, variable.attribute_list) for variable in with_attributes]
        self.restore([self.empty, *[replacements.get(each, each) for each in self.lists[1:]]])
        for variable, attribute_list in kept:
            variable.attribute_list = attribute_list

    def restore(self, lists: Sequence[AttributeList]) -> None:
        """Sets what each list id means, such as to an earlier copy of `lists`."""
        for each in self.lists:
            each.id = 0
        self.lists[:] = lists
        self._number()

    @property
    def has_replacements(self) -> bool:
        return self.lists[: len(self.stored)] != self.stored

    def _with_plain_type(self, attribute: Attribute) -> Attribute:
        """With its type spelt as LLVM prints it, so that equal attributes are equal."""
        if attribute.form != Form.TYPE:
            return attribute
        return attribute._replace(value=self._type_text(self._type_id(attribute.value)))

    def _type_text(self, type_id: int) -> str:
        return self.module.type_syntax.text(type_id)

    def _type_id(self, text: str) -> int:
        return self.module.type_syntax.id_of(text)

    def _number(self) -> None:
        list_id: Py_ssize_t
        for list_id in range(len(self.lists) - 1, -1, -1):
            each: AttributeList = self.lists[list_id]
            each.id = list_id

    def _read_groups(self) -> dict[int, Group]:
        entries: Entries = self.group_entries
        groups = {}
        for index in entries.records(GROUP.code):
            group_id = entries.operand(index, _ID)
            groups[group_id] = Group(entries.operand(index, _SLOT), None, group_id, index)
        return groups

    def _read_lists(self) -> None:
        entries: Entries = self.list_entries
        packed_code: ulonglong = PACKED_LIST.code
        index: Py_ssize_t
        at: Py_ssize_t
        stored_groups: dict[int, Group] = self.stored_groups
        for index in sorted(entries.records(LIST.code) + entries.records(PACKED_LIST.code)):
            if entries.codes.data[index] == packed_code:
                packed = parse(PACKED_LIST, entries, index).entries
                groups = [self._find(x.slot, decode_packed(x.bits)) for x in packed if x.bits]
            else:
                start: Py_ssize_t = entries.starts.data[index]
                stop: Py_ssize_t = entries.starts.data[index + 1]
                try:
                    groups = [stored_groups[entries.operands.data[at]] for at in range(start, stop)]
                except KeyError as error:
                    cause = f"dangling group: attribute group {error} is used but not defined"
                    raise entries.error(index, cause) from None
            self.list_rows.append(index)
            distinct = groups if _is_in_order(groups) else dict.fromkeys(groups)
            self.stored.append(self.intern(tuple(distinct)))
