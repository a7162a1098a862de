"""The records of a ThinLTO summary. Their fields depend on the summary's version."""

from __future__ import annotations

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from bcpy_schemas.fields import Field, Number, Rest
from bcpy_schemas.layout import Layout

VERSION = Layout(10, "VERSION", "version" / Number)
NEWEST_VERSION = 12

PERMODULE = 1
PERMODULE_PROFILE = 2
PERMODULE_RELBF = 19

# These stand before the function that they describe.
TYPE_TEST_CODES = frozenset(range(11, 16))
LIST_CODES = frozenset({11, 12, 13})  # a function has at most one of each, holding all its items
PARAM_ACCESS = 25
MEMORY_PROFILE_CODES = frozenset({26, 27, 31})

NOT_ELIGIBLE_TO_IMPORT = 1 << 4  # in `flags`
TAIL_CALL_SINCE = 18
TAIL_CALL_FLAGS = {PERMODULE_PROFILE: 1 << 3, PERMODULE_RELBF: 1 << 28}


class FunctionFlag(IntEnum):
    """The bits of `function_flags`."""

    READ_NONE = 1 << 0
    READ_ONLY = 1 << 1
    NO_RECURSE = 1 << 2
    RETURN_NO_ALIAS = 1 << 3
    NO_INLINE = 1 << 4
    ALWAYS_INLINE = 1 << 5
    NO_UNWIND = 1 << 6
    MAY_THROW = 1 << 7
    HAS_UNKNOWN_CALL = 1 << 8
    MUST_BE_UNREACHABLE = 1 << 9


def flags_known_to(release: float) -> int:
    last = FunctionFlag.RETURN_NO_ALIAS
    for since, flag in (
        (8, FunctionFlag.NO_INLINE),
        (10, FunctionFlag.ALWAYS_INLINE),
        (14, FunctionFlag.MUST_BE_UNREACHABLE),
    ):
        if release >= since:
            last = flag
    return 2 * last - 1


class SummaryLayouts(NamedTuple):
    by_code: dict[int, Layout]
    call_strides: dict[int, int]
    """For each kind of function record, the operands of one call edge. The callee comes first."""


def _numbers(names: str) -> list[Field]:
    return [name / Number for name in names.split()]


@cache
def layouts(version: int) -> SummaryLayouts:
    """A function's `edges` are its references (read-only, then write-only, last), then calls."""

    def since(first: int, name: str) -> list[Field]:
        return _numbers(name) if version >= first else []

    counts = [
        *_numbers("reference_count"),
        *since(5, "read_only_count"),
        *since(7, "write_only_count"),
        "edges" / Rest(Number),
    ]
    body = [*_numbers("flags instruction_count"), *since(4, "function_flags")]
    function = [*_numbers("value"), *body, *counts]
    combined = [*_numbers("value module"), *body, *since(6, "entry_count"), *counts]
    variable = [*_numbers("flags"), *since(5, "variable_flags")]
    references = "references" / Rest(Number)
    known = [
        VERSION,
        Layout(PERMODULE, "PERMODULE", *function),
        Layout(PERMODULE_PROFILE, "PERMODULE_PROFILE", *function),
        Layout(PERMODULE_RELBF, "PERMODULE_RELBF", *function),
        Layout(3, "PERMODULE_GLOBALVAR_INIT_REFS", *_numbers("value"), *variable, references),
        Layout(4, "COMBINED", *combined),
        Layout(5, "COMBINED_PROFILE", *combined),
        Layout(6, "COMBINED_GLOBALVAR_INIT_REFS", *_numbers("value module"), *variable, references),
        Layout(7, "ALIAS", *_numbers("value flags target")),
        Layout(8, "COMBINED_ALIAS", *_numbers("value module flags target")),
        Layout(9, "COMBINED_ORIGINAL_NAME", *_numbers("guid")),
        Layout(11, "TYPE_TESTS", "type_ids" / Rest(Number)),
        Layout(12, "TYPE_TEST_ASSUME_VCALLS"),
        Layout(13, "TYPE_CHECKED_LOAD_VCALLS"),
        Layout(14, "TYPE_TEST_ASSUME_CONST_VCALL"),
        Layout(15, "TYPE_CHECKED_LOAD_CONST_VCALL"),
        Layout(16, "VALUE_GUID", *_numbers("value"), "guid" / Rest(Number)),
        Layout(17, "CFI_FUNCTION_DEFS"),
        Layout(18, "CFI_FUNCTION_DECLS"),
        Layout(20, "FLAGS", *_numbers("flags")),
        Layout(21, "TYPE_ID"),
        Layout(22, "TYPE_ID_METADATA"),
        Layout(23, "PERMODULE_VTABLE_GLOBALVAR_INIT_REFS", *_numbers("value"), *variable),
        Layout(24, "BLOCK_COUNT", *_numbers("count")),
        Layout(PARAM_ACCESS, "PARAM_ACCESS"),
        Layout(26, "PERMODULE_CALLSITE_INFO"),
        Layout(27, "PERMODULE_ALLOC_INFO"),
        Layout(28, "COMBINED_CALLSITE_INFO"),
        Layout(29, "COMBINED_ALLOC_INFO"),
        Layout(30, "STACK_IDS"),
        Layout(31, "ALLOC_CONTEXT_IDS"),
        Layout(32, "CONTEXT_RADIX_TREE_ARRAY"),
        Layout(33, "COMBINED_ALLOC_INFO_NO_CONTEXT"),
    ]
    site_count = int(version == 1)  # the first version also counts each callee's call sites
    strides = {PERMODULE: 1 + site_count, PERMODULE_PROFILE: 2 + site_count, PERMODULE_RELBF: 2}
    return SummaryLayouts({layout.code: layout for layout in known}, strides)
