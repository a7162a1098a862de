"""A module at a glance: what `bcpy info` shows."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from bcpy.collector import collecting_rarely
from bcpy.ir.changes import commit_bodies
from bcpy.ir.outline import Outline
from bcpy.ir.symbols import Alias
from bcpy_schemas.bitstream import BlockId, block_name

if TYPE_CHECKING:
    from bcpy.ir.module import Module


class Overview(NamedTuple):
    """`block_bytes` divides `size` among the module's blocks, largest first. What is not in one
    of them, which is mostly the records of functions and variables, counts as MODULE."""

    producer: str
    release: float
    is_release_inferred: bool
    triple: str
    data_layout: str
    source_filename: str
    has_summary: bool
    is_index: bool
    hash: str | None
    counts: dict[str, int]
    size: int
    block_bytes: dict[str, int]
    opaque: list[tuple[str, str]]


@collecting_rarely()
def info(module: Module) -> Overview:
    """Decodes every body, to count its instructions and calls."""
    commit_bodies(module)
    outline = Outline(module)
    defined = [function for function in module.function_list if function.is_defined]
    instructions = calls = 0
    opaque = []
    for function in defined:
        reason = outline.load(function)
        if reason is None:
            instructions += outline.instruction_count
            calls += outline.call_count
        # Opening a body may have found more that bcpy does not know.
        if reason := reason or (function.surveyed and function.surveyed.opaque_reason):
            opaque.append((function.name, reason))
    symbols = module.symbols.made
    aliases = list(map(type, symbols)).count(Alias)
    counts = {
        "definitions": len(defined),
        "declarations": len(module.function_list) - len(defined),
        "variables": len(symbols) - len(module.function_list) - aliases,
        "aliases": aliases,
        "instructions": instructions,
        "calls": calls,
        "types": module.types.stored_count,
        "attribute_lists": len(module.attribute_table.stored) - 1,  # the empty one is not stored
        "attribute_groups": len(module.attribute_table.stored_groups),
    }
    size = module.block.end - module.block.start
    return Overview(
        module.producer,
        module.release,
        module.is_release_inferred,
        module.triple,
        module.data_layout,
        module.source_filename,
        module.has_summary,
        module.is_index,
        module.hash,
        counts,
        size,
        _block_bytes(module, size),
        opaque,
    )


def _block_bytes(module: Module, size: int) -> dict[str, int]:
    sizes: Counter[str] = Counter()
    for block_id, block_size in module.entries.block_sizes().items():
        sizes[block_name(block_id)] += block_size
    sizes[BlockId.MODULE.name] += size - sizes.total()
    return dict(sizes.most_common())
