"""The loops over all functions and calls. They leave the rules only the few distinct cases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cython
from cython import ulonglong

from bcpy.bitstream.vector import Vector
from bcpy.ir.symbols import Attributed, CallSite, Function, Survey

ListPair = tuple[int, int]
"""The id of an owner's attribute list in the file, and its id now."""


def list_pairs(owners: list[Any]) -> set[ListPair]:
    """Of those whose list has changed."""
    owner: Attributed
    stored: list[Any] = owners[0].module.attribute_table.stored if owners else []
    last_seen: Vector = Vector()  # by stored id; most owners of one list went the same way
    last_seen.fill(len(stored), 0)
    pairs = set()
    for owner in owners:
        if last_seen.data[owner.stored_list_id] != cython.cast(ulonglong, owner.list_id + 1):
            last_seen.data[owner.stored_list_id] = owner.list_id + 1
            if owner.lists[owner.list_id] is not stored[owner.stored_list_id]:
                pairs.add((owner.stored_list_id, owner.list_id))
    return pairs


def with_pairs(owners: list[Any], pairs: set[ListPair]) -> list[Any]:
    owner: Attributed
    return [owner for owner in owners if (owner.stored_list_id, owner.list_id) in pairs]


def calls_in(functions: list[Function]) -> list[CallSite]:
    function: Function
    survey: Survey
    calls: list[CallSite] = []
    for function in functions:
        survey = function.survey
        calls += survey.calls
    return calls


def list_ids(owners: list[Any]) -> Sequence[int]:
    owner: Attributed
    ids: Vector = Vector((), len(owners) + 1)
    for owner in owners:
        ids.append(owner.list_id)
    return ids.packed(0, ids.size)


def intrinsics_among(functions: list[Function]) -> list[Function]:
    function: Function
    return [function for function in functions if function.is_intrinsic]


def alike_functions(functions: list[Function]) -> list[list[Function]]:
    """Grouped by attributes and signature. Each intrinsic stands alone."""
    function: Function
    groups: dict[object, list[Function]] = {}
    for function in functions:
        key: object = function
        if not function.is_intrinsic:
            key = (function.list_id, function.value_type, function.calling_convention)
        groups.setdefault(key, []).append(function)
    return list(groups.values())


def alike_calls(calls: list[CallSite]) -> list[list[CallSite]]:
    """Grouped by all that the rules on attributes ask of a call and of its callee."""
    call: CallSite
    target: Function
    callees: dict[Function, object] = {}
    groups: dict[object, list[CallSite]] = {}
    for call in calls:
        callee: object = None
        immediates = 0
        if call.target is not None:
            target = call.target
            callee = callees.get(target)
            if callee is None:
                callee = callees[target] = _callee_key(target)
            if callee is target:
                immediates = call.immediates
        elif call.asm is not None:
            callee = call.asm.constraints
        key = (
            call.list_id,
            call.function_type,
            call.extra_types,
            callee,
            immediates,
            call.callee is None,
        )
        group = groups.get(key)
        if group is None:
            groups[key] = [call]
        else:
            group.append(call)
    return list(groups.values())


def _callee_key(function: Function) -> object:
    """An intrinsic has rules of its own. Any other function is just its attributes and type."""
    return function if function.is_intrinsic else (function.list_id, function.value_type)


def with_lists(owners: list[Any], ids: set[int]) -> list[Any]:
    owner: Attributed
    return [owner for owner in owners if owner.list_id in ids] if ids else []


def calls_to(calls: list[CallSite], targets: set[Function]) -> list[CallSite]:
    call: CallSite
    return [call for call in calls if call.target in targets] if targets else []


def disguised_calls(functions: list[Function]) -> list[tuple[CallSite, Function]]:
    """Those that reach a function through an alias or a cast, each with that function."""
    call: CallSite
    return [
        (call, call.target)
        for call in calls_in(functions)
        if call.callee is None and call.target is not None
    ]


def with_tokens(calls: list[CallSite]) -> list[CallSite]:
    call: CallSite
    return [call for call in calls if call.has_token]


def musttail_calls(calls: list[CallSite]) -> list[CallSite]:
    call: CallSite
    return [call for call in calls if call.is_musttail]


def with_swifterror(functions: list[Function]) -> list[Function]:
    function: Function
    return [function for function in functions if function.survey.has_swifterror]


def opaque_among(functions: list[Function]) -> list[Function]:
    function: Function
    return [function for function in functions if function.survey.opaque_reason]
