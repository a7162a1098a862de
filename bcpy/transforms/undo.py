"""Takes back attribute edits, so that a refused rewrite leaves no trace."""

from __future__ import annotations

from bcpy.analysis import census
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.transforms import bulk


class Undo:
    """A module's attributes at one moment. Calls cost a scan, so they are noted only on demand."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lists = list(module.attribute_table.lists)
        self._function_ids = census.list_ids(module.function_list)
        self._variables = list(module.symbols.variables)
        self._variable_ids = census.list_ids(self._variables)
        self._calls: list[CallSite] = []
        self._call_ids = census.list_ids(self._calls)

    def note_calls(self) -> None:
        """Comes before any call changes."""
        if not self._calls:
            self._calls = census.calls_in(self._module.function_list)
            self._call_ids = census.list_ids(self._calls)

    def changed_functions(self) -> int:
        return bulk.count_changed(self._module.function_list, self._function_ids, self._lists)

    def changed_calls(self) -> int | None:
        """`None` once lists were replaced for all their users, whom only a scan could count."""
        if self._has_replaced_lists() and not self._calls:
            return None
        return bulk.count_changed(self._calls, self._call_ids, self._lists)

    def restore_if_idle(self) -> None:
        """Edits that cancel out, or touch only lists that nothing uses, must change no byte."""
        if not self._has_replaced_lists() or self.changed_functions():
            return
        functions = self._module.function_list
        if not self._calls and any(map(self._calls_with_a_replaced_list, functions)):
            return  # found early, as a rule, so most bodies stay unread
        if not self.changed_calls() and not census.opaque_among(functions):
            self.restore()

    def restore(self) -> None:
        """Only while no pass has run: it knows nothing of bodies."""
        module = self._module
        module.attribute_table.restore(self._lists)
        owners = [*module.function_list, *self._variables, *self._calls]
        ids = [*self._function_ids, *self._variable_ids, *self._call_ids]
        for owner, list_id in zip(owners, ids, strict=True):
            owner.list_id = list_id

    def _has_replaced_lists(self) -> bool:
        return self._module.attribute_table.lists[: len(self._lists)] != self._lists

    def _calls_with_a_replaced_list(self, caller: Function) -> int:
        return bulk.count_changed(caller.calls, census.list_ids(caller.calls), self._lists)
