# cython: wraparound=False
"""Makes the objects for a module's functions, variables and aliases."""

from __future__ import annotations

from functools import cache
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy import limits
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.errors import BitcodeError
from bcpy.ir.records import parse_all
from bcpy.ir.symbols import Alias, Function, GlobalValue, GlobalVariable
from bcpy.ir.types import TypeTable
from bcpy.text import decode
from bcpy_schemas import module as schema
from bcpy_schemas import symbols, types
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.layout import Layout

_POINTER = cython.declare(ulonglong, types.POINTER.code)
_EXPLICIT_TYPE_FLAG = cython.declare(ulonglong, schema.EXPLICIT_TYPE_FLAG)
_ADDRESS_SPACE_SHIFT = cython.declare(ulonglong, schema.ADDRESS_SPACE_SHIFT)
_ABSENT = cython.declare(Py_ssize_t, 1 << 30)


@cython.cclass
class _Positions:
    """Where one kind of record keeps the fields that every symbol needs."""

    name_offset: Py_ssize_t
    name_size: Py_ssize_t
    type: Py_ssize_t
    linkage: Py_ssize_t
    attributes: Py_ssize_t
    address_space: Py_ssize_t
    flags: Py_ssize_t
    calling_convention: Py_ssize_t
    is_declaration: Py_ssize_t
    is_function: bint
    is_variable: bint
    is_old_alias: bint
    is_ifunc: bint

    def __init__(self, layout: Layout, layouts: Any) -> None:
        self.is_function, self.is_variable = layout is layouts.function, layout is layouts.variable
        self.is_old_alias, self.is_ifunc = layout is layouts.old_alias, layout is layouts.ifunc
        found = layout.positions
        self.name_offset = found.get("name_offset", _ABSENT)
        self.name_size = found.get("name_size", _ABSENT)
        self.type = found["type"]
        self.linkage = found["linkage"]
        self.attributes = found.get("attributes", _ABSENT)
        self.address_space = found.get("address_space", _ABSENT)
        self.flags = found.get("flags", _ABSENT)
        self.calling_convention = found.get("calling_convention", _ABSENT)
        self.is_declaration = found.get("is_declaration", _ABSENT)


@cache
def _positions(version: int) -> list[Any]:
    """By record code, and `None` for a record that is no symbol."""
    layouts = schema.symbol_layouts(version)
    found = {each.code: _Positions(each, layouts) for each in layouts if each is not layouts.comdat}
    return [found.get(code) for code in range(max(found) + 1)]


class Symbols:
    """By value id: `rows` has each one's entry, `types` its address's type, `made` its object.

    Most variables are strings that no job looks at, so one with no attributes has `None` there,
    and is not among `variables`, until `make_all` is called.
    """

    def __init__(self, module: Any, strings: Any) -> None:
        self.module = module
        self.entries: Entries = module.entries
        self.table: TypeTable = module.types
        self.lists: list[Any] = module.attribute_table.lists
        self.strings: bytes = strings or b""
        self.has_string_table = module.version >= schema.STRING_TABLE_VERSION
        self.positions: list[Any] = _positions(module.version)
        self.program_space = module.default_address_space("P")
        room: Py_ssize_t = self.entries.size + 1
        self.rows, self.types = Vector((), room), Vector((), room)
        self.made: list[Any] = []
        self.functions: list[Any] = []
        self.variables: list[Any] = []
        self.has_unnamed = self.is_all_made = False
        if module.is_index:
            return
        if strings is None and self.has_string_table and self._has_any():
            raise BitcodeError("cut or damaged: the file ends before its string table", None)
        self._read()
        self._find_bodies()
        if self.has_unnamed:  # they are numbered after the variables
            self.make_all()

    def make_all(self) -> list[Any]:
        """Every symbol, in record order."""
        value: Py_ssize_t
        if self.is_all_made:
            return self.made
        self.is_all_made = True
        for value in range(self.rows.size):
            if self.made[value] is None:
                self.made[value] = self._make(value)
        self.variables = [each for each in self.made if type(each) is GlobalVariable]
        if not self.has_string_table:
            _name_from_symbol_table(self.module, self.made)
        if self.has_unnamed:
            _number_unnamed(self.made)
        return self.made

    def joined_names(self) -> bytes:
        """Those in the string table, in record order."""
        names = bytearray()
        value: Py_ssize_t
        for value in range(self.rows.size if self.has_string_table else 0):
            row: Py_ssize_t = self.rows.data[value]
            at: _Positions = self.positions[self.entries.codes.data[row]]
            start: Py_ssize_t = _field(self.entries, row, at.name_offset)
            names += self.strings[start : start + _field(self.entries, row, at.name_size)]
        return bytes(names)

    def adopt(self, fresh: Symbols) -> None:
        """Takes the records of a rewritten module, which has one more function at their end."""
        function: Function
        twin: Function
        declared = fresh.functions.pop()
        for function, twin in zip(self.functions, fresh.functions, strict=True):
            function.body_entry = twin.body_entry
        self.entries, self.strings = fresh.entries, fresh.strings
        self.rows, self.types = fresh.rows, fresh.types
        self.made.append(declared)
        self.functions.append(declared)

    def _has_any(self) -> bool:
        return any(at and self.entries.records(code) for code, at in enumerate(self.positions))

    def _read(self) -> int:
        """Checks every record, so that making an object later cannot fail."""
        entries: Entries = self.entries
        list_count: ulonglong = len(self.lists)
        code_count: ulonglong = len(self.positions)
        available: ulonglong = len(self.strings)
        names_left: ulonglong = limits.MAX_NAME_OVERLAP * available
        row: Py_ssize_t
        for row in range(entries.size):
            code: ulonglong = entries.codes.data[row]
            if code >= code_count or self.positions[code] is None or not entries.is_record(row):
                continue
            at: _Positions = self.positions[code]
            entries.operand(row, at.linkage)  # refuses a record that is too short
            list_id: ulonglong = _optional(entries, row, at.attributes, 0)
            if list_id >= list_count:
                raise entries.error(row, f"attribute list {list_id} is used but not defined")
            if self.has_string_table:
                start: ulonglong = _field(entries, row, at.name_offset)
                size: ulonglong = _field(entries, row, at.name_size)
                if start > available or size > available - start or size > names_left:
                    raise entries.error(row, "a name does not fit in the string table")
                names_left -= size
            self.rows.append(row)
            self.types.append(self._address_type(at, row))
            is_needed: bint = list_id != 0 or not at.is_variable or not self.has_string_table
            self.made.append(self._make(self.rows.size - 1) if is_needed else None)
        constants = entries.blocks(BlockId.CONSTANTS)
        if self.made and constants and constants[0] < self.rows.data[self.rows.size - 1]:
            cause = "bcpy cannot read a symbol that follows the constants"
            raise entries.error(self.rows.data[self.rows.size - 1], cause)
        return 0

    def _states_address(self, at: Any, row: Py_ssize_t) -> bool:
        """Whether its record has the type of its address, as old ones do, or else its own."""
        positions: _Positions = at
        if positions.is_function:
            return self.table.code(_field(self.entries, row, positions.type)) == _POINTER
        if positions.is_variable:
            return not _field(self.entries, row, positions.flags) & _EXPLICIT_TYPE_FLAG
        return positions.is_old_alias

    def _address_type(self, at: Any, row: Py_ssize_t) -> int:
        positions: _Positions = at
        stated: ulonglong = _field(self.entries, row, positions.type)
        if self._states_address(at, row):
            self.table.pointee(stated)
            return stated
        self.table.check(stated)
        space: ulonglong = _optional(self.entries, row, positions.address_space, self.program_space)
        if positions.is_variable:
            space = _field(self.entries, row, positions.flags) >> _ADDRESS_SPACE_SHIFT
        return self.table.pointer_to(stated, space)

    def _make(self, value: Py_ssize_t) -> GlobalValue:
        entries: Entries = self.entries
        row: Py_ssize_t = self.rows.data[value]
        at: _Positions = self.positions[entries.codes.data[row]]
        list_id: Py_ssize_t = _optional(entries, row, at.attributes, 0)
        symbol: GlobalValue
        function: Function
        if at.is_function:
            symbol = function = Function.__new__(Function)  # cheaper than calling the class
            function.start_function(self.module, self.lists, list_id)
            function.calling_convention = _field(entries, row, at.calling_convention)
            self.functions.append(function)
        elif at.is_variable:
            symbol = GlobalVariable(self.module, self.lists, list_id)
            self.variables.append(symbol)
        else:
            symbol = alias = Alias(self.module, self.lists, list_id)
            alias.is_ifunc = at.is_ifunc
        symbol.id, symbol.entry, symbol.type = value, row, self.types.data[value]
        symbol.value_type = _field(entries, row, at.type)
        if self._states_address(at, row):
            symbol.value_type = self.table.pointee(symbol.type)
        symbol.stored_linkage = _field(entries, row, at.linkage)
        if self.has_string_table:
            start: Py_ssize_t = _field(entries, row, at.name_offset)
            stop: Py_ssize_t = start + _field(entries, row, at.name_size)
            symbol.name = self.strings[start:stop].decode("utf-8", "surrogateescape")
            symbol.has_name = stop > start
        self.has_unnamed |= not symbol.has_name
        return symbol

    def _find_bodies(self) -> int:
        entries: Entries = self.entries
        bodies: Vector = Vector(entries.blocks(BlockId.FUNCTION))
        defined: Py_ssize_t = 0
        size = self.module.block.end - self.module.block.start
        parameters_left: Py_ssize_t = limits.MAX_PARAMETERS + limits.MAX_PARAMETERS_PER_BYTE * size
        function: Function
        for function in self.functions:
            row: Py_ssize_t = function.entry
            at: _Positions = self.positions[entries.codes.data[row]]
            if not _field(entries, row, at.is_declaration):
                if defined == bodies.size:
                    raise entries.error(row, "a defined function has no body")
                function.body_entry = bodies.data[defined]
                defined += 1
            parameters_left -= self.table.parameter_count(function.value_type)
            if parameters_left < 0:
                raise entries.error(row, "the functions have more parameters than the limit")
        if defined < bodies.size:
            raise entries.error(bodies[defined], "a body belongs to no function")
        return 0


def _field(entries: Entries, row: Py_ssize_t, position: Py_ssize_t) -> int:
    """One that the record has. `_read` checks for the linkage, and only trailing ones follow it."""
    number: ulonglong = entries.operands.data[entries.starts.data[row] + position]
    return number


def _optional(entries: Entries, row: Py_ssize_t, position: Py_ssize_t, default: ulonglong) -> int:
    count: Py_ssize_t = entries.starts.data[row + 1] - entries.starts.data[row]
    return _field(entries, row, position) if position < count else default


def _name_from_symbol_table(module: Any, found: list[Any]) -> None:
    for index in module.entries.blocks(BlockId.VALUE_SYMTAB):
        entries = module.read_block(index)
        for entry in parse_all(symbols.ENTRY, entries) + parse_all(symbols.FNENTRY, entries):
            if entry.value >= len(found):
                raise module.entries.error(index, f"symbol {entry.value} is named but not defined")
            found[entry.value].name = decode(entry.name)
            found[entry.value].has_name = bool(entry.name)


def _number_unnamed(found: list[Any]) -> None:
    symbol: GlobalValue
    unnamed = []
    for symbol in found:
        if not symbol.has_name:
            unnamed.append(symbol)
    unnamed.sort(key=_numbering_rank)
    for number, symbol in enumerate(unnamed):
        symbol.name = str(number)


def _numbering_rank(symbol: GlobalValue) -> tuple[bool, bool, bool]:
    """LLVM numbers variables, then aliases, then ifuncs, then functions."""
    is_alias = isinstance(symbol, Alias)
    return isinstance(symbol, Function), is_alias, isinstance(symbol, Alias) and symbol.is_ifunc
