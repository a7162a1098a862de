# cython: wraparound=False
"""Writes a scanned body without its unused instructions, several times faster than its objects.

It only leaves records out and renumbers the rest. A body whose debug data would need mending, or
that holds anything unusual, is left to `Body.remove`.
"""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import DROPPED, Entries
from bcpy.bitstream.reader import BitReader
from bcpy.bitstream.vector import Vector
from bcpy.bitstream.writer import BitWriter
from bcpy.ir import tables
from bcpy.ir.labeller import ABSENT, Labelled
from bcpy.ir.renumbering import Renumbering, metadata_values
from bcpy.ir.scanner import Scanner
from bcpy.ir.symbols import CallSite
from bcpy.ir.unused import Unused
from bcpy_schemas import constants, instructions, metadata, symbols
from bcpy_schemas.bitstream import ENTER_BLOCK, UNABBREVIATED, BlockId
from bcpy_schemas.fields import Role

_ROLES = cython.declare(Vector, tables.ROLES)
_ABSENT = cython.declare(ulonglong, ABSENT)
_DROPPED = cython.declare(ulonglong, DROPPED)
_ENTER_BLOCK = cython.declare(ulonglong, ENTER_BLOCK)
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_FIRST_VALUE_ROLE = cython.declare(ulonglong, int(Role.VALUE))

_SETTYPE = cython.declare(ulonglong, constants.SETTYPE.code)
_BUNDLE = cython.declare(ulonglong, instructions.OPERAND_BUNDLE.code)
_DECLAREBLOCKS = cython.declare(ulonglong, instructions.DECLAREBLOCKS.code)
_DEBUG_LOC = cython.declare(ulonglong, instructions.DEBUG_LOC.code)
_DEBUG_LOC_AGAIN = cython.declare(ulonglong, instructions.DEBUG_LOC_AGAIN.code)
_NAME = cython.declare(ulonglong, symbols.ENTRY.code)
_BLOCK_NAME = cython.declare(ulonglong, symbols.BBENTRY.code)
_ATTACHMENT = cython.declare(ulonglong, metadata.ATTACHMENT.code)

_CONSTANTS = cython.declare(ulonglong, int(BlockId.CONSTANTS))
_METADATA = cython.declare(ulonglong, int(BlockId.METADATA))
_NAMES = cython.declare(ulonglong, int(BlockId.VALUE_SYMTAB))
_ATTACHMENTS = cython.declare(ulonglong, int(BlockId.METADATA_ATTACHMENT))
_USE_LISTS = cython.declare(ulonglong, int(BlockId.USELIST))


class Eraser:
    """`plan`, and if that says so `write`, follow `unused.find_instructions`.

    `new_indices` has each instruction's new place by its old one, and `ABSENT` for one that goes.
    `blocks` are the sub-blocks to write, by entry.
    """

    def __init__(self, unused: Unused) -> None:
        self.unused = unused
        self.scanner: Scanner = unused.scanner
        self.renumbering = Renumbering(self.scanner, 0)
        self.new_indices, self.is_erased = Vector(), Vector()
        self.blocks: dict[int, Any] = {}
        self.spares: list[Any] = []  # their arrays serve body after body

    def plan(self) -> bool:
        """Says whether it can write the body. It changes none of the scanner's records."""
        entries: Entries = self.scanner.body.entries
        row: Py_ssize_t
        owner: Py_ssize_t = -1  # the instruction that the debug data at hand is about
        kept: ulonglong = 0
        self.is_erased.fill(entries.size, False)
        for row in range(self.unused.rows.size):
            self.is_erased.data[self.unused.rows.data[row]] = True
        self.new_indices.size = 0
        self.blocks = {}
        for row in range(entries.size):
            code: ulonglong = entries.codes.data[row]
            if self.unused.indices.data[row] != _ABSENT:
                owner = row
                self.new_indices.append(_ABSENT if self.is_erased.data[row] else kept)
                kept += not self.is_erased.data[row]
            elif entries.kinds.data[row] == _ENTER_BLOCK:
                if not self._plan_block(row):
                    return False
            elif entries.kinds.data[row] < _UNABBREVIATED or code in (_BUNDLE, _DECLAREBLOCKS):
                continue
            elif owner < 0:
                return False
            elif code in (_DEBUG_LOC, _DEBUG_LOC_AGAIN):
                self.is_erased.data[row] = self.is_erased.data[owner]
            elif self.is_erased.data[owner] or not self._keep_described(row):
                return False
        for row in range(self.unused.bundle_rows.size):
            self.is_erased.data[self.unused.bundle_rows.data[row]] = True
        return True

    def write(self, writer: BitWriter) -> None:
        entries: Entries = self.scanner.body.entries
        row: Py_ssize_t
        first: Py_ssize_t = 0
        lost_location: Py_ssize_t = -1
        self._drop_records()
        self._renumber()
        writer.enter(entries.block_id, entries.width, entries.inherited)
        for row in range(entries.size):
            code: ulonglong = entries.codes.data[row]
            if entries.kinds.data[row] == _ENTER_BLOCK:
                writer.copy(entries, first, row)
                first = row + 1
                if row in self.blocks:
                    self._write_block(writer, self.blocks[row])
            elif entries.kinds.data[row] < _UNABBREVIATED:
                continue
            elif code == _DEBUG_LOC:
                lost_location = row if self.is_erased.data[row] else -1
            elif code == _DEBUG_LOC_AGAIN and lost_location >= 0 and not self.is_erased.data[row]:
                writer.copy(entries, first, row)
                first = row + 1
                entries.edited.data[lost_location] = False
                writer.copy(entries, lost_location, lost_location + 1)
                lost_location = -1
        writer.copy(entries, first, entries.size)
        writer.leave()
        self.blocks = {}

    def moved_calls(self, sites: list[Any]) -> list[Any]:
        """The calls that stay, each with its new `index`."""
        site: CallSite
        kept = [site for site in sites if self.new_indices.data[site.index] != _ABSENT]
        for site in kept:
            site.index = self.new_indices.data[site.index]
        return kept

    def _plan_block(self, row: Py_ssize_t) -> bool:
        parent: Entries = self.scanner.body.entries
        block_id: ulonglong = parent.codes.data[row]
        if block_id == _USE_LISTS:  # they order uses that have changed, so they go
            return True
        if block_id == _CONSTANTS:
            self.blocks[row] = self.scanner.constants.entries
            return len(parent.blocks(_CONSTANTS)) == 1
        reader: BitReader = parent.source
        if len(self.spares) <= len(self.blocks):
            self.spares += [Entries(), Entries()]
        block: Entries = self.spares[len(self.blocks)]
        self.blocks[row] = reader.read_child(parent, row, self.scanner.outline.info, block)
        index: Py_ssize_t
        for index in range(block.size):
            if block.kinds.data[index] == _ENTER_BLOCK:
                return False
            if block_id != _METADATA and block.is_record(index) and not self._knows(block, index):
                return False
        if block_id != _METADATA:
            return True
        places = metadata_values(self.scanner.types, block)
        if places is None:
            return False
        is_whole: bint = True
        for index, position in places:
            is_whole &= self._keep(block.operand(index, position))
        return is_whole

    def _knows(self, block: Entries, row: Py_ssize_t) -> bool:
        """Whether a name or an attachment is about something that the body has."""
        code: ulonglong = block.codes.data[row]
        limit: ulonglong = self.scanner.value_types.size
        if block.block_id == _ATTACHMENTS and code == _ATTACHMENT:
            if block.count(row) % 2 == 0:  # the function's own
                return True
            limit = self.new_indices.size
        elif block.block_id == _NAMES and code == _BLOCK_NAME:
            limit = self.scanner.block_count
        elif block.block_id != _NAMES or code != _NAME:
            return False
        return block.operand(row, 0) < limit

    def _keep_described(self, row: Py_ssize_t) -> bool:
        body: Labelled = self.scanner.body
        at: Py_ssize_t
        for at in range(body.entries.starts.data[row], body.entries.starts.data[row + 1]):
            is_value: bint = _ROLES.data[body.labels.data[at]] >= _FIRST_VALUE_ROLE
            if is_value and not self._keep(body.resolved.data[at]):
                return False
        return True

    def _keep(self, value: ulonglong) -> bool:
        """Debug data keeps a constant. Says whether the value will still be there."""
        if value >= cython.cast(ulonglong, self.scanner.value_types.size):
            return False
        self.scanner.uses.data[value] += 1
        if value < cython.cast(ulonglong, self.scanner.first_instruction):
            return True
        return not self.is_erased.data[self.scanner.rows.data[value]]

    def _drop_records(self) -> int:
        entries: Entries = self.scanner.body.entries
        stored: Entries = self.scanner.constants.entries
        row: Py_ssize_t
        for row in range(entries.size):
            if self.is_erased.data[row]:
                entries.drop(row)
        self.unused.find_constants()
        for row in range(self.unused.constant_rows.size):
            stored.drop(self.unused.constant_rows.data[row])
        is_type_needed: bint = False
        for row in range(stored.size - 1, -1, -1):
            if stored.kinds.data[row] < _UNABBREVIATED:
                continue
            if stored.codes.data[row] != _SETTYPE:
                is_type_needed |= stored.edited.data[row] != _DROPPED
            elif is_type_needed:
                is_type_needed = False
            else:
                stored.drop(row)
        return 0

    def _renumber(self) -> int:
        """A value that goes gets the id of the next that stays, and so does the end."""
        scanner: Scanner = self.scanner
        new_ids: Vector = self.renumbering.new_ids
        value: Py_ssize_t
        next_id: ulonglong = scanner.first_constant
        self.renumbering.first = scanner.first_constant
        new_ids.fill(scanner.value_types.size - scanner.first_constant + 1, 0)
        for value in range(scanner.first_constant, scanner.value_types.size):
            new_ids.data[value - scanner.first_constant] = next_id
            home: Labelled = (
                scanner.body if value >= scanner.first_instruction else scanner.constants
            )
            next_id += home.entries.edited.data[scanner.rows.data[value]] != _DROPPED
        new_ids.data[new_ids.size - 1] = next_id
        body: Labelled = scanner.body
        return self.renumbering.move_operands(body.entries, body, scanner.first_instruction)

    def _write_block(self, writer: BitWriter, block: Entries) -> int:
        """One with no record left is left out."""
        row: Py_ssize_t
        has_records: bint = False
        for row in range(block.size):
            if not block.is_record(row):
                continue
            if block.block_id == _ATTACHMENTS and block.count(row) % 2:
                place: ulonglong = self.new_indices.data[block.operand(row, 0)]
                block.set_operand(row, 0, place)
                if place == _ABSENT:
                    block.drop(row)
            elif block.block_id == _NAMES and block.codes.data[row] == _NAME:
                value: ulonglong = block.operand(row, 0)
                if self.renumbering.moved(value) == self.renumbering.moved(value + 1):
                    block.drop(row)
            has_records |= block.edited.data[row] != _DROPPED
        if has_records:
            self.renumbering.write_block(writer, block, self.scanner.constants)
        return 0
