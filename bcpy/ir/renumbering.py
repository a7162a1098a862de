"""Makes room for one more global: every constant's and every local value's id goes up by one."""

from __future__ import annotations

from bisect import bisect
from itertools import accumulate, pairwise
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import RefusedError
from bcpy.ir import scanner as scanning
from bcpy.ir.labeller import Labelled
from bcpy.ir.metadata import value_positions
from bcpy.ir.scanner import Scanner
from bcpy_schemas import metadata, symbols
from bcpy_schemas.bitstream import ENTER_BLOCK, BlockId
from bcpy_schemas.fields import Role

_ROLES = cython.declare(Vector, scanning.ROLES)
_ID_MASK = cython.declare(ulonglong, 0xFFFFFFFF)
_ENTER_BLOCK = cython.declare(ulonglong, ENTER_BLOCK)
_RELATIVE_METADATA = cython.declare(ulonglong, int(Role.RELATIVE_METADATA))
_SIGNED_VALUE = cython.declare(ulonglong, int(Role.SIGNED_VALUE))
_ABSOLUTE_VALUE = cython.declare(ulonglong, int(Role.ABSOLUTE_VALUE))
_HOLDING_VALUES = (metadata.VALUE, metadata.OLD_NODE, metadata.OLD_FN_NODE)


class Renumbering:
    """It writes blocks with the new ids, and leaves the module as it is."""

    def __init__(self, module: Any) -> None:
        self.module = module
        self.first: int = len(module.globals)

    def moved(self, value: int) -> int:
        return value + (value >= self.first)

    def write_body(self, writer: BitWriter, function: Any) -> None:
        scanner: Scanner = self.module.bodies.scanner
        index: Py_ssize_t
        first: Py_ssize_t = 0
        if reason := scanner.scan(function):
            raise _unknown(reason)
        entries: Entries = scanner.body.entries
        self._move_operands(entries, scanner.body)
        info = self.module.info_at(function.body_entry)
        writer.enter(entries.block_id, entries.width, entries.inherited)
        for index in range(entries.size):
            if entries.kinds.data[index] == _ENTER_BLOCK:
                writer.copy(entries, first, index)
                first = index + 1
                self.write_block(
                    writer, entries.source.read_child(entries, index, info), scanner.constants
                )
        writer.copy(entries, first, entries.size)
        writer.leave()

    def write_block(self, writer: BitWriter, entries: Entries, labels: Any = None) -> None:
        """A block of constants needs the `labels` that the scanner gave it."""
        row: Py_ssize_t
        if entries.block_id == BlockId.CONSTANTS:
            self._move_operands(entries, labels)
        elif entries.block_id == BlockId.METADATA:
            self._move_metadata(entries)
        elif entries.block_id == BlockId.VALUE_SYMTAB:
            for row in entries.records(symbols.ENTRY.code):
                self._move(entries, row, 0)
        elif entries.block_id == BlockId.USELIST:
            for row in entries.records(symbols.USELIST_VALUE.code):
                self._move(entries, row, max(entries.count(row) - 1, 0))
        writer.copy_block(entries)

    def _move(self, entries: Entries, row: Py_ssize_t, position: Py_ssize_t) -> None:
        entries.set_operand(row, position, self.moved(entries.operand(row, position) & _ID_MASK))

    def _move_operands(self, entries: Entries, labelled: Labelled) -> None:
        """A distance changes only where it reaches back to a global, or to metadata."""
        first: ulonglong = self.first
        is_relative: bint = self.module.bodies.scanner.labeller.is_relative
        row: Py_ssize_t
        at: Py_ssize_t
        for row in range(entries.size):
            if not entries.is_record(row):
                continue
            start: Py_ssize_t = entries.starts.data[row]
            for at in range(start, entries.starts.data[row + 1]):
                role: ulonglong = _ROLES.data[labelled.labels.data[at]]
                if role < _RELATIVE_METADATA:
                    continue
                moves: bint = role != _RELATIVE_METADATA and labelled.resolved.data[at] >= first
                if moves != (is_relative and role != _ABSOLUTE_VALUE):
                    step: ulonglong = 2 if role == _SIGNED_VALUE and is_relative else 1
                    entries.set_operand(
                        row, at - start, (entries.operands.data[at] + step) & _ID_MASK
                    )

    def _move_metadata(self, entries: Entries) -> None:
        if any(map(entries.records, set(entries.codes) - set(metadata.LAYOUTS))):
            raise _unknown("it holds metadata that bcpy does not know")
        rows = sorted([row for each in _HOLDING_VALUES for row in entries.records(each.code)])
        for row in rows:
            operands = entries.operands_of(row)
            for position in value_positions(self.module.types, entries.codes[row], operands):
                self._move(entries, row, position)
        for row in entries.records(metadata.INDEX_OFFSET.code):
            _mend_index(entries, row, rows)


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
