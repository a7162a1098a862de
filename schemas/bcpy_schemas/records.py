"""Which layouts the records of each block have."""

from __future__ import annotations

from bcpy_schemas import (
    attributes,
    bitstream,
    constants,
    instructions,
    metadata,
    module,
    summary,
    symbols,
    types,
)
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.layout import Layout

SUMMARY_BLOCKS = (BlockId.GLOBALVAL_SUMMARY, BlockId.FULL_LTO_GLOBALVAL_SUMMARY)


def _of(*layouts: Layout) -> dict[int, Layout]:
    return {layout.code: layout for layout in layouts}


_UNVERSIONED: dict[int, dict[int, Layout]] = {
    BlockId.BLOCKINFO: bitstream.LAYOUTS,
    BlockId.PARAMATTR: attributes.LIST_LAYOUTS,
    BlockId.PARAMATTR_GROUP: attributes.GROUP_LAYOUTS,
    BlockId.CONSTANTS: constants.LAYOUTS,
    BlockId.FUNCTION: instructions.LAYOUTS,
    BlockId.IDENTIFICATION: module.IDENTIFICATION_LAYOUTS,
    BlockId.VALUE_SYMTAB: symbols.VALUE_SYMTAB_LAYOUTS,
    BlockId.METADATA: metadata.LAYOUTS,
    BlockId.METADATA_ATTACHMENT: _of(metadata.ATTACHMENT),
    BlockId.TYPE: types.LAYOUTS,
    BlockId.USELIST: _of(symbols.USELIST_VALUE, symbols.USELIST_BLOCK),
    BlockId.MODULE_STRTAB: _of(symbols.MODULE_PATH, symbols.MODULE_HASH),
    BlockId.OPERAND_BUNDLE_TAGS: _of(symbols.BUNDLE_TAG),
    BlockId.METADATA_KIND: _of(metadata.KIND),
    BlockId.STRTAB: _of(symbols.BLOB),
    BlockId.SYMTAB: _of(symbols.BLOB),
    BlockId.SYNC_SCOPE_NAMES: _of(symbols.SYNC_SCOPE_NAME),
}


def version_layout(block_id: int) -> Layout | None:
    """The record whose `version` decides the layouts of a block, if it has one."""
    if block_id == BlockId.MODULE:
        return module.VERSION
    return summary.VERSION if block_id in SUMMARY_BLOCKS else None


def layouts(block_id: int, version: int = 0) -> dict[int, Layout]:
    """By record code. An unknown block has none."""
    if block_id == BlockId.MODULE:
        return module.layouts(version)
    if block_id in SUMMARY_BLOCKS:
        return summary.layouts(min(version, summary.NEWEST_VERSION)).by_code
    return _UNVERSIONED.get(block_id, {})
