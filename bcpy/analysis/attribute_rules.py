"""Applies the rules on attributes to a module's functions, calls and variables."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis import census
from bcpy.analysis.callee_rules import callee_faults
from bcpy.analysis.findings import Problem
from bcpy.analysis.variant_rules import variant_faults
from bcpy.attributes import validity
from bcpy.attributes.site import Fault, Site
from bcpy.attributes.value import find
from bcpy.ir.module import Module
from bcpy.ir.sites import Sites
from bcpy.ir.symbols import CallSite, Function, GlobalVariable
from bcpy_schemas import intrinsics


class AttributeRules:
    def __init__(self, module: Module, release: float) -> None:
        self._module = module
        self._release = release
        self._sites = Sites(module)

    def of_variables(self, variables: list[GlobalVariable]) -> Iterator[Problem]:
        for variable in variables:
            if variable.list_id:
                for fault in validity.global_variable_faults(variable.attribute_list.get()):
                    yield Problem(variable, fault)

    def of_functions(self, functions: list[Function]) -> Iterator[Problem]:
        for alike in census.alike_functions(functions):
            if self._is_reset(alike[0]):
                continue
            # `jumptable` depends on a field that sets alike functions apart.
            is_special = find(alike[0].attribute_list.get(), "jumptable")
            for group in [[each] for each in alike] if is_special else [alike]:
                for fault in self._faults(group[0], self._sites.describe(group[0])):
                    yield from (Problem(each, fault) for each in group)

    def of_calls(self, calls: list[CallSite]) -> Iterator[Problem]:
        for alike in census.alike_calls(calls):
            for fault in self._call_faults(alike[0]):
                yield from (Problem(call, fault) for call in alike)

    def _call_faults(self, call: CallSite) -> list[Fault]:
        site, target = self._sites.describe(call), call.target
        if target and site.is_intrinsic:
            stored = target.stored_attribute_list.get()
            site = site._replace(callee_speculatable=find(stored, "speculatable") is not None)
        found = [*self._faults(call, site), *callee_faults(call, site)]
        if target and not target.is_intrinsic and target.value_type == call.function_type:
            declared = target.attribute_list.slots()
            found += validity.abi_mismatches(declared, call.attribute_list.slots(), site.declared)
        return found

    def _faults(self, owner: Function | CallSite, site: Site) -> list[Fault]:
        slots = owner.attribute_list.slots()
        found = validity.faults(slots, site, self._release)
        if found and self._release > self._module.release:
            # A newer reader drops what it no longer allows on a type.
            own = validity.faults(slots, site, self._module.release)
            found = [each for each in found if each.rule != "attribute-type" or each in own]
        return [*found, *variant_faults(owner, self._release)]

    def _is_reset(self, function: Function) -> bool:
        """Whether LLVM knows it as an intrinsic, and so replaces its attributes on loading."""
        if not function.is_intrinsic:
            return False
        release = max(self._release, intrinsics.RELEASES[0])
        return any(each <= release for each in intrinsics.releases_knowing(function.name))
