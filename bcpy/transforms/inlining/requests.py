"""Which calls ask to be inlined, and the order in which to take their callers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.graph import strongly_connected_components
from bcpy.attributes.value import find
from bcpy.ir.symbols import CallSite, Function

if TYPE_CHECKING:
    from bcpy.ir.module import Module

NOT_A_CALLER = "nothing is inlined into it"


class Requests:
    """`calls` holds each function's requests as they were at first, callees before callers.

    `recursive` are the functions whose requests lead back to them.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self._forcing = _lists_with(module, "alwaysinline")
        self._forbidding = _lists_with(module, "noinline") if self._forcing else set()
        self._marked = {
            function
            for function in module.function_list
            if function.list_id in self._forcing and function.is_defined
        }
        self.calls: dict[Function, list[CallSite]] = {}
        self.recursive: set[Function] = set()
        self.opaque: list[Function] = []
        if self._forcing:
            self._order({each: calls for each in module.function_list if (calls := self.of(each))})
            self.opaque = [each for each in module.function_list if each.survey.opaque_reason]

    def of(self, caller: Function) -> list[CallSite]:
        """As in LLVM, `alwaysinline` on the call counts too, and only the call's `noinline`."""
        site: CallSite
        marked: set[Function] = self._marked
        forcing: set[int] = self._forcing
        return [
            site
            for site in caller.calls
            if (site.callee in marked or (site.list_id in forcing and _is_to_definition(site)))
            and site.list_id not in self._forbidding
        ]

    def _order(self, calls: dict[Function, list[CallSite]]) -> None:
        callers = list(calls)
        numbers: dict[Function | None, int] = {each: n for n, each in enumerate(callers)}
        edges = [
            list({numbers[site.callee] for site in sites if site.callee in numbers})
            for sites in calls.values()
        ]
        for component in strongly_connected_components(edges):
            members = [callers[number] for number in component]
            self.calls.update({member: calls[member] for member in members})
            if len(component) > 1 or component[0] in edges[component[0]]:
                self.recursive.update(members)


def _lists_with(module: Module, name: str) -> set[int]:
    lists = module.attribute_table.lists
    return {list_id for list_id, each in enumerate(lists) if find(each.get(), name)}


def _is_to_definition(site: CallSite) -> bool:
    return site.callee is not None and site.callee.is_defined
