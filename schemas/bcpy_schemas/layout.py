"""One record's schema: its code, its name and its fields."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from construct import Struct

from bcpy_schemas.fields import (
    Cursor,
    Field,
    Number,
    Operand,
    Rest,
    Role,
    Trailing,
    When,
    field_name,
)

_SURPLUS = "surplus" / Rest(Number)


class Layout:
    """Parses a record's operands to named fields, and builds them back.

    Operands past the known fields, which newer releases add, are kept in `surplus`.
    `since` is the first LLVM release that reads the record.
    """

    def __init__(self, code: int, name: str, *fields: Field, since: float = 3.0) -> None:
        self.code = code
        self.name = name
        self.since = since
        self.fields = fields
        self.struct: Any = Struct(*fields, _SURPLUS)

    def __repr__(self) -> str:
        return f"<Layout {self.name}>"

    def parse(self, operands: list[int], **context: object) -> Any:
        """Raises `construct.ConstructError` when the operands do not fit."""
        return self.struct.parse_stream(Cursor(operands), **context)

    def build(self, fields: Mapping[str, Any], **context: object) -> list[int]:
        return self._build(fields, context).operands

    def build_labelled(
        self, fields: Mapping[str, Any], **context: object
    ) -> tuple[list[Any], list[tuple[str, Role]]]:
        """The operands, and the field name and role of each."""
        cursor = self._build(fields, context)
        return cursor.operands, [(field_name(path), role) for path, role in cursor.labels]

    def _build(self, fields: Mapping[str, Any], context: dict[str, object]) -> Cursor:
        cursor = Cursor([])
        self.struct.build_stream(fields, cursor, **context)
        return cursor

    @cached_property
    def single_fields(self) -> frozenset[str]:
        """The names that stand for one operand at most."""
        fields: Any = self.fields
        single = {field.name for field in fields if isinstance(_stored(field, When), Operand)}
        parts = [_stored(field, (When, Rest)) for field in fields]
        nested = {each.name for part in parts if isinstance(part, Struct) for each in part.subcons}
        return frozenset(single - nested)

    def position(self, name: str) -> int:
        """Where a field stands among the operands, for loops that cannot afford `parse`."""
        return self.positions[name]

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of the fields up to the first whose length varies."""
        fields: Any = self.fields
        positions = {}
        for index, field in enumerate(fields):
            positions[field.name] = index
            stored = _stored(field, Trailing)
            if not isinstance(stored, Operand) or stored.role is Role.TYPED_VALUE:
                break
        return positions


def _stored(field: Any, wrappers: type | tuple[type, ...]) -> Any:
    """What a named field holds, inside one of the wrappers if it has one."""
    inner: Any = field.subcon
    return getattr(inner, "subcon", None) if isinstance(inner, wrappers) else inner


def by_code(namespace: Mapping[str, object]) -> dict[int, Layout]:
    """The layouts that a schema module declares, by record code."""
    return {item.code: item for item in namespace.values() if isinstance(item, Layout)}
