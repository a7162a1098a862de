"""An attribute as a value, and the slots that hold sets of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from bcpy.attributes.memory import (
    ERRNO_SINCE,
    TARGET_MEMORY_SINCE,
    Effects,
    decode_memory,
    encode_memory,
)
from bcpy.attributes.payloads import payload_text
from bcpy.text import encode, quoted
from bcpy_schemas.attribute_kinds import BY_CODE, BY_NAME, FUNCTION, PARAMETER, RETURN, Form, Kind

FUNCTION_SLOT = 0xFFFFFFFF
RETURN_SLOT = 0

UNKNOWN_KIND_PREFIX = "kind#"
UNKNOWN_FORM_PREFIX = "form#"

MAX_INTEGER_WIDTH = 1 << 23
"""LLVM's widest integer type."""

_MAX_DECIMAL_BITS = 14_000  # Python refuses to print a longer integer in decimal

# LLVM sorts a set by form in this order, then by definition or key.
_FORM_RANKS: dict[int, int] = {
    Form.ENUM: 0,
    Form.TYPE_UNSET: 1,
    Form.TYPE: 1,
    Form.INTEGER: 2,
    Form.RANGE: 3,
    Form.RANGE_LIST: 4,
    Form.STRING: 5,
    Form.STRING_WITH_VALUE: 5,
}
_STRING_FORMS = frozenset({Form.STRING, Form.STRING_WITH_VALUE})


class Ranges(NamedTuple):
    """The value of `range` and `initializes`: half-open ranges, with signed bounds."""

    width: int
    bounds: tuple[tuple[int, int], ...]


class Attribute(NamedTuple):
    """One attribute, as it is stored.

    `name` is the kind's name or the string's key, and `code` is `None` for a string. `value` is
    `None` for an enum, the stored int, a str, a type's text (or `None`), `Ranges`, or the operands
    of an unknown form.
    """

    name: str
    code: int | None
    form: int
    value: Any = None
    # LLVM 22 added locations to `memory` and kept its version, so the number alone is ambiguous.
    before_target_memory: bool = False

    @classmethod
    def of(cls, name: str, value: object = None) -> Attribute:
        """A known kind. With no value it is stored as a plain enum."""
        kind = BY_NAME[name]
        return cls(name, kind.code, Form.ENUM if value is None else kind.form, value)

    @classmethod
    def string(cls, key: str, value: str = "") -> Attribute:
        return cls(key, None, Form.STRING_WITH_VALUE if value else Form.STRING, value)

    @classmethod
    def memory(cls, effects: Effects, release: float) -> Attribute:
        """`memory` in a release's encoding, which must be able to hold the effects."""
        return cls.of("memory", encode_memory(effects, release)).written_by(release)

    @property
    def is_string(self) -> bool:
        return self.form in _STRING_FORMS

    @property
    def is_opaque(self) -> bool:
        """Whether its form is unknown, so that it holds the whole rest of its record."""
        return self.form not in _FORM_RANKS

    @property
    def kind(self) -> Kind | None:
        return None if self.code is None else BY_CODE.get(self.code)

    @property
    def effects(self) -> Effects | None:
        """What a `memory` attribute allows. `None` for any other, or for an unknown encoding."""
        if self.name != "memory" or self.form != Form.INTEGER:
            return None
        release = ERRNO_SINCE if self.before_target_memory else TARGET_MEMORY_SINCE
        return decode_memory(self.value, release)

    def written_by(self, release: float) -> Attribute:
        """The same stored attribute, with the meaning that it has in a release's files."""
        if self.name != "memory" or release >= TARGET_MEMORY_SINCE:
            return self
        older = self._replace(before_target_memory=True)
        return self if older.effects in (None, self.effects) else older

    def __repr__(self) -> str:
        return f"<Attribute {self}>"

    def __str__(self) -> str:
        name, value = self.name, self.value
        if self.is_string:
            return f"{quoted(name)}={quoted(value)}" if value else quoted(name)
        if value is None:
            return name
        if self.form == Form.INTEGER:
            if name == "memory":
                return f"memory({self.effects or hex(value)})"
            return name + payload_text(name, value)
        if self.form == Form.TYPE:
            return f"{name}({value})"
        if self.form == Form.RANGE:
            return f"{name}(i{value.width} {_numbers(value.bounds[0])})"
        if self.form == Form.RANGE_LIST:
            return f"{name}({', '.join(f'({_numbers(pair)})' for pair in value.bounds)})"
        return f"{name}({_numbers(value)})"


AttributeSet = tuple[Attribute, ...]


class SharedSet(tuple[Attribute, ...]):
    """A set that module after module meets, so what they all ask of it is worked out once."""

    def __init__(self, _attributes: Iterable[Attribute]) -> None:
        self.members = frozenset(self)
        self.has_types = Form.TYPE in [each.form for each in self]
        self._hash = super().__hash__()

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type[SharedSet], tuple[AttributeSet]]:
        return SharedSet, (tuple(self),)  # another process hashes strings otherwise


def shared(attributes: AttributeSet) -> SharedSet:
    return attributes if isinstance(attributes, SharedSet) else SharedSet(attributes)


def _numbers(numbers: tuple[int, ...]) -> str:
    return ", ".join(hex(n) if n.bit_length() > _MAX_DECIMAL_BITS else str(n) for n in numbers)


def signed(number: int, width: int) -> int:
    """The low `width` bits of a number, read as two's complement."""
    if number.bit_length() < width:
        return number
    half = 1 << width - 1
    return (number + half & 2 * half - 1) - half


def kind_name(code: int) -> str:
    return BY_CODE[code].name if code in BY_CODE else f"{UNKNOWN_KIND_PREFIX}{code}"


def slot_class(slot: int) -> str:
    """Which of a `Kind`'s slots a stored index is."""
    if slot == FUNCTION_SLOT:
        return FUNCTION
    return RETURN if slot == RETURN_SLOT else PARAMETER


def slot_name(slot: int) -> str:
    """The slot for a message. Parameters count from 0."""
    place = slot_class(slot)
    return f"{PARAMETER} {slot - 1}" if place == PARAMETER else place


def find(attributes: AttributeSet, name: str) -> Attribute | None:
    """The attribute of a kind. A string with the same key is not it."""
    for attribute in attributes:
        if attribute.name == name and attribute.code is not None:
            return attribute
    return None


def find_string(attributes: AttributeSet, key: str) -> Attribute | None:
    for attribute in attributes:
        if attribute.name == key and attribute.is_string:
            return attribute
    return None


def string_value(attributes: AttributeSet, key: str) -> str:
    """Empty where there is no such string."""
    found = find_string(attributes, key)
    return found.value if found else ""


def sort_key(attribute: Attribute) -> tuple[int, bytes]:
    """LLVM's order within a set. An unknown form comes last."""
    kind = attribute.kind
    rank = _FORM_RANKS.get(attribute.form, len(_FORM_RANKS))
    return rank, encode(kind.definition if kind else attribute.name)
