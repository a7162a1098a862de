"""NVPTX's sources of divergence. It has nothing that is always uniform."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.uniformity.annotations import annotated_kernels
from bcpy.analysis.uniformity.rules import ARGUMENT, ATOMIC, Rules, Verdict
from bcpy_schemas.divergence import PTX_KERNEL_CONVENTION

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function
    from bcpy.ir.values import Instruction


class NvptxRules(Rules):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._kernels = annotated_kernels(module)

    def opcodes(self, function: Function) -> frozenset[str]:
        return super().opcodes(function) | {"store", "fence"}

    def argument(self, function: Function, index: int) -> Verdict:
        is_kernel = function.calling_convention == PTX_KERNEL_CONVENTION
        return None if is_kernel or function in self._kernels else ARGUMENT

    def verdict(self, function: Function, instruction: Instruction) -> Verdict:
        if instruction.opcode != "load" and instruction.get("ordering") is not None:
            return ATOMIC
        return None if instruction.opcode == "store" else super().verdict(function, instruction)
