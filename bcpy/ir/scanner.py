"""Numbers a body's values and works out their types, in flat arrays that the next body reuses."""

from __future__ import annotations

from bisect import bisect
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.errors import BitcodeError
from bcpy.ir import tables
from bcpy.ir.labeller import ABSENT, Labelled, Labeller, Program
from bcpy.ir.outline import Outline
from bcpy.ir.symbol_reader import Symbols
from bcpy.ir.symbols import Function
from bcpy.ir.types import TypeTable
from bcpy_schemas import constants, instructions, plan, types
from bcpy_schemas.bitstream import UNABBREVIATED, BlockId
from bcpy_schemas.fields import Role
from bcpy_schemas.instructions import Result
from bcpy_schemas.module import RELATIVE_VALUES_VERSION

_INSTRUCTIONS = cython.declare(Program, tables.INSTRUCTION_PROGRAM)
_CONSTANTS = cython.declare(Program, tables.CONSTANT_PROGRAM)
_IS_INSTRUCTION = cython.declare(Vector, tables.IS_INSTRUCTION)
_IS_TERMINATOR = cython.declare(Vector, tables.IS_TERMINATOR)
_RESULTS = cython.declare(Vector, tables.RESULTS)
_SOURCES = cython.declare(Vector, tables.SOURCES)

_ABSENT = cython.declare(ulonglong, ABSENT)
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_DECLAREBLOCKS = cython.declare(ulonglong, instructions.DECLAREBLOCKS.code)
_BUNDLE = cython.declare(ulonglong, instructions.OPERAND_BUNDLE.code)
_SETTYPE = cython.declare(ulonglong, constants.SETTYPE.code)
_INTEGER = cython.declare(ulonglong, constants.INTEGER.code)
_DATA = cython.declare(ulonglong, constants.DATA.code)
_ALLOCA_EXPLICIT_TYPE = cython.declare(ulonglong, instructions.ALLOCA_EXPLICIT_TYPE)

_VOID = cython.declare(ulonglong, types.VOID.code)
_VECTOR = cython.declare(ulonglong, types.VECTOR.code)

_NONE = cython.declare(ulonglong, int(Result.NONE))
_STATED = cython.declare(ulonglong, int(Result.STATED))
_SAME = cython.declare(ulonglong, int(Result.SAME))
_COMPARISON = cython.declare(ulonglong, int(Result.COMPARISON))
_ELEMENT = cython.declare(ulonglong, int(Result.ELEMENT))
_SHUFFLE = cython.declare(ulonglong, int(Result.SHUFFLE))
_MEMBER = cython.declare(ulonglong, int(Result.MEMBER))
_ADDRESS = cython.declare(ulonglong, int(Result.ADDRESS))
_STACK = cython.declare(ulonglong, int(Result.STACK))
_LOADED = cython.declare(ulonglong, int(Result.LOADED))
_EXCHANGE = cython.declare(ulonglong, int(Result.EXCHANGE))
_RETURNED = cython.declare(ulonglong, int(Result.RETURNED))

_TYPE = cython.declare(Py_ssize_t, plan.register("type"))
_MASK = cython.declare(Py_ssize_t, plan.register("mask"))
_BLOCKS = cython.declare(Py_ssize_t, plan.register("blocks"))
_POINTER = cython.declare(Py_ssize_t, plan.register("pointer"))
_IS_WEAK = cython.declare(Py_ssize_t, plan.register("is_weak"))
_ALIGNMENT = cython.declare(Py_ssize_t, plan.register("alignment"))
_ADDRESS_SPACE = cython.declare(Py_ssize_t, plan.register("address_space"))
_NUMBER_INDEX = cython.declare(ulonglong, plan.label("indices", Role.NUMBER))
_VALUE_INDEX = cython.declare(ulonglong, plan.label("indices", Role.TYPED_VALUE))


class Scanner:
    """Value ids run: globals, module constants, then a body's arguments, constants, instructions.

    After `scan`, `body` and `constants` hold `function`'s. `body.types` has the type of the value
    that each entry defines, or `ABSENT`; `signatures` has each call's function type, in order.
    `rows[id]` is the entry that defines a value.

    `uses[id]` counts a local value's uses, and `mentions` has the places among the body's operands
    that name a global. Debug data is in neither: it must not keep anything alive.
    """

    def __init__(self, module: Any) -> None:
        symbols: Symbols = module.symbols
        value: Py_ssize_t
        self.module = module
        self.outline = Outline(module)
        self.function: Function | None = None
        self.types: TypeTable = module.types
        self.labeller = Labeller(module.types, module.version >= RELATIVE_VALUES_VERSION)
        self.value_types = self.labeller.value_types
        self.uses, self.mentions = self.labeller.uses, self.labeller.mentions
        self.rows = Vector()
        self.stack_space = module.default_address_space("A")
        self.body, self.constants = Labelled(self.outline.body), Labelled(self.outline.constants)
        self.signatures = Vector()
        self.first_constant = self.first_instruction = self.block_count = 0
        self._make_room(symbols.rows.size)
        for value in range(symbols.rows.size):
            self._define(symbols.types.data[value], symbols.rows.data[value])
        self.global_count = self.value_types.size
        self.has_unknown_constants = False
        self.module_constants: list[Labelled] = []
        self.module_constant_starts: list[int] = []
        for index in module.entries.blocks(BlockId.CONSTANTS):
            self.module_constant_starts.append(self.value_types.size)
            block: Labelled = Labelled(module.read_block(index))
            self.module_constants.append(block)
            self.has_unknown_constants |= bool(self.outline.check_constants(block.entries, -1))
            self._scan_constants(block)
        self.module_count = self.value_types.size
        if self.labeller.value_limit > self.module_count:
            cause = f"value {self.labeller.value_limit - 1} is used but not defined"
            raise self.module_constants[0].entries.error(0, cause)

    def scan(self, function: Function, stored: bint = False) -> Any:
        """Returns why the body is opaque, or `None`. `stored` ignores the edits to it."""
        index: Py_ssize_t
        self.function = None
        if reason := self.outline.load(function, stored):
            return reason
        self.body.prepare()
        self.value_types.size = self.rows.size = self.uses.size = self.module_count
        self.mentions.size = self.labeller.forward_uses.size = 0
        self.labeller.value_limit = self.labeller.block_limit = self.signatures.size = 0
        self._make_room(self.types.parameter_count(function.value_type) + self.body.entries.size)
        for index in range(self.types.parameter_count(function.value_type)):
            self._define(self.types.parameter(function.value_type, index), 0)
        self.first_constant = self.first_instruction = self.value_types.size
        try:
            self._scan_records()
        except BitcodeError as error:
            if error.bit_offset is None:
                raise self.labeller.error(error.cause) from None
            raise
        self.function = None if stored else function
        return None

    def recall(self, function: Function) -> None:
        """Scans a body that is known not to be opaque, unless it was the last one."""
        if self.function is not function:
            self.scan(function)

    def home_of(self, value: Py_ssize_t) -> Any:
        """The block that holds a constant's record, and `None` for any other value."""
        if self.first_constant <= value < self.first_instruction:
            return self.constants
        if self.global_count <= value < self.module_count:
            if len(self.module_constants) == 1:
                return self.module_constants[0]
            return self.module_constants[bisect(self.module_constant_starts, value) - 1]
        return None

    def _scan_records(self) -> int:
        entries: Entries = self.body.entries
        index: Py_ssize_t
        declared: ulonglong = 0
        blocks: ulonglong = 0
        is_open: bint = False
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            self.body.types.data[index] = _ABSENT
            if entries.kinds.data[index] < _UNABBREVIATED:
                if index == self.outline.constants_row:
                    self._scan_constants(self.constants)
                    self.first_instruction = self.value_types.size
                    self._make_room(entries.size)
                continue
            is_use: bint = _IS_INSTRUCTION.data[code] != 0 or code == _BUNDLE
            self.labeller.use_weight = is_use
            self.labeller.mention_limit = self.global_count if is_use else 0
            self.labeller.label(_INSTRUCTIONS, self.body, index)
            if code == _DECLAREBLOCKS:
                declared = self.labeller.registers.data[_BLOCKS]
            elif _IS_INSTRUCTION.data[code]:
                is_open = not _IS_TERMINATOR.data[code]
                blocks += not is_open
                result: ulonglong = self._result(code, index)
                if result != _ABSENT:
                    self.body.types.data[index] = result
                    self._define(result, index)
        if is_open or blocks != declared or not blocks or self.labeller.block_limit > blocks:
            raise entries.error(0, f"a body that declares {declared} blocks has others")
        if self.labeller.value_limit > cython.cast(ulonglong, self.value_types.size):
            raise entries.error(0, f"value {self.labeller.value_limit - 1} is used but not defined")
        for index in range(self.labeller.forward_uses.size):
            self.uses.data[self.labeller.forward_uses.data[index]] += 1
        self.block_count = blocks
        return 0

    def _scan_constants(self, out: Labelled) -> int:
        entries: Entries = out.entries
        index: Py_ssize_t
        current: ulonglong = _ABSENT
        out.prepare()
        self._make_room(entries.size)
        self.labeller.use_weight, self.labeller.mention_limit = 1, 0
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            out.types.data[index] = _ABSENT
            if entries.kinds.data[index] < _UNABBREVIATED:
                continue
            if _CONSTANTS.knows(code):
                self.labeller.label(_CONSTANTS, out, index)
            if code == _SETTYPE:
                current = self.labeller.registers.data[_TYPE]
                continue
            if current == _ABSENT:
                current = self.types.integer(32)
            out.types.data[index] = current
            self._define(current, index)
        return 0

    def _make_room(self, count: Py_ssize_t) -> int:
        self.value_types.reserve(count)
        self.uses.reserve(count)
        return self.rows.reserve(count)

    def _define(self, type_id: ulonglong, row: Py_ssize_t) -> int:
        value: Py_ssize_t = self.value_types.size
        self.value_types.data[value], self.rows.data[value], self.uses.data[value] = type_id, row, 0
        self.value_types.size = self.rows.size = self.uses.size = value + 1
        return 0

    def _result(self, code: ulonglong, index: Py_ssize_t) -> int:
        rule: ulonglong = _RESULTS.data[code]
        if rule == _NONE:
            return _ABSENT
        if rule == _RETURNED:
            self.signatures.append(self.labeller.function_type)
            result: ulonglong = self.types.result(self.labeller.function_type)
            return _ABSENT if self.types.codes.data[result] == _VOID else result
        stated: ulonglong = self.labeller.registers.data[_TYPE]
        if rule == _STATED or (rule == _LOADED and stated != _ABSENT):
            return stated
        source: ulonglong = self.labeller.register_types.data[_SOURCES.data[code]]
        if rule in (_SAME, _EXCHANGE):
            if source == _ABSENT:  # an old atomic's operand, which comes later and has no type
                source = self.types.pointee(self.labeller.register_types.data[_POINTER])
            if rule == _SAME or self.labeller.registers.data[_IS_WEAK] == _ABSENT:
                return source
            return self.types.pair(source, self.types.integer(1))
        if rule == _COMPARISON:
            return self.types.shaped_like(source, self.types.integer(1))
        if rule == _ADDRESS:
            return self._address(source, index)
        if rule == _ELEMENT:
            return self.types.member(source, 0)
        if rule == _SHUFFLE:
            mask: ulonglong = self.labeller.register_types.data[_MASK]
            return self.types.shaped_like(mask, self.types.member(source, 0))
        if rule == _MEMBER:
            return self._indexed(source, index)
        if rule == _LOADED:
            return self.types.pointee(source)
        if rule != _STACK:
            return self.types.intern(types.TOKEN)
        if not self.labeller.registers.data[_ALIGNMENT] & _ALLOCA_EXPLICIT_TYPE:
            return stated
        space: ulonglong = self.labeller.registers.data[_ADDRESS_SPACE]
        return self.types.pointer_to(stated, self.stack_space if space == _ABSENT else space)

    def _indexed(self, source: ulonglong, index: Py_ssize_t) -> int:
        entries: Entries = self.body.entries
        at: Py_ssize_t
        for at in range(entries.starts.data[index], entries.starts.data[index + 1]):
            if self.body.labels.data[at] == _NUMBER_INDEX:
                source = self.types.member(source, self.body.resolved.data[at])
        return source

    def _address(self, source: ulonglong, index: Py_ssize_t) -> int:
        entries: Entries = self.body.entries
        at: Py_ssize_t
        shape: ulonglong = source
        pointer: ulonglong = self.types.scalar(source)
        has_vectors: bint = pointer != source
        pointee: ulonglong = _ABSENT
        for at in range(entries.starts.data[index], entries.starts.data[index + 1]):
            if self.body.labels.data[at] != _VALUE_INDEX:
                continue
            value: ulonglong = self.body.resolved.data[at]
            index_type: ulonglong = (
                self.value_types.data[value]
                if value < cython.cast(ulonglong, self.value_types.size)
                else self.body.resolved.data[at + 1]
            )
            if self.types.codes.data[index_type] == _VECTOR:
                shape, has_vectors = index_type, True
            if self.types.opaque_pointers:
                continue
            if pointee == _ABSENT:
                pointee = self.types.pointee(pointer)
            else:
                pointee = self.types.member(pointee, self._field_index(value))
        if pointee != _ABSENT:
            pointer = self.types.pointer_to(pointee, self.types.address_space(pointer))
        return self.types.shaped_like(shape, pointer) if has_vectors else pointer

    def _field_index(self, value: ulonglong) -> int:
        """A struct's index is a constant, or a vector of one constant. Other indices give 0."""
        home: Labelled = self.home_of(value)
        if home is None:
            return 0
        row: Py_ssize_t = self.rows.data[value]
        if home.entries.codes.data[row] == _INTEGER:
            return home.entries.operand(row, 0) >> 1
        return home.entries.operand(row, 0) if home.entries.codes.data[row] == _DATA else 0
