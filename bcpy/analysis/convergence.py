"""Which functions reach a convergent operation and are not marked `convergent`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bcpy.analysis.effects import CallEffects

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function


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
        for function in module.function_list:
            if function.is_defined and not self._effects.of_function(function).is_convergent:
                self._look_into(function)
        if suspect_opaque:
            self.hops.update(dict.fromkeys(self.opaque))
        self._spread()

    def chain(self, function: Function) -> Iterator[CallSite]:
        """The calls that lead from it to a convergent operation, or to an opaque body."""
        call = self.hops.get(function)
        while call is not None:
            yield call
            if call.target is None or self._is_operation(call):
                return
            call = self.hops[call.target]

    def _is_operation(self, call: CallSite) -> bool:
        """A call to an alias of a convergent function is one too, though LLVM does not see it."""
        if self._effects.of_list(call.attribute_list).is_convergent:
            return True
        return call.target is not None and self._effects.of_function(call.target).is_convergent

    def _look_into(self, function: Function) -> None:
        survey = function.survey
        if survey.opaque_reason:
            self.opaque.append(function)
        for call in survey.calls:
            if self._is_operation(call):
                self.hops[function] = call
                return
            if call.target is not None and call.target.is_defined:
                self._calls_to.setdefault(call.target, []).append(call)

    def _spread(self) -> None:
        reached = list(self.hops)
        for function in reached:  # grows as it goes
            for call in self._calls_to.get(function, ()):
                if call.caller not in self.hops:
                    self.hops[call.caller] = call
                    reached.append(call.caller)
