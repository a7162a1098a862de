"""The editor's loops over all functions or calls. They leave it only the few distinct cases."""

from __future__ import annotations

from typing import Any

from bcpy.ir.symbols import Attributed, CallSite, Function


def alike(owners: list[Any], by_type: bool) -> list[list[Any]]:
    """Grouped by attribute list, and perhaps by signature too, in order of first appearance."""
    owner: Attributed
    previous: Attributed | None = None
    group: list[Any] = []
    groups: dict[object, list[Any]] = {}
    for owner in owners:
        if by_type or previous is None or previous.list_id != owner.list_id:
            group = groups.setdefault(_typed_key(owner) if by_type else owner.list_id, [])
            previous = owner
        group.append(owner)
    return list(groups.values())


def _typed_key(owner: Any) -> object:
    if isinstance(owner, Function):
        function: Function = owner
        return function.list_id, function.value_type
    call: CallSite = owner
    return call.list_id, call.function_type, call.extra_types, call.asm is None


def assign(owners: list[Any], list_id: Any) -> None:
    owner: Attributed
    for owner in owners:
        owner.list_id = list_id
        owner.note_edit()


def count_changed(owners: list[Any], old_ids: list[int], old_lists: list[Any]) -> int:
    owner: Attributed
    count = 0
    for index in range(len(old_ids)):
        owner = owners[index]
        if owner.lists[owner.list_id] is not old_lists[old_ids[index]]:
            count += 1
    return count


def definitions(functions: list[Function], are_wanted: bool) -> list[Function]:
    """The definitions, or else the declarations."""
    function: Function
    return [function for function in functions if (function.body_entry >= 0) == are_wanted]


def calls_not_to(calls: list[CallSite], targets: set[Function]) -> list[CallSite]:
    call: CallSite
    return [call for call in calls if call.target not in targets]
