"""Changing which tokens an open body makes and passes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.tokens import token_bundles, token_kind, token_tag
from bcpy.ir.values import Instruction, Operation, Value
from bcpy_schemas.instructions import OPERAND_BUNDLE

if TYPE_CHECKING:
    from bcpy.ir.body import Body


def set_token(body: Body, call: Instruction, token: Value | None) -> None:
    """Makes a token control a call, or with `None` leaves the call uncontrolled."""
    old = token_bundles(call)
    bundles = [bundle for bundle in call.bundles or () if bundle not in old]
    if token is not None:
        inputs = [{"marker": None, "metadata": None, "value": token}]
        bundles.append(Operation.create(OPERAND_BUNDLE, tag=token_tag(body.module), inputs=inputs))
    call.bundles = bundles or None
    body.touch()


def remove_unused_tokens(body: Body) -> int:
    """Returns how many went."""
    bodies = body.module.bodies
    return len(bodies.remove_unused(body.function, lambda c: bool(token_kind(c)), only_calls=True))


def strip_function(body: Body) -> tuple[int, int]:
    """Removes every bundle and token, and returns how many there were of each."""
    controlled = [each for each in body.instructions() if token_bundles(each)]
    for call in controlled:
        set_token(body, call, None)
    return len(controlled), remove_unused_tokens(body)
