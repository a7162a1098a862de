"""Metadata by id: a module's own, and what a body adds to it. Nodes are only ever appended."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.tree import Block, Record
from bcpy.errors import BitcodeError
from bcpy.ir.records import parse, parse_all
from bcpy.ir.values import Value
from bcpy.text import decode
from bcpy_schemas import metadata as schema
from bcpy_schemas import types
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.fields import to_text

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.module import Module
    from bcpy.ir.types import TypeTable

_WITHOUT_ID = frozenset(
    layout.code
    for layout in (
        *(schema.NAME, schema.NAMED_NODE, schema.KIND, schema.GLOBAL_DECL_ATTACHMENT),
        *(schema.INDEX_OFFSET, schema.INDEX),
    )
)
_WITH_ONE_ID = frozenset(schema.LAYOUTS) - _WITHOUT_ID - {schema.STRINGS.code}
_TUPLES = (schema.NODE.code, schema.DISTINCT_NODE.code)
_OLD_TUPLES = (schema.OLD_NODE.code, schema.OLD_FN_NODE.code)
_VALUE_POSITION = schema.VALUE.position("value")
_NEW_BLOCK_WIDTH = 3
_LENGTH_BITS = 6


class Node(NamedTuple):
    """A record that has an id. Among `operands`, a value is its object.

    `links` gives the id that each operand refers to, by position. A debug-info node lists none.
    """

    code: int
    operands: list[Any]
    links: dict[int, int]

    @property
    def text(self) -> str | None:
        return decode(to_text(self.operands)) if self.code == schema.STRING_OLD.code else None

    @property
    def values(self) -> list[Value]:
        return [each for each in self.operands if isinstance(each, Value)]

    @property
    def is_distinct(self) -> bool:
        return self.code == schema.DISTINCT_NODE.code

    @property
    def is_debug_info(self) -> bool:
        return self.code in schema.DEBUG_INFO_LAYOUTS or self.code == schema.ARG_LIST.code

    def record(self, ids: Mapping[int, int], values: Mapping[Any, Any]) -> Record:
        """A copy with the ids and values that are keys replaced."""
        operands = [values.get(x, x) if isinstance(x, Value) else x for x in self.operands]
        for position, link in self.links.items():
            operands[position] += ids.get(link, link) - link
        return Record(self.code, operands)


class _Nodes:
    """Ids in runs: a run of records with one id each, or the strings of one STRINGS record."""

    def __init__(self, module: Module, first: int) -> None:
        self.module = module
        self.first = self.count = first
        self.has_unknown_records = False
        """If so, the ids of what follows them are not known."""
        self._starts: list[int] = []
        self._runs: list[Any] = []

    def _add_run(self, run: Any, count: int) -> None:
        self._starts.append(self.count)
        self._runs.append(run)
        self.count += count

    def _find(self, node_id: int) -> tuple[Any, int]:
        if not self.first <= node_id < self.count:
            raise BitcodeError(f"metadata {node_id} is used but not defined")
        at = bisect(self._starts, node_id) - 1
        return self._runs[at], node_id - self._starts[at]

    def _node(self, code: int, operands: list[Any]) -> Node:
        table = self.module.types
        links = {}
        if code in _TUPLES:
            links = {at: operand - 1 for at, operand in enumerate(operands) if operand}
        elif code in _OLD_TUPLES:
            items = range(1, len(operands), 2)
            links = {
                x: operands[x] for x in items if table.layout(operands[x - 1]) is types.METADATA
            }
        for at in value_positions(table, code, operands):
            if at >= len(operands):
                raise BitcodeError("a metadata record ends before its value")
            if not isinstance(operands[at], Value):
                operands[at] = self.module.bodies.value(operands[at])
        return Node(code, operands, links)


class ModuleMetadata(_Nodes):
    """Ids below `count`. Each body numbers its own from there."""

    def __init__(self, module: Module) -> None:
        super().__init__(module, 0)
        self._blocks = _read_blocks(module, BlockId.METADATA)
        for entries in self._blocks:
            self._number(entries)

    def node(self, node_id: int) -> Node:
        run, offset = self._find(node_id)
        if isinstance(run, _Strings):
            return run.node(offset)
        entries, row = run
        return self._node(entries.codes[row + offset], entries.operands_of(row + offset))

    @cached_property
    def kinds(self) -> dict[str, int]:
        """The number that attachments use for each kind's name."""
        blocks = self._blocks + _read_blocks(self.module, BlockId.METADATA_KIND)
        found = [kind for entries in blocks for kind in parse_all(schema.KIND, entries)]
        return {decode(kind.name): kind.kind for kind in found}

    @cached_property
    def named(self) -> dict[str, list[int]]:
        """The nodes of each named list, such as `llvm.module.flags`."""
        return {
            decode(parse(schema.NAME, entries, row - 1).name): entries.operands_of(row)
            for entries in self._blocks
            for row in entries.records(schema.NAMED_NODE.code)
            if row
        }

    def _number(self, entries: Entries) -> None:
        breaks = [
            row
            for row, code in enumerate(entries.codes)
            if code not in _WITH_ONE_ID or not entries.is_record(row)
        ]
        first = 0
        for row in breaks:
            self._add_run((entries, first), row - first)
            first = row + 1
            if entries.is_record(row) and entries.codes[row] == schema.STRINGS.code:
                strings = _Strings(entries.operands_of(row), entries.blobs.get(row))
                self._add_run(strings, strings.count)
            elif entries.is_record(row) and entries.codes[row] not in _WITHOUT_ID:
                self.has_unknown_records = True
        self._add_run((entries, first), entries.size - first)


class BodyMetadata(_Nodes):
    """All that an open body can refer to. Ids from `first` on are its own."""

    def __init__(self, body: Body) -> None:
        self._shared = body.module.metadata
        super().__init__(body.module, self._shared.count)
        self.body = body
        self.has_unknown_records = self._shared.has_unknown_records
        self._blocks = body.sub_blocks(BlockId.METADATA)
        for block in self._blocks:
            self._number(block.records())

    def node(self, node_id: int) -> Node:
        if node_id < self.first:
            return self._shared.node(node_id)
        run, offset = self._find(node_id)
        if isinstance(run, _Strings):
            return run.node(offset)
        return self._node(run.code, list(run.operands))

    def function_attachment(self, kind_name: str) -> int | None:
        """The node that the function itself has attached, such as its `dbg`."""
        kind = self._shared.kinds.get(kind_name)
        for block in self.body.sub_blocks(BlockId.METADATA_ATTACHMENT):
            for record in block.records():
                if len(record.operands) % 2 == 0:
                    attached = dict(pairs(record.operands))
                    if kind in attached:
                        return attached[kind]
        return None

    def append(self, records: list[Record]) -> None:
        """They take the ids from `count` on, and may refer to each other."""
        if records and not self._blocks:
            self._blocks.append(Block(BlockId.METADATA, _NEW_BLOCK_WIDTH))
            self.body.head.append(self._blocks[0])
        if records:
            self._blocks[-1].entries += records
            self._number(records)
            self.body.touch()

    def _number(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.code == schema.STRINGS.code:
                strings = _Strings(record.operands, record.blob)
                self._add_run(strings, strings.count)
            elif record.code not in _WITHOUT_ID:
                self._add_run(record, 1)


def value_positions(table: TypeTable, code: int, operands: list[Any]) -> list[int]:
    """Which operands of a metadata record refer to values."""
    if code not in _OLD_TUPLES:
        return [_VALUE_POSITION] if code == schema.VALUE.code else []
    items = range(1, len(operands), 2)
    return [
        at for at in items if table.layout(operands[at - 1]) not in (types.METADATA, types.VOID)
    ]


def pairs(attachments: list[int]) -> Iterator[tuple[int, int]]:
    """The kind and node of each attachment."""
    return zip(attachments[::2], attachments[1::2], strict=True)


class _Strings:
    def __init__(self, operands: list[int], blob: bytes | memoryview | None) -> None:
        self._blob = blob or b""
        self.count, self._offset = operands if len(operands) == 2 else (-1, 0)
        if self._offset > len(self._blob) or not 0 <= _LENGTH_BITS * self.count <= 8 * self._offset:
            raise BitcodeError("a STRINGS record is damaged")

    def node(self, index: int) -> Node:
        """In the form of one string a record, which every release reads."""
        if index + 1 >= len(self._bounds):
            raise BitcodeError("a STRINGS record has fewer lengths than strings")
        text = self._blob[self._bounds[index] : self._bounds[index + 1]]
        return Node(schema.STRING_OLD.code, list(text), {})

    @cached_property
    def _bounds(self) -> list[int]:
        more = 1 << _LENGTH_BITS - 1
        bounds = [self._offset]
        length = shift = 0
        for bit in range(0, 8 * self._offset - _LENGTH_BITS + 1, _LENGTH_BITS):
            chunk = int.from_bytes(self._blob[bit // 8 : bit // 8 + 2], "little") >> bit % 8
            length |= (chunk & more - 1) << shift
            shift = min(shift + _LENGTH_BITS - 1, 64)
            if not chunk & more:
                bounds.append(bounds[-1] + length)
                length = shift = 0
        return bounds


def _read_blocks(module: Module, block_id: BlockId) -> list[Entries]:
    return [module.read_block(index) for index in module.entries.blocks(block_id)]
