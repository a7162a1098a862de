"""Adds `convergent` to every function that reaches a convergent operation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis import census
from bcpy.analysis.convergence import UnmarkedFunctions
from bcpy.analysis.effects import CallEffects
from bcpy.analysis.tokens import function_uses_tokens, token_declarations, token_kind
from bcpy.errors import RefusedError
from bcpy.text import printable
from bcpy.transforms.passes.wording import callee_text, warn_if_opaque

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function
    from bcpy.transforms.passes import Log


def run(module: Module, log: Log) -> None:
    effects = CallEffects(module)
    hops = UnmarkedFunctions(module, effects, suspect_opaque=True).hops
    may_have_tokens = bool(token_declarations(module))
    if hops and may_have_tokens:
        for function in module.function_list:
            _refuse_if_opaque(function)
    for function, call in hops.items():
        function.attributes.add("convergent")
        if call is not None and log.is_verbose:
            log.did(function, f"added convergent for its call to {callee_text(call)}")
    log.count("functions made convergent", len(hops))
    _mark_disguised_calls(module, effects, log)
    for function in module.function_list:
        warn_if_opaque(function, log, "it is taken to be convergent")
        if may_have_tokens and function_uses_tokens(function):
            _control_calls(function, effects, log)


def _refuse_if_opaque(function: Function) -> None:
    if reason := function.survey.opaque_reason:
        raise RefusedError(
            f"the body of @{printable(function.name)} is opaque ({reason}), so bcpy cannot give "
            "tokens to the calls in it that become convergent"
        )


def _mark_disguised_calls(module: Module, effects: CallEffects, log: Log) -> None:
    """LLVM does not look through an alias for attributes, nor in every release through a cast."""
    for call, target in census.disguised_calls(module.function_list):
        if effects.of_function(target).is_convergent and not effects.is_marked(call):
            call.attributes.add("convergent")
            log.count("calls made convergent")
            log.did(call.caller, f"added convergent to a call that leads to {callee_text(call)}")


def _control_calls(function: Function, effects: CallEffects, log: Log) -> None:
    """A function may not mix convergent calls that have a token with some that have none."""
    from bcpy.transforms.token_edits import strip_function
    from bcpy.transforms.token_supply import supply_tokens

    uncontrolled = {
        call
        for call in function.calls
        if not call.has_token and not token_kind(call) and effects.is_convergent(call)
    }
    if not uncontrolled:
        return
    body = function.body
    if body is None:
        _refuse_if_opaque(function)
    elif obstacle := supply_tokens(body, uncontrolled):
        strip_function(body)
        log.warn(function, f"its tokens were stripped: a call needs one, and {obstacle}")
    else:
        log.count("calls given a token", len(uncontrolled))
        log.did(
            function, f"gave tokens to its convergent calls that had none ({len(uncontrolled)})"
        )
    function.close_body()
