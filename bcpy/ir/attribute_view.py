"""One slot's attributes as a mutable set of strings in LLVM's syntax."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet
from functools import lru_cache
from typing import Any

import cython

from bcpy.attributes import spelling
from bcpy.attributes.syntax import Pattern, parse_attribute, parse_pattern
from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT, Attribute, AttributeSet, shared
from bcpy.errors import Error
from bcpy.ir.attribute_lists import AttributeList
from bcpy_schemas import types
from bcpy_schemas.attribute_kinds import Form


class AttributeView(MutableSet[str]):
    """`add` takes what `--add` does; `in`, `discard` and `remove` take what `--remove` does.

    An attribute that the module's reader could not read is refused at once. Whether the
    attributes are valid together is decided when the file is written.
    """

    __slots__ = ("_owner", "_slot")

    def __init__(self, owner: Any, slot: int) -> None:
        self._owner = owner
        self._slot = slot

    @property
    def stored(self) -> AttributeSet:
        """The attributes as objects."""
        attributes: AttributeSet = self._owner.attribute_list.get(self._slot)
        return attributes

    def __iter__(self) -> Iterator[str]:
        return map(str, self.stored)

    def __len__(self) -> int:
        return len(self.stored)

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"

    def __contains__(self, value: object) -> bool:
        if not isinstance(value, str | Attribute):
            return False
        return spelling.has(self.stored, _pattern(value), self._slot)

    @classmethod
    def _from_iterable(cls, items: Iterable[str]) -> set[str]:  # type: ignore[override]
        return set(items)

    def add(self, value: str | Attribute) -> None:
        """Adds or replaces an attribute, and brings what it requires."""
        owner = self._owner
        current: AttributeList = owner.attribute_list
        key = (self._slot, value)
        result = _edits(current).get(key)
        if result is None:
            attribute = parse_attribute(value) if isinstance(value, str) else value
            pointee = slot_pointee(owner, self._slot) if takes_type(attribute) else None
            result = current.with_slot(
                self._slot, with_added(owner.module, self.stored, attribute, self._slot, pointee)
            )
            if pointee is None:
                _edits(current)[key] = result
        owner.attribute_list = result

    def discard(self, value: str | Attribute) -> None:
        current: AttributeList = self._owner.attribute_list
        key = (value, self._slot)
        result = _edits(current).get(key)
        if result is None:
            remaining = spelling.removed(self.stored, _pattern(value), self._slot)
            result = _edits(current)[key] = current.with_slot(self._slot, remaining)
        self._owner.attribute_list = result

    def assign(self, items: Iterable[str | Attribute]) -> None:
        """Makes it hold exactly these. If one is refused, it stays as it was."""
        if isinstance(items, AttributeView) and items._is_of(self._owner, self._slot):
            return  # `view |= more` ends by assigning the view to its own property
        wanted = [items] if isinstance(items, str) else list(items)
        before = self._owner.attribute_list
        try:
            self.clear()
            for item in wanted:
                self.add(item)
        except Error:
            self._owner.attribute_list = before
            raise

    def _is_of(self, owner: object, slot: int) -> bool:
        return self._owner is owner and self._slot == slot

    def clear(self) -> None:
        self._owner.attribute_list = self._owner.attribute_list.with_slot(self._slot, ())


@cython.cfunc
def _edits(attribute_list: AttributeList) -> dict[object, AttributeList]:
    if attribute_list.edits is None:
        attribute_list.edits = {}
    return attribute_list.edits


def with_added(
    module: Any, attributes: AttributeSet, new: Attribute, slot: int, pointee: str | None = None
) -> AttributeSet:
    """A set with an attribute and its companions, spelt as the module's own LLVM would."""
    result = _added(attributes, new, slot, module.release, module.reader_release, pointee)
    return attributes if result == attributes else result


@lru_cache(256)  # a batch makes the same edit to the same sets in file after file
def _added(
    attributes: AttributeSet,
    new: Attribute,
    slot: int,
    producer: float,
    reader: float,
    pointee: str | None,
) -> AttributeSet:
    for each in (new, *spelling.companions(new)):
        attributes = spelling.added(attributes, each, slot, producer, reader, pointee)
    return shared(attributes)


def slot_pointee(owner: Any, slot: int) -> str | None:
    """What a function's or call's parameter points to, where pointers are typed."""
    if slot in (FUNCTION_SLOT, RETURN_SLOT):
        return None
    module, type_id = owner.module, owner.parameter_types[slot - 1]
    if module.types.layout(type_id) is not types.POINTER:
        return None
    text: str = module.type_syntax.text(module.types.pointee(type_id))
    return text


def takes_type(attribute: Attribute) -> bool:
    return attribute.kind is not None and attribute.kind.form == Form.TYPE


def _pattern(value: str | Attribute) -> Pattern:
    return parse_pattern(str(value))
