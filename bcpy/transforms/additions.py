"""Adds a rule's attributes to a function or a call, in the slots whose types suit them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from bcpy.attributes import spelling
from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT, Attribute, AttributeSet, find
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.attribute_view import slot_pointee, takes_type, with_added
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.transforms.rule import PARAMS, Rule
from bcpy_schemas.attribute_kinds import Form

if TYPE_CHECKING:
    from bcpy.ir.sites import Sites

Owner = Function | CallSite

_ALL_TYPES_CHECKED_SINCE = 12  # before it, the verifier let `align` stand on an integer


class Additions:
    """`placed` holds the attributes that have found a slot, and `has_abi` whether any is ABI."""

    def __init__(self, module: Module, rule: Rule) -> None:
        self._module = module
        self._rule = rule
        self._edits = rule.edits
        self._function_sets: dict[int, AttributeSet] = {}  # by identity; the lists keep the keys
        self._value_sets: dict[object, AttributeSet] = {}
        self._complaints: dict[tuple[Attribute, int, bool], str] = {}
        self.is_by_type = not rule.covers(FUNCTION_SLOT)
        self.placed: set[Attribute] = set()
        self.has_abi = False

    def applied(self, owner: Owner, abi_only: bool = False) -> AttributeList:
        """Unless `is_by_type`, the result depends on the owner's list alone."""
        current = owner.attribute_list
        if not self.is_by_type:
            return current.with_slot(FUNCTION_SLOT, self._function_set(current.get()))
        declared = self._module.types.parameter_count(owner.function_type)
        # No callee declares how assembly or a variable argument is passed, so that stays as it is.
        is_assembly = isinstance(owner, CallSite) and owner.asm is not None and not self._rule.asm
        is_implied = abi_only or self._rule.slot == PARAMS
        for slot, type_id in self._slots(owner):
            keeps_abi = is_assembly or (is_implied and slot > declared)
            key = (current.get(slot), slot, type_id, abi_only, keeps_abi)
            if key not in self._value_sets:
                self._value_sets[key] = self._value_set(owner, *key)
            current = current.with_slot(slot, self._value_sets[key])
        return current

    def obstacle(self, function: Function) -> str:
        """Why an attribute fits none of the function's selected slots, or else nothing."""
        slots = self._slots(function)
        if not slots:
            count = len(function.parameter_types)
            return f"--slot {self._rule.slot} selects nothing among its {count} parameters"
        for attribute in self._edits.add:
            complaints = [self._complaint(function, attribute, *each) for each in slots]
            if all(complaints):
                return complaints[0]
        return ""

    def _function_set(self, attributes: AttributeSet) -> AttributeSet:
        if (result := self._function_sets.get(id(attributes))) is None:
            result = attributes
            for attribute in self._edits.add:
                result = with_added(self._module, result, attribute, FUNCTION_SLOT)
            for feature in self._edits.add_features:
                result = spelling.with_feature(result, feature)
            self._function_sets[id(attributes)] = result
        return result

    def _slots(self, owner: Owner) -> list[tuple[int, int]]:
        """Each selected slot that the owner has, with its type."""
        if self._rule.single_slot == RETURN_SLOT:
            return [(RETURN_SLOT, self._module.types.result(owner.function_type))]
        return [each for each in enumerate(owner.parameter_types, 1) if self._rule.covers(each[0])]

    def _value_set(
        self,
        owner: Owner,
        before: AttributeSet,
        slot: int,
        type_id: int,
        abi_only: bool,
        keeps_abi: bool,
    ) -> AttributeSet:
        if self._rule.slot == PARAMS and find(before, "immarg"):
            return before  # it allows no company
        fitting = [a for a in self._edits.add if not self._complaint(owner, a, slot, type_id)]
        result = before
        for attribute in fitting:
            is_abi = spelling.is_abi(attribute, (*before, *fitting), slot)
            if keeps_abi if is_abi else abi_only:
                continue
            pointee = slot_pointee(owner, slot) if takes_type(attribute) else None
            result = with_added(self._module, result, attribute, slot, pointee)
            self.placed.add(attribute)
            self.has_abi |= is_abi
        return result

    def _complaint(self, owner: Owner, attribute: Attribute, slot: int, type_id: int) -> str:
        key = (attribute, type_id, slot == RETURN_SLOT)
        if key not in self._complaints:
            self._complaints[key] = self._judge(owner, attribute, slot, type_id)
        return self._complaints[key]

    def _judge(self, owner: Owner, attribute: Attribute, slot: int, type_id: int) -> str:
        from bcpy.attributes.type_rules import type_faults

        facts = self._sites.facts(type_id)
        if facts.category == "void":
            return f"{attribute} cannot stand on a void result"
        if attribute.is_string:
            return ""
        if takes_type(attribute) and attribute.value is None and facts.category == "pointer":
            return ""  # the pointee fills it in, or adding it says what is missing
        if attribute.form == Form.TYPE:
            syntax = self._module.type_syntax
            attribute = attribute._replace(value=syntax.text(syntax.id_of(attribute.value)))
        release = max(self._module.reader_release, _ALL_TYPES_CHECKED_SINCE)
        site = self._sites.describe(owner)
        for fault in type_faults({attribute.name: attribute}, slot, facts, site, release):
            return fault.message
        return ""

    @cached_property
    def _sites(self) -> Sites:
        from bcpy.ir.sites import Sites

        return Sites(self._module)
