"""Decoded records, read through their schemas."""

from __future__ import annotations

from typing import Any

from construct import ConstructError

from bcpy.bitstream.entries import Entries
from bcpy_schemas.layout import Layout


def parse(layout: Layout, entries: Entries, index: int) -> Any:
    try:
        return layout.parse(entries.operands_of(index))
    except ConstructError as error:
        raise entries.error(index, f"a {layout.name} record is damaged: {error}") from None


def parse_all(layout: Layout, entries: Entries) -> list[Any]:
    return [parse(layout, entries, index) for index in entries.records(layout.code)]


def last_field(layout: Layout, entries: Entries, name: str, default: Any) -> Any:
    """A field of a record that a block holds once. If it is repeated, the last one counts."""
    found = entries.records(layout.code)
    return parse(layout, entries, found[-1])[name] if found else default
