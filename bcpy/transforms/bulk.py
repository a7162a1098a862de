"""The editor's loops over all functions or calls. They leave it only the few distinct cases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from cython import Py_ssize_t

from bcpy.ir.attribute_lists import AttributeList, Group
from bcpy.ir.symbols import Attributed, CallSite, Function


def alike(owners: list[Any], by_type: bool) -> list[list[Any]]:
    """Grouped by attribute list, and perhaps by signature too, in order of first appearance."""
    owner: Attributed
    if by_type:
        by_key: dict[object, list[Any]] = {}
        for owner in owners:
            by_key.setdefault(_typed_key(owner), []).append(owner)
        return list(by_key.values())
    by_id: list[Any] = [None] * len(owners[0].lists if owners else ())
    groups = []
    for owner in owners:
        group: list[Any] | None = by_id[owner.list_id]
        if group is None:
            group = by_id[owner.list_id] = []
            groups.append(group)
        group.append(owner)
    return groups


def _typed_key(owner: Any) -> object:
    if isinstance(owner, Function):
        function: Function = owner
        return function.list_id, function.value_type
    call: CallSite = owner
    return call.list_id, call.function_type, call.extra_types, call.asm is None


def by_group(current: AttributeList, change: Any, known: dict[Any, Any]) -> AttributeList:
    """The list with each slot that `change(current, slot)` gives a new set. `known` remembers what
    it said of each group, in list after list."""
    group: Group
    # LLVM writes one group for a slot. Several must be judged together.
    if len({group.slot for group in current.groups}) < len(current.groups):
        known = {}
    changed = {}
    for group in current.groups:
        if group not in known:
            known[group] = change(current, group.slot)
        if known[group] is not None:
            changed[group.slot] = known[group]
    return current.with_slots(changed) if changed else current


def assign(owners: list[Any], list_id: Py_ssize_t) -> None:
    owner: Attributed
    for owner in owners:
        owner.list_id = list_id
        owner.note_edit()


def count_changed(owners: list[Any], old_ids: Sequence[int], old_lists: list[Any]) -> int:
    owner: Attributed
    index: Py_ssize_t
    count: Py_ssize_t = 0
    for index in range(len(old_ids)):
        owner = owners[index]
        count += owner.lists[owner.list_id] is not old_lists[old_ids[index]]
    return count


def definitions(functions: list[Function], are_wanted: bool) -> list[Function]:
    """The definitions, or else the declarations."""
    function: Function
    return [function for function in functions if (function.body_entry >= 0) == are_wanted]


def calls_not_to(calls: list[CallSite], targets: set[Function]) -> list[CallSite]:
    call: CallSite
    return [call for call in calls if call.target not in targets]
