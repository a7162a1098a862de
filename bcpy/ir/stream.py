"""One bitcode stream: its modules, the tables that they share, and whatever trails them."""

from __future__ import annotations

from bcpy.bitstream.entries import RawBlock
from bcpy.bitstream.reader import BitReader
from bcpy.bitstream.top_level import MAGIC_BYTES, top_level_blocks
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import BitcodeError
from bcpy.ir import changes
from bcpy.ir.module import Module, StringTable
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.symbols import BLOB


class BitcodeStream:
    """`offset` is where it starts in its file, in bytes, and `name` the member that holds it."""

    def __init__(
        self, data: bytes | bytearray | memoryview, offset: int = 0, name: str = ""
    ) -> None:
        self.data = memoryview(data)
        self.name = name
        self.reader = BitReader(data, 8 * offset)
        self.blocks, end = top_level_blocks(data, 0, 8 * offset)
        self.trailer = self.data[end:]
        self._string_tables: dict[RawBlock, StringTable] = {}
        self.modules = self._read_modules()
        if not self.modules:
            raise BitcodeError("cut or damaged: the bitcode holds no module", 8 * (offset + end))

    def encode(self) -> list[memoryview] | None:
        """The new bytes in pieces, or `None` if no module has changed."""
        changed = {
            module.loaded_block: module
            for module in self.modules
            if module.has_edited_records or changes.is_changed(module)
        }
        if not changed:
            return None
        from bcpy.ir.module_writer import ModuleWriter

        grown = {block: table for block, table in self._string_tables.items() if table.added}
        writer = BitWriter(len(self.data) // 16)
        copied, start = 0, MAGIC_BYTES
        for block in self.blocks:
            # The linker's symbol table lists every symbol. LLVM builds one where there is none.
            if block in changed or block in grown or (grown and block.id == BlockId.SYMTAB):
                writer.raw(self.data[copied:start])
                copied = block.end
            if block in changed:
                ModuleWriter(changed[block], writer).run()
            elif block in grown:
                from bcpy.bitstream.tree import write_block
                from bcpy.ir.declarations import string_table_block

                write_block(writer, string_table_block(b"".join(grown[block])), {})
            start = block.end
        return [*writer.pieces(0), self.data[copied:]]

    def _read_modules(self) -> list[Module]:
        """A string table serves the modules before it that have no nearer one."""
        modules = []
        strings = None
        for index in reversed(range(len(self.blocks))):
            block = self.blocks[index]
            if block.id == BlockId.STRTAB:
                strings = StringTable(self._read_strings(block), bytearray())
                self._string_tables[block] = strings
            elif block.id == BlockId.MODULE:
                before = self.blocks[index - 1] if index else None
                identification = before if before and before.id == BlockId.IDENTIFICATION else None
                modules.append(Module(self.reader, identification, block, strings, self.name))
        if self.blocks and self.blocks[-1].id == BlockId.IDENTIFICATION:
            cause = "cut or damaged: the bitcode ends before a module"
            raise BitcodeError(cause, self.reader.origin + 8 * self.blocks[-1].end)
        return modules[::-1]

    def _read_strings(self, block: RawBlock) -> bytes:
        entries = self.reader.read(block, {})
        found = entries.records(BLOB.code)
        return bytes(entries.blobs.get(found[-1], b"")) if found else b""
