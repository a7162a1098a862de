"""Words the guard's refusal: where, what, and the option that resolves it."""

from __future__ import annotations

from bcpy.analysis.findings import Problem, describe, glob_word
from bcpy.attributes.site import removal
from bcpy.attributes.value import FUNCTION_SLOT, Attribute
from bcpy.ir.symbols import CallSite
from bcpy.text import counted


def refusal(problems: list[Problem]) -> str:
    """One line about the first problem."""
    first = problems[0]
    function = first.function
    text = first.finding().message
    if function is not None:
        text = f"{describe(function)}: {text}"
    alike = {each.function for each in problems if each.fault.rule == first.fault.rule}
    if more := len(alike - {function}):
        text += f" (and in {counted(more, 'more function')})"
    return f"{text}; {_advice(first)}"


def _advice(problem: Problem) -> str:
    owner, fault = problem
    if fault.rule.startswith("token-"):
        return f"add {fault.remedy}"
    if fault.rule == "abi-mismatch":
        return "edit the function and its calls together, with --sites both"
    if fault.rule == "attribute-site" and fault.names == ("speculatable",) and _kept(problem):
        return "remove it from the calls too, with --sites both"
    if fault.rule in ("attribute-conflict", "attribute-companion") and (kept := _kept(problem)):
        return f"add {' '.join(map(removal, _with_dependents(kept[0], problem)))}"
    function = owner.target if isinstance(owner, CallSite) else problem.function
    if function is None:
        return "leave it out of the edit"
    return f"leave it out with --except {glob_word(function.name)}"


def _kept(problem: Problem) -> list[Attribute]:
    """The attributes involved that the edit did not add."""
    owner, fault = problem
    return [
        attribute
        for slot in dict.fromkeys((fault.slot, FUNCTION_SLOT))
        for attribute in owner.attribute_list.get(slot)
        if attribute.name in fault.names and attribute in owner.stored_attribute_list.get(slot)
    ]


def _with_dependents(attribute: Attribute, problem: Problem) -> list[Attribute]:
    beside = problem.owner.attribute_list.get(problem.fault.slot)
    needing = [each for each in beside if each.kind and attribute.name in each.kind.companions]
    return [attribute, *needing]
