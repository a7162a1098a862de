"""A whole file at a glance, for `bcpy info`."""

from __future__ import annotations

from typing import NamedTuple

from bcpy.analysis.overview import Overview, file_bytes, info
from bcpy.batch.reading import ModuleResult, ask_modules
from bcpy.file import File


class FileOverview(NamedTuple):
    container: str
    has_native_code: bool
    size: int
    block_bytes: dict[str, int]
    modules: list[ModuleResult[Overview]]


def describe_file(file: File) -> FileOverview:
    kind, has_native_code = file.container.kind, file.container.has_native_code
    modules = ask_modules(info, file)
    return FileOverview(kind, has_native_code, len(file.data), file_bytes(file), modules)
