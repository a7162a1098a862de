"""Which LLVM release wrote a module."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from bcpy.attributes.codec import decode_group
from bcpy.attributes.spelling import first_release
from bcpy_schemas import types
from bcpy_schemas.attributes import GROUP
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.module import STRING_TABLE_VERSION

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_OLDEST = 3.2
VERSION_SINCE = {STRING_TABLE_VERSION: 5}
_BLOCK_SINCE = {BlockId.OPERAND_BUNDLE_TAGS: 3.8, BlockId.METADATA_KIND: 3.8}


def stated_release(producer: str) -> float | None:
    """`None` for a vendor's producer string, whose numbers are not LLVM's."""
    match = re.match(r"LLVM(\d{1,3})\.(\d)", producer)
    if match is None:
        return None
    return float(f"3.{match[2]}") if match[1] == "3" else int(match[1])


def inferred_release(module: Module) -> float:
    """The oldest release that has all that the module's tables use. The true one may be newer."""
    needs = [_OLDEST, VERSION_SINCE.get(module.version, 0)]
    needs += [since for block, since in _BLOCK_SINCE.items() if module.entries.blocks(block)]
    table = module.types
    codes = {table.code(type_id) for type_id in range(table.stored_count)}
    needs += [types.LAYOUTS[code].since for code in codes if code in types.LAYOUTS]
    groups = module.attribute_table.group_entries
    for group in module.attribute_table.stored_groups.values():
        attributes = decode_group(groups.operands_of(group.entry), str)
        releases = [first_release(attribute, group.slot) for attribute in attributes]
        needs += [GROUP.since, *releases]
    return max(needs)
