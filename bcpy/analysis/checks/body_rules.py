"""Applies the rules on instructions, opening only the few bodies that they concern."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from bcpy.analysis import census
from bcpy.analysis.checks.constant_rules import (
    constant_problems,
    immediate_ranges,
    is_atomic_transfer,
)
from bcpy.analysis.checks.musttail_rules import musttail_problems
from bcpy.analysis.checks.operand_rules import (
    OPERAND_KINDS,
    PREALLOCATED_SETUP,
    OperandRules,
    is_objc_runtime,
)
from bcpy.analysis.checks.register_rules import asks_of_registers
from bcpy.analysis.checks.token_flow import TokenFlow
from bcpy.analysis.checks.token_rules import (
    knows_tokens,
    marking_problems,
    operand_problems,
    order_problems,
)
from bcpy.analysis.effects import CallEffects
from bcpy.analysis.findings import Problem
from bcpy.analysis.tokens import token_declarations
from bcpy.ir.body import Body
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function


class BodyRules:
    """The rules of one release, on some of a module's functions."""

    def __init__(self, module: Module, release: float, functions: list[Function]) -> None:
        self._module = module
        self._release = release
        self._functions = functions
        self._effects = CallEffects(module, release)
        self.calls = census.calls_in(functions)

    def of_operands(self) -> Iterator[Problem]:
        for call in census.musttail_calls(self.calls):
            yield from musttail_problems(call, self._release)
        list_ids = self._module_lists_with(OPERAND_KINDS)
        functions = self._module.function_list
        marked = census.with_lists(functions, list_ids)
        declared = census.intrinsics_among(functions)
        special = [x for x in declared if x.name == PREALLOCATED_SETUP or asks_of_registers(x)]
        attaching = self.calls if any(map(is_objc_runtime, functions)) else []
        concerned = {
            *marked,
            *(call.caller for call in self._calls_with_bounded_constants(declared)),
            *census.with_swifterror(self._functions),
            *(call.caller for call in census.with_lists(self.calls, list_ids)),
            *(call.caller for call in census.calls_to(self.calls, {*marked, *special})),
            *(call.caller for call in attaching if self._is_void_with_bundles(call)),
        }
        yield from self._in_bodies(concerned, self._operand_problems)

    def _is_void_with_bundles(self, call: CallSite) -> bool:
        return call.has_other_bundles and self._module.types.is_void(call.type)

    def _operand_problems(self, body: Body) -> Iterator[Problem]:
        yield from OperandRules(body, self._release).problems()
        yield from constant_problems(body, self._release)

    def _calls_with_bounded_constants(self, declared: list[Function]) -> list[CallSite]:
        ranged = census.with_lists(self.calls, self._module_lists_with(frozenset({"range"})))
        return [
            *census.calls_to(self.calls, set(filter(is_atomic_transfer, declared))),
            *filter(immediate_ranges, census.calls_to(ranged, set(declared))),
        ]

    def of_token_markings(self) -> Iterator[Problem]:
        """These open no body."""
        for function in filter(self._token_users.__contains__, self._functions):
            yield from marking_problems(function, self._effects)

    def of_token_order(self, among: set[Function]) -> Iterator[Problem]:
        concerned = self._token_users & among
        return self._in_bodies(concerned, lambda body: order_problems(body, self._effects))

    def of_tokens(self) -> Iterator[Problem]:
        """Every rule on tokens."""
        yield from self.of_token_markings()
        yield from self._in_bodies(self._token_users, self._token_problems)

    def _token_problems(self, body: Body) -> Iterator[Problem]:
        yield from order_problems(body, self._effects)
        yield from operand_problems(body)
        yield from TokenFlow(body, self._release).problems()

    @cached_property
    def _token_users(self) -> set[Function]:
        if not knows_tokens(self._module, self._release):
            return set()
        makers = census.calls_to(self.calls, set(token_declarations(self._module)))
        return {call.caller for call in makers + census.with_tokens(self.calls)}

    def _module_lists_with(self, names: frozenset[str]) -> set[int]:
        table = self._module.attribute_table
        groups = {group for each in table.lists for group in each.groups}
        found = {g for g in groups if any(each.name in names for each in table.decode(g))}
        return {i for i, each in enumerate(table.lists) if not found.isdisjoint(each.groups)}

    def _in_bodies(
        self, concerned: set[Function], rules: Callable[[Body], Iterable[Problem]]
    ) -> Iterator[Problem]:
        for function in filter(concerned.__contains__, self._functions):
            with function.visiting_body() as body:
                yield from rules(body) if body else ()
