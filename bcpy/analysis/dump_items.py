"""What a dump is made of: the starts of blocks, and records with named fields."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import cython
from construct import ConstructError
from cython import Py_ssize_t, bint, ulonglong

from bcpy.attributes.codec import decode_group
from bcpy.attributes.value import slot_name
from bcpy.bitstream.entries import Entries
from bcpy.errors import BitcodeError
from bcpy.ir.labeller import Labelled
from bcpy.ir.module import Module
from bcpy.text import decode
from bcpy_schemas import plan
from bcpy_schemas.attributes import GROUP
from bcpy_schemas.bitstream import DEFINE_ABBREVIATION, BlockId, Encoding
from bcpy_schemas.fields import Role, to_text
from bcpy_schemas.layout import Layout
from bcpy_schemas.linker_symbols import LINKER_SYMBOLS

_DEFINITION = cython.declare(ulonglong, DEFINE_ABBREVIATION)
_LABELS = cython.declare(list[Any], plan.LABELS)
_CHARACTER = cython.declare(object, Role.CHARACTER)


class Opened(NamedTuple):
    """The start of a block. `title` is the function or the container's member that it is."""

    depth: int
    id: int
    name: str
    offset: int
    size: int
    title: str


class DumpedRecord(NamedTuple):
    block: str
    depth: int
    offset: int
    code: int
    name: str
    fields: dict[str, Any]


class Run(NamedTuple):
    """Entries of one block with no sub-block among them. It is valid until the next item."""

    depth: int
    block: str
    labelled: Labelled
    first: int
    last: int
    layouts: dict[int, Layout]
    module: Module | None

    @property
    def has_special_records(self) -> bool:
        return bool(self.labelled.entries.blobs) or self.layouts.get(GROUP.code) is GROUP

    def name(self, index: int) -> str:
        return _record_name(self.labelled.entries, index, self.layouts)

    def records(self) -> Iterator[DumpedRecord]:
        depth, block_name, _, first, last, layouts, _ = self
        block: Labelled = self.labelled
        entries: Entries = block.entries
        origin: ulonglong = entries.source.origin
        all_special: bint = self.has_special_records
        index: Py_ssize_t
        for index in range(first, last):
            code: ulonglong = entries.codes.data[index]
            fields = None
            if all_special or not entries.is_record(index):
                fields = self.special_fields(index)
            fields = fields or _fields(block, index, layouts.get(code))
            offset = origin + entries.offsets.data[index]
            name = _record_name(entries, index, layouts)
            yield tuple.__new__(DumpedRecord, (block_name, depth, offset, code, name, fields))

    def labels(self, index: int) -> list[tuple[str, Role]]:
        starts = self.labelled.entries.starts
        labels = self.labelled.labels.slice(starts[index], starts[index + 1])
        return [plan.LABELS[label] for label in labels]

    def special_fields(self, index: int) -> dict[str, Any] | None:
        """For the entries whose meaning is not in their operands one by one."""
        entries = self.labelled.entries
        if entries.kinds[index] == DEFINE_ABBREVIATION:
            operands = entries.defined[entries.codes[index]].operands
            return {"operands": [_encoding_text(*operand) for operand in operands]}
        if index in entries.blobs:
            blob = bytes(entries.blobs[index])
            return {"operands": entries.operands_of(index), **_blob_fields(self.block, blob)}
        if self.layouts.get(entries.codes[index]) is GROUP and self.module is not None:
            numbers = entries.operands_of(index)
            with suppress(BitcodeError):
                attributes = decode_group(
                    numbers, self.module.type_syntax.text, self.module.release
                )
                slot = slot_name(numbers[GROUP.position("slot")])
                return {"id": numbers[0], "slot": slot, "attributes": list(map(str, attributes))}
        return None


def _record_name(entries: Entries, index: Py_ssize_t, layouts: dict[int, Layout]) -> str:
    if entries.kinds.data[index] == _DEFINITION:
        return "DEFINE_ABBREV"
    layout = layouts.get(entries.codes.data[index])
    return f"RECORD_{entries.codes.data[index]}" if layout is None else layout.name


def _fields(block: Labelled, index: Py_ssize_t, layout: Any) -> dict[str, Any]:
    """Values are absolute ids. A field that can repeat is a list."""
    single = () if layout is None else layout.single_fields
    fields: dict[str, Any] = {}
    texts = []
    at: Py_ssize_t
    for at in range(block.entries.starts.data[index], block.entries.starts.data[index + 1]):
        name, role = _LABELS[block.labels.data[at]]
        if name in single:
            fields[name] = block.resolved.data[at]
        elif name in fields:
            fields[name].append(block.resolved.data[at])
        else:
            fields[name] = [block.resolved.data[at]]
            if role is _CHARACTER:
                texts.append(name)
    for name in texts:
        fields[name] = decode(to_text(fields[name]))
    return fields


def _encoding_text(encoding: int, value: int) -> str:
    has_value = encoding in (Encoding.LITERAL, Encoding.FIXED, Encoding.VBR)
    return Encoding(encoding).name.lower() + (f"({value})" if has_value else "")


def _blob_fields(block: str, blob: bytes) -> dict[str, Any]:
    fields: dict[str, Any] = {"blob_bytes": len(blob)}
    if block == BlockId.STRTAB.name:
        fields["text"] = decode(blob)
    elif block == BlockId.SYMTAB.name:
        with suppress(ConstructError):
            header = LINKER_SYMBOLS.header.parse(blob)
            fields |= {name: header[name].size for name in ("modules", "comdats", "symbols")}
    return fields
