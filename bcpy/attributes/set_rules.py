"""The rules that one attribute set must keep, whatever it is attached to."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from bcpy.attributes.arguments import are_ordered
from bcpy.attributes.memory import MEMORY_SINCE, OLD_WORDS
from bcpy.attributes.payloads import ALLOC_KINDS, FLOAT_CLASSES, flag_names, halves
from bcpy.attributes.site import Fault, fault
from bcpy.attributes.string_rules import KEY_COMPANION, string_faults
from bcpy.attributes.value import FUNCTION_SLOT, Attribute, AttributeSet, slot_class
from bcpy_schemas.attribute_kinds import BY_NAME, KINDS, NEWEST_RELEASE, Form, Kind

COMPANIONS = frozenset({KEY_COMPANION, *(name for kind in KINDS for name in kind.companions)})
"""The only names whose removal can give a set a fault."""

_CACHE_ENTRIES = 2048

_SLOT_PHRASES = {"function": "functions", "parameter": "parameters", "return": "return values"}
IMMARG_WITH_RANGE_SINCE = 21
_VSCALE_MINIMUM_SINCE = 14
_VSCALE_POWERS_SINCE = 17
_WIDE_ALIGN_SINCE = 14
_MAX_ALIGN = 1 << 32
_MAX_OLD_ALIGN = 1 << 29
_MAX_STACK_ALIGN = 1 << 31


def known_kinds(attributes: AttributeSet) -> dict[str, Attribute]:
    """By name, those whose kind is known and whose value has that kind's form."""
    return {each.name: each for each in attributes if (kind := each.kind) and _has_form(each, kind)}


def _has_form(attribute: Attribute, kind: Kind) -> bool:
    if attribute.form == kind.form:
        return True
    if attribute.form == Form.TYPE_UNSET:
        return kind.form == Form.TYPE
    return attribute.form == kind.form_in(kind.since)


@lru_cache(_CACHE_ENTRIES)
def set_faults(
    attributes: AttributeSet, slot: int, is_call: bool, release: float
) -> tuple[Fault, ...]:
    kinds = known_kinds(attributes)
    strings = {each.name: each for each in attributes if each.is_string}
    found = list(string_faults(strings, slot, is_call, release))
    for attribute in attributes:
        own, minds_company = _own_faults(attribute, slot, release)
        found += own
        if minds_company:
            found += _company_faults(attribute, kinds, slot, release)
    if "builtin" in kinds and slot == FUNCTION_SLOT and not is_call:
        found.append(fault("attribute-slot", slot, kinds["builtin"], "is only valid on a call"))
    if immarg := kinds.get("immarg"):
        allowed = (immarg, kinds.get("range") if release >= IMMARG_WITH_RANGE_SINCE else None)
        found += (
            fault("attribute-conflict", slot, other, "conflicts with immarg", immarg)
            for other in attributes
            if other not in allowed
        )
    return tuple(found)


@lru_cache(_CACHE_ENTRIES)  # sets differ, but hold the same few attributes
def _own_faults(attribute: Attribute, slot: int, release: float) -> tuple[list[Fault], bool]:
    """Those of a known kind by itself, and whether the rules on its company apply."""
    kind = attribute.kind
    if kind is None:
        return [], False
    if not _has_form(attribute, kind):
        if release > NEWEST_RELEASE:  # a later release may give a kind a value
            return [], False
        misfit = fault("attribute-value", slot, attribute, "is stored in another kind's form")
        return [misfit], False
    slots = kind.slots_read(release)
    if slot_class(slot) not in slots:
        places = " and ".join(_SLOT_PHRASES[each] for each in sorted(slots))
        return [fault("attribute-slot", slot, attribute, f"is only valid on {places}")], False
    complaint = attribute.value is not None and _value_complaint(attribute, release)
    found = [fault("attribute-value", slot, attribute, complaint)] if complaint else []
    return found, bool(kind.companions or kind.conflicts)


def _company_faults(
    attribute: Attribute, kinds: dict[str, Attribute], slot: int, release: float
) -> Iterator[Fault]:
    kind = BY_NAME[attribute.name]
    for name in kind.companions:
        if name not in kinds:
            missing = fault("attribute-companion", slot, attribute, f"needs {name}")
            yield missing._replace(names=(kind.name, name))
    if slot == FUNCTION_SLOT and kind.name in OLD_WORDS and release >= MEMORY_SINCE:
        return  # the reader merges these into one `memory`
    for name in sorted(kind.conflicts & kinds.keys()):
        if kind.name < name:
            other = kinds[name]
            yield fault("attribute-conflict", slot, attribute, f"conflicts with {other}", other)


def _value_complaint(attribute: Attribute, release: float) -> str | None:
    value = attribute.value
    match attribute.name:
        case "align":
            return _alignment(value, _MAX_ALIGN if release >= _WIDE_ALIGN_SINCE else _MAX_OLD_ALIGN)
        case "alignstack":
            return _alignment(value, _MAX_STACK_ALIGN)
        case "allockind":
            return _allockind(set(flag_names(value, ALLOC_KINDS)))
        case "vscale_range":
            return _vscale_range(*halves(value), release)
        case "nofpclass" if not 0 < value <= FLOAT_CLASSES["all"]:
            return "must name at least one class, and only known ones"
        case "initializes" if not (value.bounds and are_ordered(value.bounds)):
            return "must hold ascending ranges that do not touch"
    return None


def _alignment(value: int, highest: int) -> str | None:
    """The reader drops an alignment of 0."""
    if value.bit_count() > 1 or value > highest:
        return f"must be a power of two, at most {highest}"
    return None


def _allockind(flags: set[str]) -> str | None:
    if len(flags & {"alloc", "realloc", "free"}) != 1:
        return "needs exactly one of alloc, realloc and free"
    if "free" in flags and flags & {"uninitialized", "zeroed", "aligned"}:
        return "cannot qualify free"
    if {"uninitialized", "zeroed"} <= flags:
        return "cannot be both uninitialized and zeroed"
    return None


def _vscale_range(lowest: int, highest: int, release: float) -> str | None:
    if not lowest and release >= _VSCALE_MINIMUM_SINCE:
        return "needs a minimum above 0"
    if lowest > highest > 0:
        return "has a minimum above its maximum"
    if release >= _VSCALE_POWERS_SINCE and max(lowest.bit_count(), highest.bit_count()) > 1:
        return "takes only powers of two"
    return None
