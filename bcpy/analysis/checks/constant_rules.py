"""The attributes of a call to an intrinsic that must fit the value of a constant argument."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis.checks.callee_rules import required_kind
from bcpy.analysis.findings import Problem
from bcpy.attributes.set_rules import IMMARG_WITH_RANGE_SINCE, known_kinds
from bcpy.attributes.site import fault
from bcpy.attributes.value import Attribute, Ranges, find
from bcpy.ir.body import Body
from bcpy.ir.symbols import CallSite, Function
from bcpy.ir.values import Constant


def is_atomic_transfer(function: Function) -> bool:
    """Whether it copies or sets memory by elements, whose size is its last argument."""
    required = required_kind(function)
    return required is not None and required[0] == "align"


def immediate_ranges(call: CallSite) -> dict[int, Attribute]:
    """By slot, the call's own `range` on each parameter that must be a constant."""
    if call.callee is None:
        return {}
    return {
        slot: stated
        for slot, attributes in call.attribute_list.slots().items()
        if find(call.callee.stored_attribute_list.get(slot), "immarg")
        and (stated := known_kinds(attributes).get("range"))
    }


def constant_problems(body: Body, release: float) -> Iterator[Problem]:
    for instruction in body.instructions():
        call = instruction.site
        if call is None or call.callee is None or not call.callee.is_intrinsic:
            continue
        arguments = instruction.get_all("arguments")
        numbers = {
            slot: each.integer
            for slot, each in enumerate(arguments, 1)
            if isinstance(each, Constant) and each.integer is not None
        }
        for slot, stated in immediate_ranges(call).items():
            is_checked = release >= IMMARG_WITH_RANGE_SINCE and slot in numbers
            if is_checked and not _holds(stated.value, numbers[slot]):
                yield Problem(call, fault("immarg", slot, stated, f"excludes {numbers[slot]}"))
        if is_atomic_transfer(call.callee):
            yield from _alignment_problems(call, numbers.get(len(arguments), 0))


def _alignment_problems(call: CallSite, size: int) -> Iterator[Problem]:
    for slot, attributes in call.attribute_list.slots().items():
        align = known_kinds(attributes).get("align")
        if align and align.value < size:
            found = fault("intrinsic-attribute", slot, align, f"is below the element size, {size}")
            yield Problem(call, found._replace(remedy=f"--add 'align {size}'"))


def _holds(ranges: Ranges, number: int) -> bool:
    """A range may wrap around."""
    ((low, high),) = ranges.bounds
    modulus = 1 << ranges.width
    return (number - low) % modulus < (high - low) % modulus
