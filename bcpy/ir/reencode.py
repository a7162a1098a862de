"""Takes a stream apart through the schemas and the body model, and puts it together again."""

from __future__ import annotations

from collections.abc import Sequence

from construct import ConstructError

from bcpy.bitstream import tree
from bcpy.bitstream.abbreviation import BlockInfo
from bcpy.bitstream.tree import Block, Record
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import BitcodeError, RefusedError
from bcpy.ir.body_writer import write_body
from bcpy.ir.module import Module
from bcpy.ir.stream import BitcodeStream
from bcpy_schemas import records
from bcpy_schemas.bitstream import IR_MAGIC, BlockId
from bcpy_schemas.layout import Layout


def reencode(data: bytes | bytearray | memoryview) -> bytes:
    """Nothing is copied but blobs and trailing bytes.

    Stored offsets hold only if every block comes back at its old size, as it does unless its
    producer wrote numbers longer than they need be. Such a stream is refused.
    """
    stream = BitcodeStream(data)
    modules = {module.block: module for module in stream.modules}
    writer = BitWriter(len(data))
    writer.raw(IR_MAGIC)
    for raw in stream.blocks:
        if raw in modules:
            _write_module(writer, modules[raw])
        else:
            tree.write_block(writer, _rebuilt(tree.to_block(stream.reader.read(raw, {}), {})), {})
        _require_same_place(writer, 8 * raw.end)
    return writer.finish(stream.trailer)


def _write_module(writer: BitWriter, module: Module) -> None:
    entries = module.entries
    functions = {function.body_entry: function for function in module.function_list}
    layouts = records.layouts(BlockId.MODULE, module.version)
    writer.enter(BlockId.MODULE, entries.width, [])
    for index in range(entries.size):
        info: BlockInfo = dict(module.info_at(index))
        body = functions[index].body if index in functions else None
        if body is not None:
            write_body(writer, body)
            body.function.close_body()
        else:
            entry = tree.to_entry(entries, index, dict(info))
            if isinstance(entry, Record):
                _rebuild_records([entry], layouts)
            elif isinstance(entry, Block):
                _rebuilt(entry)
            tree.write_entry(writer, entry, info)
        _require_same_place(writer, entries.offsets[index + 1])
    writer.leave()


def _rebuilt(block: Block) -> Block:
    if block.id == BlockId.FUNCTION:  # opaque or stray: its records mean nothing without values
        return block
    version = 0
    if layout := records.version_layout(block.id):
        stated = [each for each in block.records() if each.code == layout.code and each.operands]
        version = layout.parse(stated[-1].operands).version if stated else 0
    _rebuild_records(block.records(), records.layouts(block.id, version))
    return block


def _rebuild_records(found: Sequence[Record], layouts: dict[int, Layout]) -> None:
    for record in found:
        layout = layouts.get(record.code)
        if layout is not None and layout.fields:
            try:
                record.operands = layout.build(layout.parse(record.operands))
            except ConstructError as error:
                raise BitcodeError(f"a {layout.name} record is damaged: {error}") from None


def _require_same_place(writer: BitWriter, position: int) -> None:
    if writer.position != position:
        raise RefusedError(
            f"the producer's encoding before bit {writer.position} is not the shortest, so "
            "re-encoding would move the file's offsets; leave out --reencode"
        )
