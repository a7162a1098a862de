"""What has changed in a module since it was loaded. Reading is never a change."""

from __future__ import annotations

from typing import Any

import cython

from bcpy.attributes.value import shared
from bcpy.ir.symbols import Attributed, CallSite, Function, Survey

_NOW = cython.declare(cython.int, 1)
_BEFORE = cython.declare(cython.int, 2)


def commit_bodies(module: Any) -> bool:
    """Encodes the open bodies that have changed, and says whether any body ever has."""
    function: Function
    has_changed: cython.bint = False
    for function in module.function_list:
        if function.open_body is not None:
            module.bodies.survey(function)
        has_changed |= function.encoded is not None
    return has_changed


def is_changed(module: Any) -> bool:
    if module.attribute_table.has_replacements or _has_edited(module.function_list):
        return True
    return commit_bodies(module) or _has_edited(
        module.symbols.variables + calls_of_edited_functions(module)
    )


def edited(owners: list[Any]) -> list[Any]:
    """Those of some functions, variables or calls whose attributes differ from the file's."""
    stored = owners[0].module.attribute_table.stored if owners else []
    return [owner for owner in owners if _is_edited(owner, stored)]


def _has_edited(owners: list[Any]) -> bool:
    stored = owners[0].module.attribute_table.stored if owners else []
    return any(_is_edited(owner, stored) for owner in owners)


@cython.cfunc
def _is_edited(owner: Attributed, stored: Any) -> cython.bint:
    return owner.lists[owner.list_id] is not stored[owner.stored_list_id]


def list_usage(module: Any) -> tuple[set[int], set[int]]:
    """The attribute list ids in use, and those that are known to have lost their last user."""
    function: Function
    usage = bytearray(len(module.attribute_table.lists))
    _mark(usage, module.function_list + module.symbols.variables, _NOW | _BEFORE)
    _mark(usage, calls_of_edited_functions(module), _NOW | _BEFORE)
    if module.has_scanned_bodies:
        for calls in module.bodies.stored_calls.values():
            _mark(usage, calls, _BEFORE)
    used = {list_id for list_id, mark in enumerate(usage) if mark & _NOW}
    released = {list_id for list_id, mark in enumerate(usage) if mark == _BEFORE}
    if not released or not (_is_all_scanned(module) or _has_lost_a_kind(module, used, released)):
        return used, set()
    for function in module.function_list:
        if function.body_entry < 0:
            continue
        survey: Survey = function.last_survey()
        if survey.opaque_reason is not None:
            return used, set()
        _mark(usage, survey.calls, _NOW)
    return {list_id for list_id, mark in enumerate(usage) if mark & _NOW}, released


@cython.cfunc
def _mark(usage: bytearray, owners: Any, times: cython.int) -> cython.int:
    owner: Attributed
    for owner in owners:
        usage[owner.list_id] |= times & _NOW
        usage[owner.stored_list_id] |= times & _BEFORE
    return 0


def _is_all_scanned(module: Any) -> bool:
    function: Function
    return not any(
        function.surveyed is None and function.body_entry >= 0 for function in module.function_list
    )


def _has_lost_a_kind(module: Any, used: set[int], released: set[int]) -> bool:
    """Only then is it worth scanning every body to drop the lists that nothing uses."""
    table = module.attribute_table

    def groups(list_ids: set[int]) -> set[Any]:
        return set().union(*[table.lists[list_id].groups for list_id in list_ids])

    def attributes(found: Any) -> set[Any]:
        return set().union(*[shared(table.decode(group)).members for group in found])

    def kinds(found: set[Any]) -> set[int | None]:
        return {each.code for each in found} - {None}

    gone, kept = groups(released), groups(used)
    missing = kinds(attributes(gone - kept) - attributes([x for x in kept if x.entry < 0]))
    return bool(missing and missing - kinds(attributes(kept)))


def edited_callers(module: Any) -> list[Function]:
    function: Function
    functions: list[Function] = module.function_list
    return [function for function in functions if function.calls_edited or function.open_body]


def calls_of_edited_functions(module: Any) -> list[CallSite]:
    """Only their attributes and places are sure to be up to date."""
    function: Function
    found: list[CallSite] = []
    for function in edited_callers(module):
        found += function.last_survey().calls
    return found
