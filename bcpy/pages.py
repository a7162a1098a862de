"""Large buffers, whose memory costs as much to take as their contents do to decode."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader

Loaded = bytes | mmap.mmap
"""A whole file in memory. Either kind can be sliced, searched with `find`, and viewed."""

_SMALLEST_PAGED_FILE = 1 << 22
_read_ahead: dict[tuple[int, ...], Loaded] = {}


def allocate(size: int, *, is_huge: bool = False) -> mmap.mmap:
    """Zeros. Room that is never used costs nothing.

    Huge pages are quick to fill, but one that a virtual machine must first fetch from its host
    takes milliseconds, and holds up other threads. So they are only for a file that is waited for.
    """
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError from None
    if is_huge and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def read_whole(path: str | os.PathLike[str]) -> Loaded:
    """A copy, not a mapping of the file, which another program could change or cut meanwhile."""
    with open(path, "rb") as stream:
        status = os.fstat(stream.fileno())
        if status.st_size < _SMALLEST_PAGED_FILE:
            return stream.read()
        known = _read_ahead.pop(_version(status), None)
        return known or _read_into(allocate(status.st_size, is_huge=True), stream)


@contextmanager
def reading_ahead(path: str) -> Iterator[None]:
    """Reads a large file while the block runs, for the next `read_whole` of it."""
    if not _is_large(path):
        yield
        return
    from threading import Thread

    thread = Thread(target=_fetch, args=[path], daemon=True)
    thread.start()
    yield
    thread.join()  # workers are forked later, which is safe only with no other thread


def _is_large(path: str) -> bool:
    with suppress(OSError):
        return os.path.isfile(path) and os.path.getsize(path) >= _SMALLEST_PAGED_FILE
    return False


def _fetch(path: str) -> None:
    with suppress(OSError, MemoryError), open(path, "rb") as stream:  # `read_whole` reports those
        status = os.fstat(stream.fileno())
        _read_ahead[_version(status)] = _read_into(allocate(status.st_size), stream)


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read_into(pages: mmap.mmap, stream: BufferedReader) -> Loaded:
    count, rest = stream.readinto(pages), stream.read()
    return pages if count == len(pages) and not rest else pages[:count] + rest
