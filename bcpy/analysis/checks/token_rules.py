"""LLVM's rules on convergence tokens that concern one call at a time."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis.effects import CallEffects
from bcpy.analysis.findings import Problem, describe, problem
from bcpy.analysis.tokens import (
    ENTRY,
    FIRST_IN_BLOCK_RELEASE,
    LOOP,
    TOKEN_ON_ANY_CALL_SINCE,
    TOKENS_SINCE,
    token_bundles,
    token_kind,
)
from bcpy.ir.body import Body
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.ir.values import Constant, Instruction, Value
from bcpy_schemas import constants

_REMEDY = "--passes strip-tokens"
_CONSTANT_TOKENS = {constants.POISON: "poison", constants.UNDEF: "undef", constants.NULL: "none"}


def knows_tokens(module: Module, release: float) -> bool:
    """To an older verifier they are unknown intrinsics and bundles, which have no rules."""
    return release >= TOKENS_SINCE or (module.is_release_inferred and release == module.release)


def token_problem(owner: Function | CallSite, rule: str, message: str) -> Problem:
    return problem(owner, rule, message, _REMEDY)


def marking_problems(function: Function, effects: CallEffects) -> Iterator[Problem]:
    """The rules on what must be `convergent`, and what may not, where tokens are in use."""
    controlled = uncontrolled = None
    for call in function.calls:
        kind = token_kind(call)
        if not call.has_token and kind is None:
            if uncontrolled is None and effects.is_convergent(call):
                uncontrolled = call
            continue
        controlled = controlled or call
        if kind == ENTRY and not effects.of_function(function).is_convergent:
            yield token_problem(call, "token-entry", "an entry token needs a convergent function")
        if effects.release < TOKEN_ON_ANY_CALL_SINCE and not effects.is_convergent(call):
            message = f"before LLVM {TOKEN_ON_ANY_CALL_SINCE}, a token needs a convergent call"
            yield token_problem(call, "token-not-convergent", message)
    if controlled and uncontrolled:
        message = (
            f"{describe(uncontrolled)} is convergent and has no token, "
            f"but {describe(controlled)} puts the function under tokens"
        )
        yield token_problem(function, "token-mixing", message)


def order_problems(body: Body, effects: CallEffects) -> Iterator[Problem]:
    """An entry or loop token comes before its block's other convergent calls."""
    for block in body.blocks:
        if effects.release == FIRST_IN_BLOCK_RELEASE:
            for late in block.instructions[len(block.phis()) + 1 :]:
                if token_kind(late.site) in (ENTRY, LOOP):
                    message = f"in LLVM {FIRST_IN_BLOCK_RELEASE}, only phis may precede it"
                    yield token_problem(late.site, "token-order", message)
            continue
        earlier = None
        for call in [each.site for each in block.instructions if each.site is not None]:
            if earlier and token_kind(call) in (ENTRY, LOOP):
                message = (
                    f"it may not follow {describe(earlier)}, which is convergent, in its block"
                )
                yield token_problem(call, "token-order", message)
            if effects.is_convergent(call):
                earlier = call


def operand_problems(body: Body) -> Iterator[Problem]:
    """The rules on which calls make and take tokens."""
    for instruction in body.instructions():
        call = instruction.site
        if call is None:
            continue
        kind = token_kind(call)
        if call.has_token:
            yield from _bundle_problems(instruction)
        if kind is None:
            continue
        if instruction.layout.is_terminator:
            yield token_problem(call, "token-source", "only a plain call may make a token")
        if call.has_token != (kind == LOOP):
            message = "it takes no token" if call.has_token else "it needs a token"
            yield token_problem(call, "token-operand", message)
        if kind == ENTRY and instruction.block is not body.blocks[0]:
            yield token_problem(call, "token-entry", "it is only valid in the entry block")


def _bundle_problems(instruction: Instruction) -> Iterator[Problem]:
    call = instruction.site
    bundles = token_bundles(instruction)
    values = bundles[0].values()
    if len(bundles) > 1:
        message = f"it has {len(bundles)} convergence bundles, and may have one"
        yield token_problem(call, "token-bundle", message)
    elif len(values) != 1 or bundles[0].get("metadata") is not None:
        yield token_problem(call, "token-bundle", "its bundle must hold exactly one token")
    elif not makes_token(values[0]):
        word = _CONSTANT_TOKENS.get(values[0].layout) if isinstance(values[0], Constant) else None
        message = f"its token{f', {word},' if word else ''} is not made by a convergence intrinsic"
        yield token_problem(call, "token-source", message)


def makes_token(value: Value | None) -> bool:
    return isinstance(value, Instruction) and token_kind(value.site) is not None
