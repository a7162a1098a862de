"""Deleting what nothing uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bcpy.ir.values import Instruction

if TYPE_CHECKING:
    from bcpy.ir.body import Body


def remove_unused(body: Body, can_go: Callable[[Instruction], bool]) -> list[Instruction]:
    """Deletes the unused instructions that can go, then those that only they used, and so on.

    A cycle of phis uses itself, so it stays, as it does under LLVM's `dce`.
    """
    instruction: Instruction
    instructions: list[Instruction] = body.instructions()
    use_counts: dict[object, int] = {}
    for instruction in instructions:
        for value in instruction.uses():
            if isinstance(value, Instruction):
                use_counts[value] = use_counts.get(value, 0) + 1
    dead = [each for each in instructions if each not in use_counts and can_go(each)]
    for instruction in dead:  # grows as it goes
        for value in instruction.uses():
            if isinstance(value, Instruction):
                use_counts[value] -= 1
                if use_counts[value] == 0 and can_go(value):
                    dead.append(value)
    body.remove(dead)
    return dead
