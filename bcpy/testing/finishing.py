"""Turns what was built into bytes: loads its skeleton, and edits that as any file is edited."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from bcpy.analysis.check import check
from bcpy.analysis.findings import INVALID
from bcpy.bitstream.tree import Block, Record
from bcpy.errors import RefusedError
from bcpy.file import File
from bcpy.ir.body import Body
from bcpy.ir.module import Module
from bcpy.ir.symbols import Attributed, CallSite, GlobalValue
from bcpy.ir.values import NO_TYPE, Argument, BasicBlock, Instruction, Value
from bcpy.testing import skeleton
from bcpy.testing.skeleton import LAYOUTS, Symbol
from bcpy.testing.structure import structure_faults
from bcpy.testing.symbol_rules import call_faults, symbol_faults
from bcpy.text import encode, printable
from bcpy_schemas import symbols
from bcpy_schemas.bitstream import BlockId

if TYPE_CHECKING:
    from bcpy.testing.builder import FunctionBuilder, ModuleBuilder


def finish(builder: ModuleBuilder) -> bytes:
    draft = builder.draft
    draft.check_types()
    everything = [*builder.variables, *map(_function_symbol, builder.functions)]
    for function in builder.functions:
        _refuse(function, _encoding_faults(function))
    if builder.validate:
        for symbol in everything:
            _refuse(symbol.value, symbol_faults(symbol))
        for function in builder.functions:
            if function.blocks:
                _refuse(function, chain(structure_faults(function.blocks), call_faults(function)))
    file = File(skeleton.lay(draft.header, draft.types, everything, draft.tags))
    module = file.modules[0]
    for symbol, loaded in zip(everything, module.globals, strict=True):
        _copy_attributes(symbol.value, loaded)
    for function, target in zip(builder.functions, module.function_list, strict=True):
        if target.body is not None:
            _copy_body(function, target.body)
    data = file.to_bytes(validate=False)
    if builder.validate:
        _refuse_findings(File(data).modules[0])
    return data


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


def _encoding_faults(function: FunctionBuilder) -> Iterator[str]:
    """What bitcode cannot express at all."""
    instructions = [each for block in function.blocks for each in block.instructions]
    own = {*function.arguments, *function.blocks, *instructions}
    for number, block in enumerate(function.blocks):
        if not block.is_terminated:
            yield f"block {number} has no terminator"
    for instruction in instructions:
        for operand in (*instruction.operands, *instruction.uses()):
            if isinstance(operand, Argument | BasicBlock | Instruction) and operand not in own:
                yield f"a {instruction.opcode} uses a value or block of another function"
    for name, value in function.local_names.items():
        if value not in own or (isinstance(value, Instruction) and value.type == NO_TYPE):
            yield f"%{printable(name)} does not name one of its values or blocks"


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
