"""Read, edit and write LLVM bitcode without LLVM."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from bcpy.errors import BitcodeError as BitcodeError
from bcpy.errors import Error as Error
from bcpy.errors import RefusedError as RefusedError
from bcpy.errors import UsageError as UsageError
from bcpy.version import VERSION

if TYPE_CHECKING:
    from bcpy.analysis.check import check as check
    from bcpy.analysis.difference import diff as diff
    from bcpy.analysis.dump import dump as dump
    from bcpy.analysis.listing import count_attributes as count_attributes
    from bcpy.analysis.listing import list_attributes as list_attributes
    from bcpy.analysis.overview import info as info
    from bcpy.analysis.uniformity.results import uniformity as uniformity
    from bcpy.batch.cluster import dask_executor as dask_executor
    from bcpy.batch.comparing import diff_paths as diff_paths
    from bcpy.batch.extracting import extract as extract
    from bcpy.batch.extracting import extract_each as extract_each
    from bcpy.batch.listing import list_files as list_files
    from bcpy.batch.reading import read_files as read_files
    from bcpy.batch.reading import read_modules as read_modules
    from bcpy.batch.rewriting import rewrite_each as rewrite_each
    from bcpy.batch.rewriting import rewrite_files as rewrite_files
    from bcpy.file import File as File
    from bcpy.file import load as load
    from bcpy.transforms.reduce import reduce as reduce
    from bcpy.transforms.reduction.command import CommandTest as CommandTest
    from bcpy.transforms.rewrite import rewrite as rewrite
    from bcpy.transforms.rule import Rule as Rule
    from bcpy.transforms.rules_file import load_rules as load_rules

__version__ = VERSION

# Each name is imported on first use, so that a command loads only the code that it runs.
_HOMES = {
    "check": "analysis.check",
    "diff": "analysis.difference",
    "dump": "analysis.dump",
    "list_attributes": "analysis.listing",
    "count_attributes": "analysis.listing",
    "info": "analysis.overview",
    "uniformity": "analysis.uniformity.results",
    "dask_executor": "batch.cluster",
    "diff_paths": "batch.comparing",
    "extract_each": "batch.extracting",
    "extract": "batch.extracting",
    "list_files": "batch.listing",
    "read_files": "batch.reading",
    "read_modules": "batch.reading",
    "rewrite_each": "batch.rewriting",
    "rewrite_files": "batch.rewriting",
    "File": "file",
    "load": "file",
    "reduce": "transforms.reduce",
    "CommandTest": "transforms.reduction.command",
    "rewrite": "transforms.rewrite",
    "Rule": "transforms.rule",
    "load_rules": "transforms.rules_file",
}


def __dir__() -> list[str]:
    return ["BitcodeError", "Error", "RefusedError", "UsageError", *_HOMES]


if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'bcpy' has no attribute {name!r}")
        return getattr(import_module(f"bcpy.{_HOMES[name]}"), name)
