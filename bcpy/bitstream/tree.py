"""A stream as a tree of objects that remembers its abbreviations and order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cython
from cython import Py_ssize_t, ulonglong

from bcpy import limits
from bcpy.bitstream.abbreviation import Abbreviation, BlockInfo
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.reader import BitReader, block_info
from bcpy.bitstream.top_level import MAGIC_BYTES, top_level_blocks
from bcpy.bitstream.writer import BitWriter
from bcpy_schemas import bitstream
from bcpy_schemas.bitstream import SETBID, BlockId

_ENTER_BLOCK = cython.declare(ulonglong, bitstream.ENTER_BLOCK)
_BLOCKINFO = cython.declare(ulonglong, int(BlockId.BLOCKINFO))


class Record:
    """`abbreviation` is the id to write it with. If the operands do not fit, none is used."""

    def __init__(
        self,
        code: int,
        operands: list[Any],
        abbreviation: int = bitstream.UNABBREVIATED,
        blob: bytes | None = None,
    ) -> None:
        self.code = code
        self.operands = operands
        self.abbreviation = abbreviation
        self.blob = blob

    def _fields(self) -> tuple[object, ...]:
        return self.code, self.operands, self.abbreviation, self.blob

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields() == other._fields()

    def __repr__(self) -> str:
        return f"Record{self._fields()}"


class Block:
    """`width` is that of the abbreviation ids within it."""

    def __init__(
        self, id: int, width: int, entries: Iterable[Record | Abbreviation | Block] = ()
    ) -> None:
        self.id = id
        self.width = width
        self.entries = list(entries)

    def records(self) -> list[Record]:
        return [entry for entry in self.entries if isinstance(entry, Record)]

    def blocks(self) -> list[Block]:
        return [entry for entry in self.entries if isinstance(entry, Block)]

    def _fields(self) -> tuple[object, ...]:
        return self.id, self.width, self.entries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and self._fields() == other._fields()

    def __repr__(self) -> str:
        return f"Block{self._fields()}"


class Tree(NamedTuple):
    magic: bytes
    blocks: list[Block]
    trailer: bytes = b""


def decode(data: bytes | bytearray | memoryview) -> Tree:
    """Every block and record of a bare stream, whatever its magic."""
    reader = BitReader(data)
    raw_blocks, end = top_level_blocks(data)
    info: BlockInfo = {}
    blocks = [to_block(reader.read(raw, info), info) for raw in raw_blocks]
    return Tree(bytes(data[:MAGIC_BYTES]), blocks, bytes(data[end:]))


def encode(tree: Tree) -> bytes:
    writer = BitWriter()
    writer.raw(tree.magic)
    info: BlockInfo = {}
    for block in tree.blocks:
        write_block(writer, block, info)
    return writer.finish(tree.trailer)


def walk(data: bytes | bytearray | memoryview, origin: int = 0) -> Iterator[tuple[int, Entries]]:
    """Each block's depth and flat entries, parents first. The arrays are reused as it goes on."""
    reader: BitReader = BitReader(data, origin)
    info: BlockInfo = {}
    spares: list[Entries] = []
    index: Py_ssize_t
    for raw in top_level_blocks(data, 0, origin)[0]:
        entries: Entries = reader.read(raw, info)
        parents: list[tuple[Entries, int]] = []
        index = 0
        while True:
            if index == 0:
                _adopt_block_info(entries, info)
                yield len(parents), entries
            while index < entries.size and entries.kinds.data[index] != _ENTER_BLOCK:
                index += 1
            if index < entries.size:
                check_depth(entries, index, len(parents))
                if len(spares) == len(parents):
                    spares.append(Entries())
                parents.append((entries, index + 1))
                entries = reader.read_child(entries, index, info, spares[len(parents) - 1])
                index = 0
            elif parents:
                entries, index = parents.pop()
            else:
                break


def to_block(entries: Entries, info: BlockInfo, depth: int = 0) -> Block:
    """Decodes the sub-blocks too. A BLOCKINFO among them replaces what is in `info`."""
    index: Py_ssize_t
    _adopt_block_info(entries, info)
    children = [to_entry(entries, index, info, depth) for index in range(entries.size)]
    return Block(entries.block_id, entries.width, children)


def to_entry(
    entries: Entries, index: Py_ssize_t, info: BlockInfo, depth: int = 0
) -> Record | Abbreviation | Block:
    kind: ulonglong = entries.kinds.data[index]
    if entries.is_record(index):
        blob = bytes(entries.blobs[index]) if index in entries.blobs else None
        return Record(entries.codes.data[index], entries.operands_of(index), kind, blob)
    if kind != _ENTER_BLOCK:
        definition: Abbreviation = entries.defined[entries.codes.data[index]]
        return definition
    check_depth(entries, index, depth)
    return to_block(entries.source.read_child(entries, index, info), info, depth + 1)


def write_block(writer: BitWriter, block: Block, info: BlockInfo) -> None:
    """A BLOCKINFO, here or nested, replaces what is in `info`."""
    writer.enter(block.id, block.width, info.get(block.id, []))
    for entry in block.entries:
        write_entry(writer, entry, info)
    writer.leave()
    if block.id == _BLOCKINFO:
        info.clear()
        target: list[Abbreviation] = []
        for entry in block.entries:
            if isinstance(entry, Abbreviation):
                target.append(entry)
            elif isinstance(entry, Record) and entry.code == SETBID.code:
                target = info.setdefault(SETBID.parse(entry.operands).block, [])


def write_entry(writer: BitWriter, entry: Record | Abbreviation | Block, info: BlockInfo) -> None:
    if isinstance(entry, Record):
        record: Record = entry
        writer.record(record.code, record.operands, record.abbreviation, record.blob)
    elif isinstance(entry, Block):
        write_block(writer, entry, info)
    else:
        writer.define(entry)


def _adopt_block_info(entries: Entries, info: BlockInfo) -> None:
    if entries.block_id == _BLOCKINFO:
        info.clear()
        info.update(block_info(entries))


def check_depth(entries: Entries, index: int, depth: int) -> None:
    if depth >= limits.MAX_BLOCK_DEPTH:
        raise entries.error(index, f"blocks nest deeper than the limit, {limits.MAX_BLOCK_DEPTH}")
