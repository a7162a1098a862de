# cython: wraparound=False
"""Goes through the blocks of one stream in order, and labels the operands of those to be shown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.analysis.dump_items import Opened, Run
from bcpy.bitstream.entries import Entries
from bcpy.bitstream.reader import BitReader, block_info
from bcpy.bitstream.top_level import top_level_blocks
from bcpy.bitstream.tree import check_depth
from bcpy.errors import BitcodeError
from bcpy.ir.labeller import Labelled, Labeller, Program
from bcpy.ir.scanner import Scanner
from bcpy.ir.stream import BitcodeStream
from bcpy_schemas import plan, records
from bcpy_schemas.bitstream import ENTER_BLOCK, IR_MAGIC, BlockId, block_name
from bcpy_schemas.fields import Role
from bcpy_schemas.layout import Layout

_ENTER_BLOCK = cython.declare(ulonglong, ENTER_BLOCK)
_BLOCKINFO = cython.declare(ulonglong, int(BlockId.BLOCKINFO))
_FUNCTION = cython.declare(ulonglong, int(BlockId.FUNCTION))
_UNNAMED = cython.declare(ulonglong, plan.label("operands", Role.NUMBER))
_LONGEST_RUN = cython.declare(Py_ssize_t, 2048)  # so that its text can be written and freed
_NO_SCHEMA = -1
_make_named = tuple.__new__  # a named tuple's own constructor is interpreted


class Walker:
    """A module that does not load, or a body that does not scan, is shown with fewer names."""

    def __init__(self, data: Any, offset: int, wanted: set[int]) -> None:
        self.data = data
        self.offset = offset
        self.wanted = wanted
        self.is_ir = data[: len(IR_MAGIC)] == IR_MAGIC
        self.reader = BitReader(data, 8 * offset)
        self.info: Any = {}
        self.labeller = Labeller(None, False)
        self.module: Any = None
        self.functions: dict[int, Any] = {}
        self.spares: list[Labelled] = []

    def walk(self, title: str) -> Iterator[Opened | Run]:
        modules = {}
        if self.is_ir:
            with suppress(BitcodeError):
                modules = {m.block: m for m in BitcodeStream(self.data, self.offset).modules}
        for raw in top_level_blocks(self.data, 0, 8 * self.offset)[0]:
            self.module = modules.get(raw)
            defined = self.module.function_list if self.module else []
            self.functions = {function.body_entry: function for function in defined}
            yield from self._block(Labelled(self.reader.read(raw, self.info)), 0, title, False)

    def _block(
        self,
        block: Labelled,
        depth: Py_ssize_t,
        title: str,
        is_shown: bint,
        is_labelled: bint = False,
    ) -> Iterator[Opened | Run]:
        entries: Entries = block.entries
        kind: ulonglong = entries.block_id
        index: Py_ssize_t
        if kind == _BLOCKINFO:
            self.info = block_info(entries)
        is_known: bint = self.is_ir or kind == _BLOCKINFO
        is_shown = is_shown or not self.wanted or kind in self.wanted
        name = layouts = None
        if is_shown:
            name = _name(kind, is_known)
            start: ulonglong = entries.offsets.data[0]
            size = (entries.offsets.data[entries.size] + entries.width + 31) // 32 * 4 - start // 8
            yield _make_named(Opened, (depth, kind, name, self.reader.origin + start, size, title))
            layouts, program = _schemas(kind, _version(entries)) if is_known else _schemas()
            if not is_labelled:
                # Instructions cannot be labelled without the types of the values before them.
                self._label(_schemas()[1] if kind == _FUNCTION else program, block)
        first: Py_ssize_t = 0
        for index in range(entries.size + 1):
            is_block: bint = index < entries.size and entries.kinds.data[index] == _ENTER_BLOCK
            if not is_block and index < entries.size and index - first < _LONGEST_RUN:
                continue
            if is_shown and first < index:
                yield _make_named(Run, (depth + 1, name, block, first, index, layouts, self.module))
            if is_block:
                yield from self._child(entries, index, depth, is_shown)
            first = index + is_block

    def _child(self, parent: Entries, index: Py_ssize_t, depth: Py_ssize_t, is_shown: bint) -> Any:
        check_depth(parent, index, depth)
        if len(self.spares) == depth:
            self.spares.append(Labelled())
        child: Labelled = self.spares[depth]
        function = self.functions.get(index) if depth == 0 else None
        title = f"@{function.name}" if function else ""
        if function and (is_shown or _FUNCTION in self.wanted):
            try:
                scanner: Scanner = function.module.bodies.scanner
                if scanner.scan(function) is None:
                    return self._block(scanner.body, depth + 1, title, is_shown, True)
            except BitcodeError:
                pass
        self.reader.read_child(parent, index, self.info, child.entries)
        return self._block(child, depth + 1, title, is_shown)

    def _label(self, program: Program, block: Labelled) -> int:
        """A record that is unknown or too short has plain operands."""
        entries: Entries = block.entries
        index: Py_ssize_t
        at: Py_ssize_t
        block.prepare()
        for index in range(entries.size):
            if entries.is_record(index) and program.knows(entries.codes.data[index]):
                try:
                    self.labeller.label(program, block, index)
                    continue
                except BitcodeError:
                    pass
            for at in range(entries.starts.data[index], entries.starts.data[index + 1]):
                block.labels.data[at] = _UNNAMED
                block.resolved.data[at] = entries.operands.data[at]
        return 0


@cache
def _name(kind: int, is_known: bool) -> str:
    return block_name(kind) if is_known else f"BLOCK_{kind}"


@cache
def _schemas(kind: int = _NO_SCHEMA, version: int = 0) -> tuple[dict[int, Layout], Program]:
    layouts = records.layouts(kind, version)
    return layouts, Program(layouts)


_version_layout = cache(records.version_layout)


def _version(entries: Entries) -> int:
    layout = _version_layout(entries.block_id)
    row: Py_ssize_t = max(entries.records(layout.code), default=-1) if layout else -1
    return min(entries.operand(row, 0), 255) if row >= 0 and entries.count(row) else 0
