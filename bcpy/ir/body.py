"""A function's body as objects that can be edited."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bcpy.bitstream.abbreviation import Abbreviation
from bcpy.bitstream.tree import Block, Record
from bcpy.ir.symbols import CallSite, Function
from bcpy.ir.values import NO_TYPE, Argument, BasicBlock, Constant, Instruction, Operation, Value
from bcpy.text import decode
from bcpy_schemas import constants, instructions, symbols, types
from bcpy_schemas.bitstream import UNABBREVIATED, BlockId
from bcpy_schemas.fields import Role, folded, to_text

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_ARGUMENT_ROLES = {types.LABEL.code: Role.BLOCK, types.METADATA.code: Role.RELATIVE_METADATA}


class Body:
    """Edit it through its methods, or change its lists and operands and then call `touch`.

    Everything that depends on numbering is worked out again on writing: value and block ids,
    the constants in use, names, attachments, debug records, use-list orders and the summary.

    `head` and `tail` hold the rest of the function's block, before and after the instructions.
    In their records, an operand that is a value's or block's id has been replaced by the object.
    Metadata ids never change, since nodes are only ever added at the end.
    """

    def __init__(self, function: Function, width: int) -> None:
        self.function = function
        self.module: Module = function.module
        self.width = width
        self.arguments: list[Argument] = []
        self.constants: list[Constant] = []
        self.blocks: list[BasicBlock] = []
        self.head: list[Record | Abbreviation | Block] = []
        self.tail: list[Operation | Abbreviation | Block] = []
        self.repeat_abbreviation = UNABBREVIATED  # of DEBUG_LOC_AGAIN records
        self.module_uses: list[int] = []  # as last read or written, a value id for each use
        self.is_changed = False

    def instructions(self) -> list[Instruction]:
        """All of them, in order. The list is the caller's own."""
        block: BasicBlock
        found: list[Instruction] = []
        for block in self.blocks:
            found += block.instructions
        return found

    def sub_blocks(self, block_id: int) -> list[Block]:
        entries = [*self.head, *self.tail]
        return [entry for entry in entries if isinstance(entry, Block) and entry.id == block_id]

    def names(self) -> dict[Value, str]:
        """The names of the arguments, instructions and blocks that have one."""
        named = (symbols.ENTRY.code, symbols.BBENTRY.code)
        return {
            record.operands[0]: decode(to_text(record.operands[1:]))
            for block in self.sub_blocks(BlockId.VALUE_SYMTAB)
            for record in block.records()
            if record.code in named
        }

    def dissolve(self) -> None:
        """Breaks its cycles, so that its objects are freed now and not by the collector."""
        block: BasicBlock
        instruction: Instruction
        nothing: list[Any] = []
        for block in self.blocks:
            for instruction in block.instructions:
                instruction.operands, instruction.block = nothing, None
                instruction.bundles = instruction.debug_records = None

    def touch(self) -> None:
        """Says that the body was changed. Without it, a direct edit is not written."""
        self.is_changed = True

    def insert(self, block: BasicBlock, index: int, instruction: Instruction) -> Instruction:
        block.instructions.insert(index, instruction)
        instruction.block = block
        self.touch()
        return instruction

    def append(self, block: BasicBlock, instruction: Instruction) -> Instruction:
        return self.insert(block, len(block.instructions), instruction)

    def remove(self, doomed: Iterable[Instruction]) -> None:
        """Deletes instructions that nothing else uses, in one pass over the blocks they are in.

        Their debug records move to the next instruction; those about them become poison.
        """
        instruction: Instruction
        doomed = set(doomed)
        for block in {instruction.block for instruction in doomed if instruction.block}:
            kept = []
            records: list[Operation] = []
            for instruction in block.instructions:
                if instruction in doomed:
                    records += instruction.debug_records or ()
                    instruction.block = None
                    continue
                if records:
                    instruction.debug_records = records + (instruction.debug_records or [])
                    records = []
                kept.append(instruction)
            block.instructions = kept
            self.touch()

    def replace_uses(self, replacements: Mapping[Any, Any]) -> None:
        """Replaces values or blocks wherever the body refers to them, debug data included."""
        instruction: Instruction
        plain = dict(replacements)
        for instruction in self.instructions():
            instruction.substitute(plain)
        for block in self.sub_blocks(BlockId.METADATA):
            for record in block.records():
                record.operands = [
                    replacements.get(each, each) if isinstance(each, Value) else each
                    for each in record.operands
                ]
        self.touch()

    def integer(self, type_id: int, number: int) -> Constant:
        """A signed number of up to 64 bits. Constants need no inserting: using one is enough."""
        if number == 0:
            return Constant.create(constants.NULL, type_id)
        return Constant.create(constants.INTEGER, type_id, number=folded(number))

    def poison(self, type_id: int) -> Constant:
        """`undef` in a module older than poison."""
        is_known = self.module.release >= constants.POISON.since
        return Constant.create(constants.POISON if is_known else constants.UNDEF, type_id)

    def call(self, callee: Function, arguments: Sequence[Value]) -> Instruction:
        """A new direct call with no attributes, not yet in any block."""
        table = self.module.types
        result = table.result(callee.value_type)
        is_explicit = self.module.release >= instructions.GEP.since
        convention = callee.calling_convention << instructions.CALL_CONVENTION_SHIFT
        instruction = Instruction.create(
            instructions.CALL,
            NO_TYPE if table.is_void(result) else result,
            parameter_roles=argument_roles(self.module, callee.value_type),
            attributes=0,
            convention=convention | instructions.CALL_EXPLICIT_TYPE * is_explicit,
            function_type=callee.value_type if is_explicit else None,
            callee=callee,
            arguments=list(arguments),
        )
        site = instruction.site = CallSite(self.function)
        site.callee = site.target = callee
        site.layout, site.function_type = instructions.CALL, callee.value_type
        return instruction


def argument_roles(module: Module, function_type: int) -> list[Role]:
    """How a call of this type stores each declared argument."""
    table = module.types
    codes = [table.code(each) for each in table.parameters(function_type)]
    return [_ARGUMENT_ROLES.get(code, Role.VALUE) for code in codes]
