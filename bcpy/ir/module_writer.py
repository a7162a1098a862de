"""Writes a module: re-encodes what changed, copies the rest, and mends offsets and the hash."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from struct import Struct
from typing import TYPE_CHECKING, Any

import cython
from cython import Py_ssize_t, ulonglong

from bcpy.bitstream.entries import Entries, RawBlock
from bcpy.bitstream.vector import Vector
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import RefusedError
from bcpy.ir import changes
from bcpy.ir.attribute_writer import AttributeWriter
from bcpy.ir.symbols import CallSite, Function, GlobalVariable
from bcpy.text import printable
from bcpy_schemas import module as schema
from bcpy_schemas import symbols
from bcpy_schemas.bitstream import FIRST_ABBREVIATION, BlockId, Encoding

if TYPE_CHECKING:
    from bcpy.bitstream.tree import Record

_FNENTRY = cython.declare(ulonglong, symbols.FNENTRY.code)
_FNENTRY_VALUE = cython.declare(Py_ssize_t, symbols.FNENTRY.position("value"))
_FNENTRY_OFFSET = cython.declare(Py_ssize_t, symbols.FNENTRY.position("offset"))
_USELIST_VALUE = symbols.USELIST_VALUE.code
_WORD_MASK = cython.declare(ulonglong, 0xFFFFFFFF)
_HASH_WORDS = Struct(">5I")


class ModuleWriter:
    """`actions` says how to write each of the module block's entries that is not just copied."""

    def __init__(self, module: Any, writer: BitWriter) -> None:
        self.module = module
        self.scratch: Entries | None = None
        self.writer = writer
        self.actions: dict[int, Callable[[], object]] = {}
        self.insertions: dict[int, list[Callable[[], object]]] = {}
        self.file_ids = Vector()
        self.disturbed_values: set[int] = set()
        self.body_starts = Vector()
        self.first_word = 0
        self.offset_mark: int | None = None

    def run(self) -> None:
        """Writes the module block. Its identification block must have been copied just before."""
        module, writer = self.module, self.writer
        self._plan()
        writer.enter(BlockId.MODULE, module.block.width, [])
        self.first_word = writer.size
        self.body_starts = writer.watch(BlockId.FUNCTION)
        first = 0
        for index in sorted({*self.actions, *self.insertions}):
            writer.copy(module.entries, first, index)
            for action in self.insertions.get(index, ()):
                action()
            first = index
            if index in self.actions:
                self.actions[index]()
                first += 1
        writer.copy(module.entries, first, module.entries.size)
        writer.leave()

    def _plan(self) -> None:
        module, entries = self.module, self.module.entries
        function: Function
        has_new_bodies = changes.commit_bodies(module)
        attributes = AttributeWriter(module, *changes.list_usage(module))
        self.file_ids = Vector(attributes.file_ids)
        self._plan_attributes(attributes)
        self._plan_symbols()
        if has_new_bodies:
            module.types.keep(len(module.types) - 1)
            self._plan_use_lists()
        if module.types.kept_count > module.types.stored_count:
            for index in entries.blocks(BlockId.TYPE):
                self.actions[index] = partial(module.types.write, self.writer)
        is_disturbed: cython.bint = bool(self.disturbed_values)
        for function in module.function_list:
            has_stale_lists: cython.bint = function.calls_edited and self._has_stale_lists(function)
            if has_stale_lists or (is_disturbed and self._has_stale_orders(function)):
                self.actions[function.body_entry] = partial(self._write_body, function)
            elif function.encoded is not None:
                width = entries.operand(function.body_entry, 0)
                self.actions[function.body_entry] = partial(
                    self.writer.add_block, BlockId.FUNCTION, width, function.encoded
                )
        for index in entries.records(schema.VSTOFFSET.code):
            self.actions[index] = partial(self._write_offset, index)
        for index in entries.blocks(BlockId.VALUE_SYMTAB):
            self.actions[index] = partial(self._write_symbol_table, index)
        for index in module.summary_entries:
            from bcpy.ir.summary import write_summary

            self.actions[index] = partial(write_summary, self.writer, module, index)
        for index in entries.records(schema.HASH.code):
            self.actions[index] = partial(self._write_hash, index)

    def _has_stale_lists(self, function: Function) -> bool:
        file_ids: Vector = self.file_ids
        site: CallSite
        for site in function.last_survey().calls:
            if site.written_list_id != file_ids.data[site.list_id]:
                return True
        return False

    def _has_stale_orders(self, function: Function) -> bool:
        if function.last_survey().use_lists is None:
            return False
        info = self.module.info_at(function.body_entry)
        return any(
            self._stale_orders(reader.read(RawBlock(BlockId.USELIST, *extent), info, self.scratch))
            for reader, *extent in function.survey.use_lists or ()
        )

    def _stale_orders(self, entries: Entries) -> list[int]:
        """The rows that order the uses of a value whose uses have changed, in any body."""
        disturbed: set[int] = self.disturbed_values
        row: Py_ssize_t
        return [
            row
            for row in entries.records(_USELIST_VALUE)
            if entries.count(row) and entries.operand(row, entries.count(row) - 1) in disturbed
        ]

    def _plan_attributes(self, attributes: AttributeWriter) -> None:
        if not attributes.is_changed:
            return
        entries = self.module.entries
        groups = entries.blocks(BlockId.PARAMATTR_GROUP)
        lists = entries.blocks(BlockId.PARAMATTR)
        write_groups = partial(attributes.write_groups, self.writer)
        write_lists = partial(attributes.write_lists, self.writer)
        # A reader resolves groups as it reads the lists, and types as it reads the groups.
        first_symbol = self.module.symbols.rows[0]
        after_types = min(entries.blocks(BlockId.TYPE)[0] + 1, first_symbol)
        if groups and lists and (groups[0] >= after_types or not attributes.adds_types):
            self.actions |= {groups[0]: write_groups, lists[0]: write_lists}
            return
        self.actions |= dict.fromkeys(groups + lists, _skip)
        place = lists[0] if lists else after_types
        place = max(place, after_types) if attributes.adds_types else place
        self.insertions[place] = [write_groups, write_lists]

    def _plan_symbols(self) -> None:
        module = self.module
        entries: Entries = module.entries
        file_ids: Vector = self.file_ids
        layouts = schema.symbol_layouts(module.version)
        function: Function
        position: Py_ssize_t = layouts.function.position("attributes")
        for function in module.function_list:
            entries.set_operand(function.entry, position, file_ids.data[function.list_id])
        position = layouts.variable.position("attributes")
        variable: GlobalVariable
        for variable in module.symbols.variables:
            if position < entries.count(variable.entry):
                entries.set_operand(variable.entry, position, file_ids.data[variable.list_id])
            elif variable.list_id:
                self.actions[variable.entry] = partial(self._write_longer, variable, position)

    def _plan_use_lists(self) -> None:
        module = self.module
        self.disturbed_values, self.scratch = module.bodies.disturbed_values, Entries()
        for index in module.entries.blocks(BlockId.USELIST):
            self.actions[index] = partial(self._write_use_lists, module.read_block(index))

    def _write_longer(self, variable: Any, position: int) -> None:
        """A short record's missing fields read as zero, so zeros fill the gap."""
        if variable.stored_linkage in schema.IMPLYING_LINKAGES:
            name = printable(variable.name)
            raise RefusedError(f"the record of @{name} is of a form too old to hold attributes")
        entries = self.module.entries
        operands = entries.operands_of(variable.entry)
        operands += [0] * (position - len(operands)) + [self.file_ids[variable.list_id]]
        self.writer.record(entries.codes[variable.entry], operands)

    def _write_body(self, function: Function) -> None:
        writer: BitWriter = self.writer
        file_ids: Vector = self.file_ids
        entries: Entries = self.module.bodies.entries(function)
        position: Py_ssize_t = self.module.bodies.ATTRIBUTES_POSITION
        site: CallSite
        for site in function.survey.calls:
            entries.set_operand(site.entry, position, file_ids.data[site.list_id])
        writer.enter(entries.block_id, entries.width, entries.inherited)
        first: Py_ssize_t = 0
        if self.disturbed_values:
            info = self.module.info_at(function.body_entry)
            for index in entries.blocks(BlockId.USELIST):
                writer.copy(entries, first, index)
                self._write_use_lists(entries.source.read_child(entries, index, info))
                first = index + 1
        writer.copy(entries, first, entries.size)
        writer.leave()

    def _write_use_lists(self, entries: Entries) -> None:
        stale = self._stale_orders(entries)
        for row in stale:
            entries.drop(row)
        if len(stale) < entries.size:
            self.writer.copy_block(entries)

    def _write_offset(self, index: int) -> None:
        entries = self.module.entries
        choice = entries.kinds[index] - FIRST_ABBREVIATION
        fields = entries.defined[choice].operands[1:] if choice >= 0 else ()
        if fields != ((Encoding.FIXED, 32),):
            raise RefusedError("the module stores its symbol table's offset in an unknown way")
        self.writer.record(schema.VSTOFFSET.code, entries.operands_of(index), entries.kinds[index])
        self.offset_mark = self.writer.mark()

    def _write_symbol_table(self, index: int, added: Sequence[Record] = ()) -> None:
        """Each offset moves by as many words as its block has moved within the module."""
        module = self.module
        writer: BitWriter = self.writer
        parent: Entries = module.entries
        table: Entries = module.read_block(index)
        body_starts: Vector = self.body_starts
        moved: Py_ssize_t = self.first_word - module.block.start // 4
        shifts: Vector = Vector()  # by value id; a move back wraps around
        shifts.reserve(len(module.symbols.made))
        function: Function
        row: Py_ssize_t = 0
        for function in module.function_list:
            if function.body_entry >= 0 and row < body_starts.size:
                old: Py_ssize_t = parent.operand(function.body_entry, 1) >> 2
                new: Py_ssize_t = body_starts.data[row]
                shifts.data[function.id] = (new - old - moved) & _WORD_MASK
                row += 1
        for row in range(table.size):
            if table.is_record(row) and table.codes.data[row] == _FNENTRY:
                value: ulonglong = table.operand(row, _FNENTRY_VALUE)
                if value >= cython.cast(ulonglong, shifts.capacity):
                    raise table.error(row, f"symbol {value} has an offset but is not defined")
                offset: ulonglong = table.operand(row, _FNENTRY_OFFSET) & _WORD_MASK
                table.set_operand(row, _FNENTRY_OFFSET, (offset + shifts.data[value]) & _WORD_MASK)
        writer.enter(table.block_id, table.width, table.inherited)
        if self.offset_mark is not None:
            stored = parent.operand(parent.records(schema.VSTOFFSET.code)[-1], 0)
            shift = writer.size - parent.block(index).start // 4 - moved
            writer.patch(self.offset_mark, (stored + shift) & _WORD_MASK)
        writer.copy(table, 0, table.size)
        for record in added:
            writer.record(record.code, record.operands)
        writer.leave()

    def _write_hash(self, index: int) -> None:
        """LLVM's own recipe, so that the linker's cache sees a new module."""
        from hashlib import sha1

        digest = sha1(self.module.symbols.joined_names(), usedforsecurity=False)
        for piece in self.writer.pieces(self.first_word):
            digest.update(piece)
        words = _HASH_WORDS.unpack(digest.digest())
        self.writer.record(schema.HASH.code, words, self.module.entries.kinds[index])


def _skip() -> None:
    """The entry is written elsewhere."""
