"""Lays the records of a module whose symbols have no attributes yet, and stubs for bodies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bcpy.analysis.tokens import TOKENS_SINCE
from bcpy.bitstream import tree
from bcpy.bitstream.tree import Block, Record, Tree
from bcpy.errors import UsageError
from bcpy.ir.declarations import string_table_block
from bcpy.ir.surveyor import CONVERGENCE_BUNDLE
from bcpy.ir.symbols import GlobalValue
from bcpy.ir.types import TypeTable
from bcpy.ir.values import Constant, Value
from bcpy.text import encode
from bcpy_schemas import constants, instructions, symbols, types
from bcpy_schemas import module as schema
from bcpy_schemas.bitstream import IR_MAGIC, BlockId
from bcpy_schemas.layout import Layout

RELEASES = range(14, 23)
LAYOUTS = schema.symbol_layouts(schema.STRING_TABLE_VERSION)

_MINOR_ONE_SINCE = 18  # a release's first version is N.1.0 from here on
_WIDTH = 3

# The tags that each release numbers by itself, in their order.
_BUNDLE_TAGS = {
    14: (
        *("deopt", "funclet", "gc-transition", "cfguardtarget"),
        *("preallocated", "gc-live", "clang.arc.attachedcall"),
    ),
    15: ("ptrauth",),
    16: ("kcfi",),
    TOKENS_SINCE: (CONVERGENCE_BUNDLE,),
    22: ("align", "deactivation-symbol"),
}

# From each release on: the mangling, the buffer pointers, and the non-integral address spaces.
_AMDGPU_LAYOUT_PARTS = {
    14: ("", "", "7"),
    17: ("", "-p7:160:256:256:32-p8:128:128", "7:8"),
    18: ("", "-p7:160:256:256:32-p8:128:128-p9:192:256:256:32", "7:8:9"),
    21: ("", "-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32", "7:8:9"),
    22: ("-m:e", "-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32", "7:8:9"),
}
_AMDGPU_LAYOUT = (
    "e{}-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32{}-i64:64-v16:16-v24:32"
    "-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:{}"
)


class Header(NamedTuple):
    release: int
    triple: str
    data_layout: str
    source_filename: str


class Symbol(NamedTuple):
    """`fields` are those of its record that are not zero, bar the name and the initializer."""

    value: GlobalValue
    layout: Layout
    fields: Mapping[str, int]
    initializer: Value | None = None


def require_release(llvm: int) -> None:
    if not isinstance(llvm, int) or llvm not in RELEASES:
        raise UsageError(f"bcpy builds LLVM {RELEASES[0]} to {RELEASES[-1]}, not {llvm!r}")


def default_data_layout(triple: str, release: int) -> str:
    """Only AMDGPU cannot do without one, since its stack has an address space of its own."""
    if not triple.startswith("amdgcn"):
        return ""
    since = max(each for each in _AMDGPU_LAYOUT_PARTS if each <= release)
    return _AMDGPU_LAYOUT.format(*_AMDGPU_LAYOUT_PARTS[since])


def bundle_tags(release: int) -> list[str]:
    return [tag for since, tags in _BUNDLE_TAGS.items() if since <= release for tag in tags]


def lay(
    header: Header,
    table: TypeTable | None = None,
    globals_: Sequence[Symbol] = (),
    tags: Iterable[str] = (),
) -> bytes:
    """Each type keeps its id, and each symbol's `id` becomes its place in `globals_`."""
    for index, symbol in enumerate(globals_):
        symbol.value.id = index
    ids: dict[Value, int] = {symbol.value: symbol.value.id for symbol in globals_}
    initializers = [
        record for symbol in globals_ for record in _constant_records(symbol.initializer, ids)
    ]
    names = bytearray()
    entries: list[Record | Block] = [
        _record(schema.VERSION, version=schema.STRING_TABLE_VERSION),
        _block(BlockId.TYPE, _type_records(table)),
        *_text_records(header),
        *(_symbol_record(symbol, names, ids) for symbol in globals_),
        *([_block(BlockId.CONSTANTS, initializers)] if initializers else []),
        _block(
            BlockId.OPERAND_BUNDLE_TAGS,
            [_record(symbols.BUNDLE_TAG, name=encode(tag)) for tag in tags],
        ),
        *(_stub() for symbol in globals_ if symbol.fields.get("is_declaration") == 0),
    ]
    blocks = [_identification(header.release), _block(BlockId.MODULE, entries)]
    return tree.encode(Tree(IR_MAGIC, [*blocks, string_table_block(bytes(names))]))


def _record(layout: Layout, **fields: object) -> Record:
    return Record(layout.code, layout.build(fields))


def _block(block_id: BlockId, entries: Iterable[Record | Block]) -> Block:
    return Block(block_id, _WIDTH, entries)


def _identification(release: int) -> Block:
    producer = f"LLVM{release}.{int(release >= _MINOR_ONE_SINCE)}.0"
    records = [_record(schema.PRODUCER, producer=encode(producer)), _record(schema.EPOCH, epoch=0)]
    return _block(BlockId.IDENTIFICATION, records)


def _type_records(table: TypeTable | None) -> list[Any]:
    if table is None:
        return [_record(types.NUMENTRY, count=0)]
    after_count = range(1, table.entries.size)
    records = [tree.to_entry(table.entries, index, {}) for index in after_count]
    return [_record(types.NUMENTRY, count=len(table)), *records]


def _text_records(header: Header) -> list[Record]:
    texts = {
        schema.TRIPLE: header.triple,
        schema.DATALAYOUT: header.data_layout,
        schema.SOURCE_FILENAME: header.source_filename,
    }
    return [_record(layout, text=encode(text)) for layout, text in texts.items() if text]


def _symbol_record(symbol: Symbol, names: bytearray, ids: Mapping[Value, int]) -> Record:
    """It ends with the partition, as LLVM 14's does. What follows that is optional."""
    known = [str(field.name) for field in symbol.layout.fields]
    name = encode(symbol.value.name)
    fields = dict.fromkeys(known[: known.index("partition_size") + 1], 0) | dict(symbol.fields)
    fields |= {"name_offset": len(names), "name_size": len(name), "type": symbol.value.value_type}
    if symbol.initializer is not None:
        fields["initializer"] = ids[symbol.initializer] + 1
    names += name
    return _record(symbol.layout, **fields)


def _constant_records(value: Value | None, ids: dict[Value, int]) -> list[Record]:
    """Numbers a constant after its parts, which nest no deeper than its type."""
    if not isinstance(value, Constant) or value in ids:
        return []
    records = [record for part in value.values() for record in _constant_records(part, ids)]
    ids[value] = len(ids)
    operands = [ids[each] if isinstance(each, Value) else each for each in value.operands]
    records.append(_record(constants.SETTYPE, type=value.type))
    return [*records, Record(value.layout.code, operands)]


def _stub() -> Block:
    records = [_record(instructions.DECLAREBLOCKS, blocks=1), _record(instructions.UNREACHABLE)]
    return _block(BlockId.FUNCTION, records)
