# cython: wraparound=False
"""Finds what nothing uses in a scanned body, with no object made for its instructions."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.ir import tables
from bcpy.ir.labeller import ABSENT, Labelled
from bcpy.ir.scanner import Scanner
from bcpy_schemas import instructions, plan
from bcpy_schemas.bitstream import UNABBREVIATED
from bcpy_schemas.fields import Role

_ROLES = cython.declare(Vector, tables.ROLES)
_IS_INSTRUCTION = cython.declare(Vector, tables.IS_INSTRUCTION)
_IS_TERMINATOR = cython.declare(Vector, tables.IS_TERMINATOR)
_IS_CALL = cython.declare(Vector, tables.IS_CALL)
_IS_PURE = cython.declare(Vector, tables.IS_PURE)

_ABSENT = cython.declare(ulonglong, ABSENT)
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_BUNDLE = cython.declare(ulonglong, instructions.OPERAND_BUNDLE.code)
_FIRST_VALUE_ROLE = cython.declare(ulonglong, int(Role.VALUE))
_IS_VOLATILE = cython.declare(ulonglong, plan.label("is_volatile", Role.NUMBER))
_ORDERING = cython.declare(ulonglong, plan.label("ordering", Role.NUMBER))
_UNORDERED = cython.declare(ulonglong, instructions.ORDERING_UNORDERED)


class Unused:
    """`rows` are the entries of the instructions that can go, and `bundle_rows` their bundles'.

    By entry, `indices` has each instruction's place in the body, and `ABSENT` for anything else.
    `module_values` are those that lose a use. Finding uses up the scanner's counts.
    A cycle of phis uses itself, so it stays, as it does under LLVM's `dce`.
    """

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.rows, self.bundle_rows, self.indices = Vector(), Vector(), Vector()
        self.constant_rows, self.module_values = Vector(), Vector()
        self.sites: list[Any] = []
        self.call_numbers = Vector()
        self.can_go: Any = None
        self.only_calls = False

    def find_instructions(self, sites: list[Any], can_go: Any, only_calls: bint) -> None:
        """Those that are unused, then those that only they use, and so on."""
        body: Labelled = self.scanner.body
        entries: Entries = body.entries
        row: Py_ssize_t
        count: Py_ssize_t = 0
        calls: Py_ssize_t = 0
        value: Py_ssize_t = self.scanner.first_instruction
        self.sites, self.can_go, self.only_calls = sites, can_go, only_calls
        self.rows.size = self.bundle_rows.size = self.module_values.size = 0
        self.indices.fill(entries.size, _ABSENT)
        self.call_numbers.fill(entries.size, _ABSENT)
        for row in range(entries.size):
            code: ulonglong = entries.codes.data[row]
            if entries.kinds.data[row] < _UNABBREVIATED or not _IS_INSTRUCTION.data[code]:
                continue
            self.indices.data[row] = count
            count += 1
            if _IS_CALL.data[code]:
                self.call_numbers.data[row] = calls
                calls += 1
            has_value: bint = body.types.data[row] != _ABSENT
            if not (has_value and self.scanner.uses.data[value]):
                self._consider(row)
            value += has_value
        done: Py_ssize_t = 0
        while done < self.rows.size:
            row = self.rows.data[done]
            done += 1
            self._release(body, row)
            while row and self.indices.data[row - 1] == _ABSENT:
                row -= 1
                if entries.codes.data[row] == _BUNDLE and entries.is_record(row):
                    self.bundle_rows.append(row)
                    self._release(body, row)
        self.can_go = None

    def find_constants(self) -> None:
        """Fills `constant_rows` with the body's constants that nothing left uses."""
        value: Py_ssize_t
        done: Py_ssize_t = 0
        self.constant_rows.size = 0
        for value in range(self.scanner.first_constant, self.scanner.first_instruction):
            if not self.scanner.uses.data[value]:
                self.constant_rows.append(self.scanner.rows.data[value])
        while done < self.constant_rows.size:
            self._release(self.scanner.constants, self.constant_rows.data[done])
            done += 1

    def site(self, row: Py_ssize_t) -> Any:
        """`None` unless the entry is a call."""
        number: ulonglong = self.call_numbers.data[row]
        return None if number == _ABSENT else self.sites[number]

    def _consider(self, row: Py_ssize_t) -> int:
        code: ulonglong = self.scanner.body.entries.codes.data[row]
        if _IS_CALL.data[code]:
            if not _IS_TERMINATOR.data[code] and self.can_go(self.site(row)):
                self.rows.append(row)
        elif _IS_PURE.data[code] and not self.only_calls and not self._is_observable(row):
            self.rows.append(row)
        return 0

    def _is_observable(self, row: Py_ssize_t) -> bool:
        """Whether it is a volatile or ordered load."""
        body: Labelled = self.scanner.body
        at: Py_ssize_t
        for at in range(body.entries.starts.data[row], body.entries.starts.data[row + 1]):
            label: ulonglong = body.labels.data[at]
            operand: ulonglong = body.resolved.data[at]
            if (label == _IS_VOLATILE and operand) or (label == _ORDERING and operand > _UNORDERED):
                return True
        return False

    def _release(self, block: Labelled, row: Py_ssize_t) -> int:
        scanner: Scanner = self.scanner
        at: Py_ssize_t
        for at in range(block.entries.starts.data[row], block.entries.starts.data[row + 1]):
            if _ROLES.data[block.labels.data[at]] < _FIRST_VALUE_ROLE:
                continue
            value: Py_ssize_t = block.resolved.data[at]
            if value < scanner.module_count:
                self.module_values.append(value)
                continue
            scanner.uses.data[value] -= 1
            if scanner.uses.data[value] or value < scanner.first_constant:
                continue
            if block is scanner.body and value >= scanner.first_instruction:
                self._consider(scanner.rows.data[value])
            elif block is not scanner.body and value < scanner.first_instruction:
                self.constant_rows.append(scanner.rows.data[value])
        return 0
