"""Gives stored records new value ids: after a declaration is added, or instructions are erased."""

from __future__ import annotations

from bisect import bisect
from itertools import accumulate, pairwise
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import DROPPED, Entries
from bcpy.bitstream.vector import Vector
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import RefusedError
from bcpy.ir import tables
from bcpy.ir.labeller import ABSENT, Labelled, stored_reference
from bcpy.ir.metadata import value_positions
from bcpy.ir.scanner import Scanner
from bcpy_schemas import metadata, symbols
from bcpy_schemas.bitstream import ENTER_BLOCK, UNABBREVIATED, BlockId
from bcpy_schemas.fields import Role

_ROLES = cython.declare(Vector, tables.ROLES)
_ID_MASK = cython.declare(ulonglong, 0xFFFFFFFF)
_ENTER_BLOCK = cython.declare(ulonglong, ENTER_BLOCK)
_RELATIVE_METADATA = cython.declare(ulonglong, int(Role.RELATIVE_METADATA))
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_DROPPED = cython.declare(ulonglong, DROPPED)
_ABSENT = cython.declare(ulonglong, ABSENT)
_CONSTANTS = cython.declare(ulonglong, int(BlockId.CONSTANTS))
_METADATA = cython.declare(ulonglong, int(BlockId.METADATA))
_NAMES = cython.declare(ulonglong, int(BlockId.VALUE_SYMTAB))
_USE_LISTS = cython.declare(ulonglong, int(BlockId.USELIST))
_HOLDING_VALUES = {each.code for each in (metadata.VALUE, metadata.OLD_NODE, metadata.OLD_FN_NODE)}


class Renumbering:
    """It writes blocks with the new ids, and leaves the module as it is.

    Each value from `first` on gets its id from `new_ids`, or while that is empty, goes up by one.
    """

    def __init__(self, scanner: Scanner, first: ulonglong) -> None:
        self.scanner = scanner
        self.first = first
        self.new_ids = Vector()

    def moved(self, value: ulonglong) -> int:
        if value < self.first:
            return value
        new: ulonglong = self.new_ids.data[value - self.first] if self.new_ids.size else value + 1
        return new

    def write_body(self, writer: BitWriter, function: Any) -> None:
        scanner: Scanner = self.scanner
        index: Py_ssize_t
        first: Py_ssize_t = 0
        if reason := scanner.scan(function):
            raise _unknown(reason)
        entries: Entries = scanner.body.entries
        self.move_operands(entries, scanner.body, scanner.first_instruction)
        writer.enter(entries.block_id, entries.width, entries.inherited)
        for index in range(entries.size):
            if entries.kinds.data[index] == _ENTER_BLOCK:
                writer.copy(entries, first, index)
                first = index + 1
                block = entries.source.read_child(entries, index, scanner.outline.info)
                self.write_block(writer, block, scanner.constants)
        writer.copy(entries, first, entries.size)
        writer.leave()

    def write_block(self, writer: BitWriter, entries: Entries, labels: Any = None) -> None:
        """A block of constants needs the `labels` that the scanner gave it."""
        row: Py_ssize_t
        if entries.block_id == _CONSTANTS:
            self.move_operands(entries, labels, self.first)
        elif entries.block_id == _METADATA:
            self._move_metadata(entries)
        elif entries.block_id == _NAMES:
            for row in entries.records(symbols.ENTRY.code):
                self._move(entries, row, 0)
        elif entries.block_id == _USE_LISTS:
            for row in entries.records(symbols.USELIST_VALUE.code):
                self._move(entries, row, max(entries.count(row) - 1, 0))
        writer.copy_block(entries)

    def _move(self, entries: Entries, row: Py_ssize_t, position: Py_ssize_t) -> int:
        value: ulonglong = entries.operand(row, position) & _ID_MASK
        return entries.set_operand(row, position, self.moved(value))

    def move_operands(self, entries: Entries, labelled: Labelled, next_id: ulonglong) -> int:
        """`next_id` is the id of the first value that the block defines."""
        is_relative: bint = self.scanner.labeller.is_relative
        row: Py_ssize_t
        at: Py_ssize_t
        for row in range(entries.size):
            if entries.kinds.data[row] < _UNABBREVIATED or entries.edited.data[row] == _DROPPED:
                next_id += labelled.types.data[row] != _ABSENT
                continue
            new_next_id: ulonglong = self.moved(next_id)
            for at in range(entries.starts.data[row], entries.starts.data[row + 1]):
                role: ulonglong = _ROLES.data[labelled.labels.data[at]]
                if role < _RELATIVE_METADATA:
                    continue
                target: ulonglong = labelled.resolved.data[at]
                if role != _RELATIVE_METADATA:
                    target = self.moved(target)
                stored: ulonglong = stored_reference(role, target, new_next_id, is_relative)
                if stored != entries.operands.data[at] & _ID_MASK:
                    entries.operands.data[at], entries.edited.data[row] = stored, True
            next_id += labelled.types.data[row] != _ABSENT
        return 0

    def _move_metadata(self, entries: Entries) -> None:
        places = metadata_values(self.scanner.types, entries)
        if places is None:
            raise _unknown("it holds metadata that bcpy does not know")
        for row, position in places:
            self._move(entries, row, position)
        rows = list(dict(places))
        for row in entries.records(metadata.INDEX_OFFSET.code):
            _mend_index(entries, row, rows)


def metadata_values(table: Any, entries: Entries) -> list[tuple[int, int]] | None:
    """The row and position of each value in a metadata block. `None` if a record is unknown."""
    row: Py_ssize_t
    places = []
    for row in range(entries.size):
        if not entries.is_record(row):
            continue
        code = entries.codes[row]
        if code not in metadata.LAYOUTS:
            return None
        if code in _HOLDING_VALUES:
            places += [(row, at) for at in value_positions(table, code, entries.operands_of(row))]
    return places


def _mend_index(entries: Entries, offset_row: int, edited: list[int]) -> None:
    """The index counts bits from the end of its offset record, and an edited record may grow."""
    trial = BitWriter()
    trial.enter(entries.block_id, entries.width, entries.inherited)
    origin = entries.offsets[offset_row + 1]
    ends, positions = [], []
    first = 0
    for row in [offset_row] + [row for row in edited if row > offset_row]:
        trial.copy(entries, first, row + 1)
        first = row + 1
        ends.append(entries.offsets[first] - origin)
        positions.append(trial.position)

    def moved(distance: int) -> int:
        at = bisect(ends, distance) - 1
        return positions[at] - positions[0] + distance - ends[at]

    low, high = entries.operand(offset_row, 0), entries.operand(offset_row, 1)
    high, low = divmod(moved(high << 32 | low), 1 << 32)
    entries.set_operand(offset_row, 0, low)
    entries.set_operand(offset_row, 1, high & _ID_MASK)
    for row in entries.records(metadata.INDEX.code):
        places = [0] + [moved(each) for each in accumulate(entries.operands_of(row))]
        for position, (before, place) in enumerate(pairwise(places)):
            entries.set_operand(row, position, (place - before) & _ID_MASK)


def _unknown(reason: str) -> RefusedError:
    return RefusedError(f"the module's values cannot be renumbered for a new declaration: {reason}")
