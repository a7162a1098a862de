"""Numbers a body's objects and encodes them."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.tree import Block, Record, write_entry
from bcpy.bitstream.vector import Vector
from bcpy.bitstream.writer import BitWriter
from bcpy.ir import tables
from bcpy.ir.labeller import stored_reference
from bcpy.ir.values import NO_TYPE, BasicBlock, Constant, Instruction, Operation, Value
from bcpy_schemas import constants, instructions
from bcpy_schemas.bitstream import UNABBREVIATED, BlockId
from bcpy_schemas.fields import Role
from bcpy_schemas.module import RELATIVE_VALUES_VERSION

_ROLES = cython.declare(Vector, tables.ROLES)
_NO_TYPE = cython.declare(Py_ssize_t, NO_TYPE)
_BLOCK = cython.declare(ulonglong, int(Role.BLOCK))
_RELATIVE_METADATA = cython.declare(ulonglong, int(Role.RELATIVE_METADATA))
_TYPED_VALUE = cython.declare(ulonglong, int(Role.TYPED_VALUE))


def write_body(writer: BitWriter, body: Any) -> None:
    """A call's attribute list id is written as its record had it; the module's writer sets it."""
    _BodyWriter(writer, body).run()


@cython.final
@cython.cclass
class _BodyWriter:
    writer: BitWriter
    body: Any
    info: dict[int, Any]
    is_relative: bint
    next_id: Py_ssize_t
    operands: Vector

    def __init__(self, writer: BitWriter, body: Any) -> None:
        self.writer = writer
        self.body = body
        self.info = dict(body.module.info_at(body.function.body_entry))
        self.is_relative = body.module.version >= RELATIVE_VALUES_VERSION
        self.operands = Vector()

    def run(self) -> None:
        body = self.body
        self._number()
        self.writer.enter(BlockId.FUNCTION, body.width, self.info.get(BlockId.FUNCTION, []))
        for entry in body.head:
            self._write_other(entry)
        self._write_instructions()
        for entry in body.tail:
            self._write_other(entry)
        self.writer.leave()

    def _number(self) -> None:
        value: Value
        block: BasicBlock
        index: Py_ssize_t
        count: Py_ssize_t = self.body.module.bodies.scanner.module_count
        for value in self.body.arguments + self.body.constants:
            value.id = count
            count += 1
        self.next_id = count
        for index, block in enumerate(self.body.blocks):
            block.id = index
            for value in block.instructions:
                value.id = -1 if value.type == _NO_TYPE else count
                count += value.type != _NO_TYPE

    def _write_instructions(self) -> None:
        block: BasicBlock
        instruction: Instruction
        location: Operation | None = None
        repeat: ulonglong = self.body.repeat_abbreviation
        again: ulonglong = instructions.DEBUG_LOC_AGAIN.code
        for block in self.body.blocks:
            for instruction in block.instructions:
                if instruction.bundles is not None:
                    for bundle in instruction.bundles:
                        self._write(bundle)
                self._write(instruction)
                self.next_id += instruction.type != _NO_TYPE
                if instruction.location is not None and instruction.location is location:
                    self.writer.emit(repeat, again, self.operands, 0, 0, None)
                elif instruction.location is not None:
                    location = instruction.location
                    self._write(location)
                if instruction.debug_records is not None:
                    for record in instruction.debug_records:
                        self._write(record)

    @cython.cfunc
    def _write(self, operation: Operation) -> cython.int:
        out: Vector = self.operands
        index: Py_ssize_t
        target: Py_ssize_t
        value: Value
        out.size = 0
        for index in range(len(operation.operands)):
            role: ulonglong = _ROLES.data[operation.labels[index]]
            if role < _BLOCK:
                out.append(operation.operands[index])
                continue
            if role == _RELATIVE_METADATA:
                target = operation.operands[index]
            else:
                value = operation.operands[index]
                target = value.id
            out.append(stored_reference(role, target, self.next_id, self.is_relative))
            if role == _TYPED_VALUE and target >= self.next_id:
                out.append(value.type)
        code: ulonglong = operation.layout.code
        return self.writer.emit(operation.abbreviation, code, out, 0, out.size, None)

    def _write_other(self, entry: Any) -> None:
        if isinstance(entry, Operation):
            self._write(entry)
        elif isinstance(entry, Record):
            fields = instructions.DECLAREBLOCKS.position("blocks")
            entry.operands[fields] = len(self.body.blocks)
            write_entry(self.writer, entry, self.info)
        elif isinstance(entry, Block):
            self._write_block(entry)
        else:
            self.writer.define(entry)

    def _write_block(self, block: Block) -> None:
        record: Record
        places = self._places() if block.id == BlockId.METADATA_ATTACHMENT else None
        self.writer.enter(block.id, block.width, self.info.get(block.id, []))
        for entry in block.entries:
            if not isinstance(entry, Record):
                write_entry(self.writer, entry, self.info)
                continue
            record = entry
            operands = record.operands
            if places is not None and operands and isinstance(operands[0], Instruction):
                operands = [places[operands[0]], *(operands[0].attachments or ())]
            out: Vector = self.operands
            out.size = 0
            for operand in operands:
                out.append(operand.id if isinstance(operand, Value) else operand)
            self.writer.emit(record.abbreviation, record.code, out, 0, out.size, record.blob)
        if block.id == BlockId.CONSTANTS:
            self._write_constants()
        self.writer.leave()

    def _places(self) -> dict[Any, int]:
        """Attachments count every instruction, not only those with a value."""
        instruction: Instruction
        index: Py_ssize_t
        return {
            instruction: index
            for index, instruction in enumerate(self.body.instructions())
            if instruction.attachments is not None
        }

    def _write_constants(self) -> None:
        constant: Constant
        current: Py_ssize_t = _NO_TYPE
        settype: ulonglong = constants.SETTYPE.code
        types = self.body.module.types
        for constant in self.body.constants:
            if current == _NO_TYPE and not constant.type_abbreviation:
                current = types.integer(32)  # what a reader assumes at first
            if constant.type_abbreviation or constant.type != current:
                current = constant.type
                self.writer.record(settype, [current], constant.type_abbreviation or UNABBREVIATED)
            self._write(constant)
