"""Makes the objects for a module's functions, variables and aliases."""

from __future__ import annotations

from functools import cache
from typing import Any

import cython
from cython import Py_ssize_t, ulonglong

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

    def __init__(self, layout: Layout) -> None:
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
def _positions(version: int) -> dict[int, Any]:
    layouts = schema.symbol_layouts(version)
    return {each.code: _Positions(each) for each in layouts if each is not layouts.comdat}


def of_class(symbols: list[Any], wanted: Any) -> list[Any]:
    return [symbol for symbol in symbols if type(symbol) is wanted]


def read_symbols(module: Any, string_table: bytes | None) -> list[Any]:
    """In record order, so that each one's index is its value id."""
    if module.is_index:
        return []
    entries: Entries = module.entries
    table: TypeTable = module.types
    lists: list[Any] = module.attribute_table.lists
    layouts = schema.symbol_layouts(module.version)
    function_code: ulonglong = layouts.function.code
    variable_code: ulonglong = layouts.variable.code
    positions: dict[int, Any] = _positions(module.version)
    program_space: ulonglong = module.default_address_space("P")
    bodies: Vector = Vector(entries.blocks(BlockId.FUNCTION))
    defined: Py_ssize_t = 0
    size = module.block.end - module.block.start
    parameters_left: Py_ssize_t = limits.MAX_PARAMETERS + limits.MAX_PARAMETERS_PER_BYTE * size
    found: list[Any] = []
    index: Py_ssize_t
    symbol: GlobalValue
    function: Function
    for index in range(entries.size):
        code: ulonglong = entries.codes.data[index]
        at: _Positions = positions.get(code) if entries.is_record(index) else None  # type: ignore[assignment]
        if at is None:
            continue
        stated: ulonglong = entries.operand(index, at.type)
        space: ulonglong = _optional(entries, index, at.address_space, program_space)
        list_id: ulonglong = _optional(entries, index, at.attributes, 0)
        if list_id >= cython.cast(ulonglong, len(lists)):
            raise entries.error(index, f"attribute list {list_id} is used but not defined")
        is_address: cython.bint
        if code == function_code:
            symbol = function = Function(module, lists, list_id)
            function.calling_convention = entries.operand(index, at.calling_convention)
            if not entries.operand(index, at.is_declaration):
                if defined == bodies.size:
                    raise entries.error(index, "a defined function has no body")
                function.body_entry = bodies.data[defined]
                defined += 1
            is_address = table.code(stated) == _POINTER
        elif code == variable_code:
            symbol = GlobalVariable(module, lists, list_id)
            flags: ulonglong = entries.operand(index, at.flags)
            is_address = not flags & _EXPLICIT_TYPE_FLAG
            space = flags >> _ADDRESS_SPACE_SHIFT
        else:
            symbol = alias = Alias(module, lists, list_id)
            alias.is_ifunc = code == layouts.ifunc.code
            is_address = code == layouts.old_alias.code
        table.code(stated)
        symbol.value_type = table.pointee(stated) if is_address else stated
        symbol.type = stated if is_address else table.pointer_to(stated, space)
        if code == function_code:
            parameters_left -= table.parameter_count(symbol.value_type)
            if parameters_left < 0:
                raise entries.error(index, "the functions have more parameters than the limit")
        symbol.id, symbol.entry = len(found), index
        symbol.stored_linkage = entries.operand(index, at.linkage)
        found.append(symbol)
    if defined < bodies.size:
        raise entries.error(bodies[defined], "a body belongs to no function")
    constants = entries.blocks(BlockId.CONSTANTS)
    if found and constants and constants[0] < symbol.entry:
        raise entries.error(symbol.entry, "bcpy cannot read a symbol that follows the constants")
    if module.version < schema.STRING_TABLE_VERSION:
        _name_from_symbol_table(module, found)
    elif found:
        _name_from_string_table(entries, found, positions[function_code], string_table)
    _number_unnamed(found)
    return found


@cython.cfunc
def _optional(
    entries: Entries, index: Py_ssize_t, position: Py_ssize_t, default: ulonglong
) -> ulonglong:
    return entries.operand(index, position) if position < entries.count(index) else default


def _name_from_string_table(
    entries: Entries, found: list[Any], at: _Positions, strings: bytes | None
) -> None:
    if strings is None:
        raise BitcodeError("cut or damaged: the file ends before its string table", None)
    available: ulonglong = len(strings)
    total: ulonglong = 0
    allowed: ulonglong = limits.MAX_NAME_OVERLAP * available
    symbol: GlobalValue
    for symbol in found:
        start: ulonglong = entries.operand(symbol.entry, at.name_offset)
        size: ulonglong = entries.operand(symbol.entry, at.name_size)
        total += size
        if start > available or size > available - start or total > allowed:
            raise entries.error(symbol.entry, "a name does not fit in the string table")
        symbol.name = strings[start : start + size].decode("utf-8", "surrogateescape")
        symbol.has_name = size > 0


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
