"""What has changed in a module since it was loaded. Reading is never a change."""

from __future__ import annotations

from typing import Any

from bcpy.ir.symbols import Attributed, CallSite, Function


def commit_bodies(module: Any) -> bool:
    """Encodes the open bodies that have changed, and says whether any body ever has."""
    function: Function
    has_changed = False
    for function in module.function_list:
        if function.open_body is not None:
            module.bodies.survey(function)
        has_changed |= function.encoded is not None
    return has_changed


def is_changed(module: Any) -> bool:
    if module.attribute_table.has_replacements or commit_bodies(module):
        return True
    owner: Attributed
    stored = module.attribute_table.stored
    for owner in module.globals + _calls_of_edited_functions(module):
        if owner.lists[owner.list_id] is not stored[owner.stored_list_id]:
            return True
    return False


def edited(owners: list[Any]) -> list[Any]:
    """Those of some functions, variables or calls whose attributes differ from the file's."""
    owner: Attributed
    stored = owners[0].module.attribute_table.stored if owners else []
    return [
        owner for owner in owners if owner.lists[owner.list_id] is not stored[owner.stored_list_id]
    ]


def list_usage(module: Any) -> tuple[set[int], set[int]]:
    """The attribute list ids in use, and those that are known to have lost their last user."""
    owner: Attributed
    function: Function
    owners = module.globals + _calls_of_edited_functions(module)
    used = {owner.list_id for owner in owners}
    released = {owner.stored_list_id for owner in owners}
    if module.has_scanned_bodies:
        for calls in module.bodies.stored_calls.values():
            released.update([owner.stored_list_id for owner in calls])
    released -= used
    unscanned = [f for f in module.function_list if f.surveyed is None and f.is_defined]
    if not released or (unscanned and not _has_lost_a_kind(module, used, released)):
        return used, set()
    for function in module.function_list:
        if function.survey.opaque_reason is not None:
            return used, set()
        used.update([owner.list_id for owner in function.survey.calls])
    return used, released


def _has_lost_a_kind(module: Any, used: set[int], released: set[int]) -> bool:
    """Only then is it worth scanning every body to drop the lists that nothing uses."""
    table = module.attribute_table

    def groups(list_ids: set[int]) -> set[Any]:
        return {group for list_id in list_ids for group in table.lists[list_id].groups}

    def kinds(found: set[Any]) -> set[int | None]:
        return {each.code for group in found for each in table.decode(group)} - {None}

    gone, kept = groups(released), groups(used)
    missing = kinds(gone - kept) - kinds(kept - gone)
    return bool(missing and missing - kinds(kept))


def _calls_of_edited_functions(module: Any) -> list[CallSite]:
    function: Function
    found: list[CallSite] = []
    for function in module.function_list:
        if function.calls_edited:
            found += function.survey.calls
    return found
