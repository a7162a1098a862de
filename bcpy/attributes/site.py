"""What the validity rules are told about a function or call, and what they report."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from bcpy.attributes.value import Attribute, slot_name
from bcpy.text import printable, quoted


class TypeFacts(NamedTuple):
    """A parameter or return type.

    `category` is one of void, integer, float, pointer, struct, array, vector, token, label,
    metadata and other.
    """

    text: str
    category: str
    scalar: str  # the category of a vector's element, or else its own
    width: int  # of the scalar if that is an integer, or else 0
    floating: bool  # a float or vector of floats, or an array or homogeneous literal struct of them
    pointee: str | None  # of a typed pointer
    pointee_sized: bool


class Site(NamedTuple):
    """A function, or a call."""

    result: TypeFacts
    params: tuple[TypeFacts, ...]  # a call's actual arguments
    declared: int  # how many of them the function type declares
    vararg: bool
    is_call: bool
    is_intrinsic: bool
    is_asm: bool
    calling_convention: int
    unnamed_addr: bool
    is_sized: Callable[[str], bool]  # asked of a type attribute's text
    callee_speculatable: bool | None = None  # when not given, only intrinsics count as such
    stack_space: int | None = None  # the address space of allocas


class Fault(NamedTuple):
    """A broken rule. `remedy` is the option that resolves it, or empty."""

    rule: str
    slot: int
    names: tuple[str, ...]  # of the attributes involved
    message: str
    remedy: str


def shell_word(text: str) -> str:
    return shlex.quote(printable(text))


def removal(attribute: Attribute) -> str:
    name = quoted(attribute.name) if attribute.is_string else attribute.name
    return f"--remove {shell_word(name)}"


def fault(rule: str, slot: int, attribute: Attribute, complaint: str, *others: Attribute) -> Fault:
    """A fault that removing the attribute resolves. `others` are involved in it too."""
    involved = (attribute, *others)
    return Fault(
        rule,
        slot,
        tuple(each.name for each in involved),
        printable(f"{attribute} on {_place(slot)} {complaint}"),
        removal(attribute),
    )


def _place(slot: int) -> str:
    name = slot_name(slot)
    return {"function": "the function", "return": "the return value"}.get(name, name)
