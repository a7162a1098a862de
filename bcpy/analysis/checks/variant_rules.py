"""An allocator may name its variant that zeroes memory, and the two must then be alike."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.attributes.payloads import ALLOC_KINDS, flag_names
from bcpy.attributes.set_rules import known_kinds
from bcpy.attributes.site import Fault, fault
from bcpy.attributes.value import FUNCTION_SLOT, AttributeSet, find_string
from bcpy.ir.symbols import CallSite, Function

VARIANT = "alloc-variant-zeroed"
_FAMILY = "alloc-family"
VARIANT_KINDS = frozenset({VARIANT, _FAMILY, "allockind"})
_VARIANTS_SINCE = 21


def variant_faults(owner: Function | CallSite, release: float) -> Iterator[Fault]:
    own = owner.attribute_list.get()
    named = find_string(own, VARIANT)
    if named is None or release < _VARIANTS_SINCE:
        return
    variant = owner.module.functions.get(named.value)
    if variant is None:
        return
    theirs = variant.attribute_list.get()
    if find_string(own, _FAMILY) not in (None, find_string(theirs, _FAMILY)):
        complaint = f'of the same "{_FAMILY}"'
    elif not _is_zeroing(theirs):
        complaint = 'whose allockind has "zeroed"'
    elif variant.function_type != owner.function_type:
        complaint = "of the same type"
    else:
        return
    yield fault("zeroed-variant", FUNCTION_SLOT, named, f"must name a function {complaint}")


def _is_zeroing(attributes: AttributeSet) -> bool:
    kind = known_kinds(attributes).get("allockind")
    return bool(kind and "zeroed" in flag_names(kind.value, ALLOC_KINDS))
