"""A file that holds bitcode: loaded whole, edited in memory, and written back."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from bcpy.atomic import Data, write_atomically
from bcpy.collector import collecting_rarely
from bcpy.containers.locate import locate
from bcpy.errors import naming_member
from bcpy.ir.changes import is_changed
from bcpy.ir.module import Module
from bcpy.ir.stream import BitcodeStream
from bcpy.pages import Loaded, read_whole

Path = str | os.PathLike[str]


class File:
    """Bitcode, or a wrapper, object file or archive around some. `load` makes one."""

    def __init__(self, data: Loaded, path: Path | None = None) -> None:
        self._loaded = data
        self.path = path
        self.container = locate(data, None if path is None else os.path.dirname(path))
        self.streams = []
        for stream in self.container.streams:
            with naming_member(stream.name), collecting_rarely():
                self.streams.append(BitcodeStream(stream.data, stream.offset, stream.name))
        self.modules: list[Module] = [each for stream in self.streams for each in stream.modules]

    def __repr__(self) -> str:
        return f"<File {self.path or ''}: {self.container.kind}, {len(self.modules)} modules>"

    @cached_property
    def data(self) -> bytes:
        """The bytes as loaded."""
        return bytes(self._loaded)

    def to_bytes(self, *, reencode: bool = False, validate: bool = True) -> bytes:
        """With no edit, exactly the bytes that were loaded.

        `reencode` takes every block through the schemas instead of copying it. Edits that would
        make a module invalid raise `RefusedError`, unless `validate` is false.
        """
        return b"".join(self.pieces(reencode=reencode, validate=validate))

    def save(self, path: Path, *, reencode: bool = False, validate: bool = True) -> None:
        """Writes atomically: after a failure the old file at `path` is still whole."""
        pieces = self.pieces(reencode=reencode, validate=validate)
        write_atomically(path, pieces, durable=os.path.exists(path))

    def pieces(self, *, reencode: bool = False, validate: bool = True) -> Sequence[Data]:
        """`to_bytes` without its last copy, which on a large file costs as much as the edit."""
        replacements: dict[int, Sequence[Data]] = {}
        for index, stream in enumerate(self.streams):
            with naming_member(stream.name):
                if validate:
                    _refuse_invalid_edits(stream)
                pieces: Sequence[Data] | None = stream.encode()
                if reencode:
                    from bcpy.ir.reencode import reencode as reencoded

                    pieces = [reencoded(b"".join(pieces or [stream.data]))]
            if pieces is not None:
                replacements[index] = pieces
        if replacements and self.container.is_bare:
            return replacements[0]
        return [self.container.rebuild({i: b"".join(each) for i, each in replacements.items()})]

    def differs_from(self, pieces: Sequence[Data]) -> bool:
        """Whether pieces make other bytes than those that were loaded."""
        loaded, start = self._loaded, 0
        for piece in pieces:
            # Unlike comparing a slice, this copies nothing.
            if piece is not loaded and loaded.find(piece, start, start + len(piece)) != start:
                return True
            start += len(piece)
        return start != len(loaded)


def load(source: Path | bytes | bytearray | memoryview, *, llvm: float | None = None) -> File:
    """Reads a path or bytes. Bad input raises `BitcodeError`, here or when a body is opened.

    `llvm` is the oldest release that must read the output. It defaults to the file's producer.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        file = File(bytes(source))
    else:
        file = File(read_whole(source), source)
    if llvm is not None:
        for module in file.modules:
            module.reader_release = llvm
    return file


def _refuse_invalid_edits(stream: BitcodeStream) -> None:
    for module in filter(is_changed, stream.modules):
        from bcpy.analysis.guard import refuse_new_faults

        refuse_new_faults(module)
