"""Takes back attribute edits, so that a refused rewrite leaves no trace."""

from __future__ import annotations

from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite


class Undo:
    """A module's attributes at one moment. Calls are too many, so each is noted as it changes."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lists = list(module.attribute_table.lists)
        self._function_ids = [each.list_id for each in module.function_list]
        self._variable_ids = [each.list_id for each in module.variable_list]
        self._call_ids: dict[CallSite, int] = {}

    def set_call(self, call: CallSite, new: AttributeList) -> None:
        self._call_ids.setdefault(call, call.list_id)
        call.attribute_list = new

    def changed_functions(self) -> int:
        before, now = self._lists, self._module.attribute_table.lists
        pairs = zip(self._module.function_list, self._function_ids, strict=False)
        return len([None for each, old in pairs if now[each.list_id] is not before[old]])

    def changed_calls(self) -> int | None:
        """`None` once lists were replaced for all their users, whom only a scan could count."""
        before, now = self._lists, self._module.attribute_table.lists
        if now[: len(before)] != before:
            return None
        return sum(now[call.list_id] is not before[old] for call, old in self._call_ids.items())

    def restore_if_idle(self) -> None:
        """Edits that cancel out, or touch only lists that nothing uses, must change no byte."""
        if self.changed_calls() is not None or self.changed_functions():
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
