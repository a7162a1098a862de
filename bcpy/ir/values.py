"""The objects of an open body. They refer to each other directly; ids exist only in the file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import cython
from cython import Py_ssize_t

from bcpy_schemas import plan
from bcpy_schemas.bitstream import UNABBREVIATED
from bcpy_schemas.fields import Role, unfolded
from bcpy_schemas.layout import Layout

NO_TYPE = -1
"""The type of what gives no value."""

_UNABBREVIATED = cython.declare(cython.ulonglong, UNABBREVIATED)
_LABELS = cython.declare(list[Any], plan.LABELS)


class Value:
    """`type` is a type id. `id` is fixed for a module-level value. For a local one it is the
    value id (for a block, its index) as of the last time its body was read or written."""

    def start(self, type: Py_ssize_t) -> int:
        """Subclasses call this, since a call to `__init__` would cost ten times as much."""
        self.type = type
        self.id = -1
        self.is_local = True
        self.mark: object = None
        return 0


class Argument(Value):
    def __init__(self, type: Py_ssize_t, index: Py_ssize_t) -> None:
        self.start(type)
        self.index = index


class BasicBlock(Value):
    def __init__(self) -> None:
        self.start(NO_TYPE)
        self.instructions: list[Instruction] = []

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    def phis(self) -> list[Instruction]:
        """Those that it starts with."""
        instruction: Instruction
        found = []
        for instruction in self.instructions:
            if instruction.layout.opcode != "phi":
                break
            found.append(instruction)
        return found

    def successors(self) -> list[BasicBlock]:
        """In LLVM's order, with repeats."""
        terminator: Instruction = self.instructions[-1]
        if terminator.layout.opcode == "catchswitch":
            return terminator.get_all("unwind") + terminator.get_all("targets")
        return [operand for operand in terminator.operands if isinstance(operand, BasicBlock)]


class Operation(Value):
    """One record with its references resolved: a constant, an instruction, a bundle, debug data.

    `operands` holds a `Value` or `BasicBlock` where the record refers to one, and else its number.
    `labels[i]` indexes `bcpy_schemas.plan.LABELS`, which gives operand `i`'s field name and role.
    """

    def __init__(self, layout: Any, type: Py_ssize_t, operands: Any, labels: bytes) -> None:
        self.start_record(layout, type, operands, labels)

    def start_record(self, layout: Any, type: Py_ssize_t, operands: Any, labels: bytes) -> int:
        self.layout = layout
        self.operands: list[Any] = operands
        self.labels = labels
        self.abbreviation = _UNABBREVIATED
        return self.start(type)

    @classmethod
    def create(
        cls, layout: Layout, type: int = NO_TYPE, /, parameter_roles: object = (), **fields: object
    ) -> Self:
        """Builds one from the layout's named fields, with objects in place of ids."""
        operands, labelled = layout.build_labelled(fields, parameter_roles=parameter_roles)
        return cls(layout, type, operands, bytes([plan.label(*each) for each in labelled]))

    def __repr__(self) -> str:
        return f"<{self.__class__.__name__} {self.layout.name}>"

    def get(self, name: str) -> Any:
        """The operand of a field, or `None` where the record does not store it."""
        index: Py_ssize_t
        for index in range(len(self.operands)):
            if _LABELS[self.labels[index]][0] == name:
                return self.operands[index]
        return None

    def get_all(self, name: str) -> list[Any]:
        """The operands of a repeated field."""
        index: Py_ssize_t
        return [
            self.operands[index]
            for index in range(len(self.operands))
            if _LABELS[self.labels[index]][0] == name
        ]

    def set(self, name: str, operand: object) -> None:
        """Replaces the operand of a field that the record stores."""
        self.operands[[_LABELS[label][0] for label in self.labels].index(name)] = operand

    def roles(self) -> list[Role]:
        return [_LABELS[label][1] for label in self.labels]

    def values(self) -> list[Any]:
        """The values among its own operands. Blocks are left out."""
        return [
            operand
            for operand in self.operands
            if isinstance(operand, Value) and not isinstance(operand, BasicBlock)
        ]

    def substitute(self, replacements: dict[Any, Any]) -> int:
        """Replaces the values and blocks that are keys."""
        index: Py_ssize_t
        for index in range(len(self.operands)):
            operand = self.operands[index]
            if isinstance(operand, Value) and (new := replacements.get(operand)) is not None:
                self.operands[index] = new
        return 0

    def copy(self) -> Self:
        """It refers to the same values."""
        twin: Operation = type(self)(self.layout, self.type, self.operands[:], self.labels)
        twin.abbreviation = self.abbreviation
        return twin  # type: ignore[return-value]


class Constant(Operation):
    """Never changed, so any body may use it. A body that does stores it when it is written."""

    def __init__(self, layout: Any, type: Py_ssize_t, operands: Any, labels: bytes) -> None:
        self.start_record(layout, type, operands, labels)
        self.type_abbreviation = 0  # of the SETTYPE record just before it, if there is one

    @property
    def integer(self) -> int | None:
        """The signed value of an integer of up to 64 bits. A null of any type gives 0."""
        if self.layout.name == "NULL":
            return 0
        if self.layout.name != "INTEGER":
            return None
        return unfolded(self.operands[0])


class Instruction(Operation):
    """A call's attributes are those of its `site`; the operand is filled in on writing.

    `bundles`, `debug_records` (which take effect before it) and `attachments` (metadata kind and
    node id, alternating) are `None` where there are none.
    """

    def __init__(self, layout: Any, type: Py_ssize_t, operands: Any, labels: bytes) -> None:
        self.start_instruction(layout, type, operands, labels)

    def start_instruction(self, layout: Any, type: Py_ssize_t, operands: Any, labels: bytes) -> int:
        self.block: BasicBlock | None = None
        self.site: Any = None
        self.bundles: list[Operation] | None = None
        self.location: Operation | None = None
        self.debug_records: list[Operation] | None = None
        self.attachments: list[int] | None = None
        return self.start_record(layout, type, operands, labels)

    @property
    def opcode(self) -> str:
        opcode: str = self.layout.opcode
        return opcode

    def uses(self) -> list[Any]:
        """The values that it needs, those in its bundles included."""
        used = self.values()
        bundle: Operation
        if self.bundles is not None:
            for bundle in self.bundles:
                used += bundle.values()
        return used

    def substitute(self, replacements: dict[Any, Any]) -> int:
        part: Operation
        if self.bundles is not None or self.debug_records is not None:
            for part in (self.bundles or []) + (self.debug_records or []):
                part.substitute(replacements)
        return Operation.substitute(self, replacements)

    def copy(self) -> Self:
        """It has its own call site and bundles, is in no block, and has no debug records."""
        twin: Instruction = Instruction.__new__(Instruction)
        twin.start_instruction(self.layout, self.type, self.operands[:], self.labels)
        twin.abbreviation = self.abbreviation
        twin.site = self.site and self.site.copy()
        twin.bundles = self.bundles and [bundle.copy() for bundle in self.bundles]
        twin.location = self.location
        twin.attachments = self.attachments and list(self.attachments)
        return twin  # type: ignore[return-value]


def successor_graph(blocks: Sequence[BasicBlock]) -> list[list[int]]:
    """Each block's successors by their indices, as `bcpy.analysis.graph` takes them."""
    numbers = {block: number for number, block in enumerate(blocks)}
    return [[numbers[each] for each in block.successors()] for block in blocks]
