# cython: wraparound=False
"""Runs the plans that the schemas give: names each operand, and makes value ids absolute."""

from __future__ import annotations

from collections.abc import Mapping

import cython
from cython import Py_ssize_t, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.errors import BitcodeError
from bcpy.ir.types import TypeTable
from bcpy_schemas import plan, types
from bcpy_schemas.fields import Role, Test
from bcpy_schemas.layout import Layout
from bcpy_schemas.plan import Step

ABSENT = (1 << 64) - 1
"""In a register: a field that the record does not store, or a type that is not known yet."""

_ABSENT = cython.declare(ulonglong, ABSENT)
_ID_MASK = cython.declare(ulonglong, 0xFFFFFFFF)  # LLVM's value ids wrap at 32 bits
_REGISTERS = 512

_STEP_SIZE = cython.declare(Py_ssize_t, plan.STEP_SIZE)
_END = cython.declare(ulonglong, int(Step.END))
_TAKE = cython.declare(ulonglong, int(Step.TAKE))
_TAKE_REST = cython.declare(ulonglong, int(Step.TAKE_REST))
_TAKE_IF_LEFT = cython.declare(ulonglong, int(Step.TAKE_IF_LEFT))
_TAKE_NUMBERS = cython.declare(ulonglong, int(Step.TAKE_NUMBERS))
_TAKE_ARGUMENTS = cython.declare(ulonglong, int(Step.TAKE_ARGUMENTS))
_JUMP = cython.declare(ulonglong, int(Step.JUMP))
_SKIP_UNLESS = cython.declare(ulonglong, int(Step.SKIP_UNLESS))

_LEFT = cython.declare(ulonglong, int(Test.LEFT))
_ODD_LEFT = cython.declare(ulonglong, int(Test.ODD_LEFT))
_NEXT = cython.declare(ulonglong, int(Test.NEXT))
_BITS = cython.declare(ulonglong, int(Test.BITS))
_PRESENT = cython.declare(ulonglong, int(Test.PRESENT))
_WIDE = cython.declare(ulonglong, int(Test.WIDE))

_TYPE = cython.declare(ulonglong, int(Role.TYPE))
_BLOCK = cython.declare(ulonglong, int(Role.BLOCK))
_FORWARD_TYPE = cython.declare(ulonglong, int(Role.FORWARD_TYPE))
_RELATIVE_METADATA = cython.declare(ulonglong, int(Role.RELATIVE_METADATA))
_VALUE = cython.declare(ulonglong, int(Role.VALUE))
_TYPED_VALUE = cython.declare(ulonglong, int(Role.TYPED_VALUE))
_SIGNED_VALUE = cython.declare(ulonglong, int(Role.SIGNED_VALUE))
_ABSOLUTE_VALUE = cython.declare(ulonglong, int(Role.ABSOLUTE_VALUE))

_FORWARD_TYPE_LABEL = cython.declare(ulonglong, plan.label("value_type", Role.FORWARD_TYPE))
_SCRATCH = cython.declare(Py_ssize_t, plan.register(""))
_CALLEE = cython.declare(Py_ssize_t, plan.register("callee"))
_FUNCTION_TYPE = cython.declare(Py_ssize_t, plan.register("function_type"))
_LABEL_TYPE = cython.declare(ulonglong, types.LABEL.code)
_METADATA_TYPE = cython.declare(ulonglong, types.METADATA.code)


class Program:
    """The plans for one kind of block."""

    def __init__(self, layouts: Mapping[int, Layout]) -> None:
        plans = plan.Plans(layouts)
        if max(plans.steps[1 :: plan.STEP_SIZE]) >= _REGISTERS:
            raise ValueError("the layouts have more field names than there are registers")
        self.steps = Vector(plans.steps)
        self.starts = Vector(plans.starts)

    def knows(self, code: ulonglong) -> bool:
        count: ulonglong = self.starts.size
        return code < count and self.starts.data[code] != 0


class Labelled:
    """A decoded block. `labels` and `resolved` run beside its operands, `types` beside its entries.

    `resolved` is the operand itself, but an absolute id where that is a value or metadata.
    """

    def __init__(self, entries: Entries | None = None) -> None:
        self.entries = entries or Entries()
        self.labels = Vector()
        self.resolved = Vector()
        self.types = Vector()

    def prepare(self) -> int:
        """Makes room for what `entries` now holds."""
        self.labels.size = self.resolved.size = self.types.size = 0
        self.labels.reserve(self.entries.operands.size)
        self.resolved.reserve(self.entries.operands.size)
        self.types.reserve(self.entries.size)
        self.labels.size = self.resolved.size = self.entries.operands.size
        self.types.size = self.entries.size
        return 0


class Labeller:
    """`value_types` has the type of each value so far, so its size is the next value's id.

    After a record, `registers` has each field's operand, and `register_types` each value's type.
    `value_limit` and `block_limit` are one past the highest ids met. With no type table, type ids
    are not checked and calls cannot be labelled.

    Each reference to a value adds `use_weight` to its `uses`, or if it is not defined yet, puts it
    among `forward_uses`. `mentions` collects the places of those to an id below `mention_limit`.
    """

    def __init__(self, table: TypeTable | None, is_relative: bool) -> None:
        self.types: TypeTable = table  # type: ignore[assignment]
        self.is_relative = is_relative
        self.value_types = Vector()
        self.uses, self.forward_uses, self.mentions = Vector(), Vector(), Vector()
        self.use_weight = self.mention_limit = 0
        self.registers = Vector((), _REGISTERS)
        self.register_types = Vector((), _REGISTERS)
        self.value_limit = self.block_limit = self.function_type = 0
        self.out = Labelled()
        self.operands = self.labels = self.resolved = self.uses  # until the first record
        self.index = self.position = self.stop = 0

    # In bounds: a plan keeps within its steps and the registers.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def label(self, program: Program, out: Labelled, index: Py_ssize_t) -> int:
        """Labels a record whose code the program knows."""
        at: Py_ssize_t = self._start(program, out, index)
        while True:
            step: ulonglong = program.steps.data[at]
            slot: Py_ssize_t = program.steps.data[at + 1]
            if step <= _TAKE_IF_LEFT:
                if self.position < self.stop:
                    self._take(slot, program.steps.data[at + 2], program.steps.data[at + 3])
                    if step == _TAKE_REST:
                        continue
                elif step == _TAKE:
                    return self._fail_short(program.steps.data[at + 2])
                else:
                    self.registers.data[slot] = _ABSENT
            elif step == _END:
                return 0
            elif step >= _SKIP_UNLESS:
                if not self._holds(step - _SKIP_UNLESS, program.steps, at):
                    self.registers.data[slot] = _ABSENT
                    at = program.steps.data[at + 5]
                    continue
            elif step == _TAKE_ARGUMENTS:
                self._take_arguments(program.steps, at)
            elif step == _TAKE_NUMBERS:
                self._take_numbers(program.steps.data[at + 2])
            elif step == _JUMP or self.registers.data[slot] == 0:
                at = program.steps.data[at + 5]
                continue
            else:
                self.registers.data[slot] -= 1
            at += _STEP_SIZE

    def _start(self, program: Program, out: Labelled, index: Py_ssize_t) -> int:
        """Returns the record's first step. The steps rely on the room that is checked here."""
        if out is not self.out:
            self.out, self.operands = out, out.entries.operands
            self.labels, self.resolved = out.labels, out.resolved
        self.index = index
        self.position = out.entries.starts.data[index]
        self.stop = out.entries.starts.data[index + 1]
        if self.stop > self.labels.size:
            raise IndexError("the block is not prepared")
        at: Py_ssize_t = program.starts.data[out.entries.codes.data[index]]
        return at

    # In bounds: as in `label`.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _holds(self, test: ulonglong, steps: Vector, at: Py_ssize_t) -> bool:
        left: ulonglong = self.stop - self.position
        if test == _LEFT:
            wanted: ulonglong = steps.data[at + 4]
            return left >= wanted
        if test == _ODD_LEFT:
            return left & 1 == 1
        value: ulonglong = self.registers.data[steps.data[at + 2]]
        if test == _NEXT:
            if left == 0:
                return False
            value = self.operands.data[self.position]
        if test in (_NEXT, _BITS):
            expected: ulonglong = steps.data[at + 4]
            masked: ulonglong = value & steps.data[at + 3]
            return masked == expected
        if test == _WIDE:
            return self._is_wide(value)
        return (value != _ABSENT) == (test == _PRESENT)

    def _is_wide(self, type_id: ulonglong) -> bool:
        width: ulonglong = self.types.fields(type_id).get("width", 0)
        return width > 64

    def _take_numbers(self, label: ulonglong) -> int:
        position: Py_ssize_t
        for position in range(self.position, self.stop):
            self.labels.data[position] = label
            self.resolved.data[position] = self.operands.data[position]
        self.position = self.stop
        return 0

    def _take_needed(self, label: ulonglong, role: ulonglong) -> int:
        if self.position == self.stop:
            return self._fail_short(label)
        return self._take(_SCRATCH, label, role)

    # In bounds: an operand is left, and each value has a type and a count of uses.
    @cython.boundscheck(False)  # type: ignore[no-untyped-call]
    def _take(self, slot: Py_ssize_t, label: ulonglong, role: ulonglong) -> int:
        position: Py_ssize_t = self.position
        operand: ulonglong = self.operands.data[position]
        self.position += 1
        self.labels.data[position] = label
        if role >= _RELATIVE_METADATA:
            count: ulonglong = self.value_types.size
            if self.is_relative and role != _ABSOLUTE_VALUE:
                if role != _SIGNED_VALUE:
                    operand = count - operand
                else:
                    operand = count + (operand >> 1) if operand & 1 else count - (operand >> 1)
            operand &= _ID_MASK
            if role != _RELATIVE_METADATA and operand < count:
                self.register_types.data[slot] = self.value_types.data[operand]
                if operand < self.mention_limit:
                    self.mentions.append(position)
                else:
                    self.uses.data[operand] += self.use_weight
            elif role != _RELATIVE_METADATA:
                self._take_forward(slot, operand, role)
        elif role == _BLOCK:
            self.block_limit = max(self.block_limit, min(operand, _ID_MASK) + 1)
        elif role in (_TYPE, _FORWARD_TYPE) and self.types is not None:
            type_count: ulonglong = self.types.rows.size
            if operand >= type_count:
                self.types.check(operand)
        self.resolved.data[position] = self.registers.data[slot] = operand
        return 0

    def _take_forward(self, slot: Py_ssize_t, value: ulonglong, role: ulonglong) -> int:
        self.value_limit = max(self.value_limit, value + 1)
        self.register_types.data[slot] = _ABSENT
        if self.use_weight:
            self.forward_uses.append(value)
        if role == _TYPED_VALUE:
            self._take_needed(_FORWARD_TYPE_LABEL, _FORWARD_TYPE)
            self.register_types.data[slot] = self.registers.data[_SCRATCH]
        return 0

    def _take_arguments(self, steps: Vector, at: Py_ssize_t) -> int:
        index: Py_ssize_t
        _: Py_ssize_t
        self.function_type = self.registers.data[_FUNCTION_TYPE]
        if self.function_type == _ABSENT:
            self.function_type = self.types.pointee(self.register_types.data[_CALLEE])
        count: Py_ssize_t = self.types.plain_parameter_count(self.function_type)
        if count >= 0:
            for _ in range(count):
                self._take_needed(steps.data[at + 2], _VALUE)
            return 0
        for index in range(self.types.parameter_count(self.function_type)):
            code: ulonglong = self.types.code(self.types.parameter(self.function_type, index))
            if code == _LABEL_TYPE:
                self._take_needed(steps.data[at + 3], _BLOCK)
            elif code == _METADATA_TYPE:
                self._take_needed(steps.data[at + 4], _RELATIVE_METADATA)
            else:
                self._take_needed(steps.data[at + 2], _VALUE)
        return 0

    def error(self, cause: str) -> BitcodeError:
        """An error at the record that was labelled last."""
        return self.out.entries.error(self.index, cause)

    def _fail_short(self, label: ulonglong) -> int:
        code: ulonglong = self.out.entries.codes.data[self.index]
        raise self.error(f"record {code} ends before its {plan.LABELS[label][0]}")


def stored_reference(
    role: ulonglong, target: Py_ssize_t, next_id: Py_ssize_t, is_relative: cython.bint
) -> int:
    """The operand that `Labeller` resolves to `target`, where the next value is `next_id`."""
    distance: Py_ssize_t = next_id - target
    if role in (_BLOCK, _ABSOLUTE_VALUE) or not is_relative:
        return target
    if role == _SIGNED_VALUE:
        return distance << 1 if distance >= 0 else -distance << 1 | 1
    return distance & _ID_MASK
