"""Deleting what nothing uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bcpy.ir.values import NO_TYPE, Instruction

if TYPE_CHECKING:
    from bcpy.ir.body import Body


def remove_unused(body: Body, can_go: Callable[[Instruction], bool]) -> list[Instruction]:
    """Deletes the unused instructions that can go, then those that only they used, and so on.

    `can_go` is asked only of calls and of instructions that give a value.
    A cycle of phis uses itself, so it stays, as it does under LLVM's `dce`.
    """
    instruction: Instruction
    instructions: list[Instruction] = body.instructions()
    use_counts: dict[object, int] = {}
    for instruction in instructions:
        for value in instruction.uses():
            if isinstance(value, Instruction):
                use_counts[value] = use_counts.get(value, 0) + 1
    dead = [
        instruction
        for instruction in instructions
        if instruction not in use_counts
        and (instruction.type != NO_TYPE or instruction.site is not None)
        and can_go(instruction)
    ]
    for instruction in dead:  # grows as it goes
        for value in instruction.uses():
            if isinstance(value, Instruction):
                use_counts[value] -= 1
                if use_counts[value] == 0 and can_go(value):
                    dead.append(value)
    body.remove(dead)
    return dead
