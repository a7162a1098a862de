"""Applies the rules on attributes to a module's functions, calls and variables.

Each distinct case is judged once, and most need no more than what is known of their single groups.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from bcpy.analysis import census
from bcpy.analysis.checks.callee_rules import callee_faults
from bcpy.analysis.checks.size_rules import size_faults
from bcpy.analysis.checks.variant_rules import VARIANT, variant_faults
from bcpy.analysis.findings import Problem
from bcpy.attributes import validity
from bcpy.attributes.site import Fault
from bcpy.attributes.spelling import is_abi
from bcpy.attributes.value import FUNCTION_SLOT, find, find_string
from bcpy.ir.attribute_lists import AttributeList, Group
from bcpy.ir.module import Module
from bcpy.ir.sites import Sites
from bcpy.ir.symbols import CallSite, Function, GlobalVariable
from bcpy.ir.values import NO_TYPE
from bcpy_schemas import intrinsics


class AttributeRules:
    def __init__(self, module: Module, release: float) -> None:
        self._module = module
        self._release = release
        self._sites = Sites(module, release)
        self._stack_space = module.default_address_space("A")
        self._is_plain_group = cache(self._judge_group)
        self._has_abi = cache(self._find_abi)

    def of_variables(self, variables: list[GlobalVariable]) -> Iterator[Problem]:
        for variable in variables:
            if variable.list_id:
                for fault in validity.global_variable_faults(variable.attribute_list.get()):
                    yield Problem(variable, fault)

    def of_functions(self, functions: list[Function]) -> Iterator[Problem]:
        for alike in census.alike_functions(functions):
            if self._is_plain(alike[0], is_call=False):
                continue
            # `jumptable` depends on a field that sets alike functions apart.
            is_special = find(alike[0].attribute_list.get(), "jumptable")
            for group in [[each] for each in alike] if is_special else [alike]:
                faults = self._faults(group[0])
                if faults and not self._is_reset(group[0]):
                    yield from (Problem(each, fault) for each in group for fault in faults)

    def of_calls(self, calls: list[CallSite]) -> Iterator[Problem]:
        for alike in census.alike_calls(calls):
            call = alike[0]
            faults = [] if self._is_plain(call, is_call=True) else self._faults(call)
            faults += callee_faults(call)
            faults += self._abi_mismatches(call)
            if faults:
                yield from (Problem(each, fault) for each in alike for fault in faults)

    def _is_plain(self, owner: Function | CallSite, is_call: bool) -> bool:
        """A quick proof that `_faults` would find nothing."""
        groups = owner.attribute_list.groups
        types = [self._module.types.result(owner.function_type), *owner.parameter_types]
        for group in groups:
            if len(types) <= group.slot != FUNCTION_SLOT:
                return False
            type_id = NO_TYPE if group.slot == FUNCTION_SLOT else types[group.slot]
            if not self._is_plain_group(group, type_id, is_call):
                return False
        has_shared_slot = len({group.slot for group in groups}) < len(groups)
        return not has_shared_slot and owner.calling_convention not in validity.DEMANDING

    def _judge_group(self, group: Group, type_id: int, is_call: bool) -> bool:
        attributes = self._module.attribute_table.decode(group)
        facts = None if type_id == NO_TYPE else self._sites.facts(type_id)
        is_valid = validity.is_valid_anywhere(attributes, group.slot, facts, is_call, self._release)
        return is_valid and not find_string(attributes, VARIANT)

    def _faults(self, owner: Function | CallSite) -> list[Fault]:
        site, slots = self._sites.describe(owner), owner.attribute_list.slots()
        site = site._replace(stack_space=self._stack_space)
        if isinstance(owner, CallSite) and owner.callee and site.is_intrinsic:
            stored = owner.callee.stored_attribute_list.get()
            site = site._replace(callee_speculatable=find(stored, "speculatable") is not None)
        found = validity.faults(slots, site, self._release)
        if found and self._release > self._module.release:
            # A newer reader drops what it no longer allows on a type.
            own = validity.faults(slots, site, self._module.release)
            found = [each for each in found if each.rule != "attribute-type" or each in own]
        found += size_faults(owner.attribute_list, self._sites.sizes, self._release)
        return [*found, *variant_faults(owner, self._release)]

    def _abi_mismatches(self, call: CallSite) -> list[Fault]:
        target = call.target
        if target is None or target.is_intrinsic or target.value_type != call.function_type:
            return []
        theirs, own = target.attribute_list, call.attribute_list
        if self._abi_groups(theirs) == self._abi_groups(own):
            return []
        declared = self._module.types.parameter_count(call.function_type)
        return validity.abi_mismatches(theirs.slots(), own.slots(), declared)

    def _abi_groups(self, attribute_list: AttributeList) -> list[Group]:
        return list(filter(self._has_abi, attribute_list.groups))

    def _find_abi(self, group: Group) -> bool:
        attributes = self._module.attribute_table.decode(group)
        return any(is_abi(each, attributes, group.slot) for each in attributes)

    def _is_reset(self, function: Function) -> bool:
        """Whether LLVM knows it as an intrinsic, and so replaces its attributes on loading."""
        release = max(self._release, intrinsics.RELEASES[0])
        return any(each <= release for each in intrinsics.releases_knowing(function.name))
