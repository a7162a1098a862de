"""Brings the rest of a changed body into line with its instructions, before it is written."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t

from bcpy.bitstream.tree import Block, Record
from bcpy.errors import RefusedError
from bcpy.ir.values import BasicBlock, Constant, Instruction, Operation, Value
from bcpy.text import printable
from bcpy_schemas import metadata
from bcpy_schemas.bitstream import BlockId

_NEW_BLOCK_WIDTH = 4


def tidy(body: Any) -> list[int]:
    """Returns the id of a module-level value for each use that the body now makes of one."""
    tidier: _Tidier = _Tidier(body)
    tidier.run()
    return tidier.module_uses


@cython.final
@cython.cclass
class _Tidier:
    """A local value is in the body if its `mark` is the `token`."""

    body: Any
    token: object
    reached: list[Any]
    module_uses: list[int]
    poisons: dict[int, Any]

    def __init__(self, body: Any) -> None:
        self.body = body
        self.token = object()
        self.reached = []
        self.module_uses = []
        self.poisons = {}

    def run(self) -> None:
        body = self.body
        instruction: Instruction
        part: Operation
        instructions: list[Any] = self._mark()
        for instruction in instructions:
            self._reach_operands(instruction)
            if instruction.bundles is not None:
                for part in instruction.bundles:
                    self._reach_operands(part)
            if instruction.debug_records is not None:
                for part in instruction.debug_records:
                    self._mend(part.operands, instruction.id)
        for block in body.sub_blocks(BlockId.METADATA):
            for record in block.records():
                self._mend(record.operands, len(instructions))
        self._settle_constants()
        self._settle_tail(instructions)

    def _mark(self) -> list[Any]:
        """Also numbers the instructions in order, which tells forward references apart."""
        value: Value
        block: BasicBlock
        instruction: Instruction
        instructions: list[Any] = []
        for value in self.body.arguments:
            value.mark = self.token
        for block in self.body.blocks:
            block.mark = self.token
            if not block.instructions or not block.instructions[-1].layout.is_terminator:
                self._refuse("has a block with no terminator")
            for instruction in block.instructions:
                instruction.mark, instruction.block = self.token, block
                instruction.id = len(instructions)
                instructions.append(instruction)
        return instructions

    @cython.cfunc
    def _reach_operands(self, operation: Operation) -> cython.int:
        for operand in operation.operands:
            if isinstance(operand, Value) and not self._reach(operand):
                self._refuse(f"has a {operation.layout.name} that uses a value which is not in it")
        return 0

    @cython.cfunc
    def _reach(self, value: Value) -> cython.bint:
        """Whether a value is available. A constant becomes so, after its own operands."""
        if not value.is_local:
            self.module_uses.append(value.id)
            return True
        if value.mark is self.token:
            return True
        if not isinstance(value, Constant):
            return False
        constant: Constant = value
        constant.mark = self.token
        pending = [(constant, iter(constant.operands))]
        while pending:
            for operand in pending[-1][1]:
                if not isinstance(operand, Value):
                    continue
                value = operand
                if not value.is_local:
                    self.module_uses.append(value.id)
                elif isinstance(value, Constant) and value.mark is not self.token:
                    value.mark = self.token
                    pending.append((value, iter(value.operands)))
                    break
            else:
                self.reached.append(pending.pop()[0])
        return True

    @cython.cfunc
    def _mend(self, operands: Any, latest: Py_ssize_t) -> cython.int:
        """Debug data about a value that is gone, or is defined after `latest`, becomes poison."""
        index: Py_ssize_t
        for index in range(len(operands)):
            if not isinstance(operands[index], Value):
                continue
            value: Value = operands[index]
            if not self._reach(value) or (isinstance(value, Instruction) and value.id > latest):
                if value.type not in self.poisons:
                    self.poisons[value.type] = self.body.poison(value.type)
                operands[index] = self.poisons[value.type]
                self._reach(operands[index])
        return 0

    def _settle_constants(self) -> None:
        body = self.body
        constant: Constant
        stored = set(body.constants)
        body.constants = [constant for constant in body.constants if constant.mark is self.token]
        body.constants += [constant for constant in self.reached if constant not in stored]
        existing = body.sub_blocks(BlockId.CONSTANTS)
        if body.constants and not existing:
            # Function-local metadata may refer to constants, so they go first.
            at = next((i for i, each in enumerate(body.head) if isinstance(each, Block)), None)
            at = len(body.head) if at is None else at
            body.head.insert(at, Block(BlockId.CONSTANTS, _NEW_BLOCK_WIDTH))
        elif existing and not body.constants:
            body.head = [entry for entry in body.head if entry is not existing[0]]

    def _settle_tail(self, instructions: list[Any]) -> None:
        body = self.body
        instruction: Instruction
        listed = set()
        for block in body.sub_blocks(BlockId.VALUE_SYMTAB):
            block.entries = [entry for entry in block.entries if self._is_about_live_value(entry)]
        attachment_blocks = body.sub_blocks(BlockId.METADATA_ATTACHMENT)
        for block in attachment_blocks:
            block.entries = [entry for entry in block.entries if self._is_about_live_value(entry)]
            listed.update([record.operands[0] for record in block.records() if record.operands])
        added = [
            Record(metadata.ATTACHMENT.code, [instruction])
            for instruction in instructions
            if instruction.attachments and instruction not in listed
        ]
        if attachment_blocks:
            attachment_blocks[-1].entries += added
        else:
            body.tail.append(Block(BlockId.METADATA_ATTACHMENT, _NEW_BLOCK_WIDTH, added))
        # A use-list order indexes uses that have changed; without one LLVM takes its default.
        body.tail = [
            entry
            for entry in body.tail
            if not isinstance(entry, Block) or (entry.id != BlockId.USELIST and entry.records())
        ]

    def _is_about_live_value(self, entry: Any) -> bool:
        if not isinstance(entry, Record) or not entry.operands:
            return True
        subject = entry.operands[0]
        if not isinstance(subject, Value):
            return True
        value: Value = subject
        if isinstance(value, Instruction) and entry.code == metadata.ATTACHMENT.code:
            return value.mark is self.token and bool(value.attachments)
        return value.mark is self.token or not value.is_local

    def _refuse(self, problem: str) -> None:
        raise RefusedError(f"the edited body of @{printable(self.body.function.name)} {problem}")
