"""Removes `convergent` from the functions that provably do not need it, and from their calls.

Need spreads from callee to caller, starting at the convergent operations. What it never reaches
is free of them, cycles of recursion included.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.call_graph import CallGraph
from bcpy.analysis.effects import CallEffects
from bcpy.analysis.interposition import interposable
from bcpy.analysis.tokens import (
    TOKEN_ON_ANY_CALL_SINCE,
    function_uses_tokens,
    module_uses_tokens,
    token_declarations,
    token_kind,
)
from bcpy.attributes.value import find
from bcpy.ir.symbols import CallSite, Function
from bcpy.transforms.passes.wording import callee_text, warn_if_opaque

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.transforms.passes import Log


def run(module: Module, log: Log) -> None:
    effects = CallEffects(module)
    defined = [function for function in module.function_list if function.is_defined]
    marked = [function for function in defined if effects.of_function(function).is_convergent]
    if not marked:
        return
    if token_declarations(module):
        _find_opaque_bodies(defined)
    needs = _Needs(module, effects, marked)
    free = {function for function in needs.defined if function not in needs.causes}
    dropped = [function for function in marked if function in free]
    for function in defined if dropped or needs.exposed else needs.defined:
        warn_if_opaque(function, log, "it is taken to be convergent")
    if log.is_verbose:
        for function in marked:
            if function in free:
                log.did(function, "removed convergent")
            else:
                log.left(function, f"kept convergent: {needs.reason(function)}")
    if not dropped:
        return
    for function in dropped:
        function.attributes.discard("convergent")
    log.count("functions no longer convergent", len(dropped))
    released = free.difference(needs.sealed)
    for function in defined:
        _release_calls(function, released, function in free, effects, log)


class _Needs:
    """`causes` holds each function that may run a convergent operation: why, or by which call.

    Only `defined` are looked into: the marked definitions and those that they reach. `sealed` are
    the definitions whose bodies do not count as proof, each with the reason.
    """

    def __init__(self, module: Module, effects: CallEffects, marked: list[Function]) -> None:
        self.module = module
        self.effects = effects
        self.graph = CallGraph(module, marked)
        self.defined = [function for function in self.graph.functions if function.is_defined]
        self.sealed = _sealed(module, self.defined)
        self.exposed = self._exposed_to_tokens()
        self.causes: dict[Function, CallSite | str] = {}
        for function in self.defined:
            if cause := self._own_cause(function):
                self.causes[function] = cause
        reached = list(self.causes)
        for function in reached:  # grows as it goes
            for call in self.graph.calls_to[function]:
                if call.caller not in self.causes:
                    self.causes[call.caller] = call
                    reached.append(call.caller)

    def reason(self, function: Function) -> str:
        cause = self.causes[function]
        if isinstance(cause, str):
            return cause
        if self.effects.is_convergent(cause):
            return f"it makes a convergent call to {callee_text(cause)}"
        return f"its call to {callee_text(cause)} may reach a convergent operation"

    def _exposed_to_tokens(self) -> set[Function]:
        """The functions to which a call that we cannot change may pass a token, fatally."""
        module = self.module
        if module.reader_release >= TOKEN_ON_ANY_CALL_SINCE:
            return set()
        # A module whose last token went as dead code is still part of a program that has tokens.
        declared = any("convergent" in each.attributes for each in token_declarations(module))
        if not declared and not module_uses_tokens(module):
            return set()
        visible = {function for function in module.function_list if not function.is_internal}
        return visible | module.bodies.address_taken()

    def _own_cause(self, function: Function) -> CallSite | str | None:
        if function.survey.opaque_reason:
            return "its body is opaque"
        is_marked = self.effects.of_function(function).is_convergent
        if is_marked and function in self.sealed:
            return self.sealed[function]
        for call in function.calls:
            if self._is_operation(call):
                return call
        if is_marked and function in self.exposed:
            how = "has its address taken" if function.is_internal else "is externally visible"
            return (
                f"it {how}, so an unseen caller may pass it a token, which only a convergent "
                f"call may take below --llvm {TOKEN_ON_ANY_CALL_SINCE}"
            )
        return None

    def _is_operation(self, call: CallSite) -> bool:
        """Whether it is convergent whatever becomes of the module's definitions.

        A token is no operation: it matters only through the calls that take it.
        """
        target = call.target
        if target is None or target in self.sealed:
            return self.effects.is_marked(call) or call.has_token
        if target.is_defined:
            return call.callee is None and self.effects.is_marked(call)
        is_convergent = (
            self.effects.is_marked(call) or self.effects.of_function(target).is_convergent
        )
        return (is_convergent or call.has_token) and not token_kind(call)


def _sealed(module: Module, defined: list[Function]) -> dict[Function, str]:
    optnone = [each for each in defined if find(each.attribute_list.get(), "optnone")]
    return dict.fromkeys(optnone, "it is optnone") | dict.fromkeys(
        interposable(module, defined), "it is interposable, so another definition may replace it"
    )


def _find_opaque_bodies(defined: list[Function]) -> None:
    """Some bodies prove opaque only when opened, which must be known before anything changes."""
    for function in defined:
        if function_uses_tokens(function) and function.body:
            function.close_body()


def _release_calls(
    function: Function, released: set[Function], is_free: bool, effects: CallEffects, log: Log
) -> None:
    """Takes `convergent` and tokens from a function's calls to those that have no use for them."""
    controlled = set()
    for call in function.calls:
        if call.target not in released:
            continue
        if effects.is_marked(call):
            if call.callee is None:
                continue
            call.attributes.discard("convergent")
            log.count("calls no longer convergent")
        if call.has_token:
            controlled.add(call)
    if (controlled or (is_free and function_uses_tokens(function))) and (body := function.body):
        from bcpy.transforms.token_edits import remove_unused_tokens, set_token

        for instruction in body.instructions():
            if instruction.site in controlled:
                set_token(body, instruction, None)
        tokens = remove_unused_tokens(body)
        function.close_body()
        log.count("token bundles removed", len(controlled))
        log.count("tokens removed", tokens)
        log.did(function, f"removed token bundles ({len(controlled)}) and unused tokens ({tokens})")
