"""A `musttail` call reuses its caller's frame, so the two must pass arguments alike."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis.findings import Problem
from bcpy.attributes.site import Fault, fault
from bcpy.attributes.spelling import is_abi
from bcpy.attributes.value import Attribute, AttributeSet, find, slot_name
from bcpy.ir.symbols import CallSite
from bcpy.text import printable
from bcpy_schemas import conventions

_MATCHING = frozenset(
    {
        *("sret", "byval", "byref", "inalloca", "preallocated", "inreg", "alignstack", "align"),
        *("swiftself", "swiftasync", "swifterror"),
    }
)
_OLD_MATCHING = frozenset({"align", "returned"})

ONLY_ABI_SINCE = 11
"""Older releases also compare `returned` and any `align`."""

_TAIL_CONVENTIONS = conventions.named("tailcc swifttailcc")
_TAIL_CONVENTIONS_SINCE = 13
_BANNED_IN_TAIL_CONVENTIONS = ("inalloca", "inreg", "swifterror", "preallocated", "byref")


def musttail_problems(call: CallSite, release: float) -> Iterator[Problem]:
    convention = _TAIL_CONVENTIONS.get(call.calling_convention)
    if convention and release >= _TAIL_CONVENTIONS_SINCE:
        yield from _banned(call, convention)
        return
    for slot in range(1, len(call.caller.parameter_types) + 1):
        own, callers = (_compared(o.attribute_list.get(slot), release) for o in (call, call.caller))
        for name in sorted(own.keys() | callers.keys()):
            if _differ(own.get(name), callers.get(name)):
                message = (
                    f"a musttail call must match its caller, but on {slot_name(slot)} it has "
                    f"{own.get(name, f'no {name}')} and its caller {callers.get(name, 'none')}"
                )
                yield Problem(call, Fault("musttail", slot, (name,), printable(message), ""))


def _banned(call: CallSite, convention: str) -> Iterator[Problem]:
    for owner in (call.caller, call):
        for slot in range(1, call.module.types.parameter_count(owner.function_type) + 1):
            for name in _BANNED_IN_TAIL_CONVENTIONS:
                if stated := find(owner.attribute_list.get(slot), name):
                    complaint = f"is not allowed with a musttail call in {convention}"
                    yield Problem(owner, fault("musttail", slot, stated, complaint))


def _compared(attributes: AttributeSet, release: float) -> dict[str, Attribute]:
    return {
        each.name: each
        for each in attributes
        if (each.name in _MATCHING and is_abi(each, attributes))
        or (each.name in _OLD_MATCHING and each.kind and release < ONLY_ABI_SINCE)
    }


def _differ(one: Attribute | None, other: Attribute | None) -> bool:
    """The reader fills in a type that is missing."""
    if one is None or other is None:
        return True
    return None not in (one.value, other.value) and one.value != other.value
