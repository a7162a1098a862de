"""What a target says about an argument or an instruction, before anything is propagated."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.attributes.value import find
from bcpy_schemas.divergence import FLAT_SPACE, PRIVATE_SPACE

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.ir.values import Instruction

ALWAYS_UNIFORM = "always uniform"

Verdict = str | None
"""Why something is a source of divergence, `ALWAYS_UNIFORM`, or `None`: its operands decide."""

ATOMIC = "threads take turns at an atomic operation"
CALL = "a call may give each thread its own result"
ARGUMENT = "each thread passes its own arguments to a function that is not a kernel"

_SPACES = {FLAT_SPACE: "a generic pointer, which may be to", PRIVATE_SPACE: "a pointer to"}
_LOADS = {space: f"it loads through {it} a thread's own memory" for space, it in _SPACES.items()}


class Rules:
    """One module's rules. `verdict` is asked only about instructions of `opcodes(function)`."""

    def __init__(self, module: Module) -> None:
        self.module = module

    def has_one_thread(self, function: Function) -> bool:
        return False

    def opcodes(self, function: Function) -> frozenset[str]:
        return frozenset(("call", "invoke", "callbr", "load", "atomicrmw", "cmpxchg"))

    def argument(self, function: Function, index: int) -> Verdict:
        raise NotImplementedError

    def verdict(self, function: Function, instruction: Instruction) -> Verdict:
        site = instruction.site
        if site is not None:
            verdict = self.call(function, instruction)
            is_source = verdict is not None and verdict is not ALWAYS_UNIFORM
            return None if is_source and _is_no_source(site) else verdict
        if instruction.opcode == "load":
            return _LOADS.get(self.module.types.address_space(instruction.get("pointer").type))
        return ATOMIC

    def call(self, function: Function, instruction: Instruction) -> Verdict:
        return CALL


def _is_no_source(site: CallSite) -> bool:
    """LLVM resets an intrinsic's declaration on load, so only its calls can say so."""
    if find(site.attribute_list.get(), "nodivergencesource"):
        return True
    callee = site.callee
    if callee is None or callee.is_intrinsic:
        return False
    return find(callee.attribute_list.get(), "nodivergencesource") is not None
