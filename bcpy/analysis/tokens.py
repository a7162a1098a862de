"""Convergence control tokens: the intrinsics that make them, and the calls that take them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis import census
from bcpy.ir.surveyor import CONVERGENCE_BUNDLE

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.ir.values import BasicBlock, Instruction, Operation, Value

ENTRY = "llvm.experimental.convergence.entry"
ANCHOR = "llvm.experimental.convergence.anchor"
LOOP = "llvm.experimental.convergence.loop"
TOKEN_INTRINSICS = frozenset({ENTRY, ANCHOR, LOOP})

TOKENS_SINCE = 17
TOKEN_ON_ANY_CALL_SINCE = 21
"""Older verifiers reject a token on a call that is not convergent."""
FIRST_IN_BLOCK_RELEASE = 17
"""Its verifier lets nothing but phis precede an entry or loop token."""

_PADS = ("landingpad", "catchpad", "cleanuppad", "catchswitch")


def token_kind(call: CallSite | None) -> str | None:
    """`ENTRY`, `ANCHOR` or `LOOP` for a call that makes a token. Takes any instruction's `site`."""
    if call is None or call.callee is None:
        return None
    name = call.callee.name
    return name if name in TOKEN_INTRINSICS else None


def token_tag(module: Module) -> int | None:
    """The `tag` of a convergence bundle, if the module lists one."""
    return module.bundle_tag(CONVERGENCE_BUNDLE)


def token_bundles(instruction: Instruction) -> list[Operation]:
    """A call's convergence bundles. Valid IR has at most one."""
    if not instruction.bundles:
        return []
    tag = token_tag(instruction.site.module)
    return [bundle for bundle in instruction.bundles if bundle.get("tag") == tag]


def token_of(instruction: Instruction) -> Value | None:
    """The token that controls a call."""
    tokens = (value for bundle in token_bundles(instruction) for value in bundle.values())
    return next(tokens, None)


def first_token_place(block: BasicBlock, release: float) -> int | None:
    """Where a new entry or loop token goes in a block, if it can have one."""
    at = len(block.phis())
    first = block.instructions[at]
    if first.opcode not in _PADS:
        return at
    return None if first is block.terminator or release == FIRST_IN_BLOCK_RELEASE else at + 1


def token_declarations(module: Module) -> list[Function]:
    """The token intrinsics that a module declares. It scans no body."""
    intrinsics = census.intrinsics_among(module.function_list)
    return [function for function in intrinsics if function.name in TOKEN_INTRINSICS]


def function_uses_tokens(function: Function) -> bool:
    """Whether it makes or passes a token. Nothing is known of an opaque body."""
    survey = function.survey
    return survey.has_tokens or any(map(token_kind, survey.calls))


def module_uses_tokens(module: Module) -> bool:
    """Whether any body does or, being opaque, may."""
    return bool(token_declarations(module)) and any(
        function.survey.opaque_reason or function_uses_tokens(function)
        for function in module.function_list
    )
