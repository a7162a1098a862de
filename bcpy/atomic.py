"""Writes a file so that it is, at every moment, wholly old or wholly new."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from bcpy.pages import Loaded

_PREFIX = ".bcpy-"
_SUFFIX = ".tmp"
_DESCRIPTOR_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_OPEN_FILES = "/proc/self/fd"
_LONGEST_JOINED = 1 << 18
_WRITE_STEP = 1 << 22

Data = Loaded | bytearray | memoryview
Content = Data | Sequence[Data]
"""A file's bytes, whole or in pieces."""


def write_atomically(
    path: str | os.PathLike[str], data: Content, *, durable: bool, links: Iterable[str] = ()
) -> None:
    """Replaces the file at `path`, or the one that a symlink there leads to.

    The file keeps its mode, and its owner and extended attributes where that is permitted. One
    that the user may not write is refused. A device or pipe is written straight to. With
    `durable`, the data is on the disk before it replaces the old.

    `links` are other paths to the same file, and they show the new content too. Hard links that
    are not among them keep the old, as a build cache that shares its files needs.

    Raises OSError, naming `path`.
    """
    path = os.fspath(path)
    try:
        old = _status(path)
        if path.startswith(_DESCRIPTOR_PATHS) or (old and not stat.S_ISREG(old.st_mode)):
            with open(path, "ab") as stream:
                write_all(stream.write, data)
            return
        if old and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        targets = dict.fromkeys(_resolved(name) for name in (path, *links))
        _replace(list(targets), data, old, durable)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def write_all(write: Callable[[memoryview], int], data: Content) -> None:
    """`write` may take only a part of what it is given."""
    for piece in [data] if isinstance(data, Data) else _gathered(data):
        rest = memoryview(piece)
        while rest:
            rest = rest[write(rest) :]


def is_temporary(name: str) -> bool:
    """Whether a file of this name is what a killed `write_atomically` left behind."""
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def _gathered(pieces: Sequence[Data]) -> Iterator[Data]:
    """With the short ones joined, since copying them costs less than a write for each."""
    short: list[Data] = []
    size = 0
    for piece in pieces:
        if size + len(piece) > _LONGEST_JOINED:
            yield b"".join(short)
            short, size = [], 0
        if len(piece) > _LONGEST_JOINED:
            yield piece
        else:
            short.append(piece)
            size += len(piece)
    yield b"".join(short)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _resolved(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _replace(targets: list[str], data: Content, old: os.stat_result | None, durable: bool) -> None:
    temporaries = [
        os.path.join(os.path.dirname(target), f"{_PREFIX}{os.urandom(8).hex()}{_SUFFIX}")
        for target in targets
    ]
    try:
        _create(temporaries[0], data, targets[0], old, durable)
        for temporary in temporaries[1:]:
            os.link(temporaries[0], temporary)
        for temporary, target in zip(temporaries, targets, strict=True):
            os.replace(temporary, target)
    finally:
        # A rename onto another link to the same file succeeds, and leaves its source in place.
        for temporary in temporaries:
            with suppress(OSError):
                os.unlink(temporary)


def _create(
    path: str, data: Content, target: str, old: os.stat_result | None, durable: bool
) -> None:
    mode = 0o600 if old else 0o666
    unnamed = _open_unnamed(os.path.dirname(path) or os.curdir, mode)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags, mode) if unnamed is None else unnamed
    try:
        write_all(partial(_write_through if old else os.write, descriptor), data)
        if old:
            _copy_metadata(target, old, descriptor)
        if durable:
            os.fsync(descriptor)
        if unnamed is not None:
            # Only with a folder descriptor does Python ask the system to follow the link.
            os.link(f"{_OPEN_FILES}/{descriptor}", path, src_dir_fd=descriptor)
    finally:
        os.close(descriptor)


def _write_through(descriptor: int, data: memoryview) -> int:
    """Replacing a file waits for the disk, which can as well start while the rest is written."""
    count = os.write(descriptor, data[:_WRITE_STEP])
    end = os.lseek(descriptor, 0, os.SEEK_CUR)
    if end % _WRITE_STEP < count and hasattr(os, "posix_fadvise"):
        start = (end // _WRITE_STEP - 1) * _WRITE_STEP
        with suppress(OSError):  # Linux takes this advice as a reason to write the pages out
            os.posix_fadvise(descriptor, start, _WRITE_STEP, os.POSIX_FADV_DONTNEED)
    return count


def _open_unnamed(folder: str, mode: int) -> int | None:
    """A file with no name yet, so that a kill leaves nothing. Only Linux has them."""
    flag = getattr(os, "O_TMPFILE", None)
    if flag is None or not _can_name_open_files():
        return None
    try:
        return os.open(folder, flag | os.O_WRONLY, mode)
    except OSError:  # not on every file system; any other fault will show itself again
        return None


@cache
def _can_name_open_files() -> bool:
    return os.path.isdir(_OPEN_FILES)


def _copy_metadata(source: str, old: os.stat_result, descriptor: int) -> None:
    if os.name != "posix":
        return
    # The group goes first and alone, since a user may set it who may not set the owner.
    for owner in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, *owner)
    if hasattr(os, "listxattr"):  # access control lists are among them
        with suppress(OSError):
            for name in os.listxattr(source):
                with suppress(OSError):
                    os.setxattr(descriptor, name, os.getxattr(source, name))
    with suppress(PermissionError):  # FAT and some network shares have no modes to set
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
