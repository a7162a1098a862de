"""The rules between the attributes of a parameter or return value and its type."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bcpy.attributes.site import Fault, Site, TypeFacts, fault
from bcpy.attributes.value import Attribute, slot_class
from bcpy_schemas.attribute_kinds import BY_NAME, Form, Types
from bcpy_schemas.types import BITS

# Releases before these did not look at the type.
_CHECKED_SINCE = {"align": 12, "noundef": 12}
_VECTOR_ALIGN_SINCE = 14
_FLOAT_STRUCTS_SINCE = 20
_BYVAL_ALIGN_LIMITED = (15, 18)
_MAX_BYVAL_ALIGN = 1 << 14

IN_MEMORY = frozenset({"byval", "byref", "inalloca", "preallocated"})


def type_faults(
    kinds: dict[str, Attribute], slot: int, facts: TypeFacts, site: Site | None, release: float
) -> Iterator[Fault]:
    """Without a site, the type that an attribute names is not looked at."""
    for name, attribute in kinds.items():
        if slot_class(slot) not in BY_NAME[name].slots_read(release):
            continue
        if complaint := _complaint(attribute, facts, site, release):
            yield fault("attribute-type", slot, attribute, complaint)
    first, last = _BYVAL_ALIGN_LIMITED
    align = kinds.get("align")
    if align and "byval" in kinds and first <= release <= last and align.value > _MAX_BYVAL_ALIGN:
        yield fault("attribute-value", slot, align, f"is above byval's {_MAX_BYVAL_ALIGN}")


def _complaint(
    attribute: Attribute, facts: TypeFacts, site: Site | None, release: float
) -> str | None:
    kind = BY_NAME[attribute.name]
    if release >= _CHECKED_SINCE.get(kind.name, 0) and not _is_of(facts, kind.types, release):
        return f"needs {kind.types.value}, not {facts.text}"
    if kind.name == "range" and attribute.value.width != facts.width:
        return f"does not have the width of {facts.text}"
    if kind.name == "swifterror" and facts.pointee and not _is_pointer(facts.pointee):
        return f"needs a pointer to a pointer, not {facts.text}"
    if kind.form == Form.TYPE and site:
        return _pointee_complaint(attribute, facts, site)
    return None


def _is_of(facts: TypeFacts, types: Types, release: float) -> bool:
    match types:
        case Types.VALUE:
            return facts.category != "void"
        case Types.INTEGER:
            return facts.category == "integer"
        case Types.INTEGERS:
            return facts.scalar == "integer"
        case Types.POINTER:
            return facts.category == "pointer"
        case Types.POINTERS:
            return (facts.scalar if release >= _VECTOR_ALIGN_SINCE else facts.category) == "pointer"
        case Types.FLOATING:
            return facts.floating and (
                release >= _FLOAT_STRUCTS_SINCE or facts.category != "struct"
            )
    return True


def _is_pointer(text: str) -> bool:
    return text.endswith("*") or text.split()[0] == "ptr"


def _pointee_complaint(attribute: Attribute, facts: TypeFacts, site: Site) -> str | None:
    """The reader takes a missing type from a typed pointer."""
    stated = attribute.value
    if stated is None and facts.pointee is None:
        return f"needs a type, as in {attribute.name}(i32)"
    if stated and facts.pointee not in (None, stated) and attribute.name != "sret":
        return f"must name the type that {facts.text} points to"
    if attribute.name in IN_MEMORY and not (
        site.is_sized(stated) if stated else facts.pointee_sized
    ):
        return "needs a type with a size"
    return None


def casts_losslessly(source: TypeFacts, target: TypeFacts) -> bool:
    """Whether a `returned` parameter's type fits the return type."""
    if source.text == target.text:
        return True
    if source.category == target.category == "pointer":
        return address_space(source.text) == address_space(target.text)
    bits = _vector_bits(source)
    return bits is not None and bits == _vector_bits(target)


def address_space(pointer: str) -> str:
    match = re.search(r"addrspace\(([0-9]+)\)\*?$", pointer)
    return match[1] if match else "0"


def _vector_bits(facts: TypeFacts) -> tuple[bool, int] | None:
    """Whether it is scalable, and its size, in which LLVM counts a pointer as no bits."""
    if facts.text == "x86_mmx":
        return False, BITS[facts.text]
    match = re.fullmatch(r"<(vscale x )?([0-9]+) x (.*)>", facts.text)
    if not match:
        return None
    bits = BITS.get(match[3], facts.width)
    return bool(match[1]), int(match[2]) * bits
