"""A module's attributes as plain values in LLVM's syntax: what `bcpy attrs` shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT
from bcpy.collector import collecting_rarely
from bcpy.ir.symbols import CallSite, Function

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList, Group
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import GlobalVariable

Texts = tuple[str, ...]

_make_named = tuple.__new__  # a named tuple's own constructor is interpreted


class Slots(NamedTuple):
    """The attributes of a function or a call. Equal ones in a listing are mostly one object.

    `params` has an entry for each parameter. `surplus` holds the attributes that invalid IR has
    for parameters beyond those, by parameter number.
    """

    function: Texts
    returned: Texts
    params: tuple[Texts, ...]
    surplus: tuple[tuple[int, Texts], ...] = ()

    def filled(self) -> list[tuple[str | int, Texts]]:
        """The slots that have attributes, each as `--slot` names it."""
        slots: list[tuple[str | int, Texts]] = [("function", self.function)]
        slots += ("return", self.returned), *enumerate(self.params), *self.surplus
        return [each for each in slots if each[1]]


class ListedFunction(NamedTuple):
    name: str
    is_defined: bool
    slots: Slots


class ListedCall(NamedTuple):
    """`instruction` counts the caller's from 0. An indirect call has no `callee` and no `asm`."""

    caller: str
    instruction: int
    callee: str | None
    asm: str | None
    slots: Slots


class Listing(NamedTuple):
    """`variables` are those with attributes. `opaque` says why a body's calls are not known."""

    functions: list[ListedFunction]
    calls: list[ListedCall]
    variables: list[tuple[str, Texts]]
    opaque: list[tuple[str, str]]


@collecting_rarely()
def list_attributes(
    module: Module,
    *,
    functions: Iterable[Function] | None = None,
    calls: Iterable[CallSite] | None = None,
    variables: Iterable[GlobalVariable] | None = None,
    covers: Callable[[int], bool] | None = None,
) -> Listing:
    """By default of everything. `calls=()` spares the scan of the bodies.

    `covers` says of a slot's stored index whether to show it, as `Rule.covers` does.
    """
    slots = SlotTexts(module, covers)
    functions = module.function_list if functions is None else functions
    variables = module.symbols.variables if variables is None else variables
    return Listing(
        [slots.listed_function(function) for function in functions],
        [slots.listed_call(call) for call in (module.calls() if calls is None else calls)],
        [(v.name, tuple(v.attributes)) for v in variables if v.list_id and v.attributes],
        opaque_bodies(module),
    )


def opaque_bodies(module: Module) -> list[tuple[str, str]]:
    """Each function's name and the reason, among the bodies that have been scanned."""
    function: Function
    return [
        (function.name, function.surveyed.opaque_reason)
        for function in module.function_list
        if function.surveyed is not None and function.surveyed.opaque_reason is not None
    ]


def count_attributes(listing: Listing) -> Counter[tuple[str, str]]:
    """How often each attribute stands, by its text and "functions", "calls" or "variables"."""
    counts = Counter((text, "variables") for _, texts in listing.variables for text in texts)
    for site, owners in (("functions", listing.functions), ("calls", listing.calls)):
        shared = {id(owner.slots): owner.slots for owner in owners}  # hashing them is slow
        for key, users in Counter([id(owner.slots) for owner in owners]).items():
            for _, texts in shared[key].filled():
                for text in texts:
                    counts[text, site] += users
    return counts


class SlotTexts:
    """Prints each group of a module once, however many functions and calls share it."""

    def __init__(self, module: Module, covers: Callable[[int], bool] | None = None) -> None:
        self._module = module
        self._covers = covers
        self._groups: dict[Group, Texts] = {}
        self._lists: dict[tuple[AttributeList, int], Slots] = {}
        self._uses: dict[tuple[int, int, int], Slots] = {}

    def of_list(self, attribute_list: AttributeList, parameter_count: int = 0) -> Slots:
        key = (attribute_list, parameter_count)
        if key not in self._lists:
            self._lists[key] = self._slots(attribute_list, parameter_count)
        return self._lists[key]

    def of_function(self, function: Function) -> Slots:
        key = (function.list_id, function.value_type, 0)
        return self._uses.get(key) or self._first_use(key, function)

    def of_call(self, call: CallSite) -> Slots:
        key = (call.list_id, call.function_type, len(call.extra_types))
        return self._uses.get(key) or self._first_use(key, call)

    def listed_function(self, function: Function) -> ListedFunction:
        fields = (function.name, function.is_defined, self.of_function(function))
        return _make_named(ListedFunction, fields)

    def listed_call(self, call: CallSite) -> ListedCall:
        callee = None if call.target is None else call.target.name
        asm = None if call.asm is None else call.asm.text
        fields = (call.caller.name, call.index, callee, asm, self.of_call(call))
        return _make_named(ListedCall, fields)

    def _first_use(self, key: tuple[int, int, int], owner: Function | CallSite) -> Slots:
        slots = self._uses[key] = self.of_list(owner.attribute_list, len(owner.parameter_types))
        return slots

    def _slots(self, attribute_list: AttributeList, parameter_count: int) -> Slots:
        texts: dict[int, Texts] = {}
        for group in attribute_list.groups:
            if self._covers and not self._covers(group.slot):
                continue
            if group not in self._groups:
                self._groups[group] = tuple(map(str, self._module.attribute_table.decode(group)))
            texts[group.slot] = texts.get(group.slot, ()) + self._groups[group]
        return Slots(
            texts.pop(FUNCTION_SLOT, ()),
            texts.pop(RETURN_SLOT, ()),
            tuple([texts.pop(number + 1, ()) for number in range(parameter_count)]),
            tuple([(slot - 1, texts[slot]) for slot in sorted(texts)]),
        )
