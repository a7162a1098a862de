"""New instructions and constants, in the form that a module's own release reads."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bcpy.ir.values import NO_TYPE, BasicBlock, Constant, Instruction, Value
from bcpy_schemas import constants, plan
from bcpy_schemas import instructions as schema
from bcpy_schemas.bitstream import UNABBREVIATED
from bcpy_schemas.fields import Role

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.module import Module

# Branches and phis are made by the thousand, which is too many for `Instruction.create`.
_TARGET = bytes([plan.label("target", Role.BLOCK)])
_UNWIND = bytes([plan.label("unwind", Role.BLOCK)])
_TYPE = bytes([plan.label("type", Role.TYPE)])
_INCOMING = bytes([plan.label("value", Role.SIGNED_VALUE), plan.label("block", Role.BLOCK)])
_CONVENTION = schema.CALL.position("convention")


def branch(target: BasicBlock) -> Instruction:
    return Instruction(schema.BR, NO_TYPE, [target], _TARGET)


def phi(type_id: int, entries: Iterable[tuple[Any, Any]]) -> Instruction:
    """Each entry is a value and the block that it comes from."""
    instruction = Instruction(schema.PHI, type_id, [type_id], _TYPE)
    set_incoming(instruction, entries)
    return instruction


def incoming(instruction: Instruction) -> list[tuple[Any, Any]]:
    operands = instruction.operands
    return list(zip(operands[1::2], operands[2::2], strict=False))


def set_incoming(instruction: Instruction, entries: Iterable[tuple[Any, Any]]) -> None:
    """Makes any instruction a phi of these entries, so that its users need not change."""
    has_flags = instruction.layout is schema.PHI and len(instruction.operands) % 2 == 0
    end = len(instruction.operands) - has_flags
    flat = [part for entry in entries for part in entry]
    instruction.operands = [instruction.type, *flat, *instruction.operands[end:]]
    instruction.labels = _TYPE + _INCOMING * (len(flat) // 2) + instruction.labels[end:]
    instruction.layout = schema.PHI


def change_to_invoke(call: Instruction, target: BasicBlock, unwind: BasicBlock) -> None:
    """An invoke can hold neither fast-math flags nor all that may be attached to a call."""
    stored = call.operands[_CONVENTION]
    convention = stored >> schema.CALL_CONVENTION_SHIFT & schema.CONVENTION_MASK
    convention |= schema.INVOKE_EXPLICIT_TYPE * bool(stored & schema.CALL_EXPLICIT_TYPE)
    rest = _CONVENTION + 1 + bool(stored & schema.CALL_FAST_MATH)
    call.operands[_CONVENTION:rest] = [convention, target, unwind]
    call.labels = call.labels[: _CONVENTION + 1] + _TARGET + _UNWIND + call.labels[rest:]
    call.layout, call.abbreviation, call.attachments = schema.INVOKE, UNABBREVIATED, None


def alloca(body: Body, type_id: int, alignment: int | None) -> Instruction:
    """Room for one value. With no `alignment`, in bytes, the target chooses."""
    module, table = body.module, body.module.types
    pointer = table.pointer_to(type_id, module.default_address_space("A"))
    flags = schema.alloca_alignment((alignment or 0).bit_length())
    is_explicit = has_explicit_types(module)
    return Instruction.create(
        schema.ALLOCA,
        pointer,
        type=type_id if is_explicit else pointer,
        size_type=table.integer(32),
        size=body.integer(table.integer(32), 1),
        alignment=flags | schema.ALLOCA_EXPLICIT_TYPE * is_explicit,
    )


def load(module: Module, type_id: int, pointer: Value) -> Instruction:
    """It assumes no alignment."""
    stated = type_id if has_explicit_types(module) else None
    return Instruction.create(
        schema.LOAD, type_id, pointer=pointer, type=stated, alignment=1, is_volatile=0
    )


def store(module: Module, value: Value, pointer: Value) -> Instruction:
    """It assumes no alignment."""
    layout = schema.STORE if has_explicit_types(module) else schema.STORE_OLD
    return Instruction.create(layout, pointer=pointer, value=value, alignment=1, is_volatile=0)


def pointer_cast(module: Module, pointer: Value, type_id: int) -> Instruction:
    space = module.types.address_space
    name = "bitcast" if space(pointer.type) == space(type_id) else "addrspacecast"
    operation = schema.CAST_OPERATIONS.index(name)
    return Instruction.create(
        schema.CAST, type_id, value=pointer, type=type_id, operation=operation
    )


def size_of(body: Body, type_id: int, integer_type: int) -> Constant:
    """The address of the second in an array at null, which LLVM folds by its own data layout."""
    table = body.module.types
    pointer, index = table.pointer_to(type_id, 0), table.integer(32)
    second = Constant.create(
        constants.CE_GEP_OLD,
        pointer,
        source_type=type_id if has_explicit_types(body.module) else None,
        operands=[
            {"operand_type": pointer, "value": body.integer(pointer, 0)},
            {"operand_type": index, "value": body.integer(index, 1)},
        ],
    )
    operation = schema.CAST_OPERATIONS.index("ptrtoint")
    return Constant.create(
        constants.CE_CAST, integer_type, operation=operation, operand_type=pointer, value=second
    )


def has_explicit_types(module: Module) -> bool:
    """Whether records state the type that a pointer is used at."""
    return module.release >= schema.GEP.since
