"""Keeps a module's ThinLTO summary true of its edited functions."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from cython import Py_ssize_t, ulonglong

from bcpy.attributes.spelling import may_read_memory, may_write_memory
from bcpy.attributes.value import RETURN_SLOT, AttributeSet, find
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import BitcodeError, RefusedError
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.records import last_field, parse
from bcpy.ir.symbols import Function
from bcpy.text import printable
from bcpy_schemas import summary
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.summary import FunctionFlag

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_FLAG_KINDS = {
    "norecurse": FunctionFlag.NO_RECURSE,
    "noinline": FunctionFlag.NO_INLINE,
    "alwaysinline": FunctionFlag.ALWAYS_INLINE,
    "nounwind": FunctionFlag.NO_UNWIND,
}
_RETURN_NO_ALIAS = int(FunctionFlag.RETURN_NO_ALIAS)
_FUNCTION_FLAGS_VERSION = 4


def write_summary(writer: BitWriter, module: Module, index: int) -> None:
    entries = module.read_block(index)
    version = last_field(summary.VERSION, entries, "version", 0)
    if version > summary.NEWEST_VERSION:
        raise RefusedError(f"bcpy cannot keep a ThinLTO summary of version {version} true")
    layouts = summary.layouts(version)
    rows = _function_rows(module, entries, layouts)
    if version >= _FUNCTION_FLAGS_VERSION:
        _update_flags(module, entries, rows, layouts)
    writer.enter(entries.block_id, entries.width, entries.inherited)
    inherited = _inherited_rows(entries, rows, layouts)
    first = 0
    function: Function
    for function, row in rows.items():
        if function.encoded is not None:
            writer.copy(entries, first, row - len(_companion_rows(entries, row)))
            _write_refreshed(writer, function, entries, row, inherited.get(function, []), layouts)
            first = row + 1
    writer.copy(entries, first, entries.size)
    writer.leave()


def _function_rows(
    module: Module, entries: Entries, layouts: summary.SummaryLayouts
) -> dict[Function, int]:
    position = layouts.by_code[summary.PERMODULE].position("value")
    symbols = module.symbols.made
    rows = {}
    for row in sorted([row for code in layouts.call_strides for row in entries.records(code)]):
        value = entries.operand(row, position)
        function = symbols[value] if value < len(symbols) else None
        if not isinstance(function, Function) or function in rows:
            raise entries.error(row, f"the summary describes value {value} wrongly")
        rows[function] = row
    return rows


def _update_flags(
    module: Module, entries: Entries, rows: dict[Function, int], layouts: summary.SummaryLayouts
) -> None:
    """Only the flags that an edit changed, so that a producer's own reading of the rest stands."""
    position: Py_ssize_t = layouts.by_code[summary.PERMODULE].position("function_flags")
    known: ulonglong = summary.flags_known_to(module.release)
    stored = module.attribute_table.stored
    by_set: dict[int, int] = {}
    function: Function
    for function, row in rows.items():
        old, new = stored[function.stored_list_id], function.lists[function.list_id]
        if old is not new:
            flags: ulonglong = _flags(new, by_set)
            changed: ulonglong = flags ^ _flags(old, by_set)
            kept: ulonglong = entries.operand(row, position) & ~changed
            entries.set_operand(row, position, kept | flags & changed & known)


def _flags(attribute_list: AttributeList, by_set: dict[int, int]) -> int:
    """`by_set` goes by identity, since hashing a set costs more than all the rest."""
    attributes = attribute_list.get()
    if id(attributes) not in by_set:
        by_set[id(attributes)] = _function_flags(attributes)
    is_noalias = find(attribute_list.get(RETURN_SLOT), "noalias") is not None
    return by_set[id(attributes)] | _RETURN_NO_ALIAS * is_noalias


@lru_cache(512)
def _function_flags(attributes: AttributeSet) -> int:
    flags: int = sum(flag for name, flag in _FLAG_KINDS.items() if find(attributes, name))
    if not may_write_memory(attributes):
        flags |= FunctionFlag.READ_ONLY if may_read_memory(attributes) else FunctionFlag.READ_NONE
    return int(flags)


def _inherited_rows(
    entries: Entries, rows: dict[Function, int], layouts: summary.SummaryLayouts
) -> dict[Function, list[int]]:
    """For each function, the rows of those inlined into it, at any depth, that bear on it."""
    absorbers: dict[Function, list[Function]] = {}
    function: Function
    for function in rows:
        for callee in function.absorbed or ():
            absorbers.setdefault(callee, []).append(function)
    position = layouts.by_code[summary.PERMODULE].position("flags")
    inherited: dict[Function, list[int]] = {}
    barred: set[Function] = set()  # one ineligible callee is enough, so their walks are shared
    for source in (function for function in absorbers if function in rows):
        row = rows[source]
        if _companion_rows(entries, row):
            seen = {source}
        elif entries.operand(row, position) & summary.NOT_ELIGIBLE_TO_IMPORT:
            seen = barred
        else:
            continue
        pending = list(absorbers[source])
        while pending:
            if (function := pending.pop()) not in seen:
                seen.add(function)
                inherited.setdefault(function, []).append(row)
                pending += absorbers.get(function, ())
    return inherited


def _write_refreshed(
    writer: BitWriter,
    function: Function,
    entries: Entries,
    row: int,
    inherited: list[int],
    layouts: summary.SummaryLayouts,
) -> None:
    from bcpy.ir.summary_edges import refresh

    layout = layouts.by_code[entries.codes[row]]
    fields = dict(parse(layout, entries, row))
    companions: dict[object, tuple[int, list[int]]] = {}
    for source in (row, *inherited):
        flags = entries.operand(source, layout.position("flags"))
        fields["flags"] |= flags & summary.NOT_ELIGIBLE_TO_IMPORT
        for other in _companion_rows(entries, source):
            code = entries.codes[other]
            if code in summary.MEMORY_PROFILE_CODES:
                raise RefusedError(
                    f"the summary of @{printable(function.name)} holds a memory profile, "
                    "which bcpy cannot keep true of a changed body"
                )
            if code in summary.TYPE_TEST_CODES or source == row:
                key = code if code in summary.LIST_CODES else other
                companions.setdefault(key, (code, []))[1].extend(entries.operands_of(other))
    for code, operands in companions.values():
        writer.record(code, operands)
    is_thin = entries.block_id == BlockId.GLOBALVAL_SUMMARY
    with function.visiting_body() as body:
        if body is None:
            raise BitcodeError("a changed body cannot be read back")
        refresh(body, fields, layout.code, layouts.call_strides[layout.code], is_thin)
    writer.record(layout.code, layout.build(fields), entries.kinds[row])


def _companion_rows(entries: Entries, row: int) -> list[int]:
    """The records just before a function's, which say more about it."""
    codes = summary.TYPE_TEST_CODES | summary.MEMORY_PROFILE_CODES | {summary.PARAM_ACCESS}
    first = row
    while first and entries.is_record(first - 1) and entries.codes[first - 1] in codes:
        first -= 1
    return list(range(first, row))
