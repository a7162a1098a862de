"""A file's attributes as one flat list, any subset of which can be put back on the file.

An item is an index into that list. A subset is a byte for each item, which is 1 if it stays.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import compress, count
from typing import TYPE_CHECKING, NamedTuple

from bcpy.analysis.findings import slot_option
from bcpy.attributes.value import Attribute
from bcpy.ir.symbols import CallSite, Function, GlobalValue

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList
    from bcpy.ir.module import Module

Owner = GlobalValue | CallSite
Flat = tuple[tuple[int, Attribute], ...]


class PlacedAttribute(NamedTuple):
    """`place` is function, call or global. For a call, `name` is its caller's."""

    module: int
    place: str
    name: str
    instruction: int | None
    callee: str | None
    slot: str | int  # as `--slot` takes it
    attribute: str


class Items:
    """`starts` has the first item of each owner that was loaded with attributes."""

    def __init__(self, modules: list[Module]) -> None:
        self.modules = modules
        self.starts: dict[Owner, int] = {}
        self.flat = cache(_flatten)
        self._subset = cache(self._make_subset)
        self._owners: list[Owner] = []
        for module in modules:
            symbols = module.symbols
            owners: list[Owner] = [*symbols.variables, *symbols.functions, *module.calls()]
            for owner in owners:
                if size := len(self.flat(owner.stored_attribute_list)):
                    self.starts[owner] = len(self._owners)
                    self._owners += [owner] * size

    def __len__(self) -> int:
        return len(self._owners)

    def find(self, owner: Owner, slot: int, name: str) -> int | None:
        """The item of an attribute kind."""
        for offset, (own_slot, attribute) in enumerate(self.flat(owner.stored_attribute_list)):
            if own_slot == slot and attribute.name == name and not attribute.is_string:
                return self.starts[owner] + offset
        return None

    def apply(self, kept: bytes, changed: Iterable[int]) -> None:
        """Edits the modules. They must hold `kept` already, but for the `changed` items."""
        for owner in dict.fromkeys(map(self._owners.__getitem__, changed)):
            start, stored = self.starts[owner], owner.stored_attribute_list
            end = start + len(self.flat(stored))
            owner.attribute_list = self._subset(stored, kept[start:end])

    def describe(self, kept: bytes) -> Iterator[PlacedAttribute]:
        numbers = {module: number for number, module in enumerate(self.modules)}
        for item in compress(count(), kept):
            owner = self._owners[item]
            slot, attribute = self.flat(owner.stored_attribute_list)[item - self.starts[owner]]
            place = _place(owner)
            yield PlacedAttribute(numbers[owner.module], *place, slot_option(slot), str(attribute))

    def _make_subset(self, stored: AttributeList, kept: bytes) -> AttributeList:
        chosen: dict[int, list[Attribute]] = {}
        for slot, attribute in compress(self.flat(stored), kept):
            chosen.setdefault(slot, []).append(attribute)
        return stored.mapped(lambda _, slot: tuple(chosen.get(slot, ())))


def _flatten(attribute_list: AttributeList) -> Flat:
    slots = attribute_list.slots()
    return tuple([(slot, attribute) for slot in slots for attribute in slots[slot]])


def _place(owner: Owner) -> tuple[str, str, int | None, str | None]:
    if isinstance(owner, CallSite):
        return "call", owner.caller.name, owner.index, owner.target.name if owner.target else None
    return "function" if isinstance(owner, Function) else "global", owner.name, None, None
