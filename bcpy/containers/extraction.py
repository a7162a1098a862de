"""Where `bcpy extract` puts each stream."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from bcpy.containers.model import Stream

_SUFFIX = ".bc"
_FOLDER_SUFFIX = ".modules"
_LONGEST_STEM = 200  # characters, all ASCII. File systems allow 255 bytes.
_DEVICE_NAME = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)"  # reserved in every Windows folder


class ExtractionPaths:
    """Hands out relative paths, each once. Use one instance for one output folder.

    Names from inside a file are cut down to plain ASCII file names, so none can lead out of
    the folder, hide its file or read as an option. Paths differ even where case is ignored.
    """

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def assign(self, relative: str, streams: Sequence[Stream]) -> list[str]:
        """A path for each stream of the input that is mirrored at `relative`.

        `k.o` gives `k.o.bc`. With named parts, `lib.a` gives `lib.a.modules/k.o.bc` and so on.
        """
        if len(streams) == 1 and all(map(_is_section, streams[0].path)):
            return [self._unique(relative.removesuffix(_SUFFIX))]
        folder = relative + _FOLDER_SUFFIX
        return [self._unique(os.path.join(folder, _stem(stream))) for stream in streams]

    def _unique(self, stem: str) -> str:
        key = stem.casefold()
        candidate = stem
        while candidate.casefold() in self._uses:
            self._uses[key] += 1
            candidate = f"{stem}-{self._uses[key]}"
        self._uses[candidate.casefold()] = 1
        return candidate + _SUFFIX


def _is_section(name: str) -> bool:
    return name in (".llvmbc", "__LLVM,__bitcode", ".llvm.lto", "DXIL")


def _stem(stream: Stream) -> str:
    names = [name for name in stream.path if not _is_section(name)]
    bases = (re.split(r"[/\\]", name)[-1].removesuffix(_SUFFIX).lstrip("#") for name in names)
    stem = re.sub(r"[^\w.+-]", "_", ".".join(bases), flags=re.ASCII)[-_LONGEST_STEM:].lstrip(".-")
    return f"_{stem}" if re.match(_DEVICE_NAME, stem) else stem or "module"
