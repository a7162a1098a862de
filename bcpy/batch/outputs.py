"""Where each input goes in an output folder, checked before anything is written."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache

from bcpy.atomic import Content, write_all, write_atomically
from bcpy.batch.discovery import STANDARD_STREAM, Input
from bcpy.errors import RefusedError, UsageError
from bcpy.text import printable

_IGNORES_CASE = sys.platform in ("darwin", "win32")


def mirror(inputs: Iterable[Input], folder: str | os.PathLike[str]) -> list[tuple[Input, str]]:
    """Each input with its output path. One that was given twice comes once.

    Raises RefusedError as `check_outputs` does.
    """
    pairs = [(found, os.path.join(folder, found.relative)) for found in unique_inputs(inputs)]
    check_outputs(pairs)
    return pairs


def unique_inputs(inputs: Iterable[Input]) -> list[Input]:
    return list({(each.identity or each.path, each.relative): each for each in inputs}.values())


def check_folder(folder: str) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(printable(f"the output must be a folder, and {folder} is not one"))


def write_output(
    path: str, data: Content, *, durable: bool = False, mirrored: bool = False
) -> None:
    """`-` is standard output. A `mirrored` file's folders are made as needed."""
    if path == STANDARD_STREAM:
        write_all(sys.stdout.buffer.write, data)  # under `python -u` the stream is raw
        sys.stdout.buffer.flush()
        return
    if mirrored and not os.path.isdir(folder := os.path.dirname(path)):
        os.makedirs(folder, exist_ok=True)
    write_atomically(path, data, durable=durable)


def check_outputs(pairs: Sequence[tuple[Input, str]]) -> None:
    """Raises RefusedError if two outputs collide, or one would overwrite another's input.

    An output may be its own input. An input may come in several pairs.
    """
    real_folder = cache(os.path.realpath)

    def real(path: str) -> str:
        folder, name = os.path.split(path)
        if os.path.islink(path):
            return _folded(os.path.realpath(path))
        return _folded(os.path.join(real_folder(folder), name))

    readers: dict[str, list[Input]] = {}
    for found in dict.fromkeys(found for found, _ in pairs if found.identity):
        readers.setdefault(real(found.path), []).append(found)
    writers: dict[str, Input] = {}
    for found, output in pairs:
        if found.error:
            continue
        place = real(output)
        if place in writers:
            raise _refusal(f"{writers[place].path} and {found.path} would both go to {output}")
        if other := next((reader for reader in readers.get(place, ()) if reader != found), None):
            raise _refusal(f"the output of {found.path} would overwrite the input {other.path}")
        writers[place] = found
    _check_folders(writers)


def _check_folders(writers: dict[str, Input]) -> None:
    seen = set()
    for place, found in writers.items():
        while (place := os.path.dirname(place)) not in seen:
            seen.add(place)
            if place in writers:
                raise _refusal(
                    f"{writers[place].path} would go to {place}, "
                    f"which {found.path} needs as a folder"
                )


def _folded(path: str) -> str:
    return path.casefold() if _IGNORES_CASE else path


def _refusal(cause: str) -> RefusedError:
    return RefusedError(printable(f"{cause}; nothing was written"))
