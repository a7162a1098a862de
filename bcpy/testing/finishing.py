"""Turns what was built into bytes: loads its skeleton, and edits that as any file is edited."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bcpy.analysis.check import check
from bcpy.analysis.findings import INVALID
from bcpy.bitstream.tree import Block, Record
from bcpy.errors import RefusedError
from bcpy.file import File
from bcpy.ir.body import Body
from bcpy.ir.module import Module
from bcpy.ir.symbols import Attributed, CallSite, Function, GlobalValue
from bcpy.ir.values import NO_TYPE, BasicBlock, Constant, Instruction, Value
from bcpy.testing import skeleton
from bcpy.testing.skeleton import LAYOUTS, Symbol
from bcpy.testing.structure import structure_faults
from bcpy.text import encode, printable
from bcpy_schemas import symbols
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.module import Linkage

if TYPE_CHECKING:
    from bcpy.testing.builder import FunctionBuilder, ModuleBuilder

_DECLARABLE = (Linkage.EXTERNAL, Linkage.EXTERN_WEAK)
_NOT_FOR_FUNCTIONS = (Linkage.COMMON, Linkage.APPENDING)


def finish(builder: ModuleBuilder) -> bytes:
    draft = builder.draft
    draft.check_types()
    everything = [*builder.variables, *map(_function_symbol, builder.functions)]
    own = {symbol.value for symbol in everything}
    for function in builder.functions:
        _refuse(function, _encoding_faults(function, own))
    if builder.validate:
        for symbol in everything:
            _refuse(symbol.value, _symbol_faults(symbol))
        for function in builder.functions:
            _refuse(function, structure_faults(function.blocks) if function.blocks else iter(()))
    file = File(skeleton.lay(draft.header, draft.types, everything, draft.tags))
    module = file.modules[0]
    for symbol, loaded in zip(everything, module.globals, strict=True):
        _copy_attributes(symbol.value, loaded)
    for function, target in zip(builder.functions, module.function_list, strict=True):
        if target.body is not None:
            _copy_body(function, target.body)
    if builder.validate:
        _refuse_findings(module)
    return file.to_bytes(validate=False)


def _refuse_findings(module: Module) -> None:
    for finding in check(module):
        if finding.category == INVALID:
            place = "" if finding.function is None else f"@{printable(finding.function)}: "
            raise RefusedError(place + finding.message)


def _function_symbol(function: FunctionBuilder) -> Symbol:
    fields = function.record_fields | {"is_declaration": int(not function.blocks)}
    return Symbol(function, LAYOUTS.function, fields)


def _refuse(symbol: GlobalValue, faults: Iterator[str]) -> None:
    if fault := next(faults, None):
        raise RefusedError(f"@{printable(symbol.name)}: {fault}")


def _encoding_faults(function: FunctionBuilder, globals_: set[GlobalValue]) -> Iterator[str]:
    """What bitcode cannot express at all."""
    instructions = [each for block in function.blocks for each in block.instructions]
    own = {*function.arguments, *function.blocks, *instructions}
    for number, block in enumerate(function.blocks):
        if not block.is_terminated:
            yield f"block {number} has no terminator"
    for instruction in instructions:
        for operand in (*instruction.operands, *instruction.uses()):
            is_free = not isinstance(operand, Value) or isinstance(operand, Constant)
            if not (is_free or operand in own or operand in globals_):
                yield f"a {instruction.opcode} uses something of another function or module"
    for name, value in function.local_names.items():
        if value not in own or (isinstance(value, Instruction) and value.type == NO_TYPE):
            yield f"%{printable(name)} does not name one of its values or blocks"


def _symbol_faults(symbol: Symbol) -> Iterator[str]:
    value = symbol.value
    linkage = value.linkage
    is_function = isinstance(value, Function)
    is_defined = symbol.fields.get("is_declaration") == 0 or symbol.initializer is not None
    what = "definition" if is_defined else "declaration"
    is_possible = linkage != Linkage.EXTERN_WEAK if is_defined else linkage in _DECLARABLE
    if not is_possible or (is_function and linkage in _NOT_FOR_FUNCTIONS):
        yield f"this {what} cannot have {linkage.name.lower()} linkage"
    if isinstance(value, Function) and value.is_intrinsic and is_defined:
        yield "an intrinsic cannot have a body"


def _copy_attributes(source: Attributed, target: Attributed) -> None:
    copied = target.module.attribute_table.empty
    for slot, attributes in source.attribute_list.slots().items():
        copied = copied.with_slot(slot, attributes)
    target.attribute_list = copied


def _copy_body(source: FunctionBuilder, body: Body) -> None:
    """Globals and constants need no twin: a written body holds only their ids and records."""
    twins: dict[Any, Any] = dict(zip(source.arguments, body.arguments, strict=True))
    body.blocks = [twins.setdefault(block, BasicBlock()) for block in source.blocks]
    for block in source.blocks:
        for instruction in block.instructions:
            twin = twins[instruction] = body.append(twins[block], instruction.copy())
            if instruction.site is not None:
                twin.site = CallSite(body.function)
                _copy_attributes(instruction.site, twin.site)
    body.replace_uses(twins)
    names = [_name_record(twins[value], name) for name, value in source.local_names.items()]
    body.tail.append(Block(BlockId.VALUE_SYMTAB, body.width, names))


def _name_record(value: Value, name: str) -> Record:
    layout = symbols.BBENTRY if isinstance(value, BasicBlock) else symbols.ENTRY
    return Record(layout.code, layout.build({"value": value, "block": value, "name": encode(name)}))
