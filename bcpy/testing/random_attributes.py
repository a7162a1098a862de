"""Chooses attributes of every kind, and sets of them that are valid where they stand."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache, partial

from bcpy.attributes import spelling, validity
from bcpy.attributes.memory import ACCESS_NAMES, NONE, READ, Effects
from bcpy.attributes.payloads import (
    ALLOC_KINDS,
    CAPTURE_BITS,
    CAPTURES,
    FLOAT_CLASSES,
    HALF_BITS,
    NO_COUNT,
    UWTABLE_ASYNC,
    UWTABLE_SYNC,
)
from bcpy.attributes.site import Site
from bcpy.attributes.value import (
    FUNCTION_SLOT,
    RETURN_SLOT,
    Attribute,
    AttributeSet,
    Ranges,
    signed,
    slot_class,
)
from bcpy.errors import RefusedError
from bcpy.ir.attribute_view import AttributeView
from bcpy.ir.symbols import CallSite, Function
from bcpy.testing.choices import Choices
from bcpy.testing.draft import Draft
from bcpy.text import decode
from bcpy_schemas.attribute_kinds import KINDS, Form, Kind, Types
from bcpy_schemas.attributes import WORD_BITS

_POINTEES = ("i32", "i8", "double", "[4 x i16]", "{ i32, float }", "<2 x i64>")
_WIDTHS = (32, 8, 1, 64, 128)
_STRINGS = (
    ("frame-pointer", "all"),
    ("no-trapping-math", "true"),
    ("stack-protector-buffer-size", "8"),
    ("target-cpu", "generic"),
    ("target-features", "+alpha,-beta"),
    ("uniform-work-group-size", "false"),
    ("amdgpu-no-heap-ptr", ""),
    ("amdgpu-flat-work-group-size", "1,256"),
)
_KEY_PREFIX = "x-"  # keeps a made-up key clear of those that LLVM reads
_KEY_LETTERS = "ab0._ \u00e9"  # LLVM prints a key without escapes
_STRING_PERCENT = 15
_CATEGORIES = {
    Types.INTEGER: "integer",
    Types.INTEGERS: "integer",
    Types.POINTER: "pointer",
    Types.POINTERS: "pointer",
    Types.FLOATING: "float",
}


@cache
def writable_kinds(release: int, place: str, scalar: str | None = None) -> tuple[Kind, ...]:
    """What a release stores in a class of slot, and reads back. `scalar` narrows it to a type's."""
    return tuple(
        kind
        for kind in KINDS
        if place in kind.slots_written(release) and not kind.unreadable
        if scalar is None or _CATEGORIES.get(kind.types, scalar) == scalar
    )


def random_attribute(choices: Choices, release: int, place: str) -> Attribute:
    """Any attribute of a class of slot, as the release stores it."""
    if choices.chance(_STRING_PERCENT):
        return _string(choices)
    return _of_kind(choices, choices.pick(writable_kinds(release, place)), release)


def add_random_attributes(
    choices: Choices, draft: Draft, owner: Function | CallSite, avoid: Collection[str] = ()
) -> None:
    """Fills all slots of a function or call, and keeps only what leaves it valid."""
    site = draft.sites.describe(owner)
    is_call = isinstance(owner, CallSite)
    slots = {FUNCTION_SLOT: 3 if is_call else 12}
    slots |= dict.fromkeys(range(RETURN_SLOT, len(site.params) + 1), 1 if is_call else 4)
    if site.result.category == "void":
        del slots[RETURN_SLOT]
    for slot, most in slots.items():
        choices.some(most, partial(_try_one, choices, owner, site, slot, avoid), 40)


def _try_one(
    choices: Choices, owner: Function | CallSite, site: Site, slot: int, avoid: Collection[str]
) -> None:
    release = int(owner.module.release)
    attribute = _for_slot(choices, release, site, slot)
    before = owner.attribute_list
    if attribute.name in avoid:
        return
    try:
        AttributeView(owner, slot).add(attribute)
    except RefusedError:  # an old memory word that contradicts the others
        return
    after = owner.attribute_list
    changes_abi = site.is_call and _abi(before.get(slot), slot) != _abi(after.get(slot), slot)
    if changes_abi or validity.faults(after.slots(), site, release):
        owner.attribute_list = before


def _abi(attributes: AttributeSet, slot: int) -> set[Attribute]:
    return {each for each in attributes if spelling.is_abi(each, attributes, slot)}


def _for_slot(choices: Choices, release: int, site: Site, slot: int) -> Attribute:
    if slot == FUNCTION_SLOT or choices.chance(5):
        return random_attribute(choices, release, slot_class(slot))
    facts = site.result if slot == RETURN_SLOT else site.params[slot - 1]
    kind = choices.pick(writable_kinds(release, slot_class(slot), facts.scalar))
    if kind.form == Form.TYPE and facts.pointee:
        return Attribute.of(kind.name, facts.pointee)
    if kind.form == Form.RANGE:
        return Attribute.of(kind.name, _range(choices, facts.width))
    return _of_kind(choices, kind, release)


def _of_kind(choices: Choices, kind: Kind, release: int) -> Attribute:
    if kind.form_in(release) == Form.ENUM:
        return Attribute.of(kind.name)
    if kind.form == Form.TYPE:
        return Attribute.of(kind.name, choices.pick(_POINTEES))
    if kind.name == "memory":
        return Attribute.memory(_effects(choices, release), release)
    return Attribute.of(kind.name, _VALUES[kind.name](choices))


def _string(choices: Choices) -> Attribute:
    if choices.chance(30):
        key = _KEY_PREFIX + "".join(choices.some(4, lambda: choices.pick(_KEY_LETTERS)))
        value = bytes(choices.some(6, lambda: 1 + choices.below(0xFF)))
        return Attribute.string(key, decode(value))
    return Attribute.string(*choices.pick(_STRINGS))


def _effects(choices: Choices, release: int) -> Effects:
    other = choices.below(len(ACCESS_NAMES))
    locations = [name for name in Effects._fields if name != "other"]
    known = [name for name in locations if Effects.of(NONE, **{name: READ}).since <= release]
    special = choices.some(2, lambda: (choices.pick(known), choices.below(len(ACCESS_NAMES))))
    return Effects.of(other, **dict(special))


def _range(choices: Choices, width: int) -> Ranges:
    lower = choices.bits(width)
    length = 1 + choices.bits(width) % ((1 << width) - 1)
    return Ranges(width, ((signed(lower, width), signed(lower + length, width)),))


def _initializes(choices: Choices) -> Ranges:
    bounds = []
    end = -1 - choices.bits(4)
    for _ in range(1 + choices.below(3)):
        start = end + 1 + choices.bits(6)
        end = start + 1 + choices.bits(6)
        bounds.append((start, end))
    return Ranges(WORD_BITS, tuple(bounds))


def _allockind(choices: Choices) -> int:
    family = choices.pick(("alloc", "realloc", "free"))
    if family == "free":
        return ALLOC_KINDS[family]
    contents = choices.pick((0, ALLOC_KINDS["uninitialized"], ALLOC_KINDS["zeroed"]))
    return ALLOC_KINDS[family] | contents | choices.pick((0, ALLOC_KINDS["aligned"]))


def _allocsize(choices: Choices) -> int:
    size = choices.below(2)
    return size << HALF_BITS | choices.pick((NO_COUNT, size + 1))


def _captures(choices: Choices) -> int:
    def components() -> int:
        address = choices.pick((0, CAPTURES["address_is_null"], CAPTURES["address"]))
        return address | choices.pick((0, CAPTURES["read_provenance"], CAPTURES["provenance"]))

    other = components()
    return other << CAPTURE_BITS | (components() if choices.chance(25) else other)


def _vscale_range(choices: Choices) -> int:
    lowest = 1 << choices.below(4)
    return lowest << HALF_BITS | lowest * choices.pick((1, 2, 16, 0))


_VALUES: dict[str, Callable[[Choices], object]] = {
    "align": lambda choices: 1 << choices.below(13),
    "alignstack": lambda choices: 1 << choices.below(9),
    "allockind": _allockind,
    "allocsize": _allocsize,
    "captures": _captures,
    "dereferenceable": lambda choices: 1 + choices.bits(40),
    "dereferenceable_or_null": lambda choices: 1 + choices.bits(40),
    "initializes": _initializes,
    "nofpclass": lambda choices: 1 + choices.below(FLOAT_CLASSES["all"]),
    "range": lambda choices: _range(choices, choices.pick(_WIDTHS)),
    "uwtable": lambda choices: choices.pick((UWTABLE_ASYNC, UWTABLE_SYNC)),
    "vscale_range": _vscale_range,
}
