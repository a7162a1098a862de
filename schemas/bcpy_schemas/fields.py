"""Construct fields that work on a record's operands instead of on bytes.

Construct's own `Optional`, `GreedyRange` and `Flag` swallow errors or drop bits, so layouts use
only `Struct`, `Switch` with a default, adapters, and the fields here.
"""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from construct import Construct, ConstructError, ListContainer, Renamed, Struct

if TYPE_CHECKING:
    Field = Construct[Any, Any]
else:
    Field = Construct


class LayoutError(ConstructError):
    """The operands do not fit the record's layout."""


class Role(IntEnum):
    """What an operand refers to, and so how it changes when things are renumbered."""

    NUMBER = 0
    CHARACTER = 1
    TYPE = 2
    ATTRIBUTES = 3
    METADATA = 4
    BLOCK = 5
    FORWARD_TYPE = 6  # follows a TYPED_VALUE that is not defined yet
    RELATIVE_METADATA = 7  # a metadata id, stored as a distance like a value
    VALUE = 8  # the distance back from the next value id
    TYPED_VALUE = 9
    SIGNED_VALUE = 10
    ABSOLUTE_VALUE = 11


class Cursor:
    """The stream that fields read and write: a list of operands."""

    def __init__(self, operands: list[Any]) -> None:
        self.operands = operands
        self.position = 0
        self.labels: list[tuple[str, Role]] = []

    @property
    def left(self) -> int:
        return len(self.operands) - self.position

    def take(self, count: int, path: str) -> list[Any]:
        if count > self.left:
            raise LayoutError(f"the record ends before its {field_name(path)}")
        self.position += count
        return self.operands[self.position - count : self.position]

    def put(self, operand: object, role: Role, path: str) -> None:
        self.operands.append(operand)
        self.labels.append((path, role))


def field_name(path: str) -> str:
    return path.rpartition(" -> ")[2]


class Operand(Field):
    """One operand."""

    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        (operand,) = stream.take(1, path)
        if self.role is Role.TYPED_VALUE and context._params.is_forward(operand):
            return (operand, *stream.take(1, path))
        return operand

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        if isinstance(obj, tuple):
            stream.put(obj[0], self.role, path)
            stream.put(obj[1], Role.FORWARD_TYPE, path)
        else:
            stream.put(obj, self.role, path)
        return obj


Number = Operand(Role.NUMBER)
Character = Operand(Role.CHARACTER)
TypeId = Operand(Role.TYPE)
AttributeListId = Operand(Role.ATTRIBUTES)
MetadataId = Operand(Role.METADATA)
BlockId = Operand(Role.BLOCK)
RelativeMetadata = Operand(Role.RELATIVE_METADATA)
Value = Operand(Role.VALUE)
TypedValue = Operand(Role.TYPED_VALUE)
SignedValue = Operand(Role.SIGNED_VALUE)
AbsoluteValue = Operand(Role.ABSOLUTE_VALUE)


_SIGN_EXTENDED = ((1 << 32) - 1, (1 << 64) - 1)


class _WideText(bytes):
    """Text that LLVM stored with its high bytes sign-extended, and the operands as they were."""

    operands: list[int]


class Text(Field):
    """Bytes, one an operand: up to a zero when `terminated`, else to the record's end."""

    def __init__(self, *, terminated: bool = False) -> None:
        super().__init__()
        self.terminated = terminated

    def _parse(self, stream: Any, context: Any, path: str) -> bytes:
        if not self.terminated:
            return _checked_text(stream.take(stream.left, path), path)
        try:
            length = stream.operands.index(0, stream.position) - stream.position
        except ValueError:
            raise LayoutError(f"the record's {field_name(path)} has no end") from None
        return _checked_text(stream.take(length + 1, path)[:-1], path)

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        text = [*getattr(obj, "operands", obj), *[0] * self.terminated]
        stream.operands += text
        stream.labels += [(path, Role.CHARACTER)] * len(text)
        return obj


def _checked_text(operands: list[int], path: str) -> bytes:
    text = to_text(operands)
    if isinstance(text, _WideText) and any(
        operand > 0xFF and operand | 0x7F not in _SIGN_EXTENDED for operand in operands
    ):
        raise LayoutError(f"the record's {field_name(path)} is not a string")
    return text


def to_text(operands: list[int]) -> bytes:
    try:
        return bytes(operands)
    except ValueError:
        text = _WideText(operand & 0xFF for operand in operands)
        text.operands = operands
        return text


class Test(IntEnum):
    LEFT = 0
    ODD_LEFT = 1
    NEXT = 2
    BITS = 3
    PRESENT = 4
    ABSENT = 5
    WIDE = 6


class Condition(NamedTuple):
    """Decides whether a field is stored. It is data, so that a plan can be derived from it."""

    test: Test
    field: str = ""
    mask: int = 0
    expected: int = 0

    def holds(self, cursor: Cursor, context: Any) -> bool:
        if self.test is Test.LEFT:
            return cursor.left >= self.expected
        if self.test is Test.ODD_LEFT:
            return cursor.left % 2 == 1
        if self.test is Test.NEXT:
            return cursor.left > 0 and cursor.operands[cursor.position] & self.mask == self.expected
        while self.field not in context:
            context = context._
        value = context[self.field]
        if self.test is Test.BITS:
            return bool(value & self.mask == self.expected)
        if self.test is Test.WIDE:
            return bool(context._params.is_wide(value))
        return (value is not None) == (self.test is Test.PRESENT)


def left(count: int) -> Condition:
    return Condition(Test.LEFT, expected=count)


def bit_set(field: str, mask: int) -> Condition:
    return Condition(Test.BITS, field, mask, mask)


class When(Field):
    """A field that only some records hold. It is `None` in the others."""

    def __init__(self, condition: Condition, subcon: Field) -> None:
        super().__init__()
        self.condition = condition
        self.subcon = subcon
        self.flagbuildnone = True

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        if self.condition.holds(stream, context):
            return parse_field(self.subcon, stream, context, path)
        return None

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        if obj is not None:
            build_field(self.subcon, obj, stream, context, path)
        return obj


class Trailing(When):
    """A field that later releases added at the record's end."""

    def __init__(self, subcon: Field) -> None:
        super().__init__(left(1), subcon)


def _is_one_operand(field: Field) -> bool:
    return isinstance(field, Operand) and field.role is not Role.TYPED_VALUE


class Rest(Field):
    """Repeats a field while the record has enough operands left for it."""

    def __init__(self, subcon: Field) -> None:
        super().__init__()
        self.subcon = subcon
        self.stride = max(1, fewest_operands(subcon))
        self.flagbuildnone = True

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        if _is_one_operand(self.subcon):
            return stream.take(stream.left, path)
        items: list[Any] = ListContainer()
        while stream.left >= self.stride:
            items.append(parse_field(self.subcon, stream, context, path))
        return items

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        for item in obj or ():
            build_field(self.subcon, item, stream, context, path)
        return obj


class Counted(Field):
    """A count, then that many of a field."""

    def __init__(self, subcon: Field) -> None:
        super().__init__()
        self.subcon = subcon

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        (count,) = stream.take(1, path)
        if count > stream.left:
            raise LayoutError(f"the record is too short for {count} of {field_name(path)}")
        if _is_one_operand(self.subcon):
            return stream.take(count, path)
        return [parse_field(self.subcon, stream, context, path) for _ in range(count)]

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        stream.put(len(obj), Role.NUMBER, "count")
        for item in obj:
            build_field(self.subcon, item, stream, context, path)
        return obj


class Arguments(Field):
    """A call's arguments: one for each parameter of its type, then typed variable ones.

    The context's `parameter_roles` says how each declared parameter is stored.
    """

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        declared = stream.take(len(context._params.parameter_roles), path)
        return declared + parse_field(Rest(TypedValue), stream, context, path)

    def _build(self, obj: Any, stream: Any, context: Any, path: str) -> Any:
        roles = context._params.parameter_roles
        for argument, role in zip(obj, roles, strict=False):
            stream.put(argument, role, path)
        build_field(Rest(TypedValue), obj[len(roles) :], stream, context, path)
        return obj


def parse_field(field: Any, cursor: Cursor, context: Any, path: str) -> Any:
    return field._parse(cursor, context, path)


def build_field(field: Any, obj: object, cursor: Cursor, context: Any, path: str) -> None:
    field._build(obj, cursor, context, path)


def fewest_operands(field: Field) -> int:
    if isinstance(field, Renamed):
        return fewest_operands(field.subcon)
    if isinstance(field, Struct):
        return sum(fewest_operands(part) for part in field.subcons)
    return int(isinstance(field, Operand | Counted))


def folded(number: int) -> int:
    """A signed 64-bit number as it is stored: its magnitude above its sign."""
    return (abs(number) << 1 | (number < 0)) & (1 << 64) - 1


def unfolded(stored: int) -> int:
    """Minus zero stands for the lowest number."""
    return -(stored >> 1 or 1 << 63) if stored & 1 else stored >> 1
