"""Checks the edits that carry a risk, and tells their faults from those of the loaded file."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis import census
from bcpy.analysis.checks.attribute_rules import AttributeRules
from bcpy.analysis.checks.edit_risks import Edits
from bcpy.analysis.checks.refusal import refusal
from bcpy.analysis.checks.variant_rules import VARIANT_KINDS
from bcpy.analysis.findings import Problem, describe
from bcpy.attributes.validity import BODY_DEPENDENT
from bcpy.errors import RefusedError
from bcpy.ir import changes
from bcpy.ir.module import Module
from bcpy.ir.stream import BitcodeStream
from bcpy.ir.symbols import CallSite, GlobalValue

# Removing any other kind from the whole module cannot leave an unseen call at odds with anything.
_NEEDED_BY_BODIES = BODY_DEPENDENT | {"convergent", "align", "inreg", "noreturn"}


def refuse_any(module: Module, edits: Edits) -> None:
    if problems := list(_problems(module, edits)):
        known = _loaded_identities(module, problems)
        if new := [each for each in problems if known.isdisjoint(_identities(each))]:
            raise RefusedError(refusal(new))
    if edits.reach_any_call:
        _refuse_if_opaque(module, edits)


def _problems(module: Module, edits: Edits) -> Iterator[Problem]:
    rules = AttributeRules(module, module.reader_release)
    everything = module.function_list
    functions = census.with_pairs(everything, set(edits.of_symbols))
    yield from rules.of_variables(changes.edited(module.symbols.variables))
    yield from rules.of_functions(everything if edits.linked & VARIANT_KINDS else functions)
    callers = everything if edits.reach_any_call else changes.edited_callers(module)
    if not callers:
        return
    calls = census.calls_in(callers)
    risky = census.with_pairs(calls, {*edits.of_any_call, *edits.of_edited_calls})
    reached = dict.fromkeys(risky + census.calls_to(calls, set(functions)))
    yield from rules.of_calls(calls if edits.linked & VARIANT_KINDS else list(reached))
    reaches_intrinsic = any(call.callee and call.callee.is_intrinsic for call in risky)
    if not (edits.linked or reaches_intrinsic or edits.has_changed_token_bodies):
        return
    from bcpy.analysis.checks.body_rules import BodyRules

    bodies = BodyRules(module, module.reader_release, callers)
    yield from bodies.of_token_markings()
    if "convergent" in edits.linked:
        yield from bodies.of_token_order({call.caller for call in reached})
    if edits.linked - {"convergent"} or reaches_intrinsic:
        yield from bodies.of_operands()


def _loaded_identities(module: Module, problems: list[Problem]) -> set[object]:
    """The file is read afresh, since a pass may have changed the bodies that had its faults."""
    from bcpy.analysis.check import broken_rules

    modules = BitcodeStream(module.loaded_reader.data).modules
    loaded = next(each for each in modules if each.block == module.loaded_block)
    inlined = {callee.name for each in module.function_list for callee in each.absorbed or ()}
    names = inlined | {_home(each).name for each in problems}
    functions = [each for each in loaded.function_list if each.name in names]
    known = set()
    for found in broken_rules(loaded, module.reader_release, functions):
        name = _home(found).name
        known |= {_identity(found, name, is_exact) for is_exact in (True, False)}
        if name in inlined and _is_in_body(found):
            known.add(_identity(found, None, is_exact=False))
    return known


def _identities(problem: Problem) -> Iterator[object]:
    """What it may have been in the loaded file. Inlining copies faults to other functions."""
    function = problem.function
    yield _identity(problem, _home(problem).name, function is None or function.encoded is None)
    if function is not None and function.absorbed:
        yield _identity(problem, None, is_exact=False)


def _home(problem: Problem) -> GlobalValue:
    return problem.owner.caller if isinstance(problem.owner, CallSite) else problem.owner


def _is_in_body(problem: Problem) -> bool:
    return isinstance(problem.owner, CallSite) or not problem.fault.rule.startswith("attribute-")


def _identity(problem: Problem, name: str | None, is_exact: bool) -> object:
    """Once a body has changed, its instructions' numbers say nothing, in messages either."""
    owner, fault = problem
    message = fault.message if fault.rule.startswith(("attribute-", "abi-")) else None
    place = None
    if isinstance(owner, CallSite):
        place = (owner.target and owner.target.name, owner.index if is_exact else None)
    return name, place, fault.rule, fault.slot, fault.names, message


def _refuse_if_opaque(module: Module, edits: Edits) -> None:
    opaque = census.opaque_among(module.function_list)
    if not opaque:
        return
    table = module.attribute_table
    lists = {*table.lists[: len(table.stored)], *(f.attribute_list for f in module.function_list)}
    present = {a.name for each in lists for slot in each.slots().values() for a in slot}
    kinds = edits.linked & (present | _NEEDED_BY_BODIES) - {"naked", "immarg"}
    if "naked" in edits.linked and any("naked" in each.attributes for each in opaque):
        kinds |= {"naked"}
    if kinds or any(risk.needs_site for risk in edits.of_any_call.values()):
        change = f"the change to {', '.join(sorted(kinds))}" if kinds else "this edit of every call"
        raise RefusedError(
            f"{describe(opaque[0])}: whether {change} is valid depends on its body, which is "
            f"opaque: {opaque[0].survey.opaque_reason}; leave that out of the edit"
        )
