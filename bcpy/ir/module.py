"""One module: its symbols and tables. Bodies stay closed until they are asked for."""

from __future__ import annotations

import re
from bisect import bisect
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from bcpy.bitstream.abbreviation import BlockInfo
from bcpy.bitstream.entries import Entries, RawBlock
from bcpy.bitstream.reader import BitReader, block_info
from bcpy.collector import collecting_rarely
from bcpy.errors import BitcodeError, RefusedError
from bcpy.ir.attribute_lists import AttributeTable
from bcpy.ir.records import last_field, parse_all
from bcpy.ir.release import inferred_release, stated_release
from bcpy.ir.symbol_reader import Symbols
from bcpy.ir.symbols import Alias, CallSite, Function, GlobalValue, GlobalVariable
from bcpy.ir.types import TypeTable
from bcpy.text import decode
from bcpy_schemas import module as schema
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.symbols import BUNDLE_TAG
from bcpy_schemas.types import OPAQUE_POINTER

if TYPE_CHECKING:
    from bcpy.ir.bodies import Bodies
    from bcpy.ir.metadata import ModuleMetadata
    from bcpy.ir.type_syntax import TypeSyntax


class StringTable(NamedTuple):
    """The names of one or more modules' symbols. `added` follows what the file holds."""

    stored: bytes
    added: bytearray


class Module:
    """`functions` and `variables` map names to objects, in file order.

    `release` is the LLVM release that wrote it: a float, since 3.2 to 3.9 are releases too.
    `name` says where in its container it lies, and is empty in a plain file.
    `reader` and `block` are `loaded_reader` and `loaded_block` until a function is declared.
    """

    def __init__(
        self,
        reader: BitReader,
        identification: RawBlock | None,
        block: RawBlock,
        string_table: StringTable | None,
        name: str = "",
    ) -> None:
        self.reader = reader
        self.identification = identification
        self.block = block
        self.loaded_reader, self.loaded_block = reader, block
        self.string_table = string_table
        self.name = name
        self.producer = self._read_producer()
        self.entries = reader.read(block, {})
        self.version: int = last_field(schema.VERSION, self.entries, "version", 0)
        if self.version > schema.NEWEST_VERSION:
            raise self.entries.error(0, f"module version {self.version} is newer than bcpy reads")
        self._info_entries = self.entries.blocks(BlockId.BLOCKINFO)
        self._infos: list[BlockInfo] = [{}]
        for index in self._info_entries:
            self._infos.append(block_info(reader.read_child(self.entries, index, {})))
        self._stated_release = stated_release(self.producer)
        self._reader_release: float | None = None
        self.has_edited_records = False
        self._positions: dict[tuple[int, str], int] = {}
        self.types = TypeTable(
            self.read_only_block(BlockId.TYPE) or Entries(),
            (self._stated_release or 0) >= OPAQUE_POINTER.since,
        )
        self.attribute_table = AttributeTable(
            self,
            self.read_only_block(BlockId.PARAMATTR_GROUP),
            self.read_only_block(BlockId.PARAMATTR),
        )
        self.symbols = Symbols(self, string_table.stored if string_table else None)
        self.function_list: list[Function] = self.symbols.functions

    def __repr__(self) -> str:
        return f"<Module {self.producer!r}: {len(self.function_list)} functions>"

    @cached_property
    def globals(self) -> list[GlobalValue]:
        """Functions, variables and aliases, each at its value id."""
        return self.symbols.make_all()

    @property
    def variable_list(self) -> list[GlobalVariable]:
        self.symbols.make_all()
        return self.symbols.variables

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {function.name: function for function in self.function_list}

    @cached_property
    def variables(self) -> dict[str, GlobalVariable]:
        return {variable.name: variable for variable in self.variable_list}

    @cached_property
    def aliases(self) -> dict[str, Alias]:
        return {each.name: each for each in self.globals if isinstance(each, Alias)}

    def calls(self) -> list[CallSite]:
        """Every call in the module. It scans all bodies, once."""
        with collecting_rarely():
            return list(chain.from_iterable([function.calls for function in self.function_list]))

    @cached_property
    def release(self) -> float:
        return self._stated_release or inferred_release(self)

    @property
    def is_release_inferred(self) -> bool:
        return self._stated_release is None

    @property
    def reader_release(self) -> float:
        """The oldest LLVM that must read the output. Unless it is set, the module's own."""
        return self._reader_release or self.release

    @reader_release.setter
    def reader_release(self, release: float) -> None:
        if release < self.release:
            raise RefusedError(
                f"the file is from LLVM {self.release:g} and bcpy does not downgrade, so LLVM "
                f"{release:g} may not read it; `bcpy check --llvm {release:g}` lists the obstacles"
            )
        self._reader_release = release
        for each in self.attribute_table.lists:
            each.edits = None

    @cached_property
    def triple(self) -> str:
        return decode(last_field(schema.TRIPLE, self.entries, "text", b""))

    @cached_property
    def data_layout(self) -> str:
        return decode(last_field(schema.DATALAYOUT, self.entries, "text", b""))

    @cached_property
    def source_filename(self) -> str:
        return decode(last_field(schema.SOURCE_FILENAME, self.entries, "text", b""))

    def default_address_space(self, letter: str) -> int:
        """The data layout's choice for `A` (the stack) or `P` (functions)."""
        match = re.search(rf"(?:^|-){letter}([0-9]{{1,8}})", self.data_layout)
        return int(match[1]) if match else 0

    @property
    def hash(self) -> str | None:
        """The ThinLTO cache key as loaded, in hexadecimal."""
        words = last_field(schema.HASH, self.entries, "words", None)
        return words and "".join(f"{word:08x}" for word in words)

    @property
    def has_summary(self) -> bool:
        return bool(self.summary_entries)

    @cached_property
    def summary_entries(self) -> list[int]:
        thin, full = BlockId.GLOBALVAL_SUMMARY, BlockId.FULL_LTO_GLOBALVAL_SUMMARY
        return self.entries.blocks(thin) + self.entries.blocks(full)

    @property
    def is_index(self) -> bool:
        """Whether it is only a summary, as a ThinLTO index is, with no IR."""
        has_ir = self.types.stored_count or self.entries.blocks(BlockId.FUNCTION)
        return self.has_summary and not has_ir

    @cached_property
    def bundle_tags(self) -> list[str]:
        """An operand bundle's `tag` is an index into this."""
        entries = self.read_only_block(BlockId.OPERAND_BUNDLE_TAGS) or Entries()
        return [decode(tag.name) for tag in parse_all(BUNDLE_TAG, entries)]

    def bundle_tag(self, name: str) -> int | None:
        return self.bundle_tags.index(name) if name in self.bundle_tags else None

    @cached_property
    def type_syntax(self) -> TypeSyntax:
        from bcpy.ir.type_syntax import TypeSyntax

        return TypeSyntax(self)

    @cached_property
    def bodies(self) -> Bodies:
        from bcpy.ir.bodies import Bodies

        return Bodies(self)

    @cached_property
    def metadata(self) -> ModuleMetadata:
        from bcpy.ir.metadata import ModuleMetadata

        return ModuleMetadata(self)

    @property
    def has_scanned_bodies(self) -> bool:
        return "bodies" in vars(self)

    def adopt(self, reader: BitReader, block: RawBlock) -> None:
        """Takes a rewritten form of its stored block, which declares one more function."""
        self.reader, self.block, self.entries = reader, block, reader.read(block, {})
        self._info_entries = self.entries.blocks(BlockId.BLOCKINFO)
        self.symbols.adopt(Symbols(self, b"".join(self.string_table or ())))
        self.has_edited_records = True
        old = self.bodies
        for name in ("functions", "summary_entries", "bodies", "metadata"):
            vars(self).pop(name, None)
        self.bodies.stored_calls = old.stored_calls
        for function in self.function_list:
            if function.surveyed and function.surveyed.use_lists:  # those blocks have moved
                function.surveyed.is_stale = True
        # The bodies are not scanned again, so what the old scanner saw in them is kept.
        for name in ("first_users", "first_constant_users"):
            for code, user in enumerate(getattr(old.scanner.outline, name)):
                getattr(self.bodies.scanner.outline, name)[code] = user

    def info_at(self, index: int) -> BlockInfo:
        """The BLOCKINFO in force at one of the module block's entries."""
        return self._infos[bisect(self._info_entries, index)]

    def read_block(self, index: int) -> Entries:
        return self.reader.read_child(self.entries, index, self.info_at(index))

    def read_only_block(self, block_id: BlockId) -> Entries | None:
        """Decodes a block that a module may have at most one of."""
        found = self.entries.blocks(block_id)
        if len(found) > 1:
            raise self.entries.error(found[1], f"the module has a second {block_id.name} block")
        return self.read_block(found[0]) if found else None

    def symbol_field(self, entry: int, name: str) -> int:
        position = self.symbol_position(entry, name)
        return self.entries.operand(entry, position) if position < self.entries.count(entry) else 0

    def set_symbol_field(self, entry: int, name: str, number: int) -> None:
        """The record must be long enough to hold the field."""
        self.entries.set_operand(entry, self.symbol_position(entry, name), number)
        self.has_edited_records = True

    def symbol_position(self, entry: int, name: str) -> int:
        key = (self.entries.codes[entry], name)
        if key not in self._positions:
            layouts = {layout.code: layout for layout in schema.symbol_layouts(self.version)}
            self._positions[key] = layouts[key[0]].position(name)
        return self._positions[key]

    def _read_producer(self) -> str:
        if self.identification is None:
            return ""
        entries = self.reader.read(self.identification, {})
        producer = decode(last_field(schema.PRODUCER, entries, "producer", b""))
        if epoch := last_field(schema.EPOCH, entries, "epoch", 0):
            cause = f"the file is of bitcode epoch {epoch}, and bcpy reads only epoch 0"
            raise BitcodeError(cause, self.reader.origin + 8 * self.identification.start)
        return producer
