"""What `locate` finds: a container, and the bitcode streams in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from bcpy.containers.span import Span
from bcpy.errors import RefusedError
from bcpy.pages import Loaded

Bytes = bytes | bytearray
Assembler = Callable[[Mapping[int, Bytes]], Bytes]
"""Makes a container's new bytes from those of its changed parts, by part index."""


class Stream:
    """One bitcode file, alone or inside another file.

    `data` starts at the `BC C0 DE` magic and may end in trailing bytes. `offset` is where it
    starts in the file (for a thin archive, in the member's file). `path` holds the member,
    section and `#N` of a joined stream that lead to it, and `name` joins them with colons. Both
    are empty for a plain file, and are the file's own text: escape them for a terminal.
    """

    __slots__ = ("data", "name", "offset", "path")

    def __init__(self, span: Span) -> None:
        whole = span.file if len(span) == len(span.file) else None
        self.data: bytes | memoryview = whole if isinstance(whole, bytes) else span.view
        self.name = span.name
        self.offset = span.start
        self.path = span.path

    def __repr__(self) -> str:
        return f"<Stream {self.name!r}: {len(self.data)} bytes at {self.offset}>"


class Container:
    """A file that may hold bitcode.

    - `kind`: a short name, such as "bitcode", "archive" or "ELF object".
    - `streams`: the bitcode in it, in file order.
    - `has_native_code`: machine code stands beside embedded bitcode, and no edit reaches it.
    - `refusal`: why it cannot be rewritten, or None.
    - `is_complete`: false when it may hold bitcode that is not in `streams`, as a compressed
      bundle does. `refusal` then says why, and a command that only reads should report it too.
    """

    __slots__ = (
        "_assemble",
        "_parts",
        "has_native_code",
        "is_complete",
        "kind",
        "refusal",
        "span",
        "streams",
    )

    def __init__(
        self,
        kind: str,
        span: Span,
        parts: Sequence[Container] = (),
        assemble: Assembler | None = None,
        *,
        refusal: str | None = None,
        has_native_code: bool = False,
        is_complete: bool = True,
    ) -> None:
        self.kind = kind
        self.span = span
        self._parts = parts
        self._assemble = assemble or self._splice
        self.streams: list[Stream] = [stream for part in parts for stream in part.streams]
        self.is_complete: bool = is_complete and all(part.is_complete for part in parts)
        self.has_native_code: bool = bool(self.streams) and (
            has_native_code or any(part.has_native_code for part in parts)
        )
        # What could not be read at all is the first thing that the user needs to know.
        refusals = [part.refusal for part in parts if not part.is_complete]
        refusals.append(refusal and span.about(refusal))
        refusals += [part.refusal for part in parts if part.streams]
        self.refusal: str | None = next(filter(None, refusals), None)

    def __repr__(self) -> str:
        return f"<Container {self.kind}: {len(self.streams)} streams>"

    @property
    def may_hold_bitcode(self) -> bool:
        """False for a plain object file or library, which a search of a folder passes over."""
        return bool(self.streams) or not self.is_complete

    @property
    def is_bare(self) -> bool:
        """Whether the whole file is its one stream."""
        return bool(self.streams) and not self._parts

    def rebuild(self, replacements: Mapping[int, Bytes]) -> Bytes | Loaded:
        """The file with new streams, by their index in `streams`; with none, the input itself.

        Raises RefusedError if there is a `refusal`. With no replacements it does so only when
        the container is not complete, because nobody has then looked at all of its bitcode.
        """
        if self.refusal and (replacements or not self.is_complete):
            raise RefusedError(self.refusal)
        if not replacements:
            return self.span.file
        if min(replacements) < 0 or max(replacements) >= len(self.streams):
            raise IndexError(f"the container has {len(self.streams)} streams")
        return self._rebuild(replacements, 0)

    def _rebuild(self, replacements: Mapping[int, Bytes], first: int) -> Bytes:
        if not self._parts:
            return replacements[first]
        changed = {}
        for index, part in enumerate(self._parts):
            after = first + len(part.streams)
            if any(stream in replacements for stream in range(first, after)):
                changed[index] = part._rebuild(replacements, first)
            first = after
        return self._assemble(changed)

    def _splice(self, changed: Mapping[int, Bytes]) -> Bytes:
        """Suits a container that stores no sizes or offsets."""
        file = memoryview(self.span.file)
        pieces: list[Bytes | memoryview] = []
        position = self.span.start
        for index, data in changed.items():
            old = self._parts[index].span
            pieces += file[position : old.start], data
            position = old.end
        return b"".join([*pieces, file[position : self.span.end]])


Reader = Callable[[Span], Container]


def single_stream(span: Span) -> Container:
    container = Container("bitcode", span)
    container.streams.append(Stream(span))
    return container


def read_only(
    kind: str, span: Span, parts: Sequence[Container], *, has_native_code: bool = False
) -> Container:
    refusal = f"bcpy reads but cannot rewrite this {kind}; `bcpy extract` copies its bitcode out"
    return Container(kind, span, parts, refusal=refusal, has_native_code=has_native_code)


def unreadable(kind: str, span: Span, advice: str) -> Container:
    refusal = f"bcpy cannot read or rewrite this {kind}; {advice}"
    return Container(kind, span, refusal=refusal, is_complete=False)


def read_parts(whole: Span, parts: Iterable[tuple[Reader, Span]]) -> list[Container]:
    """Parts that share bytes are damage, and would let a small file cost unbounded work."""
    containers = []
    room = len(whole)
    for read, span in parts:
        room -= len(span)
        if room < 0:
            raise span.error("damaged: it overlaps another part of the file")
        containers.append(read(span))
    return containers
