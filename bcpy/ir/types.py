"""A module's type table. A type is its id, and is decoded only when asked about."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t, ulonglong

from bcpy import limits
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import BitcodeError
from bcpy.ir.records import parse
from bcpy_schemas import types
from bcpy_schemas.bitstream import UNABBREVIATED
from bcpy_schemas.layout import Layout

_VOID = cython.declare(ulonglong, types.VOID.code)
_LABEL = cython.declare(ulonglong, types.LABEL.code)
_METADATA = cython.declare(ulonglong, types.METADATA.code)
_INTEGER = cython.declare(ulonglong, types.INTEGER.code)
_POINTER = cython.declare(ulonglong, types.POINTER.code)
_OPAQUE_POINTER = cython.declare(ulonglong, types.OPAQUE_POINTER.code)
_ARRAY = cython.declare(ulonglong, types.ARRAY.code)
_VECTOR = cython.declare(ulonglong, types.VECTOR.code)
_STRUCT_ANON = cython.declare(ulonglong, types.STRUCT_ANON.code)
_STRUCT_NAMED = cython.declare(ulonglong, types.STRUCT_NAMED.code)
_STRUCT_NAME = cython.declare(ulonglong, types.STRUCT_NAME.code)
_NUMENTRY = cython.declare(ulonglong, types.NUMENTRY.code)
_FUNCTION = cython.declare(ulonglong, types.FUNCTION.code)
_FUNCTION_OLD = cython.declare(ulonglong, types.FUNCTION_OLD.code)

_POINTEE = cython.declare(Py_ssize_t, types.POINTER.position("pointee"))
_POINTER_SPACE = cython.declare(Py_ssize_t, types.POINTER.position("address_space"))
_OPAQUE_SPACE = cython.declare(Py_ssize_t, types.OPAQUE_POINTER.position("address_space"))
_LENGTH = cython.declare(Py_ssize_t, types.VECTOR.position("length"))
_ELEMENT = cython.declare(Py_ssize_t, types.VECTOR.position("element"))
_SCALABLE = cython.declare(Py_ssize_t, types.VECTOR.position("is_scalable"))
_MEMBERS = cython.declare(Py_ssize_t, types.STRUCT_ANON.position("members"))
_RESULT = cython.declare(Py_ssize_t, types.FUNCTION.position("result"))
_OLD_RESULT = cython.declare(Py_ssize_t, types.FUNCTION_OLD.position("result"))
_ARGUMENTS = {
    "width": 0,
    "pointee": 0,
    "length": 0,
    "address_space": 1,
    "element": 1,
    "is_scalable": 2,
}
_DERIVED_FROM = {
    layout.code: [_ARGUMENTS[name] for name in layout.positions]
    for layout in (types.INTEGER, types.POINTER, types.OPAQUE_POINTER, types.VECTOR)
}
"""For each operand of a derived type, which of `_derive`'s numbers it is."""
_MAX_PARAMETERS = cython.declare(Py_ssize_t, limits.MAX_PARAMETERS)


class TypeTable:
    """Types that a module implies but does not store get ids too, and are written once kept."""

    def __init__(self, entries: Entries, prefers_opaque_pointers: bool) -> None:
        index: Py_ssize_t
        self.entries = entries
        self.rows, self.codes = Vector(), Vector()
        self.opaque_pointers = prefers_opaque_pointers
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            if entries.is_record(index) and code not in (_NUMENTRY, _STRUCT_NAME):
                self.rows.append(index)
                self.codes.append(code)
                if code in (_POINTER, _OPAQUE_POINTER):
                    self.opaque_pointers = code == _OPAQUE_POINTER
        self.stored_count = self.kept_count = self.rows.size
        self.pointers = Vector()  # by pointee: one more than its first stored pointer type, or 0
        if not self.opaque_pointers:
            self.pointers.fill(self.stored_count, 0)
            for index in range(self.stored_count - 1, -1, -1):
                if self.code(index) == _POINTER and entries.count(self.rows.data[index]):
                    pointee: ulonglong = entries.operand(self.rows.data[index], _POINTEE)
                    if pointee < cython.cast(ulonglong, self.stored_count):
                        self.pointers.data[pointee] = index + 1
        # By type id: one more than what `plain_parameter_count` and `result` gave, or 0.
        self.plain_counts, self.results = Vector(), Vector()
        self.plain_counts.fill(self.stored_count, 0)
        self.results.fill(self.stored_count, 0)
        self.boolean = self.last_pointer = -1
        self.last_space = 0
        self.ids: dict[int, dict[tuple[int, ...], int]] = {}
        self.derived: dict[tuple[int, int, int, int], int] = {}
        self.parsed: dict[int, Any] = {}

    def __len__(self) -> int:
        return self.rows.size

    def code(self, type_id: ulonglong) -> int:
        self.check(type_id)
        code: ulonglong = self.codes.data[type_id]
        return code

    def check(self, type_id: ulonglong) -> int:
        is_defined: cython.bint = type_id < cython.cast(ulonglong, self.rows.size)
        return 0 if is_defined else _fail_undefined(type_id)

    def layout(self, type_id: int) -> Layout | None:
        """`None` for a kind of type that bcpy does not know."""
        return types.LAYOUTS.get(self.code(type_id))

    def fields(self, type_id: int) -> Any:
        """The type's record, by the field names of `bcpy_schemas.types`."""
        if type_id not in self.parsed:
            layout = self.layout(type_id) or types.OPAQUE
            self.parsed[type_id] = parse(layout, self.entries, self.rows[type_id])
        return self.parsed[type_id]

    def name(self, type_id: int) -> bytes:
        """Empty unless the type is a named struct or a target's own."""
        self.check(type_id)
        before = self.rows[type_id] - 1
        entries = self.entries
        if before < 0 or not entries.is_record(before) or entries.codes[before] != _STRUCT_NAME:
            return b""
        return bytes(parse(types.STRUCT_NAME, entries, before).name)

    def is_void(self, type_id: ulonglong) -> bool:
        return self.code(type_id) == _VOID

    def is_vector(self, type_id: ulonglong) -> bool:
        return self.code(type_id) == _VECTOR

    def scalar(self, type_id: ulonglong) -> int:
        """A vector's element, or any other type itself."""
        return self.member(type_id, 0) if self.is_vector(type_id) else type_id

    def member(self, type_id: ulonglong, index: ulonglong) -> int:
        code: ulonglong = self.code(type_id)
        if code in (_ARRAY, _VECTOR):
            return self._type_at(type_id, _ELEMENT)
        if code in (_STRUCT_ANON, _STRUCT_NAMED) and index >> 32 == 0:
            return self._type_at(type_id, _MEMBERS + index)
        raise BitcodeError(f"type {type_id} has no member {index}")

    def pointee(self, type_id: ulonglong) -> int:
        if self.code(type_id) != _POINTER:
            raise BitcodeError(f"type {type_id} is not a typed pointer")
        return self._type_at(type_id, _POINTEE)

    def address_space(self, type_id: ulonglong) -> int:
        """Of a pointer, or of a vector of pointers."""
        type_id = self.scalar(type_id)
        code: ulonglong = self.code(type_id)
        if code not in (_POINTER, _OPAQUE_POINTER):
            raise BitcodeError(f"type {type_id} is not a pointer")
        return self._optional(type_id, _POINTER_SPACE if code == _POINTER else _OPAQUE_SPACE)

    def result(self, type_id: ulonglong) -> int:
        """What a function type returns."""
        self.check(type_id)
        if not self.results.data[type_id]:
            self.results.data[type_id] = self._type_at(type_id, self._result_position(type_id)) + 1
        result: Py_ssize_t = self.results.data[type_id] - 1
        return result

    def parameter_count(self, type_id: ulonglong) -> int:
        count: Py_ssize_t = -1 - self._result_position(type_id)
        count += self.entries.count(self.rows.data[type_id])
        if not 0 <= count <= _MAX_PARAMETERS:
            raise BitcodeError(f"type {type_id} has no result, or more parameters than the limit")
        return count

    def parameter(self, type_id: ulonglong, index: Py_ssize_t) -> int:
        return self._type_at(type_id, self._result_position(type_id) + 1 + index)

    def parameters(self, type_id: ulonglong) -> list[int]:
        index: Py_ssize_t
        return [self.parameter(type_id, index) for index in range(self.parameter_count(type_id))]

    def plain_parameter_count(self, type_id: ulonglong) -> int:
        """-1 if a parameter is a label or metadata, and so no value. Every call asks."""
        self.check(type_id)
        if not self.plain_counts.data[type_id]:
            index: Py_ssize_t
            for index in range(self.parameter_count(type_id)):
                if self.code(self.parameter(type_id, index)) in (_LABEL, _METADATA):
                    return -1
            self.plain_counts.data[type_id] = self.parameter_count(type_id) + 1
        count: Py_ssize_t = self.plain_counts.data[type_id] - 1
        return count

    def integer(self, width: ulonglong) -> int:
        if width == 1 and self.boolean >= 0:  # every comparison asks for it
            return self.boolean
        found: Py_ssize_t = self._derive(_INTEGER, width, 0, 0)
        self.boolean = found if width == 1 else self.boolean
        return found

    def pointer_to(self, pointee: ulonglong, address_space: ulonglong) -> int:
        if not self.opaque_pointers:
            if pointee < cython.cast(ulonglong, self.stored_count) and self.pointers.data[pointee]:
                stored: Py_ssize_t = self.pointers.data[pointee] - 1
                if self._optional(stored, _POINTER_SPACE) == address_space:
                    return stored
            return self._derive(_POINTER, pointee, address_space, 0)
        if self.last_pointer < 0 or self.last_space != address_space:  # nearly all are alike
            self.last_pointer = self._derive(_OPAQUE_POINTER, 0, address_space, 0)
            self.last_space = address_space
        return self.last_pointer

    def shaped_like(self, shape: ulonglong, element: ulonglong) -> int:
        """A vector of `element` as long as `shape`, or `element` if that is no vector."""
        if not self.is_vector(shape):
            return element
        length: ulonglong = self._optional(shape, _LENGTH)
        return self._derive(_VECTOR, length, element, self._optional(shape, _SCALABLE))

    def pair(self, first: ulonglong, second: ulonglong) -> int:
        return self._derive(_STRUCT_ANON, first, second, 0)

    def intern(self, layout: Layout, **fields: object) -> int:
        """The id of an unnamed type, which is added if the table lacks it."""
        return self._intern(layout.code, layout.build(fields))

    def _intern(self, code: ulonglong, operands: list[int]) -> int:
        type_id: Py_ssize_t
        if code not in self.ids:
            self.ids[code] = {
                _key(code, self.entries.operands_of(self.rows.data[type_id])): type_id
                for type_id in range(self.rows.size - 1, -1, -1)
                if self.code(type_id) == code
            }
        type_id = self.ids[code].setdefault(_key(code, operands), self.rows.size)
        if type_id == self.rows.size:
            self.append(types.LAYOUTS[code], operands)
        return type_id

    def append(self, layout: Layout, operands: list[int], name: bytes = b"") -> int:
        """Adds a type without looking for an equal one."""
        if name:
            self._append_record(_STRUCT_NAME, types.STRUCT_NAME.build({"name": name}))
        self.rows.append(self.entries.size)
        self.codes.append(layout.code)
        self.plain_counts.append(0)
        self.results.append(0)
        self._append_record(layout.code, operands)
        return self.rows.size - 1

    def keep(self, type_id: int) -> None:
        """Has an added type written, along with those that were added before it."""
        self.kept_count = max(self.kept_count, type_id + 1)

    def write(self, writer: BitWriter) -> None:
        entries = self.entries
        for index in entries.records(_NUMENTRY):
            entries.set_operand(index, types.NUMENTRY.position("count"), self.kept_count)
        writer.enter(entries.block_id, entries.width, entries.inherited)
        writer.copy(entries, 0, self.rows[self.kept_count - 1] + 1)
        writer.leave()

    def _append_record(self, code: int, operands: list[int]) -> None:
        entries = self.entries
        for operand in operands:
            entries.operands.append(operand)
        entries.close(UNABBREVIATED, code, entries.offsets[entries.size], True)

    def _derive(
        self, code: ulonglong, first: ulonglong, second: ulonglong, third: ulonglong
    ) -> int:
        """`intern` for the hot loop, which meets the same few types again and again."""
        key = (code, first, second, third)
        found = self.derived.get(key)
        if found is None:
            found = self.derived[key] = self._intern(
                code, _derived_operands(code, first, second, third)
            )
        return found

    def _result_position(self, type_id: ulonglong) -> int:
        code: ulonglong = self.code(type_id)
        if code not in (_FUNCTION, _FUNCTION_OLD):
            raise BitcodeError(f"type {type_id} is not a function type")
        return _RESULT if code == _FUNCTION else _OLD_RESULT

    def _type_at(self, type_id: ulonglong, position: Py_ssize_t) -> int:
        found: ulonglong = self.entries.operand(self.rows.data[type_id], position)
        self.check(found)
        return found

    def _optional(self, type_id: ulonglong, position: Py_ssize_t) -> int:
        row: Py_ssize_t = self.rows.data[type_id]
        return self.entries.operand(row, position) if position < self.entries.count(row) else 0


def _fail_undefined(type_id: ulonglong) -> int:
    raise BitcodeError(f"type {type_id} is used but not defined")


def _derived_operands(code: ulonglong, first: int, second: int, third: int) -> list[int]:
    """By position, since a module with typed pointers derives thousands."""
    if code == _STRUCT_ANON:
        return [0] * _MEMBERS + [first, second]
    return [(first, second, third)[source] for source in _DERIVED_FROM[code]][: 2 + bool(third)]


def _key(code: ulonglong, operands: list[int]) -> tuple[int, ...]:
    """An address space or a scalable flag of zero may be stored or left out."""
    optional: Py_ssize_t = (
        _POINTER_SPACE if code == _POINTER else _SCALABLE if code == _VECTOR else -1
    )
    if len(operands) == optional + 1 and operands and operands[optional] == 0:
        return tuple(operands[:optional])
    return tuple(operands)
