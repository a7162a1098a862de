"""The loops over all functions and calls. They leave the rules only the few distinct cases."""

from __future__ import annotations

from typing import Any

from bcpy.ir.symbols import Attributed, CallSite, Function, Survey
from bcpy_schemas.intrinsics import PREFIX

ListPair = tuple[int, int]
"""The id of an owner's attribute list in the file, and its id now."""


def list_pairs(owners: list[Any]) -> set[ListPair]:
    owner: Attributed
    previous: Attributed | None = None
    pairs = set()
    for owner in owners:
        if (
            previous is None
            or previous.list_id != owner.list_id
            or previous.stored_list_id != owner.stored_list_id
        ):
            pairs.add((owner.stored_list_id, owner.list_id))
            previous = owner
    return pairs


def with_pairs(owners: list[Any], pairs: set[ListPair]) -> list[Any]:
    owner: Attributed
    return [owner for owner in owners if (owner.stored_list_id, owner.list_id) in pairs]


def edited_callers(functions: list[Function]) -> list[Function]:
    function: Function
    return [function for function in functions if function.calls_edited or function.open_body]


def calls_in(functions: list[Function]) -> list[CallSite]:
    function: Function
    survey: Survey
    calls: list[CallSite] = []
    for function in functions:
        survey = function.survey
        calls += survey.calls
    return calls


def list_ids(owners: list[Any]) -> list[int]:
    owner: Attributed
    return [owner.list_id for owner in owners]


def intrinsics_among(functions: list[Function]) -> list[Function]:
    function: Function
    prefix: str = PREFIX
    return [function for function in functions if function.name.startswith(prefix)]


def alike_functions(functions: list[Function]) -> list[list[Function]]:
    """Grouped by attributes and signature. Each intrinsic stands alone."""
    function: Function
    prefix: str = PREFIX
    groups: dict[object, list[Function]] = {}
    for function in functions:
        key: object = function
        if not function.name.startswith(prefix):
            key = (function.list_id, function.value_type, function.calling_convention)
        groups.setdefault(key, []).append(function)
    return list(groups.values())


def alike_calls(calls: list[CallSite]) -> list[list[CallSite]]:
    """Grouped by all that the rules on attributes ask of a call and of its callee."""
    call: CallSite
    target: Function
    prefix: str = PREFIX
    groups: dict[object, list[CallSite]] = {}
    for call in calls:
        callee: object = None
        if call.target is not None:
            target = call.target
            if target.name.startswith(prefix):
                callee = (target, call.callee is None, call.immediates)
            else:
                callee = (target.list_id, target.value_type, call.callee is None)
        elif call.asm is not None:
            callee = call.asm.constraints
        key = (call.list_id, call.function_type, call.extra_types, callee)
        group = groups.get(key)
        if group is None:
            groups[key] = [call]
        else:
            group.append(call)
    return list(groups.values())


def with_lists(owners: list[Any], ids: set[int]) -> list[Any]:
    owner: Attributed
    return [owner for owner in owners if owner.list_id in ids] if ids else []


def calls_to(calls: list[CallSite], targets: set[Function]) -> list[CallSite]:
    call: CallSite
    return [call for call in calls if call.target in targets] if targets else []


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
