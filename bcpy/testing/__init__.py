"""Makes bitcode for tests. Only `bcpy.testing.strategies` needs Hypothesis."""

from bcpy.testing.blocks import BlockBuilder
from bcpy.testing.builder import FunctionBuilder, ModuleBuilder
from bcpy.testing.folders import generate_files
from bcpy.testing.invalid import InvalidFile, generate_invalid, invalid_kinds
from bcpy.testing.random_modules import generate_module
from bcpy.testing.spec import build_spec, generate_from_spec

__all__ = [
    "BlockBuilder",
    "FunctionBuilder",
    "InvalidFile",
    "ModuleBuilder",
    "build_spec",
    "generate_files",
    "generate_from_spec",
    "generate_invalid",
    "generate_module",
    "invalid_kinds",
]
