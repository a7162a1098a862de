"""Decoded records, read through their schemas."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from construct import ConstructError

from bcpy.bitstream.entries import Entries
from bcpy_schemas.layout import Layout

_LONGEST_SHARED = 200


def parse(layout: Layout, entries: Entries, index: int) -> Any:
    """The result may be shared, so copy it before changing it."""
    operands = entries.operands_of(index)
    try:
        if len(operands) <= _LONGEST_SHARED:
            return _parse_shared(layout, tuple(operands))
        return layout.parse(operands)
    except ConstructError as error:
        raise entries.error(index, f"a {layout.name} record is damaged: {error}") from None


@lru_cache(2048)  # the files of a batch repeat their producer, target, tags and common types
def _parse_shared(layout: Layout, operands: tuple[int, ...]) -> Any:
    return layout.parse(list(operands))


def parse_all(layout: Layout, entries: Entries) -> list[Any]:
    return [parse(layout, entries, index) for index in entries.records(layout.code)]


def last_field(layout: Layout, entries: Entries, name: str, default: Any) -> Any:
    """A field of a record that a block holds once. If it is repeated, the last one counts."""
    found = entries.records(layout.code)
    return parse(layout, entries, found[-1])[name] if found else default
