"""The integer attributes that pack several facts in one number, and how each prints."""

from __future__ import annotations

from collections.abc import Callable, Mapping

UWTABLE_SYNC = 1
UWTABLE_ASYNC = 2

HALF_BITS = 32
NO_COUNT = (1 << HALF_BITS) - 1
"""The low half of an `allocsize` that has one argument."""

CAPTURE_BITS = 4

# `denormal_fpenv` holds four of these: output then input, for all types and then for float.
DENORMAL_MODES = ("ieee", "preservesign", "positivezero", "dynamic")
DENORMAL_MODE_BITS = 2
DENORMAL_PAIR_BITS = 4

# In each table a name comes before those that it covers, which is the order LLVM prints.
CAPTURES = {"address": 3, "address_is_null": 1, "provenance": 12, "read_provenance": 4}
ALLOC_KINDS = {"alloc": 1, "realloc": 2, "free": 4, "uninitialized": 8, "zeroed": 16, "aligned": 32}
FLOAT_CLASSES = {
    "all": 1023,
    "nan": 3,
    "snan": 1,
    "qnan": 2,
    "inf": 516,
    "ninf": 4,
    "pinf": 512,
    "zero": 96,
    "nzero": 32,
    "pzero": 64,
    "sub": 144,
    "nsub": 16,
    "psub": 128,
    "norm": 264,
    "nnorm": 8,
    "pnorm": 256,
}


def halves(stored: int) -> tuple[int, int]:
    """The two arguments of `allocsize` or `vscale_range`."""
    return divmod(stored, 1 << HALF_BITS)


def flag_names(bits: int, table: Mapping[str, int]) -> list[str]:
    """Bits that have no name come last, as a number."""
    names = []
    for name, mask in table.items():
        if bits & mask == mask:
            names.append(name)
            bits &= ~mask
    return [*names, hex(bits)] if bits else names


def _components(bits: int) -> str:
    return ", ".join(flag_names(bits, CAPTURES)) or "none"


def _captures(stored: int) -> str:
    other, returned = divmod(stored, 1 << CAPTURE_BITS)
    if other == returned:
        return f"({_components(other)})"
    if not other:
        return f"(ret: {_components(returned)})"
    return f"({_components(other)}, ret: {_components(returned)})"


def _allocsize(stored: int) -> str:
    size, count = halves(stored)
    return f"({size})" if count == NO_COUNT else f"({size},{count})"


def _denormal_pair(bits: int) -> str:
    inputs, outputs = (DENORMAL_MODES[mode] for mode in divmod(bits, 1 << DENORMAL_MODE_BITS))
    return outputs if inputs == outputs else f"{outputs}|{inputs}"


def _denormal_fpenv(stored: int) -> str:
    single, default = divmod(stored, 1 << DENORMAL_PAIR_BITS)
    if single >> DENORMAL_PAIR_BITS:
        return f"({stored:#x})"
    if single == default:
        return f"({_denormal_pair(default)})"
    prefix = f"{_denormal_pair(default)}, " if default else ""
    return f"({prefix}float: {_denormal_pair(single)})"


_PRINTERS: dict[str, Callable[[int], str]] = {
    "align": lambda stored: f" {stored}",
    "allockind": lambda stored: f'("{",".join(flag_names(stored, ALLOC_KINDS))}")',
    "allocsize": _allocsize,
    "captures": _captures,
    "denormal_fpenv": _denormal_fpenv,
    "nofpclass": lambda stored: f"({' '.join(flag_names(stored, FLOAT_CLASSES)) or 'none'})",
    "uwtable": lambda stored: {UWTABLE_ASYNC: "", UWTABLE_SYNC: "(sync)"}.get(
        stored, f"({stored})"
    ),
    "vscale_range": lambda stored: "({},{})".format(*halves(stored)),
}


def payload_text(name: str, stored: int) -> str:
    """What follows an integer attribute's name."""
    return _PRINTERS[name](stored) if name in _PRINTERS else f"({stored})"
