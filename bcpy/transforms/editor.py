"""Applies one rule's edits to one module, and decides how far each of them reaches."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from itertools import filterfalse
from typing import Any

from bcpy.analysis import census
from bcpy.attributes.value import FUNCTION_SLOT, AttributeSet, shared
from bcpy.errors import RefusedError
from bcpy.ir.attribute_lists import AttributeList, Group
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.text import printable
from bcpy.transforms import bulk
from bcpy.transforms.additions import Additions, Owner
from bcpy.transforms.edits import Edits
from bcpy.transforms.passes import Log
from bcpy.transforms.rule import Rule
from bcpy.transforms.selectors import Selection
from bcpy.transforms.undo import Undo

_CACHE_ENTRIES = 4096


class Editor:
    """Each result is worked out once for a distinct attribute list, however many share it."""

    def __init__(self, module: Module, rule: Rule, undo: Undo, log: Log) -> None:
        self._module = module
        self._rule = rule
        self._undo = undo
        self._log = log
        self.selection = Selection(module, rule)
        self._functions = [] if rule.sites == "calls" else self.selection.functions

    def run(self) -> None:
        rule = self._rule
        before = [each.attribute_list for each in self._functions] if _may_split_abi(rule) else None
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
        rule = self._rule
        if rule.functions:
            self._warn_of_intrinsics(lambda each: self._reduced(each.attribute_list), "loses")
        self._reduce(self._functions)
        if rule.sites != "functions" and self._may_reduce_a_call():
            self._reduce(self._calls())

    def _reduce(self, owners: list[Any]) -> None:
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
        if has_tokens:
            return bulk.by_group(current, partial(self._reduced_slot, has_tokens=True), {})
        return bulk.by_group(current, self._reduced_slot, self._reduced_groups)

    def _reduced_slot(
        self, current: AttributeList, slot: int, has_tokens: bool = False
    ) -> AttributeSet | None:
        present = current.get(slot) if self._rule.covers(slot) else ()
        return _reduced_set(self._rule.edits, present, slot, has_tokens)

    @cached_property
    def _reduced_groups(self) -> dict[Group, AttributeSet | None]:
        """Decoding is most of a removal's cost, so slots that lack its kinds are passed over.
        The others' groups are all decoded, since a result may equal one of them."""
        kinds = self._rule.edits.reduced_kinds()
        return dict.fromkeys(self._module.attribute_table.groups_apart_from(kinds) if kinds else ())

    @cached_property
    def _token_users(self) -> set[Owner]:
        """The functions and calls whose `convergent` must outlast `--keep-only`."""
        if not self._rule.keep_only or not self._rule.covers(FUNCTION_SLOT):
            return set()
        from bcpy.analysis.tokens import token_declarations

        makers = token_declarations(self._module)
        found: set[Owner] = set(makers)
        if makers:
            found.update(census.opaque_among(self._module.function_list))
            for call in self._module.calls():
                if call.has_token or call.callee in makers:
                    found.update((call, call.caller, call.target or call))
        return found

    def _add(self) -> None:
        rule = self._rule
        additions = Additions(self._module, rule)
        functions = self._functions
        intrinsics = set(census.intrinsics_among(self.selection.functions))
        if not rule.functions:
            functions = list(filterfalse(intrinsics.__contains__, functions))
        elif additions.is_by_type:
            _refuse_misfits(additions, functions, set(rule.functions))
        if rule.sites == "functions" and rule.functions:
            self._warn_of_intrinsics(additions.applied, "gains")
        self._edit(functions, additions.applied, additions.is_by_type)
        if rule.sites != "functions":
            self._add_to_calls(additions, intrinsics)
        self.selection.matched.update(("add", str(each)) for each in additions.placed)

    def _add_to_calls(self, additions: Additions, intrinsics: set[Function]) -> None:
        rule = self._rule
        is_asked = bool(rule.sites or rule.asm)
        names_intrinsics = bool(rule.functions and intrinsics)
        if not (is_asked or names_intrinsics or additions.has_abi):
            return
        calls = self._calls()
        if names_intrinsics:  # LLVM resets their declarations, so only their calls can hold it
            self._edit(census.calls_to(calls, intrinsics), additions.applied, additions.is_by_type)
        others = bulk.calls_not_to(calls, intrinsics)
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
        self, owners: list[Any], change: Callable[[Any], AttributeList], by_type: bool = False
    ) -> None:
        """`change` is asked once for each list, or with `by_type` each list and signature."""
        for group in bulk.alike(owners, by_type):
            first = group[0]
            try:
                result = change(first)
            except RefusedError as error:
                raise RefusedError(f"{_place(first)}: {error}") from None
            if result is first.attribute_list:
                continue
            if isinstance(first, CallSite):
                self._undo.note_calls()
            bulk.assign(group, self._module.attribute_table.id_of(result))

    def _warn_of_intrinsics(self, change: Callable[[Function], AttributeList], verb: str) -> None:
        intrinsics = census.intrinsics_among(self._functions)
        if not (changed := [e for e in intrinsics if change(e) is not e.attribute_list]):
            return
        from bcpy_schemas.intrinsics import releases_knowing

        if known := [each for each in changed if releases_knowing(each.name)]:
            others = f", as for {len(known) - 1} more" if len(known) > 1 else ""
            message = f"LLVM undoes what the declaration of an intrinsic {verb} when it loads it"
            self._log.warn(known[0], message + others)

    def _refuse_stranded_indirect_calls(self, before: list[AttributeList]) -> None:
        from bcpy.transforms.indirect_calls import find_stranded

        if found := find_stranded(self._module, self._functions, before):
            raise RefusedError(
                f"{_place(found[0])}: its ABI would change, but its address is taken and"
                f" {_place(found[1])} may reach it; leave out the selectors to change every"
                " call, or pass --sites both if only direct calls reach it"
            )


@lru_cache(_CACHE_ENTRIES)
def _reduced_set(
    edits: Edits, attributes: AttributeSet, slot: int, has_tokens: bool
) -> AttributeSet | None:
    """`None` if nothing changes. The modules of a batch hold much the same sets."""
    result = edits.reduced(attributes, slot, has_tokens)
    return None if result == attributes else shared(result)


def _may_split_abi(rule: Rule) -> bool:
    """Whether it may change how some functions are called, and leave indirect calls behind."""
    if not rule.has_selector or rule.sites is not None or rule.single_slot == FUNCTION_SLOT:
        return False
    return rule.edits.has_reductions or rule.slot is not None


def _place(owner: Owner) -> str:
    if isinstance(owner, Function):
        return f"@{printable(owner.name)}"
    if owner.target is not None:
        return f"the call to {_place(owner.target)} in {_place(owner.caller)}"
    kind = "an indirect" if owner.asm is None else "an inline-assembly"
    return f"{kind} call in {_place(owner.caller)}"


def _refuse_opaque_bodies(functions: list[Function]) -> None:
    if opaque := census.opaque_among(functions):
        raise RefusedError(
            f"{_place(opaque[0])}: its calls cannot be edited ({opaque[0].survey.opaque_reason});"
            " pass --sites functions to leave all calls alone"
        )


def _refuse_misfits(additions: Additions, functions: list[Function], names: set[str]) -> None:
    """A pattern passes over what does not fit, but a function that is named in full must fit."""
    for function in functions:
        if function.name in names and (obstacle := additions.obstacle(function)):
            raise RefusedError(f"{_place(function)}: {obstacle}; choose another --slot")
