"""Flags and operations that were added to instruction records which already existed."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from bcpy.ir.module import Module
from bcpy.ir.symbols import Function
from bcpy_schemas import instructions, plan
from bcpy_schemas.fields import Role
from bcpy_schemas.instructions import CAST_OPERATIONS
from bcpy_schemas.layout import Layout

_FLAGS, _OPERATION, _PREDICATE, _ADDRESS_SPACE = (
    plan.label(name, Role.NUMBER) for name in ("flags", "operation", "predicate", "address_space")
)
_INTEGER_PREDICATES = instructions.INTEGER_PREDICATES.values()

Fields = dict[int, int]
"""A record's operands, by label."""


class Operation(NamedTuple):
    name: str
    since: float
    layouts: tuple[Layout, ...]
    is_in: Callable[[Fields], bool]


def _cast(name: str, since: float) -> Operation:
    code = CAST_OPERATIONS.index(name)
    return Operation(name, since, (instructions.CAST,), lambda f: f[_OPERATION] == code)


def _update(name: str, since: float) -> Operation:
    code = instructions.ATOMIC_OPERATIONS.index(name)
    layouts = (instructions.ATOMICRMW, instructions.ATOMICRMW_OLD)
    return Operation(f"atomicrmw {name}", since, layouts, lambda f: f[_OPERATION] == code)


# Flags that an older reader only ignores, such as `disjoint`, are no obstacle.
_OPERATIONS = (
    *(_cast("addrspacecast", 3.4), _cast("ptrtoaddr", 22)),
    Operation("flags on a cast", 18, (instructions.CAST,), lambda fields: _FLAGS in fields),
    *(_update("fadd", 9), _update("fsub", 9)),
    *(_update("fmax", 15), _update("fmin", 15)),
    *(_update("uinc_wrap", 16), _update("udec_wrap", 16)),
    *(_update("usub_cond", 20), _update("usub_sat", 20)),
    *(_update("fmaximum", 21), _update("fminimum", 21)),
    Operation(
        "icmp samesign",
        20,
        (instructions.CMP2,),
        lambda fields: _FLAGS in fields and fields[_PREDICATE] in _INTEGER_PREDICATES,
    ),
    Operation(
        "getelementptr nuw or nusw, which it would take for inbounds",
        19,
        (instructions.GEP,),
        lambda fields: bool(fields[_FLAGS]) and not fields[_FLAGS] & instructions.GEP_INBOUNDS,
    ),
    Operation(
        "an alloca that states its address space",
        15,
        (instructions.ALLOCA,),
        lambda fields: _ADDRESS_SPACE in fields,
    ),
)


def newer_operations(module: Module, llvm: float) -> dict[Operation, Function]:
    """Each that the module uses and `llvm` lacks, with its first user."""
    sought: dict[int, list[Operation]] = {}
    for operation in _OPERATIONS:
        for layout in operation.layouts if operation.since > llvm else ():
            sought.setdefault(layout.code, []).append(operation)
    found: dict[Operation, Function] = {}
    scanner = module.bodies.scanner
    for function in module.function_list if sought else ():
        if not function.is_defined or scanner.scan(function) is not None:
            continue
        entries, labels = scanner.body.entries, scanner.body.labels
        for code, operations in sought.items():
            for index in entries.records(code):
                names = labels.slice(entries.starts[index], entries.starts[index + 1])
                fields = dict(zip(names, entries.operands_of(index), strict=True))
                for operation in operations:
                    if operation.is_in(fields):
                        found.setdefault(operation, function)
    return found
