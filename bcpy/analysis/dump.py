"""Every block and record of a stream, with the names that the schemas give them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from construct import ConstructError

from bcpy.analysis.dump_text import label_records, sub_blocks
from bcpy.attributes.codec import decode_group
from bcpy.attributes.value import slot_name
from bcpy.bitstream.abbreviation import BlockInfo
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.reader import BitReader, block_info
from bcpy.bitstream.top_level import top_level_blocks
from bcpy.bitstream.tree import check_depth
from bcpy.containers.locate import locate
from bcpy.errors import BitcodeError, RefusedError, UsageError
from bcpy.ir.labeller import Labelled, Labeller, Program
from bcpy.ir.module import Module
from bcpy.ir.scanner import Scanner
from bcpy.ir.stream import BitcodeStream
from bcpy.text import decode, nearest, printable
from bcpy_schemas import plan, records
from bcpy_schemas.attributes import GROUP
from bcpy_schemas.bitstream import DEFINE_ABBREVIATION, IR_MAGIC, BlockId, Encoding, block_name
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


def dump(data: bytes, blocks: Collection[str | int] = ()) -> Iterator[Opened | DumpedRecord]:
    """The blocks and records of a file, in order. `blocks` narrows it, by name or id."""
    for item in walk(data, blocks):
        if isinstance(item, Opened):
            yield item
        else:
            yield from map(item.record, range(item.first, item.last))


def walk(data: bytes, blocks: Collection[str | int] = ()) -> Iterator[Opened | Run]:
    """`dump` without an object for each record. Offsets are in bits, from the file's start."""
    wanted = {block_id(block) for block in blocks}
    try:
        container = locate(data)
    except BitcodeError:
        if not _is_other_bitstream(data):
            raise
        yield from _Walker(data, 0, wanted).walk("")
        return
    if not container.may_hold_bitcode:
        raise BitcodeError(f"this {container.kind} holds no bitcode")
    for stream in container.streams:
        yield from _Walker(stream.data, stream.offset, wanted).walk(stream.name)
    if not container.is_complete:
        raise RefusedError(container.refusal)


def block_id(name: str | int) -> int:
    """A block's name in any case, with or without llvm-bcanalyzer's suffixes, or its number."""
    word = str(name).upper().removesuffix("_ID").removesuffix("_BLOCK")
    if word.isascii() and word.isdecimal():
        return int(word[:20])
    if word not in BlockId.__members__:
        choices = " or ".join(nearest(word, BlockId.__members__) or BlockId.__members__)
        raise UsageError(f"there is no block {printable(str(name))}; did you mean {choices}?")
    return BlockId[word]


def _is_other_bitstream(data: bytes) -> bool:
    with suppress(BitcodeError):
        return not data.startswith(IR_MAGIC) and bool(top_level_blocks(data)[0])
    return False


class _Walker:
    """A module that does not load, or a body that does not scan, is shown with fewer names."""

    def __init__(self, data: bytes | memoryview, offset: int, wanted: set[int]) -> None:
        self.data = data
        self.offset = offset
        self.wanted = wanted
        self.is_ir = data[: len(IR_MAGIC)] == IR_MAGIC
        self.reader = BitReader(data, 8 * offset)
        self.info: BlockInfo = {}
        self.labeller = Labeller(None, False)
        self.module: Module | None = None
        self.functions: dict[int, Any] = {}
        self.spares: list[Labelled] = []

    def walk(self, title: str) -> Iterator[Opened | Run]:
        modules = {}
        if self.is_ir:
            with suppress(BitcodeError):
                modules = {m.block: m for m in BitcodeStream(self.data, self.offset).modules}
        for raw in top_level_blocks(self.data, 0, 8 * self.offset)[0]:
            self.module = modules.get(raw)
            defined = self.module.function_list if self.module else []
            self.functions = {function.body_entry: function for function in defined}
            yield from self._block(Labelled(self.reader.read(raw, self.info)), 0, title, False)

    def _block(
        self, block: Labelled, depth: int, title: str, is_shown: bool, is_labelled: bool = False
    ) -> Iterator[Opened | Run]:
        entries = block.entries
        kind = entries.block_id
        if kind == BlockId.BLOCKINFO:
            self.info = block_info(entries)
        is_known = self.is_ir or kind == BlockId.BLOCKINFO
        name = block_name(kind) if is_known else f"BLOCK_{kind}"
        is_shown = is_shown or not self.wanted or kind in self.wanted
        if is_shown:
            start = entries.offsets[0]
            size = (entries.offsets[entries.size] + entries.width + 31) // 32 * 4 - start // 8
            yield Opened(depth, kind, name, self.reader.origin + start, size, title)
            version = _version(entries) if is_known else 0
            layouts, program = _schemas(kind if is_known else -1, version)
            if not is_labelled:
                # Instructions cannot be labelled without the types of the values before them.
                is_body = kind == BlockId.FUNCTION
                label_records(self.labeller, _schemas(-1, 0)[1] if is_body else program, block)
        first = 0
        for index in (*sub_blocks(entries), entries.size):
            if is_shown and first < index:
                yield Run(depth + 1, name, block, first, index, layouts, self.module)
            if index < entries.size:
                yield from self._child(entries, index, depth, is_shown)
            first = index + 1

    def _child(
        self, parent: Entries, index: int, depth: int, is_shown: bool
    ) -> Iterator[Opened | Run]:
        check_depth(parent, index, depth)
        if len(self.spares) == depth:
            self.spares.append(Labelled())
        child = self.spares[depth]
        function = self.functions.get(index) if depth == 0 else None
        title = f"@{function.name}" if function else ""
        if function and (is_shown or BlockId.FUNCTION in self.wanted):
            with suppress(BitcodeError):
                scanner: Scanner = function.module.bodies.scanner
                if scanner.scan(function) is None:
                    return self._block(scanner.body, depth + 1, title, is_shown, is_labelled=True)
        self.reader.read_child(parent, index, self.info, child.entries)
        return self._block(child, depth + 1, title, is_shown)


@cache
def _schemas(kind: int, version: int) -> tuple[dict[int, Layout], Program]:
    layouts = records.layouts(kind, version)
    return layouts, Program(layouts)


def _version(entries: Entries) -> int:
    layout = records.version_layout(entries.block_id)
    stated = (
        [entries.operands_of(index) for index in entries.records(layout.code)] if layout else []
    )
    return min(stated[-1][0], 255) if stated and stated[-1] else 0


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
