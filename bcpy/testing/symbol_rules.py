"""The verifier's rules on linkage, signatures and kernels. Editing attributes breaks none."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bcpy.ir.symbols import Function
from bcpy.ir.values import Constant
from bcpy.testing.skeleton import Symbol
from bcpy_schemas import constants, conventions, types
from bcpy_schemas.module import CONSTANT_FLAG, Linkage

if TYPE_CHECKING:
    from bcpy.testing.builder import FunctionBuilder

_KERNELS = conventions.named("amdgpu_kernel spir_kernel")
_FIXED_ARGUMENTS = _KERNELS | conventions.named("fastcc coldcc ptx_kernel ptx_device")
_KNOWN = _FIXED_ARGUMENTS | conventions.named("ccc swiftcc spir_func amdgpu_gfx")
CALLING_CONVENTIONS = {name: code for code, name in sorted(_KNOWN.items())}
"""Those whose rules are all here."""

_DECLARABLE = (Linkage.EXTERNAL, Linkage.EXTERN_WEAK)
_FOR_INTRINSICS = {types.TOKEN, types.METADATA, types.X86_AMX, types.LABEL}


def symbol_faults(symbol: Symbol) -> Iterator[str]:
    value = symbol.value
    is_defined = value.is_defined if isinstance(value, Function) else bool(symbol.initializer)
    if not (_may_define(symbol) if is_defined else value.linkage in _DECLARABLE):
        what = "definition" if is_defined else "declaration"
        yield f"this {what} cannot have {value.linkage.name.lower()} linkage"
    if isinstance(value, Function):
        yield from _function_faults(value)


def call_faults(function: FunctionBuilder) -> Iterator[str]:
    for block in function.blocks:
        for instruction in block.instructions:
            site = instruction.site
            if site and site.calling_convention == CALLING_CONVENTIONS["amdgpu_kernel"]:
                yield "it calls a kernel"
            operands = instruction.get_all("arguments") if site else instruction.values()
            if any(map(_is_intrinsic, operands)):
                yield "it takes the address of an intrinsic"


def _is_intrinsic(value: object) -> bool:
    return isinstance(value, Function) and value.is_intrinsic


def _may_define(symbol: Symbol) -> bool:
    value, initializer = symbol.value, symbol.initializer
    if value.linkage == Linkage.APPENDING:
        return value.module.types.layout(value.value_type) is types.ARRAY
    if value.linkage == Linkage.COMMON:
        is_zero = isinstance(initializer, Constant) and initializer.layout is constants.NULL
        return is_zero and not symbol.fields["flags"] & CONSTANT_FLAG
    return value.linkage != Linkage.EXTERN_WEAK


def _function_faults(function: Function) -> Iterator[str]:
    table = function.module.types
    result = table.result(function.value_type)
    signature = {table.layout(each) for each in (result, *function.parameter_types)}
    is_vararg = table.fields(function.value_type).is_vararg
    if function.is_intrinsic and function.is_defined:
        yield "an intrinsic cannot have a body"
    if not function.is_intrinsic and signature & _FOR_INTRINSICS:
        yield "only an intrinsic may take or return a token, a label or metadata"
    if function.calling_convention in _KERNELS and not table.is_void(result):
        yield "a kernel must return void"
    if is_vararg and function.calling_convention in _FIXED_ARGUMENTS:
        yield "its calling convention cannot take variable arguments"
