"""Where each input goes in an output folder, checked before anything is written."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache

from bcpy.batch.discovery import Input
from bcpy.errors import RefusedError
from bcpy.text import printable

_IGNORES_CASE = sys.platform in ("darwin", "win32")


def mirror(inputs: Iterable[Input], folder: str | os.PathLike[str]) -> list[tuple[Input, str]]:
    """Each input with its output path. One that was given twice comes once.

    Raises RefusedError as `check_outputs` does.
    """
    unique = {(found.identity or found.path, found.relative): found for found in inputs}
    pairs = [(found, os.path.join(folder, found.relative)) for found in unique.values()]
    check_outputs(pairs)
    return pairs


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
