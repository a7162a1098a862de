"""What a change of attribute list could break, judged from the two lists alone."""

from __future__ import annotations

from typing import NamedTuple

from bcpy.analysis.census import ListPair
from bcpy.attributes.spelling import is_abi
from bcpy.attributes.validity import BODY_DEPENDENT, SITE_DEPENDENT, function_slot_faults
from bcpy.attributes.value import FUNCTION_SLOT, AttributeSet, find
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.module import Module

_AGAINST_WRITABLE = frozenset({"memory", "readnone", "readonly", "inaccessiblememonly"})


class Risk(NamedTuple):
    needs_site: bool  # the new list may be invalid where it stands
    linked: frozenset[str]  # the changed kinds on which other functions, calls or operands depend


class Risks:
    """`watched` are further kinds on which something in this module depends."""

    def __init__(self, module: Module, watched: frozenset[str]) -> None:
        self._table = module.attribute_table
        self._release = module.reader_release
        self._watched = watched | BODY_DEPENDENT

    def of(self, pairs: set[ListPair], is_call: bool) -> dict[ListPair, Risk]:
        """Only the pairs that have a risk."""
        risks = {}
        by_groups: dict[object, Risk] = {}
        for pair in pairs:
            old, new = self._table.stored[pair[0]], self._table.lists[pair[1]]
            if old is new:
                continue
            # Hundreds of lists differ in the same few groups.
            difference = frozenset(old.groups).symmetric_difference(new.groups)
            key = (difference, frozenset(difference.intersection(new.groups)))
            if key not in by_groups:
                slots = {group.slot for group in difference}
                by_groups[key] = self._risk(old, new, slots, is_call)
            risk = by_groups[key]
            if "writable" in risk.linked:
                risk = _against_writable(risk, new)
            if risk.needs_site or risk.linked:
                risks[pair] = risk
        return risks

    def _risk(self, old: AttributeList, new: AttributeList, slots: set[int], is_call: bool) -> Risk:
        needs_site = False
        linked: set[str] = set()
        for slot in slots:
            before, after = old.get(slot), new.get(slot)
            added = set(after).difference(before)
            removed = set(before).difference(after)
            linked |= {each.name for each in added | removed} & self._watched
            linked |= {each.name for each in added if is_abi(each, after, slot)}
            linked |= {each.name for each in removed if is_abi(each, before, slot)}
            if slot != FUNCTION_SLOT:
                needs_site |= bool(added)
                continue
            names = {each.name for each in added}
            if names & _AGAINST_WRITABLE:
                linked.add("writable")
            if not is_call and any(each.name == "speculatable" for each in removed):
                linked.add("speculatable")
            needs_site |= bool(names & SITE_DEPENDENT - _AGAINST_WRITABLE)
            needs_site |= self._has_new_faults(before, after, is_call)
        return Risk(needs_site, frozenset(linked))

    def _has_new_faults(self, before: AttributeSet, after: AttributeSet, is_call: bool) -> bool:
        faults = set(function_slot_faults(after, is_call, self._release))
        return bool(faults and faults - set(function_slot_faults(before, is_call, self._release)))


def _against_writable(risk: Risk, new: AttributeList) -> Risk:
    """A limit on memory needs a closer look only in a list that has `writable`."""
    is_writable = any(find(attributes, "writable") for attributes in new.slots().values())
    return Risk(risk.needs_site or is_writable, risk.linked - {"writable"})
