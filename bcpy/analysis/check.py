"""Everything that bcpy can find wrong with a module."""

from __future__ import annotations

from bcpy.analysis import census
from bcpy.analysis.attribute_rules import AttributeRules
from bcpy.analysis.findings import Finding
from bcpy.ir.module import Module

__all__ = ["Finding", "check"]


def check(module: Module, llvm: float | None = None) -> list[Finding]:
    """The findings for LLVM `llvm`, or else for the module's reader, in file order."""
    rules = AttributeRules(module, llvm or module.reader_release)
    functions = module.function_list
    problems = [
        *rules.of_variables(module.variable_list),
        *rules.of_functions(functions),
        *rules.of_calls(census.calls_in(functions)),
    ]
    return [each.finding() for each in problems]
