"""What `bcpy --version` says."""

import re
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import bcpy


def version_line() -> str:
    hot = [path for path in Path(bcpy.__file__).parent.rglob("*.py") if _is_hot(path)]
    compiled = sum(map(_is_compiled, hot))
    if not compiled:
        state = "uncompiled"
    elif compiled == len(hot):
        state = "compiled"
    else:
        state = f"partly compiled: {compiled} of {len(hot)} hot modules"
    return f"bcpy {bcpy.__version__} ({state})"


def _is_hot(source: Path) -> bool:
    """Whether the build tries to compile it."""
    imports_cython = re.search(rb"(?m)^(import|from) cython\b", source.read_bytes())
    return bool(imports_cython) or source.with_suffix(".pxd").exists()


def _is_compiled(source: Path) -> bool:
    return any(source.with_suffix(suffix).exists() for suffix in EXTENSION_SUFFIXES)
