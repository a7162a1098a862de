"""Reports each function that reaches a convergent operation and is not marked, with its chain."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from bcpy.analysis import census
from bcpy.analysis.convergence import UnmarkedFunctions
from bcpy.analysis.effects import CallEffects
from bcpy.analysis.findings import Problem, problem
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.text import printable

_SHOWN_CALLS = 6
_REMEDY = "--passes propagate-convergent"


def unmarked_problems(module: Module, release: float) -> Iterator[Problem]:
    """A long chain is cut short. The functions left out have findings of their own."""
    effects = CallEffects(module, release)
    if not _has_convergence(module, effects):
        return
    unmarked = UnmarkedFunctions(module, effects)
    ends: dict[Function, tuple[CallSite, int]] = {}  # a chain's last call, and its length
    for function in unmarked.hops:
        calls = list(islice(unmarked.chain(function), _SHOWN_CALLS))
        last, length = calls[-1], len(calls)
        if length == _SHOWN_CALLS:
            last, length = ends[calls[1].caller]
            length += 1
        ends[function] = last, length
        steps = [function.name, *map(_step, calls)]
        if length > _SHOWN_CALLS:
            steps[-2:] = [f"({length - _SHOWN_CALLS + 1:,} more)", _step(last)]
        message = f"reaches a convergent operation but is not convergent: {' -> '.join(steps)}"
        yield problem(function, "missing-convergent", printable(message), _REMEDY)


def _has_convergence(module: Module, effects: CallEffects) -> bool:
    """Code for CPUs has none, and then no call need be looked at."""
    if any(effects.of_list(each).is_convergent for each in module.attribute_table.lists):
        return True
    intrinsics = census.intrinsics_among(module.function_list)
    return any(effects.of_function(each).is_convergent for each in intrinsics)


def _step(call: CallSite) -> str:
    if call.target is not None:
        return call.target.name
    return "(inline assembly)" if call.asm else "(an indirect call)"
