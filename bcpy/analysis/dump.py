"""Every block and record of a file, with the names that the schemas give them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress

from bcpy.analysis.dump_items import DumpedRecord, Opened, Run
from bcpy.analysis.dump_walker import Walker
from bcpy.bitstream.top_level import top_level_blocks
from bcpy.containers.locate import locate
from bcpy.errors import BitcodeError, RefusedError, UsageError
from bcpy.pages import Loaded
from bcpy.text import nearest, printable
from bcpy_schemas.bitstream import IR_MAGIC, BlockId


def dump(data: bytes, blocks: Collection[str | int] = ()) -> Iterator[Opened | DumpedRecord]:
    """The blocks and records of a file, in order. `blocks` narrows it, by name or id."""
    for item in walk(data, blocks):
        if isinstance(item, Opened):
            yield item
        else:
            yield from item.records()


def walk(data: Loaded, blocks: Collection[str | int] = ()) -> Iterator[Opened | Run]:
    """`dump` without an object for each record. Offsets are in bits, from the file's start."""
    wanted = {block_id(block) for block in blocks}
    try:
        container = locate(data)
    except BitcodeError:
        if not _is_other_bitstream(data):
            raise
        yield from Walker(data, 0, wanted).walk("")
        return
    if not container.may_hold_bitcode:
        raise BitcodeError(f"this {container.kind} holds no bitcode")
    for stream in container.streams:
        yield from Walker(stream.data, stream.offset, wanted).walk(stream.name)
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


def _is_other_bitstream(data: Loaded) -> bool:
    with suppress(BitcodeError):
        return data[: len(IR_MAGIC)] != IR_MAGIC and bool(top_level_blocks(memoryview(data))[0])
    return False
