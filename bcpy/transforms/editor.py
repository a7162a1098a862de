"""Applies one rule's edits to one module, and decides how far each of them reaches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from bcpy.attributes.value import FUNCTION_SLOT, AttributeSet
from bcpy.errors import RefusedError
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.text import printable
from bcpy.transforms.additions import Additions, Owner
from bcpy.transforms.passes import Log
from bcpy.transforms.rule import Rule
from bcpy.transforms.selectors import Selection
from bcpy.transforms.undo import Undo


class Editor:
    """Each result is worked out once for a distinct attribute list, however many share it."""

    def __init__(self, module: Module, rule: Rule, undo: Undo, log: Log) -> None:
        self._module = module
        self._rule = rule
        self._undo = undo
        self._log = log
        self._reduced_sets: dict[tuple[AttributeSet, int, bool], AttributeSet] = {}
        self.selection = Selection(module, rule)
        self._functions = [] if rule.sites == "calls" else self.selection.functions

    def run(self) -> None:
        rule = self._rule
        may_split_abi = rule.has_selector and rule.sites is None and rule.slot != "function"
        may_split_abi &= rule.edits.has_reductions or rule.slot is not None
        before = [each.attribute_list for each in self._functions] if may_split_abi else None
        if rule.edits.has_reductions and not self._reduce_everywhere():
            self._reduce_selected()
        if rule.edits.has_additions:
            self._add()
        elif isinstance(rule.slot, int) and self._has_parameter(rule.slot):
            self.selection.matched.add(("slot", ""))
        if rule.listed:
            self._add_listed()
        if before is not None:
            self._refuse_stranded_indirect_calls(before)

    def _reduce_everywhere(self) -> bool:
        """Edits the lists themselves, and so every call, with no body scanned. Says if it could."""
        rule = self._rule
        if rule.has_selector or rule.sites not in (None, "both") or self._token_users:
            return False
        table = self._module.attribute_table
        try:
            replacements = {each: self._reduced(each) for each in dict.fromkeys(table.lists)}
        except RefusedError:
            return False  # going through the users names the culprit, if the list has any
        table.replace_everywhere(replacements)
        return True

    def _reduce_selected(self) -> None:
        owners: list[Owner] = [*self._functions]
        if self._rule.sites != "functions" and self._may_reduce_a_call():
            owners += self._calls()
        if self._rule.functions:
            self._warn_of_intrinsics(lambda each: self._reduced(each.attribute_list), "loses")
        if needy := self._token_users:
            self._edit(
                [each for each in owners if each in needy],
                lambda each: self._reduced(each.attribute_list, has_tokens=True),
            )
            owners = [each for each in owners if each not in needy]
        self._edit(owners, lambda each: self._reduced(each.attribute_list))

    def _may_reduce_a_call(self) -> bool:
        try:
            return any(self._reduced(e) is not e for e in self._module.attribute_table.lists)
        except RefusedError:
            return True

    def _reduced(self, current: AttributeList, has_tokens: bool = False) -> AttributeList:
        rule, known = self._rule, self._reduced_sets

        def reduce(attributes: AttributeSet, slot: int) -> AttributeSet:
            if not rule.covers(slot):
                return attributes
            key = (attributes, slot, has_tokens)
            if (result := known.get(key)) is None:
                result = known[key] = rule.edits.reduced(*key)
            return attributes if result == attributes else result

        return current.mapped(reduce)

    @cached_property
    def _token_users(self) -> set[Owner]:
        """The functions and calls whose `convergent` must outlast `--keep-only`."""
        if not self._rule.keep_only or not self._rule.covers(FUNCTION_SLOT):
            return set()
        from bcpy.analysis.tokens import token_declarations

        makers = token_declarations(self._module)
        found: set[Owner] = set(makers)
        if makers:
            found.update(each for each in self._module.function_list if each.survey.opaque_reason)
            for call in self._module.calls():
                if call.has_token or call.callee in makers:
                    found.update((call, call.caller, call.target or call))
        return found

    def _add(self) -> None:
        rule = self._rule
        additions = Additions(self._module, rule)
        functions = self._functions
        if not rule.functions:
            functions = [each for each in functions if not each.is_intrinsic]
        elif additions.is_by_type:
            _refuse_misfits(additions, functions, set(rule.functions))
        if rule.sites == "functions" and rule.functions:
            self._warn_of_intrinsics(additions.applied, "gains")
        self._edit(functions, additions.applied, additions.is_by_type)
        if rule.sites != "functions":
            self._add_to_calls(additions, functions)
        self.selection.matched.update(("add", str(each)) for each in additions.placed)

    def _add_to_calls(self, additions: Additions, functions: list[Function]) -> None:
        rule = self._rule
        is_asked = bool(rule.sites or rule.asm)
        names_intrinsics = bool(rule.functions) and any(each.is_intrinsic for each in functions)
        if not (is_asked or names_intrinsics or additions.has_abi):
            return
        intrinsics = {each for each in self.selection.functions if each.is_intrinsic}
        calls = self._calls()
        others = [call for call in calls if call.target not in intrinsics]
        if rule.functions:  # LLVM resets an intrinsic's declaration, so only its calls can hold it
            to_intrinsics = [call for call in calls if call.target in intrinsics]
            self._edit(to_intrinsics, additions.applied, additions.is_by_type)
        if is_asked:
            self._edit(others, additions.applied, additions.is_by_type)
        elif additions.has_abi:
            self._edit(others, lambda call: additions.applied(call, abi_only=True), True)

    def _add_listed(self) -> None:
        listed = self._rule.listed_by_name
        groups: dict[tuple[str, ...], list[Function]] = {}
        for function in [each for each in self._functions if each.name in listed]:
            self.selection.matched.add(("listed", function.name))
            if function.is_defined:
                groups.setdefault(tuple(listed[function.name]), []).append(function)
        for texts, functions in groups.items():
            self._edit(functions, Additions(self._module, Rule(add=texts)).applied)

    def _has_parameter(self, index: int) -> bool:
        functions = self.selection.functions
        if any(len(each.parameter_types) > index for each in functions):
            return True
        return any(len(each.parameter_types) > index for each in self.selection.calls())

    def _calls(self) -> list[CallSite]:
        if self.selection.functions or self._rule.asm:
            _refuse_opaque_bodies(self.selection.searched)
        return self.selection.calls()

    def _edit(
        self, owners: Sequence[Owner], change: Callable[[Any], AttributeList], by_type: bool = False
    ) -> None:
        results: dict[object, AttributeList] = {}
        for owner in owners:
            current = owner.attribute_list
            key = _typed_key(owner) if by_type else current
            result = results.get(key)
            if result is None:
                try:
                    result = results[key] = change(owner)
                except RefusedError as error:
                    raise RefusedError(f"{_place(owner)}: {error}") from None
            if result is current:
                continue
            if isinstance(owner, CallSite):
                self._undo.set_call(owner, result)
            else:
                owner.attribute_list = result

    def _warn_of_intrinsics(self, change: Callable[[Function], AttributeList], verb: str) -> None:
        intrinsics = [each for each in self._functions if each.is_intrinsic]
        if not (changed := [e for e in intrinsics if change(e) is not e.attribute_list]):
            return
        from bcpy_schemas.intrinsics import releases_knowing

        if known := [each for each in changed if releases_knowing(each.name)]:
            others = f", as for {len(known) - 1} more" if len(known) > 1 else ""
            message = f"LLVM undoes what the declaration of an intrinsic {verb} when it loads it"
            self._log.warn(known[0], message + others)

    def _refuse_stranded_indirect_calls(self, before: list[AttributeList]) -> None:
        """An indirect call cannot follow a change of ABI that only some of its callees make."""
        from bcpy.attributes.validity import abi_mismatches

        def differ(one: AttributeList, other: AttributeList) -> bool:
            return one is not other and bool(abi_mismatches(one.slots(), other.slots()))

        now = [each.attribute_list for each in self._functions]
        broken = {pair for pair in set(zip(before, now, strict=True)) if differ(*pair)}
        if not broken:
            return
        indirect: dict[tuple[int, int], dict[AttributeList, CallSite]] = {}
        for call in self._module.calls():
            if call.target is None and call.asm is None:
                signature = (call.function_type, call.calling_convention)
                indirect.setdefault(signature, {}).setdefault(call.attribute_list, call)
        taken = self._module.bodies.address_taken() if indirect else set()
        for function, old, new in zip(self._functions, before, now, strict=True):
            if (old, new) not in broken or function not in taken:
                continue
            calls = indirect.get((function.function_type, function.calling_convention), {})
            declared = len(function.parameter_types)
            for held, call in calls.items():
                if not abi_mismatches(old.slots(), held.slots(), declared):
                    raise RefusedError(
                        f"{_place(function)}: its ABI would change, but its address is taken and"
                        f" {_place(call)} may reach it; leave out the selectors to change every"
                        " call, or pass --sites both if only direct calls reach it"
                    )


def _typed_key(owner: Owner) -> object:
    if isinstance(owner, CallSite):
        return owner.attribute_list, owner.function_type, owner.extra_types, owner.asm is None
    return owner.attribute_list, owner.value_type


def _place(owner: Owner) -> str:
    if isinstance(owner, Function):
        return f"@{printable(owner.name)}"
    if owner.target is not None:
        return f"the call to {_place(owner.target)} in {_place(owner.caller)}"
    kind = "an indirect" if owner.asm is None else "an inline-assembly"
    return f"{kind} call in {_place(owner.caller)}"


def _refuse_opaque_bodies(functions: list[Function]) -> None:
    for function in functions:
        if reason := function.survey.opaque_reason:
            raise RefusedError(
                f"{_place(function)}: its calls cannot be edited ({reason});"
                " pass --sites functions to leave all calls alone"
            )


def _refuse_misfits(additions: Additions, functions: list[Function], names: set[str]) -> None:
    """A pattern passes over what does not fit, but a function that is named in full must fit."""
    for function in functions:
        if function.name in names and (obstacle := additions.obstacle(function)):
            raise RefusedError(f"{_place(function)}: {obstacle}; choose another --slot")
