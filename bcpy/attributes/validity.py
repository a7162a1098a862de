"""What LLVM's verifier demands of the attributes of a function, a call or a global variable.

Attributes of unknown kinds are never faulted. `spelling.first_release` says whether a release can
read an attribute at all.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from bcpy.attributes.memory import WRITE
from bcpy.attributes.payloads import NO_COUNT, halves
from bcpy.attributes.set_rules import known_kinds, set_faults
from bcpy.attributes.site import Fault, Site, TypeFacts, fault, removal, shell_word
from bcpy.attributes.spelling import is_abi, memory_effects
from bcpy.attributes.type_rules import address_space, casts_losslessly, type_faults
from bcpy.attributes.value import (
    FUNCTION_SLOT,
    RETURN_SLOT,
    Attribute,
    AttributeSet,
    find_string,
    slot_name,
)
from bcpy.text import printable
from bcpy_schemas import conventions
from bcpy_schemas.attribute_kinds import FUNCTION, KINDS, Form

AGAINST_WRITABLE = frozenset({"memory", "readnone", "readonly", "inaccessiblememonly"})
"""The kinds in a function slot that may forbid a `writable` parameter."""

SITE_DEPENDENT = AGAINST_WRITABLE.union(
    ("allocsize", "jumptable", "preallocated", "speculatable", "modular-format")
)
"""The names in a function slot that `function_slot_faults` cannot judge alone."""

BODY_DEPENDENT = frozenset({"elementtype", "immarg", "naked", "preallocated", "swifterror"})
"""Kinds with further rules on instructions, operands or constraints, which `faults` cannot see."""

_ONCE_ONLY = ("nest", "returned")
_DECLARED_ONCE_ONLY = ("sret", "swiftself", "swiftasync", "swifterror")
_LAST_SRET_SLOT = 2
_SITE_DEPENDENT_VALUES = frozenset(
    {
        *(*_ONCE_ONLY, *_DECLARED_ONCE_ONLY, "immarg", "writable"),
        *(kind.name for kind in KINDS if kind.form == Form.TYPE),
    }
)

X86_INTERRUPT = conventions.CODES["x86_intrcc"]
_SPIR_KERNEL = conventions.CODES["spir_kernel"]
_WHOLE_WAVE = conventions.CODES["amdgpu_gfx_whole_wave"]
_AMDGPU_ENTRIES = conventions.named(
    "amdgpu_vs amdgpu_gs amdgpu_ps amdgpu_cs amdgpu_kernel amdgpu_hs "
    "amdgpu_cs_chain amdgpu_cs_chain_preserve"
)
_SRET_BANNED_SINCE = 5
_COPIES_BANNED_SINCE = 12
_MODULAR_FORMAT_SINCE = 22

Kinds = dict[str, Attribute]

DEMANDING = (X86_INTERRUPT, _WHOLE_WAVE)
"""The calling conventions that have rules for an otherwise plain parameter."""


def function_slot_faults(attributes: AttributeSet, is_call: bool, release: float) -> list[Fault]:
    """The faults of a function slot that do not depend on the site or on its other slots."""
    return list(set_faults(attributes, FUNCTION_SLOT, is_call, release))


def is_valid_anywhere(
    attributes: AttributeSet, slot: int, facts: TypeFacts | None, is_call: bool, release: float
) -> bool:
    """Whether one slot is valid whatever the others hold. The function slot has no `facts`.

    Where every slot is, `faults` finds nothing, unless the convention is `DEMANDING`.
    """
    dependent = SITE_DEPENDENT - AGAINST_WRITABLE if facts is None else _SITE_DEPENDENT_VALUES
    if any(each.name in dependent for each in attributes):
        return False
    if facts and any(type_faults(known_kinds(attributes), slot, facts, None, release)):
        return False
    return not set_faults(attributes, slot, is_call, release)


def faults(slots: Mapping[int, AttributeSet], site: Site, release: float) -> list[Fault]:
    """Every rule of `release` that the attributes of one function or call break."""
    function = slots.get(FUNCTION_SLOT, ())
    found = function_slot_faults(function, site.is_call, release)
    found += _function_faults(function, site, release)
    parameters: dict[int, Kinds] = {}
    for slot, attributes in sorted(slots.items()):
        if slot == FUNCTION_SLOT:
            continue
        if slot > len(site.params):
            complaint = f"is past the last of {len(site.params)} parameters"
            found += (fault("attribute-slot", slot, each, complaint) for each in attributes)
            continue
        kinds = known_kinds(attributes)
        facts = site.result if slot == RETURN_SLOT else site.params[slot - 1]
        found += set_faults(attributes, slot, site.is_call, release)
        found += type_faults(kinds, slot, facts, site, release)
        if slot != RETURN_SLOT:
            parameters[slot] = kinds
            found += _parameter_faults(kinds, slot, site, release)
    found += _faults_between_slots(parameters, function, site)
    found += _interrupt_faults(parameters.get(1, {}), site)
    is_whole_wave = site.calling_convention == _WHOLE_WAVE and not site.is_call
    if is_whole_wave and (stated := parameters.get(1, {}).get("inreg")):
        found.append(fault("attribute-site", 1, stated, "is not allowed on a whole wave's mask"))
    return found


def _function_faults(attributes: AttributeSet, site: Site, release: float) -> Iterator[Fault]:
    for name, attribute in known_kinds(attributes).items():
        if name in SITE_DEPENDENT and (complaint := _function_complaint(attribute, site)):
            yield fault("attribute-site", FUNCTION_SLOT, attribute, complaint)
    modular = find_string(attributes, "modular-format")
    if modular and release >= _MODULAR_FORMAT_SINCE:
        first = [*modular.value.split(","), "", ""][2]
        if first.isdecimal() and not 0 < float(first) <= site.declared + site.vararg:
            yield fault("attribute-site", FUNCTION_SLOT, modular, "names a missing parameter")


def _function_complaint(attribute: Attribute, site: Site) -> str | None:
    match attribute.name:
        case "jumptable" if site.is_call or not site.unnamed_addr:
            return "needs a function that is unnamed_addr"
        case "preallocated" if site.is_call and not site.is_intrinsic:
            return "is only valid on a call to llvm.call.preallocated.arg"
        case "speculatable" if site.is_call:
            known = site.callee_speculatable
            if not (site.is_intrinsic if known is None else known):
                return "is only valid on a call whose callee has it too"
        case "allocsize":
            size, count = halves(attribute.value)
            for index in (size,) if count == NO_COUNT else (size, count):
                if index >= site.declared or site.params[index].category != "integer":
                    return f"needs an integer as parameter {index}"
    return None


def _parameter_faults(kinds: Kinds, slot: int, site: Site, release: float) -> Iterator[Fault]:
    for name, attribute in kinds.items():
        if complaint := _parameter_complaint(name, slot, site):
            yield fault("attribute-site", slot, attribute, complaint)
        elif not site.is_call and (convention := _convention_banning(name, site, release)):
            yield fault("attribute-site", slot, attribute, f"is not allowed with {convention}")


def _parameter_complaint(name: str, slot: int, site: Site) -> str | None:
    is_declared = slot <= site.declared
    match name:
        case "immarg" if is_declared and not site.is_intrinsic:
            return "is only valid on an intrinsic"
        case "elementtype" if is_declared:
            if not (site.is_call and (site.is_intrinsic or site.is_asm)):
                return "is only valid on a call to an intrinsic or to inline assembly"
        case "returned" if not casts_losslessly(site.params[slot - 1], site.result):
            return f"needs the return type, {site.result.text}"
        case "inalloca" if slot != (site.declared if is_declared else len(site.params)):
            return "is only valid on the last parameter"
        case "byref" if not site.is_call and site.calling_convention in _AMDGPU_ENTRIES:
            if address_space(site.params[slot - 1].text) == str(site.stack_space):
                return "may not point to the stack in an AMDGPU entry point"
        case "sret":
            return _sret_complaint(slot, site)
    return None


def _sret_complaint(slot: int, site: Site) -> str | None:
    if slot > site.declared:
        # A statepoint passes its target's arguments as variable ones.
        return None if site.is_intrinsic else "is not valid on a variable argument"
    if slot > _LAST_SRET_SLOT:
        return "is only valid on the first two parameters"
    if not site.is_call and site.result.category != "void":
        return "needs a function that returns void"
    return None


def _convention_banning(name: str, site: Site, release: float) -> str | None:
    convention = _AMDGPU_ENTRIES.get(site.calling_convention)
    if name == "sret" and release >= _SRET_BANNED_SINCE:
        return "spir_kernel" if site.calling_convention == _SPIR_KERNEL else convention
    if name in ("byval", "preallocated", "inalloca") and release >= _COPIES_BANNED_SINCE:
        return convention
    return None


def _faults_between_slots(
    parameters: dict[int, Kinds], function: AttributeSet, site: Site
) -> Iterator[Fault]:
    first_slots: dict[str, int] = {}
    for slot, kinds in parameters.items():
        for name in _ONCE_ONLY if slot > site.declared else _ONCE_ONLY + _DECLARED_ONCE_ONLY:
            if name in kinds and first_slots.setdefault(name, slot) != slot:
                complaint = f"is already on {slot_name(first_slots[name])}"
                yield fault("attribute-conflict", slot, kinds[name], complaint)
        if "writable" in kinds and not memory_effects(function).argmem & WRITE:
            complaint = "needs a function that may write argument memory"
            found = fault("attribute-conflict", slot, kinds["writable"], complaint)
            yield found._replace(names=("writable", *sorted(AGAINST_WRITABLE)))


def _interrupt_faults(first: Kinds, site: Site) -> Iterator[Fault]:
    """The reader adds the missing `byval` itself when the pointer is typed."""
    if site.calling_convention != X86_INTERRUPT or site.is_call or not site.params:
        return
    if "byval" not in first and site.params[0].text.startswith("ptr"):
        yield Fault("attribute-site", 1, ("byval",), "x86_intrcc needs byval on parameter 0", "")


def abi_mismatches(
    callee_slots: Mapping[int, AttributeSet],
    call_slots: Mapping[int, AttributeSet],
    declared: int | None = None,
) -> list[Fault]:
    """ABI attributes on which a call and its callee differ. The verifier misses these.

    Give `declared`, the callee's parameter count, to leave variable arguments out.
    """
    found = []
    for slot in sorted({*callee_slots, *call_slots} - {FUNCTION_SLOT}):
        if declared is not None and slot > declared:
            break
        callee, call = (_abi(slots.get(slot, ())) for slots in (callee_slots, call_slots))
        for name in sorted({*callee, *call}):
            if difference := _difference(callee.get(name), call.get(name)):
                remedy = f"--add {shell_word(str(callee.get(name) or call[name]))}"
                message = f"{slot_name(slot)}: {difference}"
                found.append(Fault("abi-mismatch", slot, (name,), printable(message), remedy))
    return found


def _abi(attributes: AttributeSet) -> Kinds:
    return {each.name: each for each in attributes if is_abi(each, attributes)}


def _difference(callee: Attribute | None, call: Attribute | None) -> str | None:
    if call is None:
        return f"the call lacks its callee's {callee}"
    if callee is None:
        return f"the call has {call}, which its callee lacks"
    if None in (callee.value, call.value) or callee.value == call.value:
        return None
    return f"the call has {call}, but its callee has {callee}"


def global_variable_faults(attributes: AttributeSet) -> list[Fault]:
    """A global variable holds strings and function attributes, and no value is checked."""
    return [
        Fault(
            "attribute-slot",
            FUNCTION_SLOT,
            (each.name,),
            f"{each.name} is not valid on a global variable",
            removal(each),
        )
        for each in attributes
        if (kind := each.kind) and FUNCTION not in kind.slots
    ]
