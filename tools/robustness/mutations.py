"""Ways to damage a file, each a function of a random generator."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

from bcpy.bitstream import tree
from bcpy.bitstream.tree import Block, Record
from bcpy.errors import BitcodeError
from bcpy_schemas.bitstream import BlockId

_EXTREMES = (0, 1, 2, 255, 1 << 16, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 63, (1 << 64) - 1)
_DULL_BLOCKS = (BlockId.BLOCKINFO, BlockId.METADATA_KIND, BlockId.SYNC_SCOPE_NAMES)


def cut(data: bytes, random: Random) -> bytes:
    return data[: random.randrange(len(data))]


def flip(data: bytes, random: Random) -> bytes:
    damaged = bytearray(data)
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        damaged[random.randrange(len(data))] ^= 1 << random.randrange(8)
    return bytes(damaged)


def records(data: bytes, random: Random) -> bytes:
    """Keeps the bitstream well formed, so that the damage reaches the layers above it."""
    try:
        decoded = tree.decode(data)
    except BitcodeError:
        return data
    blocks = [block for block in _all(decoded.blocks) if block.id not in _DULL_BLOCKS]
    for _ in range(random.choice((1, 1, 2, 3)) if blocks else 0):
        block = random.choice(blocks)
        places = [at for at, each in enumerate(block.entries) if _can_change(each)]
        if places:
            _damage_entry(block, random.choice(places), random)
    try:
        return tree.encode(decoded)
    except ValueError:  # a blob has lost its abbreviation
        return data


def _all(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from _all(block.blocks())


def _can_change(entry: object) -> bool:
    return isinstance(entry, Record) or (isinstance(entry, Block) and entry.id not in _DULL_BLOCKS)


def _damage_entry(block: Block, at: int, random: Random) -> None:
    entry, choice = block.entries[at], random.randrange(12)
    if choice == 0:
        del block.entries[at]
    elif choice == 1 or not isinstance(entry, Record):
        block.entries.insert(random.randrange(len(block.entries)), block.entries.pop(at))
    elif choice == 2:
        block.entries.insert(at, entry)
    elif choice == 3:
        entry.code = random.randrange(70)
    elif choice == 4 or not entry.operands:
        entry.operands.append(random.choice(_EXTREMES))
    elif choice == 5:
        del entry.operands[random.randrange(len(entry.operands)) :]
    else:
        index = random.randrange(len(entry.operands))
        near = abs(entry.operands[index] + random.choice((-2, -1, 1, 2))) % (1 << 64)
        entry.operands[index] = random.choice(
            (near, random.randrange(24), random.choice(_EXTREMES))
        )


MUTATIONS: dict[str, Callable[[bytes, Random], bytes]] = {
    "cut": cut,
    "flip": flip,
    "records": records,
}
