"""Large buffers. Taking a buffer's memory page by small page costs more than decoding it."""

from __future__ import annotations

import mmap
import os
from contextlib import suppress

Loaded = bytes | mmap.mmap
"""A whole file in memory. Either kind can be sliced, searched with `find`, and viewed."""

_SMALLEST_PAGED_FILE = 1 << 22


def allocate(size: int) -> mmap.mmap:
    """Zeros, in huge pages where the system has them. Room that is never used costs nothing."""
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError from None
    if hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def read_whole(path: str | os.PathLike[str]) -> Loaded:
    """A copy, not a mapping of the file, which another program could change or cut meanwhile."""
    with open(path, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        if size < _SMALLEST_PAGED_FILE:
            return stream.read()
        pages = allocate(size)
        count, rest = stream.readinto(pages), stream.read()
        return pages if count == size and not rest else pages[:count] + rest
