"""What a dump is made of: the starts of blocks, and records with named fields."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from construct import ConstructError

from bcpy.attributes.codec import decode_group
from bcpy.attributes.value import slot_name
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

    def name(self, index: int) -> str:
        entries = self.labelled.entries
        if entries.kinds[index] == DEFINE_ABBREVIATION:
            return "DEFINE_ABBREV"
        layout = self.layouts.get(entries.codes[index])
        return layout.name if layout else f"RECORD_{entries.codes[index]}"

    def record(self, index: int) -> DumpedRecord:
        entries = self.labelled.entries
        offset = entries.source.origin + entries.offsets[index]
        code, name = entries.codes[index], self.name(index)
        return DumpedRecord(self.block, self.depth, offset, code, name, self.fields(index))

    def labels(self, index: int) -> list[tuple[str, Role]]:
        starts = self.labelled.entries.starts
        labels = self.labelled.labels.slice(starts[index], starts[index + 1])
        return [plan.LABELS[label] for label in labels]

    def fields(self, index: int) -> dict[str, Any]:
        """Values are absolute ids. A field that can repeat is a list."""
        if special := self.special_fields(index):
            return special
        starts = self.labelled.entries.starts
        operands = self.labelled.resolved.slice(starts[index], starts[index + 1])
        layout = self.layouts.get(self.labelled.entries.codes[index])
        fields: dict[str, Any] = {}
        texts = set()
        for (name, role), operand in zip(self.labels(index), operands, strict=True):
            if layout is not None and name in layout.single_fields:
                fields[name] = operand
            else:
                fields.setdefault(name, []).append(operand)
            if role is Role.CHARACTER:
                texts.add(name)
        return fields | {name: decode(to_text(fields[name])) for name in texts}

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
