"""How the attributes of two modules differ: what `bcpy diff` and `--dry-run` show."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bcpy.analysis.listing import Slots, SlotTexts, Texts

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function, GlobalValue

Item = TypeVar("Item")
_NOTHING = Slots((), (), ())


class SlotChange(NamedTuple):
    """`slot` is "function", "return" or a parameter's number."""

    slot: str | int
    removed: Texts
    added: Texts


class Difference(NamedTuple):
    """`kind` is "function", "call", "variable", or "body" for one that is opaque and differs.

    `name` is that of the function or variable, and for a call that of its caller. `only_in` is
    "a" or "b" for what the other side lacks. `instruction` counts in `a` where the call is there.
    """

    kind: str
    name: str
    changes: tuple[SlotChange, ...] = ()
    only_in: str | None = None
    instruction: int | None = None
    callee: str | None = None
    asm: str | None = None


def diff(a: Module, b: Module) -> list[Difference]:
    """Compares attributes as they are stored, in any order within a slot.

    Functions and variables are matched by name, and a function's calls by callee and order.
    """
    return list(_Comparison(a, b).differences())


def paired(
    left: Iterable[tuple[Any, Item]], right: Iterable[tuple[Any, Item]]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Pairs items that have equal keys, in order. Those left over get None for a partner."""
    waiting: defaultdict[Any, deque[Item]] = defaultdict(deque)
    for key, item in right:
        waiting[key].append(item)
    for key, item in left:
        yield item, waiting[key].popleft() if waiting[key] else None
    for items in waiting.values():
        yield from ((None, item) for item in items)


class _Comparison:
    def __init__(self, a: Module, b: Module) -> None:
        self._a, self._b = a, b
        self._old, self._new = SlotTexts(a), SlotTexts(b)
        self._known: dict[tuple[int, int], tuple[SlotChange, ...]] = {}

    def differences(self) -> Iterator[Difference]:
        for old, new in _by_name(self._a.function_list, self._b.function_list):
            before = self._old.of_function(old) if old else _NOTHING
            after = self._new.of_function(new) if new else _NOTHING
            changes = self._changes(before, after)
            if changes or not (old and new):
                yield Difference("function", (old or new).name, changes, _only_in(old, new))
            if old and new and (old.is_defined or new.is_defined):
                yield from self._bodies(old, new)
        for old, new in _by_name(self._a.variable_list, self._b.variable_list):
            if (old and old.list_id) or (new and new.list_id):
                sides = (
                    Slots(tuple(each.attributes) if each else (), (), ()) for each in (old, new)
                )
                if changes := _slot_changes(*sides):
                    yield Difference("variable", (old or new).name, changes, _only_in(old, new))

    def _bodies(self, old: Function, new: Function) -> Iterator[Difference]:
        before, after = old.survey, new.survey
        if before.opaque_reason or after.opaque_reason:
            if not self._are_opaque_bodies_alike(old, new):
                yield Difference("body", old.name)
            return
        for first, second in self._matched(before.calls, after.calls):
            changes = self._changes(
                self._old.of_call(first) if first else _NOTHING,
                self._new.of_call(second) if second else _NOTHING,
            )
            if changes or not (first and second):
                call = first or second
                where = _only_in(first, second), call.index, *_callee(call)
                yield Difference("call", old.name, changes, *where)

    def _are_opaque_bodies_alike(self, old: Function, new: Function) -> bool:
        """Their calls are unseen, so all that a call may refer to has to be the same."""
        return (
            old.is_defined
            and new.is_defined
            and _body_bytes(old) == _body_bytes(new)
            and self._are_shared_lists_alike
        )

    @cached_property
    def _are_shared_lists_alike(self) -> bool:
        pairs = zip(self._a.attribute_table.lists, self._b.attribute_table.lists, strict=False)
        return all(old.slots() == new.slots() for old, new in pairs)

    def _matched(self, old: list[CallSite], new: list[CallSite]) -> Iterable[tuple[Any, Any]]:
        before, after = list(map(_callee, old)), list(map(_callee, new))
        if before == after:
            return zip(old, new, strict=True)
        groups: defaultdict[Any, tuple[list[CallSite], list[CallSite]]]
        groups = defaultdict(lambda: ([], []))
        for side, (callees, calls) in enumerate(((before, old), (after, new))):
            for callee, call in zip(callees, calls, strict=True):
                groups[callee][side].append(call)
        pairs = [pair for group in groups.values() for pair in self._matched_by_callee(*group)]
        return sorted(pairs, key=lambda pair: (pair[0] or pair[1]).index)

    def _matched_by_callee(
        self, old: list[CallSite], new: list[CallSite]
    ) -> Iterable[tuple[Any, Any]]:
        """Where calls came or went, those that kept their attributes are taken to have stayed."""
        if len(old) == len(new):
            return zip(old, new, strict=True)
        pairs = list(
            paired(
                ((self._old.of_call(call), call) for call in old),
                ((self._new.of_call(call), call) for call in new),
            )
        )
        gone = [first for first, second in pairs if second is None]
        come = [second for first, second in pairs if first is None]
        return zip_longest(gone, come)

    def _changes(self, before: Slots, after: Slots) -> tuple[SlotChange, ...]:
        key = id(before), id(after)  # `SlotTexts` keeps them alive
        changes = self._known.get(key)
        if changes is None:
            changes = self._known[key] = _slot_changes(before, after)
        return changes


def _slot_changes(before: Slots, after: Slots) -> tuple[SlotChange, ...]:
    if before == after:
        return ()
    old, new = dict(before.filled()), dict(after.filled())
    slots = sorted({*old, *new}, key=lambda slot: (isinstance(slot, int), slot))
    sides = ((slot, old.get(slot, ()), new.get(slot, ())) for slot in slots)
    changes = (SlotChange(slot, _without(a, b), _without(b, a)) for slot, a, b in sides)
    return tuple(change for change in changes if change.removed or change.added)


def _without(texts: Texts, others: Texts) -> Texts:
    unwanted = set(others)
    return tuple(text for text in texts if text not in unwanted)


def _by_name(old: Sequence[GlobalValue], new: Sequence[GlobalValue]) -> Iterable[tuple[Any, Any]]:
    before, after = ([(each.name, each.has_name) for each in side] for side in (old, new))
    if before == after:
        return zip(old, new, strict=True)
    return paired(zip(before, old, strict=True), zip(after, new, strict=True))


def _only_in(old: object, new: object) -> str | None:
    return "a" if new is None else "b" if old is None else None


def _callee(call: CallSite) -> tuple[str | None, str | None]:
    target, asm = call.target, call.asm
    return None if target is None else target.name, None if asm is None else asm.text


def _body_bytes(function: Function) -> memoryview:
    block = function.module.entries.block(function.body_entry)
    return function.module.reader.data[block.start : block.end]
