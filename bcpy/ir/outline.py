# cython: wraparound=False
"""Decodes a body and finds whether bcpy knows all that is in it. No operand is looked at."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries, RawBlock
from bcpy.bitstream.reader import BitReader
from bcpy.bitstream.vector import Vector
from bcpy.ir import tables
from bcpy.ir.labeller import ABSENT, Program
from bcpy.ir.symbols import Function
from bcpy_schemas.bitstream import ENTER_BLOCK, UNABBREVIATED, BlockId

_INSTRUCTIONS = cython.declare(Program, tables.INSTRUCTION_PROGRAM)
_CONSTANTS = cython.declare(Program, tables.CONSTANT_PROGRAM)
_IS_INSTRUCTION = cython.declare(Vector, tables.IS_INSTRUCTION)
_IS_CALL = cython.declare(Vector, tables.IS_CALL)

_ABSENT = cython.declare(ulonglong, ABSENT)
_ENTER_BLOCK = cython.declare(ulonglong, ENTER_BLOCK)
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_CONSTANTS_BLOCK = cython.declare(ulonglong, int(BlockId.CONSTANTS))
_METADATA_BLOCK = cython.declare(ulonglong, int(BlockId.METADATA))
_TRAILING_BLOCKS = frozenset(
    map(int, (BlockId.VALUE_SYMTAB, BlockId.METADATA_ATTACHMENT, BlockId.USELIST))
)


class Outline:
    """After `load`, `body` and `constants` hold a function's records, in arrays that the next one
    reuses. `constants_row` is their block's entry or -1, and `info` the BLOCKINFO in force.

    `first_users[code]` is one more than the id of the first function seen with such a record, and
    `first_constant_users` the same for constants. For the module's own it is `ABSENT`.
    """

    def __init__(self, module: Any) -> None:
        self.module = module
        self.entries: Entries = module.entries
        self.reader: BitReader = module.reader
        self.last_info_entry = max(module.entries.blocks(BlockId.BLOCKINFO), default=-1)
        self.info = self.last_info = module.info_at(module.entries.size)
        self.body, self.constants = Entries(), Entries()
        self.constants_row = -1
        self.instruction_count = self.call_count = 0
        self.first_users = Vector([0] * len(_INSTRUCTIONS.starts))
        self.first_constant_users = Vector([0] * len(_CONSTANTS.starts))

    def read(self, function: Function, into: Entries, stored: bint = False) -> int:
        """Decodes a function's block: as it was last changed, or else as the file has it."""
        is_late: bint = function.body_entry > self.last_info_entry
        self.info = self.last_info if is_late else self.module.info_at(function.body_entry)
        if function.encoded is None or stored:
            self.reader.read_child(self.entries, function.body_entry, self.info, into)
        else:
            width = self.entries.operand(function.body_entry, 0)
            block = RawBlock(BlockId.FUNCTION, width, 0, len(function.encoded))
            BitReader(function.encoded).read(block, self.info, into)
        return 0

    def load(self, function: Function, stored: bint = False) -> Any:
        """Returns why the body is opaque, or `None`. `stored` ignores the edits to it."""
        entries: Entries = self.body
        row: Py_ssize_t
        known_codes: ulonglong = _INSTRUCTIONS.starts.size
        instructions: Py_ssize_t = 0
        calls: Py_ssize_t = 0
        count_at_end: Py_ssize_t = -1
        self.read(function, entries, stored)
        self.constants.clear()
        self.constants_row = -1
        for row in range(entries.size):
            code: ulonglong = entries.codes.data[row]
            if entries.kinds.data[row] >= _UNABBREVIATED:
                if code >= known_codes or not _INSTRUCTIONS.starts.data[code]:
                    return f"it holds record {code}, which bcpy does not know"
                if not self.first_users.data[code]:
                    self.first_users.data[code] = function.id + 1
                instructions += _IS_INSTRUCTION.data[code]
                calls += _IS_CALL.data[code]
            elif entries.kinds.data[row] != _ENTER_BLOCK:
                continue
            elif instructions and code in _TRAILING_BLOCKS:
                count_at_end = instructions if count_at_end < 0 else count_at_end
            elif code == _CONSTANTS_BLOCK and not instructions and not self.constants.size:
                reader: BitReader = entries.source
                reader.read_child(entries, row, self.info, self.constants)
                self.constants_row = row
                if reason := self.check_constants(self.constants, function.id):
                    return reason
            elif code != _METADATA_BLOCK or instructions:
                return f"it holds block {code}, which bcpy does not know in that place"
        if 0 <= count_at_end < instructions:
            return "it holds instructions after its symbol table"
        self.instruction_count, self.call_count = instructions, calls
        return None

    def check_constants(self, entries: Entries, user: Py_ssize_t) -> Any:
        """Returns what bcpy does not know among a function's constants, or with -1 the module's."""
        row: Py_ssize_t
        reason = None
        for row in range(entries.size):
            code: ulonglong = entries.codes.data[row]
            if entries.kinds.data[row] == _ENTER_BLOCK:
                reason = f"its constants hold block {code}, which bcpy does not know"
            elif entries.kinds.data[row] < _UNABBREVIATED:
                continue
            elif not _CONSTANTS.knows(code):
                reason = f"it holds constant record {code}, which bcpy does not know"
            elif not self.first_constant_users.data[code]:
                self.first_constant_users.data[code] = user + 1 if user >= 0 else _ABSENT
        return reason
