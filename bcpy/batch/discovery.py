"""Turns the paths that a user gives into the files to work on."""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from bcpy.atomic import is_temporary
from bcpy.containers.magic import HEAD_SIZE, sniff
from bcpy.errors import UsageError

STANDARD_STREAM = "-"
_STANDARD_INPUT_NAME = "stdin.bc"
_BITCODE_SUFFIX = ".bc"

Identity = tuple[int, int]


class Input(NamedTuple):
    path: str
    """As the user would write it, or `-`."""
    relative: str
    """Where it goes in a folder that mirrors the inputs. Never leads out of that folder."""
    is_required: bool = True
    """False when only its first bytes picked it. It may then hold no bitcode, and is passed over
    if `Container.may_hold_bitcode` is false."""
    size: int = 0
    identity: Identity | None = None
    """The same for every path to one regular file. None for anything else."""
    error: str | None = None
    """Why it cannot be read. Such an input fails, and stops no other."""


def discover(
    paths: Iterable[str | os.PathLike[str]],
    *,
    listed: Sequence[str] = (),
    output_folder: str | os.PathLike[str] | None = None,
) -> Iterator[Input]:
    """The inputs, in the order given, and each folder's in order of name.

    A file in `paths` is mirrored under its own name, and a folder's files under their paths
    within it. `listed` comes from `parse_path_list`; its entries keep their folders.

    A search takes every `.bc` file, and any other that starts like bitcode or a container. It
    follows symlinks to files, but as with `find`, not those to folders. It leaves out
    `output_folder`, whose files are an earlier run's results.
    """
    skipped = _folder_identity(output_folder)
    for path in (os.fspath(given) for given in paths):
        if path == STANDARD_STREAM:
            yield Input(path, _STANDARD_INPUT_NAME)
        elif found := _named_file(path, os.path.basename(path)):
            yield found
        else:
            yield from _search(path, "", skipped)
    for path, relative in zip(listed, _listed_relatives(listed), strict=True):
        if found := _named_file(os.path.join(os.curdir, path) if path == "-" else path, relative):
            yield found
        else:
            yield from _search(path, "" if relative == os.curdir else relative, skipped)


def parse_path_list(data: bytes) -> list[str]:
    """The paths in a `--files-from` list: one a line, or ended by NULs as `find -print0` does.

    Spaces around a line are dropped, unless a file has exactly that name.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError("the list of files is UTF-16 text; save it as UTF-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" in data:
        return [os.fsdecode(path) for path in data.split(b"\0") if path.strip(b"\r\n")]
    lines = (os.fsdecode(line) for line in data.splitlines() if line.strip())
    return [
        line if line == line.strip() or os.path.lexists(line) else line.strip() for line in lines
    ]


def merge_same_files(inputs: Iterable[Input]) -> list[tuple[Input, list[str]]]:
    """Each file once, with its other paths, which `write_atomically` takes as `links`."""
    merged: list[tuple[Input, list[str]]] = []
    places: dict[Identity, int] = {}
    for found in inputs:
        place = places.setdefault(found.identity, len(merged)) if found.identity else len(merged)
        if place == len(merged):
            merged.append((found, []))
            continue
        first, others = merged[place]
        if found.path != first.path:
            others.append(found.path)
        if found.is_required:
            merged[place] = first._replace(is_required=True), others
    return merged


def file_stamp(path: str) -> tuple[int, int, int] | None:
    """Changes when the file is replaced, and is the same on every machine that shares it."""
    if not os.path.isfile(path):
        return None
    try:
        # Opening makes a network file system look again, where `stat` may answer from its cache.
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _listed_relatives(paths: Sequence[str]) -> list[str]:
    """A path that is absolute or leads upward counts from the folder that all such share."""
    relatives = [os.path.normpath(path) for path in paths]
    outside = {
        index: os.path.splitdrive(os.path.abspath(path))[1]
        for index, path in enumerate(relatives)
        if os.path.isabs(path) or path.partition(os.sep)[0] == os.pardir
    }
    if outside:
        shared = os.path.commonpath({os.path.dirname(path) for path in outside.values()})
        for index, path in outside.items():
            relatives[index] = path[len(shared) :].lstrip(os.sep)
    return relatives


def _folder_identity(path: str | os.PathLike[str] | None) -> Identity | None:
    try:
        return None if path is None else _identity(os.stat(path))
    except OSError:
        return None


def _identity(status: os.stat_result) -> Identity | None:
    """Some file systems number no files, and give zero for all."""
    return (status.st_dev, status.st_ino) if status.st_ino else None


def _named_file(path: str, relative: str) -> Input | None:
    """`None` for a folder."""
    try:
        status = os.stat(path)
    except OSError as error:
        return Input(path, relative, error=error.strerror)
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode):
        return Input(path, relative)
    return Input(path, relative, True, status.st_size, _identity(status))


def _search(root: str, relative: str, skipped: Identity | None) -> Iterator[Input]:
    pending: list[tuple[str, str, bool]] = [(root, relative, True)]
    while pending:
        path, relative, is_folder = pending.pop()
        try:
            if is_folder:
                pending += reversed(_children(path, relative, skipped))
            elif found := _found_file(path, relative):
                yield found
        except OSError as error:
            yield Input(path, relative, error=error.strerror)


def _children(folder: str, relative: str, skipped: Identity | None) -> list[tuple[str, str, bool]]:
    prefix = os.path.join(relative, "")
    children = []
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=attrgetter("name")):
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder and skipped and _folder_identity(entry.path) == skipped:
                continue
            if not is_temporary(entry.name):
                children.append((entry.path, prefix + entry.name, is_folder))
    return children


def _found_file(path: str, relative: str) -> Input | None:
    is_required = path.endswith(_BITCODE_SUFFIX)
    try:
        status = os.stat(path)
    except OSError:
        if is_required or not os.path.islink(path):
            raise
        return None  # a dangling link, which no name marks as bitcode
    if not stat.S_ISREG(status.st_mode):
        is_odd = is_required and not stat.S_ISDIR(status.st_mode)
        return Input(path, relative, error="not a regular file") if is_odd else None
    if not is_required:
        with open(path, "rb", buffering=0) as file:
            if not sniff(file.read(HEAD_SIZE)):
                return None
    return Input(path, relative, is_required, status.st_size, _identity(status))
