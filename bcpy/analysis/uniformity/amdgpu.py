"""AMDGPU's sources of divergence, and the operations that give a whole wave one result."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from bcpy.analysis.uniformity.annotations import register_name, required_group_size
from bcpy.analysis.uniformity.rules import ALWAYS_UNIFORM, ARGUMENT, ATOMIC, CALL, Rules, Verdict
from bcpy.attributes.value import find, string_value
from bcpy.ir.values import NO_TYPE, Constant, Instruction
from bcpy_schemas import divergence, intrinsics
from bcpy_schemas.instructions import BINARY_OPERATIONS, CAST_OPERATIONS

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function

_AND, _SHL, _LSHR, _ASHR = map(BINARY_OPERATIONS.index, ("and", "shl", "lshr", "ashr"))
_ADDRSPACECAST = CAST_OPERATIONS.index("addrspacecast")
_LATEST = intrinsics.RELEASES[-1]

_SCALAR_OUTPUT = r"=&?(s|\{(s\d+|s\[\d+:\d+\]|(vcc|exec)(_lo|_hi)?|m0)\})"
# For any other type, LLVM finds no scalar register class and assumes the worst.
_SCALAR_TYPE = r"i(16|32|64|128)|half|float|double|<([2-5]|8|16) x (i32|float)>|ptr.*|.*\*"
_SCRATCH_CAST = "on this GPU, a generic pointer to private memory holds the thread's number"


class AmdgpuRules(Rules):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._intrinsics: dict[Function, tuple[str, Verdict]] = {}
        self._sizes: dict[Function, tuple[int, ...]] = {}

    def has_one_thread(self, function: Function) -> bool:
        return self._group_size(function) == (1, 1, 1)

    def opcodes(self, function: Function) -> frozenset[str]:
        opcodes = {"extractvalue"}
        if self._group_size(function)[1:] == (1, 1):
            opcodes.add("binary")
        if _has_global_scratch(function):
            opcodes.add("cast")
        return super().opcodes(function) | opcodes

    def argument(self, function: Function, index: int) -> Verdict:
        convention = function.calling_convention
        attributes = function.attribute_list.get(index + 1)
        if convention in divergence.AMDGPU_KERNEL_CONVENTIONS or find(attributes, "inreg"):
            return None
        is_shader = convention in divergence.AMDGPU_SHADER_CONVENTIONS
        return None if is_shader and find(attributes, "byval") else ARGUMENT

    def verdict(self, function: Function, instruction: Instruction) -> Verdict:
        opcode = instruction.opcode
        if opcode == "extractvalue":
            return ALWAYS_UNIFORM if self._is_scalar_member(instruction) else None
        if opcode == "binary":
            return ALWAYS_UNIFORM if self._is_wave_number(function, instruction) else None
        if opcode == "cast":
            is_cast = instruction.get("operation") == _ADDRSPACECAST
            return self._scratch_cast(instruction.get("value")) if is_cast else None
        return super().verdict(function, instruction)

    def call(self, function: Function, instruction: Instruction) -> Verdict:
        site = instruction.site
        if instruction.opcode != "call":
            return CALL
        if site.asm is not None:
            if all(self._scalar_outputs(instruction)):
                return ALWAYS_UNIFORM
            return "this inline assembly has an output that is not in a scalar register"
        if site.callee is None or not site.callee.is_intrinsic:
            return CALL
        name, verdict = self._intrinsic(site.callee)
        if name == "llvm.read_register" and not self._reads_scalar_register(function, instruction):
            return "it reads a register that holds a value for each thread"
        if name == "llvm.amdgcn.addrspacecast.nonnull" and _has_global_scratch(function):
            return self._scratch_cast(instruction.get("arguments"))
        return verdict

    def _intrinsic(self, callee: Function) -> tuple[str, Verdict]:
        if callee not in self._intrinsics:
            known = intrinsics.lookup(callee.name, _LATEST)
            self._intrinsics[callee] = (known.name if known else "", intrinsic_verdict(callee.name))
        return self._intrinsics[callee]

    def _called_intrinsic(self, value: Any) -> str:
        callee = isinstance(value, Instruction) and value.site and value.site.callee
        return self._intrinsic(callee)[0] if callee else ""

    def _scalar_outputs(self, call: Instruction) -> list[bool]:
        """For each output of inline assembly, whether it is in a scalar register."""
        outputs = [each for each in call.site.asm.constraints.split(",") if each.startswith("=")]
        if call.type == NO_TYPE:
            return [False] * len(outputs)
        types = self.module.types.fields(call.type).get("members", [call.type])
        if len(types) != len(outputs):  # some go through memory
            return [False] * len(outputs)
        text = self.module.type_syntax.text
        return [
            bool(re.fullmatch(_SCALAR_OUTPUT, output) and re.fullmatch(_SCALAR_TYPE, text(type_id)))
            for output, type_id in zip(outputs, types, strict=True)
        ]

    def _is_scalar_member(self, extraction: Instruction) -> bool:
        call = extraction.get("aggregate")
        if not isinstance(call, Instruction) or call.opcode != "call":
            return False
        indices = extraction.get_all("indices")
        if call.site.asm is None:
            return indices == [1] and self._called_intrinsic(call) in divergence.AMDGPU_MASK_PAIRS
        return len(indices) == 1 and self._scalar_outputs(call)[indices[0] :][:1] == [True]

    def _is_wave_number(self, function: Function, binary: Instruction) -> bool:
        """Whether it drops the lane from the work-item id, in a one-dimensional group."""
        operation, sides = binary.get("operation"), [binary.get("lhs"), binary.get("rhs")]
        if operation == _AND and self._called_intrinsic(sides[1]):
            sides.reverse()
        if self._called_intrinsic(sides[0]) != "llvm.amdgcn.workitem.id.x":
            return False
        if operation == _AND:
            return _trailing_zeros(sides[1]) >= _lane_bits(function)
        return operation in (_LSHR, _ASHR) and (_integer(sides[1]) or 0) >= _lane_bits(function)

    def _reads_scalar_register(self, function: Function, call: Instruction) -> bool:
        name = register_name(function, call)
        if name is None or call.type == NO_TYPE or self.module.type_syntax.text(call.type) == "i1":
            return False
        return name.startswith("vcc") or not name.startswith(("v", "a"))

    def _scratch_cast(self, pointer: Any) -> Verdict:
        is_private = self.module.types.address_space(pointer.type) == divergence.PRIVATE_SPACE
        return _SCRATCH_CAST if is_private else None

    def _group_size(self, function: Function) -> tuple[int, ...]:
        """The work-group's three dimensions, or nothing if they are not fixed."""
        if function not in self._sizes:
            is_single = _setting(function, "amdgpu-flat-work-group-size").replace(" ", "") == "1,1"
            self._sizes[function] = required_group_size(function) or (1, 1, 1) * is_single
        return self._sizes[function]


def intrinsic_verdict(name: str) -> Verdict:
    """By a declaration's name alone."""
    known = intrinsics.lookup(name, _LATEST)
    if name.startswith(divergence.AMDGPU_OLD_ATOMIC_PREFIXES):
        return ATOMIC
    if known is None:
        return "bcpy does not know this intrinsic, and assumes the worst"
    if known.name in divergence.AMDGPU_ALWAYS_UNIFORM:
        return ALWAYS_UNIFORM
    is_source = known.name.startswith(divergence.AMDGPU_SOURCE_PREFIXES)
    if is_source or known.name in divergence.AMDGPU_SOURCES:
        return "this intrinsic gives each thread its own result"
    return None


def _setting(function: Function, key: str) -> str:
    return string_value(function.attribute_list.get(), key)


def _has_global_scratch(function: Function) -> bool:
    if _setting(function, "target-cpu").startswith(("gfx125", "gfx12-5")):
        return True
    return "+globally-addressable-scratch" in _setting(function, "target-features")


def _lane_bits(function: Function) -> int:
    """A wave has 64 lanes, but from gfx10 on 32 unless 64 are asked for."""
    features = _setting(function, "target-features").split(",")
    if "+wavefrontsize64" in features:
        return 6
    is_recent = re.match(r"gfx1\d[-\d][-\w]", _setting(function, "target-cpu"))
    return 5 if is_recent or "+wavefrontsize32" in features else 6


def _integer(value: Any) -> int | None:
    return value.integer if isinstance(value, Constant) else None


def _trailing_zeros(mask: Any) -> int:
    """How many of its lowest bits are sure to be 0, for a constant or a shift by one."""
    if isinstance(mask, Instruction) and mask.opcode == "binary" and mask.get("operation") == _SHL:
        return _integer(mask.get("rhs")) or 0
    number = _integer(mask)
    if number is None:
        return 0
    number |= 1 << 64
    return (number & -number).bit_length() - 1
