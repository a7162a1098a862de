"""Adds a declaration to a module.

Its id comes after the other globals' and before all constants, so the stored module is rewritten
with the new numbers, and takes the old one's place. Edits that were made before are kept.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from bcpy.bitstream.abbreviation import Abbreviation
from bcpy.bitstream.entries import RawBlock
from bcpy.bitstream.reader import BitReader
from bcpy.bitstream.top_level import HEADER_BYTES
from bcpy.bitstream.tree import Block, Record, write_block
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import RefusedError
from bcpy.ir.building import has_explicit_types
from bcpy.ir.module_writer import ModuleWriter
from bcpy.ir.renumbering import Renumbering
from bcpy.ir.symbols import Alias, Function, GlobalValue, GlobalVariable
from bcpy.text import encode, printable
from bcpy_schemas import module as schema
from bcpy_schemas import symbols
from bcpy_schemas.bitstream import FIRST_ABBREVIATION, BlockId, Encoding

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_AFTER_SYMBOLS = (BlockId.CONSTANTS, BlockId.METADATA, BlockId.VALUE_SYMTAB)
_VALUE_FIELDS = {
    GlobalVariable: ("initializer",),
    Function: ("prologue", "prefix", "personality"),
    Alias: ("target",),
}
_NEW_BLOCK_WIDTH = 4
_STRING_TABLE_WIDTH = 3
_ZERO_FIELDS = ("attributes", "alignment", "section", "visibility", "gc", "unnamed_addr")


def declare_function(module: Module, name: str, function_type: int) -> Function:
    """The function of that name and type, which is declared if the module lacks it.

    Declaring closes every open body. Functions, variables and call sites stay valid.
    """
    existing = next((each for each in module.globals if each.has_name and each.name == name), None)
    if isinstance(existing, Function) and existing.value_type == function_type:
        return existing
    if existing is not None:
        raise RefusedError(f"the module already has a @{printable(name)} of another type")
    module.types.parameter_count(function_type)
    if module.bodies.scanner.has_unknown_constants:
        raise RefusedError("a module with constants that bcpy does not know cannot be renumbered")
    if module.string_table is None and module.version >= schema.STRING_TABLE_VERSION:
        raise RefusedError("the file has no string table to hold a declaration's name")
    for function in module.function_list:
        function.close_body()
    renumbering = Renumbering(module.bodies.scanner, len(module.globals))
    writer = BitWriter()
    _DeclaringWriter(renumbering, writer, encode(name), function_type).run()
    stored = _read_back(module, writer)
    edited = {
        function: module.bodies.encode(partial(renumbering.write_body, function=function))
        for function in module.function_list
        if function.encoded
    }
    for function, encoded in edited.items():
        function.encoded = encoded
    if module.string_table is not None and module.version >= schema.STRING_TABLE_VERSION:
        module.string_table.added.extend(encode(name))
    disturbed = set(map(renumbering.moved, module.bodies.disturbed_values))
    module.adopt(*stored)
    module.bodies.disturbed_values = disturbed
    module.types.keep(len(module.types) - 1)
    return module.function_list[-1]


def string_table_block(strings: bytes) -> Block:
    blob = Abbreviation([(Encoding.LITERAL, symbols.BLOB.code), (Encoding.BLOB, 0)])
    record = Record(symbols.BLOB.code, [], FIRST_ABBREVIATION, strings)
    return Block(BlockId.STRTAB, _STRING_TABLE_WIDTH, [blob, record])


def _read_back(module: Module, writer: BitWriter) -> tuple[BitReader, RawBlock]:
    data = writer.finish()
    origin = module.reader.origin + 8 * (module.block.start - HEADER_BYTES)
    return BitReader(data, origin), module.block._replace(start=HEADER_BYTES, end=len(data))


class _DeclaringWriter(ModuleWriter):
    """Writes the module with the declaration. Its tables, summary and hash stay as stored."""

    def __init__(
        self, renumbering: Renumbering, writer: BitWriter, name: bytes, type_id: int
    ) -> None:
        super().__init__(renumbering.scanner.module, writer)
        self.renumbering = renumbering
        self.name = name
        self.type_id = type_id

    def _plan(self) -> None:
        module, entries, renumbering = self.module, self.module.entries, self.renumbering
        later = [index for block_id in _AFTER_SYMBOLS for index in entries.blocks(block_id)]
        place = module.globals[-1].entry + 1 if module.globals else min(later, default=entries.size)
        self.insertions[place] = [self._write_declaration]
        for symbol in module.globals:
            self._plan_symbol(symbol)
        for function in module.function_list:
            if function.is_defined:
                write = partial(renumbering.write_body, self.writer, function)
                self.actions[function.body_entry] = write
        blocks = entries.blocks(BlockId.CONSTANTS)
        labels = dict(zip(blocks, module.bodies.scanner.module_constants, strict=True))
        for index in blocks + entries.blocks(BlockId.METADATA) + entries.blocks(BlockId.USELIST):
            arguments = (self.writer, module.read_block(index), labels.get(index))
            self.actions[index] = partial(renumbering.write_block, *arguments)
        for index in entries.records(schema.VSTOFFSET.code):
            self.actions[index] = partial(self._write_offset, index)
        self._plan_names(place)

    def _plan_names(self, place: int) -> None:
        module = self.module
        tables = module.entries.blocks(BlockId.VALUE_SYMTAB)
        self.actions |= {index: partial(self._write_symbol_table, index) for index in tables}
        if module.version >= schema.STRING_TABLE_VERSION:
            return
        operands = symbols.ENTRY.build({"value": len(module.globals), "name": self.name})
        added = [Record(symbols.ENTRY.code, operands)]
        if tables:
            self.actions[tables[-1]] = partial(self._write_symbol_table, tables[-1], added)
        else:
            table = Block(BlockId.VALUE_SYMTAB, _NEW_BLOCK_WIDTH, added)
            self.insertions[place].append(partial(write_block, self.writer, table, {}))

    def _plan_symbol(self, symbol: GlobalValue) -> None:
        """An alias holds a value's id, and the others an id plus one."""
        names = _VALUE_FIELDS[type(symbol)]
        lowest = self.renumbering.first + (not isinstance(symbol, Alias))
        if moved := [name for name in names if symbol.field(name) >= lowest]:
            entries = self.module.entries
            operands = entries.operands_of(symbol.entry)
            for name in moved:
                operands[self.module.symbol_position(symbol.entry, name)] += 1
            code, abbreviation = entries.codes[symbol.entry], entries.kinds[symbol.entry]
            self.actions[symbol.entry] = partial(self.writer.record, code, operands, abbreviation)

    def _write_declaration(self) -> None:
        module = self.module
        address = module.types.pointer_to(self.type_id, module.default_address_space("P"))
        layout = schema.symbol_layouts(module.version).function
        fields = {
            "name_offset": sum(map(len, module.string_table or ())),
            "name_size": len(self.name),
            "type": self.type_id if has_explicit_types(module) else address,
            "calling_convention": 0,
            "is_declaration": 1,
            "linkage": schema.Linkage.EXTERNAL,
        }
        self.writer.record(layout.code, layout.build(fields | dict.fromkeys(_ZERO_FIELDS, 0)))
