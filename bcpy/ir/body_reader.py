"""Makes the objects of a scanned body, and of the module constants that it uses."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.tree import Block, Record, to_entry
from bcpy.bitstream.vector import Vector
from bcpy.ir import tables
from bcpy.ir.body import Body
from bcpy.ir.labeller import ABSENT, Labelled
from bcpy.ir.scanner import Scanner
from bcpy.ir.symbols import Function
from bcpy.ir.values import NO_TYPE, Argument, BasicBlock, Constant, Instruction, Operation
from bcpy_schemas import constants, instructions, metadata, symbols, types
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.fields import Role
from bcpy_schemas.layout import Layout

_ABSENT = cython.declare(ulonglong, ABSENT)
_NO_TYPE = cython.declare(Py_ssize_t, NO_TYPE)
_ROLES = cython.declare(Vector, tables.ROLES)
_LAYOUTS = cython.declare(list[Any], tables.LAYOUTS)
_CONSTANT_LAYOUTS = cython.declare(dict[int, Any], constants.LAYOUTS)
_IS_INSTRUCTION = cython.declare(Vector, tables.IS_INSTRUCTION)
_IS_TERMINATOR = cython.declare(Vector, tables.IS_TERMINATOR)
_IS_CALL = cython.declare(Vector, tables.IS_CALL)

_FIRST_VALUE_ROLE = cython.declare(ulonglong, int(Role.VALUE))
_BLOCK = cython.declare(ulonglong, int(Role.BLOCK))
_FORWARD_TYPE = cython.declare(ulonglong, int(Role.FORWARD_TYPE))
_SETTYPE = cython.declare(ulonglong, constants.SETTYPE.code)
_DECLAREBLOCKS = cython.declare(ulonglong, instructions.DECLAREBLOCKS.code)
_BUNDLE = cython.declare(ulonglong, instructions.OPERAND_BUNDLE.code)
_DEBUG_LOC = cython.declare(ulonglong, instructions.DEBUG_LOC.code)
_DEBUG_LOC_AGAIN = cython.declare(ulonglong, instructions.DEBUG_LOC_AGAIN.code)
_BLOCKADDR_USERS = cython.declare(ulonglong, instructions.BLOCKADDR_USERS.code)
_CONSTANTS_BLOCK = cython.declare(ulonglong, int(BlockId.CONSTANTS))

_LABEL_CACHE_SIZE = cython.declare(ulonglong, 251)

_OLD_NODES = (metadata.OLD_NODE.code, metadata.OLD_FN_NODE.code)
_METADATA_VALUE = metadata.VALUE.position("value")


class OpaqueBodyError(Exception):
    """The body holds something that might refer to values in a way that bcpy cannot follow."""


@cython.final
@cython.cclass
class BodyReader:
    scanner: Scanner
    module_values: list[Any]
    local_values: list[Any]
    blocks: list[Any]
    unfilled: list[Any]
    module_uses: list[Any]
    buffer: bytearray
    label_keys: Vector
    label_cache: list[Any]

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.module_values = scanner.module.globals + [None] * (
            scanner.module_count - scanner.global_count
        )
        self.local_values, self.blocks, self.unfilled, self.module_uses = [], [], [], []
        self.buffer = bytearray()
        self.label_keys = Vector([0] * _LABEL_CACHE_SIZE)
        self.label_cache = [b""] * _LABEL_CACHE_SIZE

    def module_value(self, value: Py_ssize_t) -> Any:
        """A global or a module-level constant, by its id."""
        found = self._value(value)
        self._fill_module_constants()
        return found

    def read(self, function: Function, sites: list[Any]) -> Any:
        """The body that was scanned last. `sites` are its calls."""
        scanner: Scanner = self.scanner
        index: Py_ssize_t
        value: Py_ssize_t
        body = Body(function, scanner.body.entries.width)
        self.local_values, self.module_uses = [], []
        for index in range(scanner.first_constant - scanner.module_count):
            argument: Argument = Argument(
                scanner.value_types.data[scanner.module_count + index], index
            )
            argument.id = scanner.module_count + index
            self.local_values.append(argument)
        body.arguments = list(self.local_values)
        for value in range(scanner.first_constant, scanner.first_instruction):
            self.local_values.append(self._constant(scanner.constants, value))
        body.constants = self.local_values[len(body.arguments) :]
        self.blocks = body.blocks = [BasicBlock() for index in range(scanner.block_count)]
        # Operands may refer forward, so all objects are made before any is filled.
        made: list[Any] = self._make_instructions()
        for value in range(scanner.first_constant, scanner.first_instruction):
            self._fill(self._value(value), scanner.constants, scanner.rows.data[value])
        self._read_entries(body, made, sites)
        body.module_uses, self.module_uses = self.module_uses, []
        self.local_values, self.blocks = [], []
        self._fill_module_constants()
        return body

    @cython.cfunc
    def _make_instructions(self) -> Any:
        source: Labelled = self.scanner.body
        entries: Entries = source.entries
        index: Py_ssize_t
        current: Py_ssize_t = 0
        made = []
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            if not entries.is_record(index) or not _IS_INSTRUCTION.data[code]:
                continue
            instruction: Instruction = Instruction.__new__(Instruction)
            instruction.start_instruction(_LAYOUTS[code], _NO_TYPE, None, b"")
            if source.types.data[index] != _ABSENT:
                instruction.type = source.types.data[index]
                instruction.id = self.scanner.module_count + len(self.local_values)
                self.local_values.append(instruction)
            block: BasicBlock = self.blocks[current]
            block.id, instruction.block = current, block
            block.instructions.append(instruction)
            made.append(instruction)
            current += _IS_TERMINATOR.data[code]
        return made

    @cython.cfunc
    def _read_entries(self, body: Any, made: Any, sites: Any) -> cython.int:
        source: Labelled = self.scanner.body
        entries: Entries = source.entries
        index: Py_ssize_t
        count: Py_ssize_t = 0
        calls: Py_ssize_t = 0
        last: Instruction | None = None
        location: Operation | None = None
        bundles: Any = None
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            if not entries.is_record(index) or code == _DECLAREBLOCKS:
                is_last: bint = count == len(made) and not entries.is_record(index)
                (body.tail if is_last else body.head).append(self._other(body, index, made))
            elif _IS_INSTRUCTION.data[code]:
                last = made[count]
                count += 1
                self._fill(last, source, index)
                if _IS_CALL.data[code]:
                    last.site, last.bundles, bundles = sites[calls], bundles, None
                    calls += 1
            elif code == _BUNDLE:
                bundles = bundles or []
                bundles.append(self._operation(index))
            elif code == _BLOCKADDR_USERS:
                body.tail.append(self._operation(index))
            elif last is None:
                raise entries.error(index, "debug data comes before any instruction")
            elif code == _DEBUG_LOC:
                last.location = location = self._operation(index)
            elif code == _DEBUG_LOC_AGAIN:
                last.location, body.repeat_abbreviation = location, entries.kinds.data[index]
            else:
                last.debug_records = last.debug_records or []
                last.debug_records.append(self._operation(index))
        return 0

    @cython.cfunc
    def _operation(self, index: Py_ssize_t) -> Operation:
        source: Labelled = self.scanner.body
        operation: Operation = Operation(
            _LAYOUTS[source.entries.codes.data[index]], _NO_TYPE, None, b""
        )
        self._fill(operation, source, index)
        return operation

    @cython.cfunc
    def _constant(self, home: Labelled, value: Py_ssize_t) -> Constant:
        entries: Entries = home.entries
        row: Py_ssize_t = self.scanner.rows.data[value]
        code: ulonglong = entries.codes.data[row]
        layout = _CONSTANT_LAYOUTS.get(code) or Layout(code, "UNKNOWN")
        constant: Constant = Constant(layout, home.types.data[row], [], b"")
        constant.id = value
        if row > 0 and entries.is_record(row - 1) and entries.codes.data[row - 1] == _SETTYPE:
            constant.type_abbreviation = entries.kinds.data[row - 1]
        return constant

    @cython.cfunc
    def _value(self, value: Py_ssize_t) -> Any:
        if value >= self.scanner.module_count:
            return self.local_values[value - self.scanner.module_count]
        if self.module_values[value] is None:
            constant: Constant = self._constant(self.scanner.home_of(value), value)
            constant.is_local = False
            self.module_values[value] = constant
            if constant.layout.code in _CONSTANT_LAYOUTS:
                self.unfilled.append(constant)
        return self.module_values[value]

    @cython.cfunc
    def _fill_module_constants(self) -> cython.int:
        while self.unfilled:
            constant: Constant = self.unfilled.pop()
            row: Py_ssize_t = self.scanner.rows.data[constant.id]
            self._fill(constant, self.scanner.home_of(constant.id), row)
        return 0

    @cython.cfunc
    def _fill(self, operation: Operation, source: Labelled, index: Py_ssize_t) -> cython.int:
        entries: Entries = source.entries
        at: Py_ssize_t
        if len(self.buffer) < entries.count(index):
            self.buffer = bytearray(2 * entries.count(index))
        labels: bytearray = self.buffer
        operands: list[Any] = []
        for at in range(entries.starts.data[index], entries.starts.data[index + 1]):
            label: ulonglong = source.labels.data[at]
            role: ulonglong = _ROLES.data[label]
            if role == _FORWARD_TYPE:
                continue
            labels[len(operands)] = label
            if role >= _FIRST_VALUE_ROLE:
                value: Py_ssize_t = source.resolved.data[at]
                operands.append(self._value(value))
                if value < self.scanner.module_count:
                    self.module_uses.append(value)
            elif role == _BLOCK:
                operands.append(self.blocks[source.resolved.data[at]])
            else:
                operands.append(source.resolved.data[at])
        operation.operands, operation.labels = operands, self._labels(len(operands))
        operation.abbreviation = entries.kinds.data[index]
        return 0

    @cython.cfunc
    def _labels(self, count: Py_ssize_t) -> bytes:
        """The first labels in `buffer`. Most records have one of a few short sequences."""
        key: ulonglong = count
        index: Py_ssize_t
        if count >= 8:
            return bytes(self.buffer[:count])
        for index in range(count):
            key = key << 8 | self.buffer[index]
        slot: Py_ssize_t = key % _LABEL_CACHE_SIZE
        if self.label_keys.data[slot] != key:
            self.label_keys.data[slot], self.label_cache[slot] = key, bytes(self.buffer[:count])
        labels: bytes = self.label_cache[slot]
        return labels

    def _other(self, body: Any, index: Py_ssize_t, made: Any) -> Any:
        """An entry that is not about one instruction."""
        entries: Entries = self.scanner.body.entries
        if entries.is_block(index, _CONSTANTS_BLOCK):
            inner: Entries = self.scanner.constants.entries
            return Block(inner.block_id, inner.width, inner.defined)
        entry = to_entry(entries, index, dict(body.module.info_at(body.function.body_entry)))
        if isinstance(entry, Block) and entry.id != BlockId.USELIST:
            if entry.blocks():
                raise OpaqueBodyError(f"its block {entry.id} holds another")
            try:
                self._link(entry, made)
            except (IndexError, OverflowError):
                cause = f"block {entry.id} refers to a value that is not defined"
                raise entries.error(index, cause) from None
        return entry

    def _link(self, block: Block, made: Any) -> None:
        """Puts objects in place of the ids in a sub-block's records."""
        record: Record
        block_id: ulonglong = block.id
        known = metadata.LAYOUTS if block_id == BlockId.METADATA else ()
        is_names: bint = block_id == BlockId.VALUE_SYMTAB
        is_attachments: bint = block_id == BlockId.METADATA_ATTACHMENT
        for record in block.records():
            operands = record.operands
            code = record.code
            if is_names and code == symbols.ENTRY.code:
                operands[0] = self._value(operands[0])
            elif is_names and code == symbols.BBENTRY.code:
                operands[0] = self.blocks[operands[0]]
            elif is_attachments and code == metadata.ATTACHMENT.code:
                if len(operands) % 2:
                    instruction: Instruction = made[operands[0]]
                    instruction.attachments = (instruction.attachments or []) + operands[1:]
                    record.operands = [instruction]
            elif code not in known:
                raise OpaqueBodyError(
                    f"its block {block_id} holds record {code}, which bcpy does not know"
                )
            elif code == metadata.VALUE.code:
                operands[_METADATA_VALUE] = self._value(operands[_METADATA_VALUE])
            elif code in _OLD_NODES:
                for at in range(0, len(operands) - 1, 2):
                    if self.scanner.types.layout(operands[at]) not in (types.METADATA, types.VOID):
                        operands[at + 1] = self._value(operands[at + 1])
