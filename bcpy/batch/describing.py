"""A whole file at a glance, for `bcpy info`."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from bcpy.analysis.overview import Overview, info
from bcpy.batch.reading import ModuleResult, ask_modules
from bcpy.file import File
from bcpy_schemas.bitstream import block_name


class FileOverview(NamedTuple):
    container: str
    has_native_code: bool
    size: int
    block_bytes: dict[str, int]
    modules: list[ModuleResult[Overview]]


def describe_file(file: File) -> FileOverview:
    kind, has_native_code = file.container.kind, file.container.has_native_code
    modules = ask_modules(info, file)
    return FileOverview(kind, has_native_code, len(file.container.span), _file_bytes(file), modules)


def _file_bytes(file: File) -> dict[str, int]:
    """Divides a file's size among its outermost blocks. Headers, padding and whatever a
    container holds besides bitcode count as "other"."""
    sizes: Counter[str] = Counter()
    for stream in file.streams:
        for block in stream.blocks:
            sizes[block_name(block.id)] += block.end - block.start
    # A thin archive is smaller than its members.
    other = len(file.container.span) - sizes.total()
    return dict(sizes.most_common()) | ({"other": other} if other > 0 else {})
