"""What a module's edits could break, judged from the old and new attribute lists alone."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from bcpy.analysis import census
from bcpy.analysis.census import ListPair
from bcpy.analysis.checks.variant_rules import VARIANT_KINDS
from bcpy.attributes.memory import OLD_WORDS
from bcpy.attributes.set_rules import COMPANIONS
from bcpy.attributes.spelling import is_abi
from bcpy.attributes.validity import (
    AGAINST_WRITABLE,
    BODY_DEPENDENT,
    SITE_DEPENDENT,
    function_slot_faults,
)
from bcpy.attributes.value import FUNCTION_SLOT, AttributeSet, find
from bcpy.ir import changes
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite

_ALWAYS_LINKED = BODY_DEPENDENT | VARIANT_KINDS
_MEMORY_KINDS = OLD_WORDS | {"memory"}
_SOMETIMES_LINKED = _MEMORY_KINDS | {"convergent", "align", "returned", "noreturn"}


class Risk(NamedTuple):
    needs_site: bool  # the new list may be invalid where it stands
    linked: frozenset[str]  # the changed kinds on which other functions, calls or operands depend
    limits_memory: bool


class Edits:
    """The changes of list that carry a risk. `calls` are those of the functions with edited calls.

    `of_any_call` are the lists that were replaced everywhere, which may be any call's.
    """

    def __init__(self, module: Module, calls: list[CallSite]) -> None:
        self._module = module
        self._is_linked: dict[str, bool] = {}
        table = module.attribute_table
        lists = enumerate(zip(table.stored, table.lists, strict=False))
        everywhere = {(list_id, list_id) for list_id, (old, new) in lists if old is not new}
        self.of_symbols = self._risks(census.list_pairs(module.function_list), is_call=False)
        self.of_any_call = self._risks(everywhere, is_call=True)
        self.of_edited_calls = self._risks(census.list_pairs(calls), is_call=True)
        risks = (self.of_symbols, self.of_any_call, self.of_edited_calls)
        self.linked = frozenset(k for each in risks for r in each.values() for k in r.linked)
        self.reach_any_call = bool(self.of_any_call) or any(
            risk.linked for risk in self.of_symbols.values()
        )
        # A pass fits tokens to its own attribute edits, and a later edit may have undone those.
        self.has_changed_token_bodies = bool(calls) and self._links("convergent")
        self.need_checking = (
            any(risks)
            or self.has_changed_token_bodies
            or bool(changes.edited(module.symbols.variables))
        )

    def _risks(self, pairs: set[ListPair], is_call: bool) -> dict[ListPair, Risk]:
        table = self._module.attribute_table
        risks = {}
        by_difference: dict[object, Risk] = {}  # hundreds of lists differ in the same few groups
        for pair in pairs:
            old, new = table.stored[pair[0]], table.lists[pair[1]]
            difference = lost, gained = old.groups_not_in(new), new.groups_not_in(old)
            risk = by_difference.get(difference)
            if risk is None:
                slots = {group.slot for group in lost + gained}
                risk = by_difference[difference] = self._risk(old, new, slots, is_call)
            if risk.limits_memory and any(find(a, "writable") for a in new.slots().values()):
                risk = risk._replace(needs_site=True)
            if risk.needs_site or risk.linked:
                risks[pair] = risk
        return risks

    def _risk(self, old: AttributeList, new: AttributeList, slots: set[int], is_call: bool) -> Risk:
        needs_site = limits_memory = False
        linked: set[str] = set()
        release = self._module.reader_release
        for slot in slots:
            risk, changed = _slot_risk(old.get(slot), new.get(slot), slot, is_call, release)
            needs_site |= risk.needs_site
            limits_memory |= risk.limits_memory
            linked.update(risk.linked, filter(self._links, changed))
        return Risk(needs_site, frozenset(linked), limits_memory)

    def _links(self, name: str) -> bool:
        if name not in _SOMETIMES_LINKED:
            return name in _ALWAYS_LINKED
        if name not in self._is_linked:
            self._is_linked[name] = _is_linked_in(self._module, name)
        return self._is_linked[name]


@lru_cache(1024)  # the modules of a batch undergo the same changes
def _slot_risk(
    before: AttributeSet, after: AttributeSet, slot: int, is_call: bool, release: float
) -> tuple[Risk, frozenset[str]]:
    """What holds in any module, and the names of the attributes that changed."""
    added, removed = set(after).difference(before), set(before).difference(after)
    changed = frozenset(each.name for each in added | removed)
    if slot != FUNCTION_SLOT:
        linked = {each.name for each in added if is_abi(each, after)}
        linked.update(each.name for each in removed if is_abi(each, before))
        return Risk(bool(added), frozenset(linked), False), changed
    linked = set() if is_call else {each.name for each in removed} & {"speculatable"}
    names = {each.name for each in added}
    needs_site = bool(names & SITE_DEPENDENT - AGAINST_WRITABLE)
    if added or any(each.name in COMPANIONS for each in removed):
        faults = set(function_slot_faults(after, is_call, release))
        needs_site |= bool(faults and faults - set(function_slot_faults(before, is_call, release)))
    return Risk(needs_site, frozenset(linked), bool(names & AGAINST_WRITABLE)), changed


def _is_linked_in(module: Module, name: str) -> bool:
    """Whether the module has something that could depend on a kind. It scans no body."""
    if name == "convergent":
        from bcpy.analysis.tokens import token_declarations

        return bool(token_declarations(module))
    if name == "noreturn":
        from bcpy.analysis.checks.operand_rules import is_objc_runtime

        return any(map(is_objc_runtime, module.function_list))
    from bcpy.analysis.checks.callee_rules import STATEPOINT, required_kind
    from bcpy.analysis.checks.musttail_rules import ONLY_ABI_SINCE

    intrinsics = census.intrinsics_among(module.function_list)
    if name in _MEMORY_KINDS:
        return any(each.name.startswith(STATEPOINT) for each in intrinsics)
    required = filter(None, map(required_kind, intrinsics))
    return module.reader_release < ONLY_ABI_SINCE or any(kind == name for kind, _ in required)
