# cython: wraparound=False, cdivision=True
"""Prints records a byte at a time, since a big module has millions of operands."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.ir.labeller import Labelled
from bcpy.text import printable, quoted
from bcpy_schemas import plan
from bcpy_schemas.bitstream import UNABBREVIATED
from bcpy_schemas.fields import Role

_LABELS = cython.declare(list[Any], plan.LABELS)
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_NAMED_CODES = cython.declare(cython.uint, 128)
_CHARACTER = cython.declare(ulonglong, int(Role.CHARACTER))
_FIRST_VALUE_ROLE = cython.declare(ulonglong, int(Role.VALUE))
_LONGEST_OPERAND = cython.declare(Py_ssize_t, len(f"%{1 << 64}\n"))


class Printer:
    """Collects lines: `NAME field=1,2 text="a" value=%7`, a value by its absolute id.

    The methods that take `at` write there, and return where they stopped.
    """

    def __init__(self) -> None:
        self.storage = bytearray(1 << 16)
        self.buffer: Any = self.storage
        self.size = self.operand_room = 0
        self.prefixes: list[bytes] = []
        self.roles, self.names = Vector(), Vector()
        self.record_names: dict[str, list[Any]] = {}

    def take(self) -> bytearray:
        """What has been printed since the last call."""
        size, self.size = self.size, 0
        return self.storage[:size]

    def line(self, depth: Py_ssize_t, text: str) -> int:
        self.size = self._start_line(self.size, depth, f"{text}\n".encode())
        return 0

    def block(self, opened: Any) -> None:
        depth, kind, name, offset, size, title = opened
        title = title and f" {printable(title)}"
        self.line(depth, f"{name}{title} (block {kind}, {size} bytes at bit {offset})")

    def records(self, run: Any, first: Py_ssize_t, last: Py_ssize_t) -> None:
        block: Labelled = run.labelled
        entries: Entries = block.entries
        depth: Py_ssize_t = run.depth
        index: Py_ssize_t
        names: list[Any] = self.record_names.get(run.block) or self._new_names(run.block)
        all_special: bint = run.has_special_records
        if len(self.prefixes) < len(_LABELS):
            self._add_prefixes()
        for index in range(first, last):
            may_be_special: bint = all_special or entries.kinds.data[index] < _UNABBREVIATED
            if may_be_special and (fields := run.special_fields(index)):
                shown = [f" {name}={_text(each)}" for name, each in fields.items() if each != []]
                self.line(depth, run.name(index) + "".join(shown))
                continue
            code: Py_ssize_t = min(entries.codes.data[index], _NAMED_CODES)
            if names[code] is None or code == _NAMED_CODES:
                names[code] = run.name(index).encode()
            at: Py_ssize_t = self._start_line(self.size, depth, names[code])
            start: Py_ssize_t = entries.starts.data[index]
            self.size = self._operands(at, block, start, entries.starts.data[index + 1])

    def _new_names(self, block: str) -> list[Any]:
        """By record code, and filled in as they are met."""
        if len(self.record_names) == _NAMED_CODES:  # a file can have any number of unknown blocks
            self.record_names.clear()
        return self.record_names.setdefault(block, [None] * (_NAMED_CODES + 1))

    def _add_prefixes(self) -> None:
        for name, role in _LABELS[len(self.prefixes) :]:
            prefix = f" {'operands' if name == 'surplus' else name}=".encode()
            self.operand_room = max(self.operand_room, len(prefix) + _LONGEST_OPERAND)
            self.prefixes.append(prefix)
            self.roles.append(role)
            self.names.append(plan.register(name))

    def _start_line(self, at: Py_ssize_t, depth: Py_ssize_t, text: bytes) -> int:
        place: Py_ssize_t
        self._reserve(at + 2 * depth + len(text) + 1)
        for place in range(at, at + 2 * depth):
            self.buffer[place] = ord(" ")
        return self._bytes(at + 2 * depth, text)

    def _operands(
        self, at: Py_ssize_t, block: Labelled, start: Py_ssize_t, stop: Py_ssize_t
    ) -> int:
        place: Py_ssize_t
        for place in range(start, stop):
            self._reserve(at + self.operand_room)
            label: ulonglong = block.labels.data[place]
            role: ulonglong = self.roles.data[label]
            operand: ulonglong = block.resolved.data[place]
            previous: ulonglong = block.labels.data[place - 1] if place > start else label
            if role == _CHARACTER:
                if place == start or previous != label:
                    at = self._byte(self._bytes(at, self.prefixes[label]), ord('"'))
                at = self._character(at, operand & 0xFF)
                if place + 1 == stop or block.labels.data[place + 1] != label:
                    at = self._byte(at, ord('"'))
                continue
            if place > start and self.names.data[previous] == self.names.data[label]:
                at = self._byte(at, ord(","))
            else:
                at = self._bytes(at, self.prefixes[label])
            if role >= _FIRST_VALUE_ROLE:
                at = self._byte(at, ord("%"))
            at = self._number(at, operand)
        return self._byte(at, ord("\n"))

    def _character(self, at: Py_ssize_t, byte: cython.int) -> int:
        if ord(" ") <= byte <= ord("~") and byte not in (ord('"'), ord("\\")):
            return self._byte(at, byte)
        at = self._byte(self._byte(at, ord("\\")), b"0123456789ABCDEF"[byte >> 4])
        return self._byte(at, b"0123456789ABCDEF"[byte & 15])

    def _number(self, at: Py_ssize_t, number: ulonglong) -> int:
        place: Py_ssize_t
        last: Py_ssize_t = at
        rest: ulonglong = number
        while rest >= 10:
            rest //= 10
            last += 1
        for place in range(last, at - 1, -1):
            self._byte(place, ord("0") + number % 10)
            number //= 10
        return last + 1

    def _bytes(self, at: Py_ssize_t, text: bytes) -> int:
        index: Py_ssize_t
        for index in range(len(text)):
            self._byte(at + index, text[index])
        return at + len(text)

    # In bounds: `_reserve` comes before each line's start and each operand.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _byte(self, at: Py_ssize_t, byte: cython.uchar) -> int:
        self.buffer[at] = byte
        return at + 1

    def _reserve(self, size: Py_ssize_t) -> int:
        return self._grow(size) if size > len(self.buffer) else 0

    def _grow(self, size: Py_ssize_t) -> int:
        self.buffer = self.storage = self.storage + bytes(size)
        return 0


def _text(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    return quoted(value) if isinstance(value, str) else str(value)
