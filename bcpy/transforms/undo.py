"""Takes back attribute edits, so that a refused rewrite leaves no trace."""

from __future__ import annotations

from bcpy.analysis import census
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite
from bcpy.transforms import bulk


class Undo:
    """A module's attributes at one moment. Calls are too many, so each is noted as it changes."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lists = list(module.attribute_table.lists)
        self._function_ids = census.list_ids(module.function_list)
        self._variable_ids = census.list_ids(module.variable_list)
        self._call_ids: dict[CallSite, int] = {}

    def note_calls(self, calls: list[CallSite]) -> None:
        """Comes before they change."""
        for call, list_id in zip(calls, census.list_ids(calls), strict=True):
            self._call_ids.setdefault(call, list_id)

    def changed_functions(self) -> int:
        return bulk.count_changed(self._module.function_list, self._function_ids, self._lists)

    def changed_calls(self) -> int | None:
        """`None` once lists were replaced for all their users, whom only a scan could count."""
        if self._has_replaced_lists():
            return None
        return bulk.count_changed(list(self._call_ids), list(self._call_ids.values()), self._lists)

    def restore_if_idle(self) -> None:
        """Edits that cancel out, or touch only lists that nothing uses, must change no byte."""
        if not self._has_replaced_lists() or self.changed_functions():
            return
        before, now = self._lists, self._module.attribute_table.lists
        for function in self._module.function_list:
            if function.survey.opaque_reason is not None:
                return
            for call in function.calls:
                if now[call.list_id] is not before[self._call_ids.get(call, call.list_id)]:
                    return
        self.restore()

    def restore(self) -> None:
        """Only while no pass has run: it knows nothing of bodies."""
        module = self._module
        lists = module.attribute_table.lists
        for each in lists:
            each.id = 0
        lists[:] = self._lists
        for list_id in reversed(range(len(lists))):
            lists[list_id].id = list_id
        owners = [*module.function_list, *module.variable_list, *self._call_ids]
        ids = [*self._function_ids, *self._variable_ids, *self._call_ids.values()]
        for owner, list_id in zip(owners, ids, strict=True):
            owner.list_id = list_id

    def _has_replaced_lists(self) -> bool:
        return self._module.attribute_table.lists[: len(self._lists)] != self._lists
