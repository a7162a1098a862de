"""Who calls whom."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.graph import strongly_connected_components

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function


class CallGraph:
    """The calls as they were when it was made, those through casts and aliases included.

    It covers the whole module, or with `roots` only those and what they reach, and scans each body
    that it covers. An opaque body has no known calls.
    """

    def __init__(self, module: Module, roots: list[Function] | None = None) -> None:
        self.functions = list(module.function_list if roots is None else roots)
        self.calls_to: dict[Function, list[CallSite]] = {each: [] for each in self.functions}
        self._calls_from: dict[Function, list[CallSite]] = {}
        for function in self.functions:  # grows as it goes
            self._calls_from[function] = function.calls
            for call in self._calls_from[function]:
                if call.target in self.calls_to:
                    self.calls_to[call.target].append(call)
                elif call.target is not None:
                    self.calls_to[call.target] = [call]
                    self.functions.append(call.target)

    def callers(self, function: Function) -> list[Function]:
        """Each once, in the order of `functions`."""
        return list(dict.fromkeys([call.caller for call in self.calls_to[function]]))

    def callees(self, function: Function) -> list[Function]:
        """Each once, in the order of their first calls."""
        calls = self._calls_from[function]
        return list(dict.fromkeys([call.target for call in calls if call.target is not None]))

    def components(self) -> list[list[Function]]:
        """The sets of mutually recursive functions, each after every other that it calls."""
        numbers = {function: number for number, function in enumerate(self.functions)}
        edges = [[numbers[callee] for callee in self.callees(each)] for each in self.functions]
        return [
            [self.functions[number] for number in component]
            for component in strongly_connected_components(edges)
        ]
