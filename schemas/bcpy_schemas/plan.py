"""Turns layouts into a flat program, for loops that cannot call Construct for each record.

Running a record's plan gives each operand a label: its field's name and role.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from construct import Renamed, Struct

from bcpy_schemas.fields import (
    Arguments,
    Condition,
    Counted,
    Operand,
    Rest,
    Role,
    Test,
    Text,
    Trailing,
    TypedValue,
    When,
    left,
)
from bcpy_schemas.layout import Layout


class Step(IntEnum):
    """Each step is `STEP_SIZE` numbers: itself, a register, three arguments and a target."""

    TAKE = 0  # one operand into the register: (label, role)
    TAKE_REST = 1  # the same, for all that are left
    TAKE_IF_LEFT = 2  # the same, or if none is left, empty the register
    TAKE_NUMBERS = 3  # all that are left, which refer to nothing: (label)
    TAKE_ARGUMENTS = 4  # the declared parameters: (value label, block label, metadata label)
    END = 5
    JUMP = 6
    COUNT_DOWN = 7  # jump if the register is zero, else decrement it
    # Plus a `Test`. On failure, empty the register and jump: (field, mask, expected)
    SKIP_UNLESS = 8


STEP_SIZE = 6

LABELS: list[tuple[str, Role]] = []
"""Every (field name, role) seen so far. A label is an index into it."""

_label_ids: dict[tuple[str, Role], int] = {}
_registers: dict[str, int] = {}


def label(name: str, role: Role) -> int:
    if (name, role) not in _label_ids:
        _label_ids[name, role] = len(LABELS)
        LABELS.append((name, role))
    return _label_ids[name, role]


def register(name: str) -> int:
    """Where a running plan keeps a field's latest operand."""
    return _registers.setdefault(name, len(_registers))


class Plans:
    """`starts[code]` is where a record's steps begin, or 0 where it has no plan."""

    def __init__(self, layouts: Mapping[int, Layout]) -> None:
        self.steps: list[int] = [Step.END] * STEP_SIZE
        self.starts = [0] * (max(layouts, default=0) + 1)
        for code, layout in layouts.items():
            start = len(self.steps)
            try:
                self._add(layout.struct, "")
            except NotImplementedError:
                del self.steps[start:]
                continue
            self._step(Step.END)
            self.starts[code] = start

    def _add(self, field: Any, name: str) -> None:
        kind = type(field)
        if kind is Renamed:
            self._add(field.subcon, field.name)
        elif kind is Operand:
            self._step(Step.TAKE, register(name), label(name, field.role), field.role)
        elif kind is Struct:
            for part in field.subcons:
                self._add(part, name)
        elif kind is Rest:
            self._add_rest(field, name)
        elif kind is Trailing and isinstance(field.subcon, Operand):
            role = field.subcon.role
            self._step(Step.TAKE_IF_LEFT, register(name), label(name, role), role)
        elif isinstance(field, When):
            test = self._test(field.condition, name)
            self._add(field.subcon, name)
            self._land(test)
        elif kind is Counted:
            self._step(Step.TAKE, register(name), label("count", Role.NUMBER), Role.NUMBER)
            self._loop(self._step(Step.COUNT_DOWN, register(name)), field.subcon, name)
        elif kind is Text and not field.terminated:
            self._step(Step.TAKE_NUMBERS, 0, label(name, Role.CHARACTER))
        elif kind is Arguments:
            roles = (Role.VALUE, Role.BLOCK, Role.RELATIVE_METADATA)
            self._step(Step.TAKE_ARGUMENTS, 0, *(label(name, role) for role in roles))
            self._add_rest(Rest(TypedValue), name)
        else:
            raise NotImplementedError(kind)

    def _add_rest(self, field: Rest, name: str) -> None:
        item = field.subcon
        if isinstance(item, Operand):
            step = Step.TAKE_NUMBERS if item.role <= Role.CHARACTER else Step.TAKE_REST
            self._step(step, register(""), label(name, item.role), item.role)
        else:
            self._loop(self._test(left(field.stride), name), item, name)

    def _loop(self, head: int, item: Any, name: str) -> None:
        if isinstance(item, Operand):
            # A counted field's own register holds the count.
            self._step(Step.TAKE, register(""), label(name, item.role), item.role)
        else:
            self._add(item, name)
        self._step(Step.JUMP, target=head)
        self._land(head)

    def _test(self, condition: Condition, name: str) -> int:
        test: Test = condition.test
        tested = register(condition.field)
        return self._step(
            Step.SKIP_UNLESS + test, register(name), tested, condition.mask, condition.expected
        )

    def _step(
        self, step: int, slot: int = 0, a: int = 0, b: int = 0, c: int = 0, target: int = 0
    ) -> int:
        self.steps += (step, slot, a, b, c, target)
        return len(self.steps) - STEP_SIZE

    def _land(self, step: int) -> None:
        """Makes an earlier step jump to here."""
        self.steps[step + STEP_SIZE - 1] = len(self.steps)
