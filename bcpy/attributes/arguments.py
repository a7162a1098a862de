"""Reads the text in an attribute's parentheses. A mistake raises `ValueError` with the reason."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from bcpy.attributes.memory import ACCESS_NAMES, NONE, Effects, encode_memory
from bcpy.attributes.payloads import (
    ALLOC_KINDS,
    CAPTURE_BITS,
    CAPTURES,
    DENORMAL_MODE_BITS,
    DENORMAL_MODES,
    DENORMAL_PAIR_BITS,
    FLOAT_CLASSES,
    HALF_BITS,
    NO_COUNT,
    UWTABLE_ASYNC,
    UWTABLE_SYNC,
)
from bcpy.attributes.value import MAX_INTEGER_WIDTH, Ranges, signed
from bcpy.text import quoted
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE, Form, Kind
from bcpy_schemas.attributes import WORD_BITS

_ACCESS = {name: access for access, name in enumerate(ACCESS_NAMES)}
_DENORMAL = {name: mode for mode, name in enumerate(DENORMAL_MODES)}
_LOCATIONS = {name: index for index, name in enumerate(Effects._fields) if name != "other"}

EXAMPLES = {
    "align": "align 16",
    "allockind": 'allockind("alloc,zeroed")',
    "allocsize": "allocsize(0,1)",
    "captures": "captures(address, ret: provenance)",
    "denormal_fpenv": "denormal_fpenv(dynamic, float: preservesign)",
    "initializes": "initializes((0, 4), (8, 12))",
    "memory": "memory(argmem: read)",
    "nofpclass": "nofpclass(nan inf)",
    "range": "range(i32 0, 1024)",
    "uwtable": "uwtable(sync)",
    "vscale_range": "vscale_range(1,16)",
}


def example(kind: Kind) -> str:
    """How a kind is written."""
    argument = {Form.ENUM: "", Form.TYPE: "(i32)"}.get(kind.form, "(16)")
    return EXAMPLES.get(kind.name, kind.name + argument)


def parse_argument(kind: Kind, text: str) -> object:
    """The value of the attribute, with `memory` in the newest encoding."""
    if kind.form == Form.ENUM:
        raise ValueError("it takes no value")
    if kind.form == Form.TYPE:
        return _type(text)
    return _PARSERS.get(kind.name, _positive)(text)


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def _choice(word: str, table: Mapping[str, int]) -> int:
    if word not in table:
        raise ValueError(f"{quoted(word)} is not one of {', '.join(table)}")
    return table[word]


def _flags(words: Iterable[str], table: Mapping[str, int]) -> int:
    bits = 0
    for word in words:
        bits |= _choice(word, table)
    return bits


def _integer(text: str, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"-?[0-9]+", text):
        raise ValueError(f"{quoted(text)} is not a whole number")
    if not lowest <= int(text) <= highest:
        raise ValueError(f"{text} is out of range")
    return int(text)


def _positive(text: str, bits: int = WORD_BITS) -> int:
    return _integer(text, 1, (1 << bits) - 1)


def _power_of_two(text: str, bits: int = WORD_BITS) -> int:
    number = _positive(text, bits)
    if number.bit_count() != 1:
        raise ValueError(f"{number} is not a power of two")
    return number


def _one_or_two(text: str) -> list[int]:
    numbers = [_integer(part, 0, NO_COUNT - 1) for part in _parts(text)]
    if len(numbers) > 2:
        raise ValueError("it takes one or two numbers")
    return numbers


def _allocsize(text: str) -> int:
    size, count, *_ = [*_one_or_two(text), NO_COUNT]
    if size == count:
        raise ValueError("the two numbers must name different parameters")
    return size << HALF_BITS | count


def _vscale_range(text: str) -> int:
    numbers = _one_or_two(text)
    if not numbers[0]:
        raise ValueError("the minimum must be above 0")
    return numbers[0] << HALF_BITS | numbers[-1]


def _memory(text: str) -> int:
    other = NONE
    locations = {}
    for index, part in enumerate(_parts(text)):
        location, colon, access = (word.strip() for word in part.rpartition(":"))
        if colon:
            _choice(location, _LOCATIONS)
            locations[location] = _choice(access, _ACCESS)
        elif index:
            raise ValueError("the access with no location must come first")
        else:
            other = _choice(access, _ACCESS)
    return encode_memory(Effects.of(other, **locations), NEWEST_RELEASE)


def _general_and_special(text: str, label: str, default: str) -> tuple[str, ...]:
    """Splits "A, label: B". A alone stands for both, and `default` for a missing A."""
    match = re.fullmatch(rf"(?:(.*),)?\s*{label}\s*:(.*)", text, re.DOTALL)
    return match.groups(default) if match else (text, text)


def _components(text: str) -> int:
    return 0 if text.strip() == "none" else _flags(_parts(text), CAPTURES)


def _captures(text: str) -> int:
    other, returned = _general_and_special(text, "ret", "none")
    return _components(other) << CAPTURE_BITS | _components(returned)


def _denormal_pair(text: str) -> int:
    outputs, _, inputs = (word.strip() for word in text.partition("|"))
    return _choice(inputs or outputs, _DENORMAL) << DENORMAL_MODE_BITS | _choice(outputs, _DENORMAL)


def _denormal_fpenv(text: str) -> int:
    default, single = _general_and_special(text, "float", DENORMAL_MODES[0])
    return _denormal_pair(single) << DENORMAL_PAIR_BITS | _denormal_pair(default)


def _nofpclass(text: str) -> int:
    if text.isdigit():
        return _integer(text, 1, FLOAT_CLASSES["all"])
    return _flags(re.split(r"[\s,]+", text), FLOAT_CLASSES)


def _bounds(text: str, width: int) -> tuple[int, int]:
    numbers = [_integer(part, -(1 << width - 1), (1 << width) - 1) for part in _parts(text)]
    if len(numbers) != 2:
        raise ValueError("a range has two bounds")
    return signed(numbers[0], width), signed(numbers[1], width)


def _range(text: str) -> Ranges:
    match = re.fullmatch(r"i([0-9]+)\s+(.*)", text, re.DOTALL)
    if not match:
        raise ValueError("it starts with an integer type")
    width = _integer(match[1], 1, MAX_INTEGER_WIDTH)
    lower, upper = _bounds(match[2], width)
    if lower == upper != 0:
        raise ValueError("equal bounds must be 0, 0, the empty range")
    return Ranges(width, ((lower, upper),))


def are_ordered(bounds: Iterable[tuple[int, int]]) -> bool:
    """Whether ranges ascend, with none empty and no two touching."""
    return all(a < b for a, b in pairwise(bound for pair in bounds for bound in pair))


def _initializes(text: str) -> Ranges:
    if not (text.startswith("(") and text.endswith(")")):
        raise ValueError("each range stands in its own parentheses")
    bounds = tuple(_bounds(pair, WORD_BITS) for pair in re.split(r"\)\s*,\s*\(", text[1:-1]))
    if not are_ordered(bounds):
        raise ValueError("the ranges must ascend and may not touch")
    return Ranges(WORD_BITS, bounds)


def _type(text: str) -> str:
    outside_names = re.sub(r'"[^"]*"', "", text)
    if not text or any(
        outside_names.count(a) != outside_names.count(b) for a, b in ("()", "[]", "{}", "<>")
    ):
        raise ValueError("it needs a type")
    return text


_PARSERS: dict[str, Callable[[str], object]] = {
    "align": _power_of_two,
    "alignstack": lambda text: _power_of_two(text, HALF_BITS),
    "allockind": lambda text: _flags(_parts(text.strip('"')), ALLOC_KINDS),
    "allocsize": _allocsize,
    "captures": _captures,
    "denormal_fpenv": _denormal_fpenv,
    "initializes": _initializes,
    "memory": _memory,
    "nofpclass": _nofpclass,
    "range": _range,
    "uwtable": lambda text: _choice(text, {"sync": UWTABLE_SYNC, "async": UWTABLE_ASYNC}),
    "vscale_range": _vscale_range,
}
