"""Deletes unused instructions that have no side effects."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import cython

from bcpy.analysis.effects import CallEffects
from bcpy.attributes.value import find
from bcpy.ir.symbols import CallSite, Function, Survey
from bcpy.transforms.passes.wording import callee_text, warn_if_opaque
from bcpy_schemas.instructions import CALL, InstructionLayout

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.transforms.passes import Log

_DEBUG_PREFIX = "llvm.dbg."


def run(module: Module, log: Log) -> None:
    sweeper: _Sweeper = _Sweeper(module, log)
    function: Function
    for function in module.function_list:
        if function.body_entry >= 0:
            sweeper.sweep(function)


@cython.final
@cython.cclass
class _Sweeper:
    types: Any
    effects: CallEffects
    log: Any
    is_verbose: cython.bint
    optnone_lists: dict[Any, bool]

    def __init__(self, module: Module, log: Log) -> None:
        self.types = module.types
        self.effects = CallEffects(module)
        self.log = log
        self.is_verbose = log.is_verbose
        self.optnone_lists = {}

    @cython.ccall
    def sweep(self, function: Function) -> cython.int:
        if self._is_optnone(function):
            if self.is_verbose and self._may_have_dead_code(function):
                self.log.left(function, "its unused instructions stay, since it is optnone")
            return 0
        if self._may_have_dead_code(function):
            removed = function.module.bodies.remove_unused(function, self._can_go)
            self.log.count("instructions removed", len(removed))
            if removed and self.is_verbose:
                counts = Counter(map(_description, removed))
                listing = ", ".join([f"{count} {what}" for what, count in counts.items()])
                self.log.did(function, f"removed {listing}")
            function.close_body()
        if function.last_survey().opaque_reason is not None:
            warn_if_opaque(function, self.log, "no instruction was removed from it")
        if self.is_verbose:
            self._explain(function)
        return 0

    @cython.cfunc
    def _is_optnone(self, function: Function) -> cython.bint:
        attributes = function.lists[function.list_id]
        if attributes not in self.optnone_lists:
            self.optnone_lists[attributes] = bool(find(attributes.get(), "optnone"))
        return self.optnone_lists[attributes]

    @cython.cfunc
    def _may_have_dead_code(self, function: Function) -> cython.bint:
        survey: Survey = function.survey
        call: CallSite
        if survey.has_unused_values:
            return True
        for call in survey.calls:  # noqa: SIM110 (a generator would not be compiled inline)
            if not call.is_used and self._can_go(call):
                return True
        return False

    @cython.ccall
    def _can_go(self, call: CallSite) -> cython.bint:
        return not self.effects.has_side_effects(call) and _is_dispensable(call)

    def _explain(self, function: Function) -> None:
        """A call with no result is there for its effect, unless it writes nothing."""
        kept = Counter(
            f"{callee_text(call)}: {self._reason(call)}"
            for call in function.calls
            if not call.is_used
            and not _is_debug_call(call)
            and not (self.types.is_void(call.type) and self.effects.of_call(call).may_write)
        )
        for reason, count in kept.items():
            calls = "an unused call" if count == 1 else f"{count} unused calls"
            self.log.left(function, f"kept {calls} to {reason}")

    def _reason(self, call: CallSite) -> str:
        if call.layout is not CALL:
            return f"the {call.layout.opcode} ends its block"
        if call.is_musttail:
            return "it is musttail"
        if call.asm is not None and call.asm.has_side_effects:
            return "it is marked sideeffect"
        facts = self.effects.of_call(call)
        obstacles = {
            "may write memory": facts.may_write,
            "lacks nounwind": not facts.is_nounwind,
            "lacks willreturn": not facts.will_return,
        }
        return "it " + " and ".join([text for text, holds in obstacles.items() if holds])


def _is_dispensable(call: CallSite) -> bool:
    return call.layout is CALL and not call.is_musttail and not _is_debug_call(call)


def _is_debug_call(call: CallSite) -> bool:
    """By their attributes these do nothing, but they are the debug info."""
    return call.callee is not None and call.callee.name.startswith(_DEBUG_PREFIX)


def _description(removed: CallSite | InstructionLayout) -> str:
    return f"call to {callee_text(removed)}" if isinstance(removed, CallSite) else removed.opcode
