"""Refuses to write attribute edits that would make a module invalid."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from bcpy.analysis import census
from bcpy.analysis.checks.edit_risks import Edits
from bcpy.ir.changes import calls_of_edited_functions
from bcpy.ir.module import Module

_APPROVED: WeakKeyDictionary[Module, object] = WeakKeyDictionary()


def refuse_new_faults(module: Module) -> None:
    """Raises `RefusedError` if edits break a rule that the loaded file did not.

    Only edits that could break one are looked into, so most cost no more than a pass over the
    distinct attribute lists.
    """
    calls = calls_of_edited_functions(module)
    state = (
        module.reader_release,
        list(map(id, module.attribute_table.lists)),  # the lists would keep the module alive
        census.list_ids(module.function_list),
        census.list_ids(module.symbols.variables),
        census.list_ids(calls),
        [call.index for call in census.with_tokens(calls)],
    )
    if _APPROVED.get(module) == state:
        return
    edits = Edits(module, calls)
    if edits.need_checking:
        from bcpy.analysis.checks.new_faults import refuse_any

        refuse_any(module, edits)
    _APPROVED[module] = state
