"""A named stretch of a file, read with its bounds checked."""

from __future__ import annotations

from typing import Any

from bcpy.errors import BitcodeError
from bcpy.limits import MAX_CONTAINER_DEPTH, MAX_NAME_KEPT
from bcpy.pages import Loaded
from bcpy.text import decode, printable


class Span:
    """The bytes `file[start:end]`, uncopied. Methods take offsets from `start`.

    `path` names the members and sections that lead here, outermost first.
    """

    __slots__ = ("depth", "end", "file", "path", "start")

    def __init__(
        self, file: Loaded, start: int, end: int, path: tuple[str, ...] = (), depth: int = 0
    ) -> None:
        self.file = file
        self.start = start
        self.end = end
        self.path = path
        self.depth = depth

    def __len__(self) -> int:
        return self.end - self.start

    @property
    def name(self) -> str:
        return ":".join(self.path)

    @property
    def view(self) -> memoryview:
        return memoryview(self.file)[self.start : self.end]

    def head(self, size: int) -> bytes:
        return self.file[self.start : min(self.start + size, self.end)]

    def slice(self, offset: int, size: int, what: str) -> Span:
        """`what` names the slice in the error raised when it does not fit."""
        if offset < 0 or size < 0 or offset + size > len(self):
            raise self.error(f"cut short or damaged: {what} runs past the end", offset)
        start = self.start + offset
        return Span(self.file, start, start + size, self.path, self.depth)

    def part(self, offset: int, size: int, what: str, name: str | None = None) -> Span:
        """A slice that is a file in its own right, such as a member or a section."""
        if self.depth >= MAX_CONTAINER_DEPTH:
            raise self.error(f"containers are nested more than {MAX_CONTAINER_DEPTH} deep")
        part = self.slice(offset, size, what)
        part.depth += 1
        if name is not None:
            part.path = (*self.path, name)
        return part

    def parse(self, layout: Any, offset: int, what: str) -> Any:
        """Parses a Construct layout of fixed size."""
        return layout.parse(self.slice(offset, layout.sizeof(), what).view)

    def text(self, offset: int, what: str, terminator: bytes = b"\0") -> str:
        """A name from a string table, cut to `MAX_NAME_KEPT` bytes."""
        if offset >= len(self):
            raise self.error(f"damaged: {what} lies outside its table", offset)
        start = self.start + offset
        name = self.file[start : min(start + MAX_NAME_KEPT, self.end)]
        return decode(name.partition(terminator)[0])

    def error(self, cause: str, offset: int = 0) -> BitcodeError:
        return BitcodeError(self.about(cause), 8 * (self.start + min(max(offset, 0), len(self))))

    def about(self, message: str) -> str:
        """The message, led by this span's name if it has one."""
        return printable(f"{self.name}: {message}" if self.path else message)
