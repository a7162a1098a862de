"""Checks the edits that carry a risk, and tells their faults from those of the loaded file."""

from __future__ import annotations

from bcpy.analysis import census
from bcpy.analysis.attribute_rules import AttributeRules
from bcpy.analysis.census import ListPair
from bcpy.analysis.edit_risks import Risk
from bcpy.analysis.findings import Problem
from bcpy.analysis.refusal import refusal
from bcpy.errors import RefusedError
from bcpy.ir import changes
from bcpy.ir.module import Module
from bcpy.ir.stream import BitcodeStream
from bcpy.ir.symbols import CallSite

RiskTable = dict[ListPair, Risk]


def refuse_any(
    module: Module, of_symbols: RiskTable, of_any_call: RiskTable, of_edited_calls: RiskTable
) -> None:
    rules = AttributeRules(module, module.reader_release)
    functions = census.with_pairs(module.function_list, set(of_symbols))
    is_wide = of_any_call or any(risk.linked for risk in of_symbols.values())
    callers = module.function_list if is_wide else census.edited_callers(module.function_list)
    problems = [
        *rules.of_variables(changes.edited(module.variable_list)),
        *rules.of_functions(functions),
        *rules.of_calls(census.calls_in(callers)),
    ]
    if not problems:
        return
    loaded = next(m for m in BitcodeStream(module.reader.data).modules if m.block == module.block)
    rules = AttributeRules(loaded, module.reader_release)
    old = {
        _identity(each)
        for each in (
            *rules.of_variables(loaded.variable_list),
            *rules.of_functions(loaded.function_list),
            *rules.of_calls(loaded.calls()),
        )
    }
    if new := [each for each in problems if _identity(each) not in old]:
        raise RefusedError(refusal(new))


def _identity(problem: Problem) -> object:
    owner = problem.owner
    return owner.caller.name if isinstance(owner, CallSite) else owner.name, problem.fault
