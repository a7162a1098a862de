"""The outermost blocks of a stream."""

from __future__ import annotations

from bcpy.bitstream.entries import RawBlock
from bcpy.bitstream.reader import BitReader

MAGIC_BYTES = 4
HEADER_BYTES = 8


def top_level_blocks(
    data: bytes | bytearray | memoryview, start: int = 0, origin: int = 0
) -> tuple[list[RawBlock], int]:
    """The blocks after the magic at byte `start`, and the offset of whatever follows them.

    `origin` is the bit offset of `data` in its file, for errors.
    """
    reader = BitReader(memoryview(data)[start:], origin + 8 * start)
    blocks = []
    end = MAGIC_BYTES
    # Like LLVM, take a tail too short to hold a block for padding.
    while start + end + HEADER_BYTES < len(data) and (block := reader.read_top_level(end)):
        blocks.append(RawBlock(block.id, block.width, start + block.start, start + block.end))
        end = block.end
    return blocks, start + end
