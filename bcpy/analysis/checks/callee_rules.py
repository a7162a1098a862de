"""What intrinsics and inline assembly demand of the attributes and arguments of a call."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.attributes.memory import NONE, WRITE
from bcpy.attributes.site import Fault, fault
from bcpy.attributes.spelling import memory_effects
from bcpy.attributes.value import FUNCTION_SLOT, Attribute, find, slot_name
from bcpy.ir.symbols import CallSite, Function, InlineAssembly
from bcpy_schemas import intrinsics

_LOADS = ("aarch64.ldaxr", "aarch64.ldxr", "arm.ldaex", "arm.ldrex")
_STORES = ("aarch64.stlxr", "aarch64.stxr", "arm.stlex", "arm.strex")
_ACCESS_INDICES = ("preserve.array.access.index", "preserve.struct.access.index")
_ATOMIC_COPIES = ("memcpy.element.unordered.atomic", "memmove.element.unordered.atomic")

# By intrinsic: a kind that its calls must have, and the slots.
_REQUIRED = {
    **dict.fromkeys(_LOADS + _ACCESS_INDICES, ("elementtype", (1,))),
    **dict.fromkeys(_STORES, ("elementtype", (2,))),
    **dict.fromkeys(_ATOMIC_COPIES, ("align", (1, 2))),
    "memset.element.unordered.atomic": ("align", (1,)),
    "experimental.gc.statepoint": ("elementtype", (3,)),
    "call.preallocated.arg": ("preallocated", (FUNCTION_SLOT,)),
    "amdgcn.cs.chain": ("inreg", (3,)),
}
_REQUIRING = tuple(intrinsics.PREFIX + name for name in _REQUIRED)
STATEPOINT = "llvm.experimental.gc.statepoint"
_CHAIN = "llvm.amdgcn.cs.chain"
_ATOMIC_ALIGN_SINCE = 6
_KNOWN_ARGUMENTS = 64  # the bits of `CallSite.immediates`


def required_kind(function: Function) -> tuple[str, tuple[int, ...]] | None:
    """The kind that calls to an intrinsic must have, and in which slots."""
    if not function.name.startswith(_REQUIRING):
        return None
    known = intrinsics.lookup(function.name, function.module.release)
    return known and _REQUIRED.get(known.name.removeprefix(intrinsics.PREFIX))


def callee_faults(call: CallSite) -> Iterator[Fault]:
    if call.asm is not None:
        yield from _constraint_faults(call, call.asm)
    elif call.callee is not None and call.callee.is_intrinsic:
        yield from _immediate_faults(call, call.callee)
        yield from _requirement_faults(call, call.callee)
        yield from _ban_faults(call, call.callee)


def _constraint_faults(call: CallSite, asm: InlineAssembly) -> Iterator[Fault]:
    """Inputs and indirect outputs take an argument each."""
    constraints = [each for each in asm.constraints.split(",") if each]
    passed = [each for each in constraints if each[0] not in "=~!" or each.startswith("=*")]
    for slot, constraint in enumerate(passed[: len(call.parameter_types)], 1):
        stated = find(call.attribute_list.get(slot), "elementtype")
        if not constraint.startswith(("*", "=*")):
            if stated:
                yield fault("elementtype", slot, stated, "needs an indirect constraint")
        elif not stated and not _is_upgraded(call, "elementtype", slot):
            yield _missing("elementtype", "elementtype", slot, "an indirect constraint")


def _immediate_faults(call: CallSite, callee: Function) -> Iterator[Fault]:
    """LLVM restores an intrinsic's attributes, so those that it stored are the ones that count."""
    declared = callee.stored_attribute_list
    for slot in range(1, len(callee.parameter_types) + 1):
        if find(declared.get(slot), "immarg"):
            if slot <= _KNOWN_ARGUMENTS and not call.immediates >> slot - 1 & 1:
                message = f"{slot_name(slot)} is immarg, so it must be a constant number"
                yield Fault("immarg", slot, ("immarg",), message, "")
        elif stated := find(call.attribute_list.get(slot), "immarg"):
            yield fault("immarg", slot, stated, "is only valid where the callee has it too")


def _requirement_faults(call: CallSite, callee: Function) -> Iterator[Fault]:
    name, slots = required_kind(callee) or ("", ())
    if name == "align" and call.module.release < _ATOMIC_ALIGN_SINCE:
        return
    for slot in slots:
        if not find(call.attribute_list.get(slot), name) and not _is_upgraded(call, name, slot):
            yield _missing("intrinsic-attribute", name, slot, "this intrinsic")


def _ban_faults(call: CallSite, callee: Function) -> Iterator[Fault]:
    attributes = call.attribute_list.get()
    stated = find(attributes, "preallocated")
    if stated and required_kind(callee) != _REQUIRED["call.preallocated.arg"]:
        complaint = "is only valid on a call to llvm.call.preallocated.arg"
        yield fault("attribute-site", FUNCTION_SLOT, stated, complaint)
    if callee.name.startswith(_CHAIN) and (stated := find(call.attribute_list.get(4), "inreg")):
        yield fault("intrinsic-attribute", 4, stated, "is not allowed on a chain's VGPR arguments")
    if callee.name.startswith(STATEPOINT):
        for stated in (each for each in attributes if _limits_statepoint(each)):
            complaint = "is not allowed on a statepoint, which may read and write all memory"
            yield fault("intrinsic-attribute", FUNCTION_SLOT, stated, complaint)


def _limits_statepoint(attribute: Attribute) -> bool:
    effects = memory_effects((attribute,))
    return not effects.access & WRITE or not effects._replace(argmem=NONE).access


def _is_upgraded(call: CallSite, name: str, slot: int) -> bool:
    """The reader takes a missing element type from a typed pointer."""
    return name == "elementtype" and not call.module.types.opaque_pointers


def _missing(rule: str, name: str, slot: int, reason: str) -> Fault:
    place = "the call" if slot == FUNCTION_SLOT else slot_name(slot)
    return Fault(rule, slot, (name,), f"{reason} needs {name} on {place}", "")
