"""Applies the rules on attributes to a module's functions, calls and variables."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis import census
from bcpy.analysis.findings import Problem
from bcpy.attributes import validity
from bcpy.attributes.site import Fault, Site
from bcpy.attributes.value import find
from bcpy.ir.attribute_lists import AttributeList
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
                faults = self._faults(group[0].attribute_list, self._sites.describe(group[0]))
                yield from (Problem(each, fault) for fault in faults for each in group)

    def of_calls(self, calls: list[CallSite]) -> Iterator[Problem]:
        for alike in census.alike_calls(calls):
            for fault in self._call_faults(alike[0]):
                yield from (Problem(call, fault) for call in alike)

    def _call_faults(self, call: CallSite) -> list[Fault]:
        site = self._sites.describe(call)
        attributes, target = call.attribute_list, call.target
        found = self._faults(attributes, site)
        if target and not target.is_intrinsic and target.value_type == call.function_type:
            declared = target.attribute_list.slots()
            found += validity.abi_mismatches(declared, attributes.slots(), site.declared)
        return found

    def _faults(self, attributes: AttributeList, site: Site) -> list[Fault]:
        return validity.faults(attributes.slots(), site, self._release)

    def _is_reset(self, function: Function) -> bool:
        """Whether LLVM replaces its attributes on loading."""
        return function.is_intrinsic and intrinsics.lookup(function.name, self._release) is not None
