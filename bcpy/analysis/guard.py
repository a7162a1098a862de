"""Refuses to write attribute edits that would make a module invalid."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from bcpy.analysis import census
from bcpy.analysis.edit_risks import Risks
from bcpy.ir.module import Module

_APPROVED: WeakKeyDictionary[Module, object] = WeakKeyDictionary()


def refuse_new_faults(module: Module) -> None:
    """Raises `RefusedError` if edits break a rule that the loaded file did not.

    Only edits that could break one are looked into, so most cost no more than a pass over the
    distinct attribute lists.
    """
    table = module.attribute_table
    calls = census.calls_in(census.edited_callers(module.function_list))
    state = (
        module.reader_release,
        list(map(id, table.lists)),  # the lists themselves would keep the module alive
        census.list_ids(module.globals + calls),
    )
    if _APPROVED.get(module) == state:
        return
    risks = Risks(module, frozenset())
    replaced = {(list_id, list_id) for list_id in range(len(table.stored))}
    of_symbols = risks.of(census.list_pairs(module.globals), is_call=False)
    of_any_call = risks.of(replaced, is_call=True)
    of_edited_calls = risks.of(census.list_pairs(calls), is_call=True)
    if of_symbols or of_any_call or of_edited_calls or _has_edited_variables(module):
        from bcpy.analysis.new_faults import refuse_any

        refuse_any(module, of_symbols, of_any_call, of_edited_calls)
    _APPROVED[module] = state


def _has_edited_variables(module: Module) -> bool:
    table = module.attribute_table
    pairs = census.list_pairs(module.variable_list)
    return any(table.stored[stored] is not table.lists[present] for stored, present in pairs)
