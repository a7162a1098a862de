"""Everything that bcpy can find wrong with a module."""

from __future__ import annotations

from bcpy.analysis import census
from bcpy.analysis.checks.attribute_obstacles import unreadable_attributes
from bcpy.analysis.checks.attribute_rules import AttributeRules
from bcpy.analysis.checks.body_rules import BodyRules
from bcpy.analysis.checks.unmarked import unmarked_problems
from bcpy.analysis.findings import Finding, Problem, problem
from bcpy.collector import collecting_rarely
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function

__all__ = ["Finding", "broken_rules", "check"]


@collecting_rarely()
def check(module: Module, llvm: float | None = None) -> list[Finding]:
    """Broken rules in file order, then whatever LLVM `llvm` is known not to read.

    The rules are those of `llvm`, or else of the module's reader.
    """
    release = llvm or module.reader_release
    functions = module.function_list
    problems = broken_rules(module, release, functions)
    problems += unmarked_problems(module, release)
    for function in census.opaque_among(functions):
        message = f"its body was not checked: {function.survey.opaque_reason}"
        problems.append(problem(function, "opaque-body", message))
    findings = [each.finding() for each in sorted(problems, key=_position)]
    findings += unreadable_attributes(module, census.calls_in(functions), llvm)
    if llvm is not None:
        from bcpy.analysis.checks.obstacles import obstacles

        findings += obstacles(module, llvm)
    return findings


def broken_rules(module: Module, release: float, functions: list[Function]) -> list[Problem]:
    """The verifier's complaints and ABI mismatches, in the variables and in some functions."""
    attributes = AttributeRules(module, release)
    bodies = BodyRules(module, release, functions)
    return [
        *attributes.of_variables(module.symbols.variables),
        *attributes.of_functions(functions),
        *attributes.of_calls(bodies.calls),
        *bodies.of_operands(),
        *bodies.of_tokens(),
    ]


def _position(found: Problem) -> tuple[int, int]:
    owner = found.owner
    return (owner.caller.id, owner.index) if isinstance(owner, CallSite) else (owner.id, -1)
