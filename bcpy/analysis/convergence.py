"""Which functions reach a convergent operation and are not marked `convergent`."""

from __future__ import annotations

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from bcpy.analysis.effects import CallEffects
from bcpy.ir.symbols import CallSite, Function

if TYPE_CHECKING:
    from bcpy.ir.module import Module

# LLVM makes it convergent only so that it is not duplicated. No other thread has a part in it.
_NOT_AN_OPERATION = "llvm.is.constant"


class UnmarkedFunctions:
    """`hops` maps each one to the call that starts its shortest chain, nearest functions first.

    `opaque` lists the unmarked functions whose bodies are opaque. With `suspect_opaque`, those are
    assumed to hold a convergent operation, and their hop is `None`.
    """

    def __init__(
        self, module: Module, effects: CallEffects | None = None, *, suspect_opaque: bool = False
    ) -> None:
        self._effects = effects or CallEffects(module)
        self.hops: dict[Function, CallSite | None] = {}
        self.opaque: list[Function] = []
        self._calls_to: dict[Function, list[CallSite]] = {}
        self._marked: set[Function] = set()
        for function in module.function_list:
            if not self._effects.of_function(function).is_convergent:
                self._calls_to[function] = []
            elif not function.name.startswith(_NOT_AN_OPERATION):
                self._marked.add(function)
        for function in self._calls_to:
            if function.is_defined:
                self._look_into(function)
        if suspect_opaque:
            self.hops.update(dict.fromkeys(self.opaque))
        self._spread()

    def chain(self, function: Function) -> Iterator[CallSite]:
        """The calls that lead from it to a convergent operation, or to an opaque body."""
        call = self.hops.get(function)
        while call is not None:
            yield call
            if call.target is None or _is_operation(call, self._marked, self._effects):
                return
            call = self.hops[call.target]

    def _look_into(self, function: Function) -> None:
        call: CallSite
        effects: CallEffects = self._effects
        marked: set[Function] = self._marked
        calls_to: dict[Function, list[CallSite]] = self._calls_to
        survey = function.survey
        if survey.opaque_reason:
            self.opaque.append(function)
        for call in survey.calls:
            if _is_operation(call, marked, effects):
                self.hops[function] = call
                return
            if call.target in calls_to:
                calls_to[call.target].append(call)

    def _spread(self) -> None:
        reached = list(self.hops)
        for function in reached:  # grows as it goes
            for call in self._calls_to[function]:
                if call.caller not in self.hops:
                    self.hops[call.caller] = call
                    reached.append(call.caller)


def _is_operation(call: CallSite, marked: Set[Function], effects: CallEffects) -> bool:
    """A call to an alias of a convergent function is one too, though LLVM does not see it."""
    return call.target in marked or effects.is_marked(call)
