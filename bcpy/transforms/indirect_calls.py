"""An indirect call cannot follow a change of ABI that only some of its possible callees make."""

from __future__ import annotations

from bcpy.attributes.validity import abi_mismatches
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy_schemas.types import POINTER


def find_stranded(
    module: Module, functions: list[Function], before: list[AttributeList]
) -> tuple[Function, CallSite] | None:
    """A function whose ABI has changed from `before`, and an indirect call that fitted it."""
    pairs = list(zip(before, [each.attribute_list for each in functions], strict=True))
    broken = {
        (old, new)
        for old, new in set(pairs)
        if old is not new and abi_mismatches(old.slots(), new.slots())
    }
    indirect = _indirect_calls(module) if broken else {}
    if not indirect:
        return None
    taken = module.bodies.address_taken()
    for function, (old, new) in zip(functions, pairs, strict=True):
        if (old, new) not in broken or function not in taken:
            continue
        declared = len(function.parameter_types)
        for held, call in indirect.get(_shape(module, function), {}).items():
            if not abi_mismatches(old.slots(), held.slots(), declared):
                return function, call
    return None


def _indirect_calls(module: Module) -> dict[object, dict[AttributeList, CallSite]]:
    found: dict[object, dict[AttributeList, CallSite]] = {}
    for call in module.calls():
        if call.target is None and call.asm is None:
            found.setdefault(_shape(module, call), {}).setdefault(call.attribute_list, call)
    return found


def _shape(module: Module, owner: Function | CallSite) -> object:
    """Its convention and type. Typed pointers count as one type, since casts join them."""
    types = module.types
    parts = (types.result(owner.function_type), *types.parameters(owner.function_type))
    return owner.calling_convention, *(None if types.layout(e) is POINTER else e for e in parts)
