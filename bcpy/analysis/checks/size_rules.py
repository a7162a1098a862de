"""LLVM's limits on an argument that is passed in memory."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.attributes.site import Fault, fault
from bcpy.attributes.type_rules import IN_MEMORY
from bcpy.attributes.value import FUNCTION_SLOT
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.sizes import Sizes
from bcpy_schemas.attribute_kinds import Form

_TOO_MANY_BYTES = 1 << 32
_LIMITED_SINCE = 19


def size_faults(attribute_list: AttributeList, sizes: Sizes, release: float) -> Iterator[Fault]:
    if release < _LIMITED_SINCE:
        return
    syntax = attribute_list.table.module.type_syntax
    for slot, attributes in attribute_list.slots().items():
        for each in attributes if slot != FUNCTION_SLOT else ():
            is_limited = each.name in IN_MEMORY and each.form == Form.TYPE
            size = sizes.of(syntax.id_of(each.value)) if is_limited else None
            if size and size.bytes >= _TOO_MANY_BYTES:
                yield fault("attribute-value", slot, each, "is of 4 GB or more")
            elif size and size.is_global_only and each.name == "byval":
                yield fault(
                    "attribute-value", slot, each, "holds a type that only globals may have"
                )
