"""Read, edit and write LLVM bitcode without LLVM."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from bcpy.errors import BitcodeError, Error, RefusedError, UsageError
from bcpy.version import VERSION as __version__

if TYPE_CHECKING:
    from bcpy.file import File, load

__all__ = [
    "BitcodeError",
    "Error",
    "File",
    "RefusedError",
    "UsageError",
    "__version__",
    "load",
]

# Each name is imported on first use, so that a command loads only the code that it runs.
_HOMES = {
    "File": "bcpy.file",
    "load": "bcpy.file",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'bcpy' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
