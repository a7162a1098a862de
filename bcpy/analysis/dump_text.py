# cython: wraparound=False, cdivision=True
"""Prints records a byte at a time, since a big module has millions of operands."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.errors import BitcodeError
from bcpy.ir.labeller import Labelled, Labeller, Program
from bcpy.text import quoted
from bcpy_schemas import plan
from bcpy_schemas.attributes import GROUP
from bcpy_schemas.bitstream import ENTER_BLOCK
from bcpy_schemas.fields import Role

_ENTER_BLOCK = cython.declare(ulonglong, ENTER_BLOCK)
_UNNAMED = cython.declare(ulonglong, plan.label("operands", Role.NUMBER))
_CHARACTER = cython.declare(ulonglong, int(Role.CHARACTER))
_FIRST_VALUE_ROLE = cython.declare(ulonglong, int(Role.VALUE))


def sub_blocks(entries: Entries) -> list[int]:
    index: Py_ssize_t
    return [index for index in range(entries.size) if entries.kinds.data[index] == _ENTER_BLOCK]


def label_records(labeller: Labeller, program: Program, block: Labelled) -> None:
    """Labels a whole block. A record that is unknown or too short has plain operands."""
    entries: Entries = block.entries
    index: Py_ssize_t
    at: Py_ssize_t
    block.prepare()
    for index in range(entries.size):
        if entries.is_record(index) and program.knows(entries.codes.data[index]):
            try:
                labeller.label(program, block, index)
                continue
            except BitcodeError:
                pass
        for at in range(entries.starts.data[index], entries.starts.data[index + 1]):
            block.labels.data[at] = _UNNAMED
            block.resolved.data[at] = entries.operands.data[at]


class Printer:
    """Collects ASCII lines: `NAME field=1,2 text="a" value=%7`, a value by its absolute id."""

    def __init__(self) -> None:
        self.buffer = bytearray(1 << 16)
        self.size = 0
        self.prefixes: list[bytes] = []
        self.roles, self.names = Vector(), Vector()
        self.record_names: dict[str, dict[int, bytes]] = {}

    def take(self) -> bytes:
        """What has been printed since the last call."""
        taken = bytes(self.buffer[: self.size])
        self.size = 0
        return taken

    def line(self, depth: Py_ssize_t, text: str) -> None:
        self._indent(depth)
        self._bytes(f"{text}\n".encode())

    def records(self, run: Any, first: Py_ssize_t, last: Py_ssize_t) -> None:
        block: Labelled = run.labelled
        entries: Entries = block.entries
        depth: Py_ssize_t = run.depth
        index: Py_ssize_t
        names: dict[int, bytes] = self.record_names.setdefault(run.block, {})
        all_special: bint = len(entries.blobs) > 0 or run.layouts.get(GROUP.code) is GROUP
        for name, role in plan.LABELS[len(self.prefixes) :]:
            self.prefixes.append(f" {'operands' if name == 'surplus' else name}=".encode())
            self.roles.append(role)
            self.names.append(plan.register(name))
        for index in range(first, last):
            may_be_special: bint = all_special or not entries.is_record(index)
            if may_be_special and (fields := run.special_fields(index)):
                shown = [f" {name}={_text(each)}" for name, each in fields.items() if each != []]
                self.line(depth, run.name(index) + "".join(shown))
                continue
            code = entries.codes.data[index]
            if code not in names:
                names[code] = run.name(index).encode()
            self._indent(depth)
            self._bytes(names[code])
            self._operands(block, entries.starts.data[index], entries.starts.data[index + 1])

    def _operands(self, block: Labelled, start: Py_ssize_t, stop: Py_ssize_t) -> int:
        at: Py_ssize_t
        for at in range(start, stop):
            label: ulonglong = block.labels.data[at]
            role: ulonglong = self.roles.data[label]
            operand: ulonglong = block.resolved.data[at]
            if role == _CHARACTER:
                if at == start or block.labels.data[at - 1] != label:
                    self._bytes(self.prefixes[label])
                    self._byte(ord('"'))
                self._character(operand & 0xFF)
                if at + 1 == stop or block.labels.data[at + 1] != label:
                    self._byte(ord('"'))
                continue
            if at > start and self.names.data[block.labels.data[at - 1]] == self.names.data[label]:
                self._byte(ord(","))
            else:
                self._bytes(self.prefixes[label])
            if role >= _FIRST_VALUE_ROLE:
                self._byte(ord("%"))
            self._number(operand)
        return self._byte(ord("\n"))

    def _character(self, byte: cython.int) -> int:
        if ord(" ") <= byte <= ord("~") and byte not in (ord('"'), ord("\\")):
            return self._byte(byte)
        return self._bytes(b"\\%02X" % byte)

    def _number(self, number: ulonglong) -> int:
        if number >= 10:
            self._number(number // 10)
        return self._byte(ord("0") + number % 10)

    def _indent(self, depth: Py_ssize_t) -> int:
        for _ in range(2 * depth):
            self._byte(ord(" "))
        return 0

    def _bytes(self, text: bytes) -> int:
        byte: cython.uchar
        for byte in text:
            self._byte(byte)
        return 0

    def _byte(self, byte: cython.uchar) -> int:
        if self.size == len(self.buffer):
            self.buffer *= 2
        self.buffer[self.size] = byte
        self.size += 1
        return 0


def _text(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    return quoted(value) if isinstance(value, str) else str(value)
