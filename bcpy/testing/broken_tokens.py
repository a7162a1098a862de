"""Bodies that each break one rule of convergence tokens, by the name that `bcpy check` gives it."""

from __future__ import annotations

from collections.abc import Callable

from bcpy.analysis.tokens import LOOP
from bcpy.ir.surveyor import CONVERGENCE_BUNDLE
from bcpy.ir.values import Constant, Value
from bcpy.testing.blocks import BlockBuilder
from bcpy_schemas import constants


def _entry(block: BlockBuilder, operation: Value) -> BlockBuilder:
    block.function.attributes.discard("convergent")
    block.call(operation, token=block.entry_token())
    return block


def _order(block: BlockBuilder, operation: Value) -> BlockBuilder:
    block.call(operation, token=block.anchor_token())
    block.entry_token()
    return block


def _operand(block: BlockBuilder, operation: Value) -> BlockBuilder:
    block.call(operation, token=block.call(block.function.builder.token_intrinsic(LOOP)))
    return block


def _bundle(block: BlockBuilder, operation: Value) -> BlockBuilder:
    token = block.entry_token()
    block.call(operation, bundles={CONVERGENCE_BUNDLE: [token, token]})
    return block


def _source(block: BlockBuilder, operation: Value) -> BlockBuilder:
    none = Constant.create(constants.NULL, block.function.builder.draft.type("token"))
    block.call(operation, token=none)
    return block


def _mixing(block: BlockBuilder, operation: Value) -> BlockBuilder:
    block.call(operation, token=block.entry_token())
    block.call(operation)
    return block


def _nesting(block: BlockBuilder, operation: Value) -> BlockBuilder:
    for token in (block.anchor_token(), block.anchor_token()):
        block.call(operation, token=token)
    return block


def _cycle(block: BlockBuilder, operation: Value) -> BlockBuilder:
    token = block.entry_token()
    loop, after = block.function.block(), block.function.block()
    block.jump(loop)
    loop.call(operation, token=token)
    loop.branch(block.function.arguments[0], loop, after)
    return after


def _heart(block: BlockBuilder, operation: Value) -> BlockBuilder:
    token = block.entry_token()
    header, latch, after = (block.function.block() for _ in range(3))
    block.jump(header)
    header.branch(block.function.arguments[0], latch, after)
    latch.call(operation, token=latch.loop_token(token))
    latch.jump(header)
    return after


SIGNATURE = "void (i1)"

BROKEN_TOKENS: dict[str, tuple[str, Callable[[BlockBuilder, Value], BlockBuilder]]] = {
    "token-entry": ("an entry token in a function that is not convergent", _entry),
    "token-order": ("an entry token after another convergent call", _order),
    "token-operand": ("a loop token with no parent token", _operand),
    "token-bundle": ("two tokens in one bundle", _bundle),
    "token-source": ("a token that no convergence intrinsic made", _source),
    "token-mixing": ("convergent calls with and without a token", _mixing),
    "token-nesting": ("two convergence regions that overlap", _nesting),
    "token-cycle": ("a token from outside a loop, used inside it", _cycle),
    "token-heart": ("a loop token that is not in its loop's header", _heart),
}
"""Each takes the entry block of a convergent function of `SIGNATURE` and something convergent to
call. It returns the block that is still to be ended."""
