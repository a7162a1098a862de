"""Deleting what nothing uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bcpy.ir.values import NO_TYPE, Instruction

if TYPE_CHECKING:
    from bcpy.ir.body import Body

_NO_TYPE = NO_TYPE


def remove_unused(body: Body, can_go: Callable[[Instruction], bool]) -> list[Instruction]:
    """Deletes the unused instructions that can go, then those that only they used, and so on.

    `can_go` is asked only of calls and of instructions that give a value.
    A cycle of phis uses itself, so it stays, as it does under LLVM's `dce`.
    """
    instruction: Instruction
    instructions: list[Instruction] = body.instructions()
    for instruction in instructions:
        instruction.mark = 0
    for instruction in instructions:
        _count_uses(instruction, 1)
    dead = [instruction for instruction in instructions if _dies(instruction, can_go)]
    for instruction in dead:  # grows as it goes
        _count_uses(instruction, -1)
        for value in dict.fromkeys(instruction.uses()):
            if isinstance(value, Instruction) and _dies(value, can_go):
                dead.append(value)
    body.remove(dead)
    return dead


def _count_uses(user: Instruction, step: Any) -> None:
    """An instruction's count is kept in its `mark`, which is several times faster than a dict."""
    source: Instruction
    for operand in user.operands if user.bundles is None else user.uses():
        if isinstance(operand, Instruction):
            source = operand
            count: Any = source.mark
            source.mark = count + step


def _dies(instruction: Instruction, can_go: Any) -> bool:
    if instruction.mark or (instruction.type == _NO_TYPE and instruction.site is None):
        return False
    return bool(can_go(instruction))
