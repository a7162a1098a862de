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
    from bcpy.ir.symbols import Attributed, CallSite, Function, GlobalValue

Item = TypeVar("Item")


class SlotChange(NamedTuple):
    """`slot` is "function", "return" or a parameter's number."""

    slot: str | int
    removed: Texts
    added: Texts


class Difference(NamedTuple):
    """`kind` is "function", "call", "variable", or "body" for one that is opaque and may differ.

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
            changes = self._changes(old, new)
            if changes or not (old and new):
                yield Difference("function", (old or new).name, changes, _only_in(old, new))
            if old and new and not self._have_same_calls(old, new):
                yield from self._calls(old, new)
        for old, new in _by_name(self._a.variable_list, self._b.variable_list):
            if changes := self._changes(old, new):
                yield Difference("variable", (old or new).name, changes, _only_in(old, new))

    def _calls(self, old: Function, new: Function) -> Iterator[Difference]:
        before, after = old.survey, new.survey
        if before.opaque_reason or after.opaque_reason:
            yield Difference("body", old.name)
            return
        for first, second in self._matched(before.calls, after.calls):
            changes = self._changes(first, second)
            if changes or not (first and second):
                call = first or second
                where = _only_in(first, second), call.index, *_callee(call)
                yield Difference("call", old.name, changes, *where)

    def _have_same_calls(self, old: Function, new: Function) -> bool:
        """True only where that is certain without a scan, as it is after most edits."""
        if old.body_entry < 0 or new.body_entry < 0:
            return old.body_entry == new.body_entry
        if any(each.calls_edited or each.encoded or each.open_body for each in (old, new)):
            return False
        return self._do_ids_agree and _body_bytes(old) == _body_bytes(new)

    @cached_property
    def _do_ids_agree(self) -> bool:
        """Whether the numbers in a body mean the same symbols and lists in both modules."""
        a, b = self._a, self._b
        lists = zip(a.attribute_table.lists, b.attribute_table.lists, strict=False)
        return _names(a.globals) == _names(b.globals) and all(
            self._old.of_list(old) == self._new.of_list(new) for old, new in lists
        )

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

    def _changes(self, old: Attributed | None, new: Attributed | None) -> tuple[SlotChange, ...]:
        key = old.list_id if old else 0, new.list_id if new else 0
        changes = self._known.get(key)
        if changes is None:
            before = self._old.of_list(self._a.attribute_table.lists[key[0]])
            after = self._new.of_list(self._b.attribute_table.lists[key[1]])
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
    before, after = _names(old), _names(new)
    if before == after:
        return zip(old, new, strict=True)
    return paired(zip(before, old, strict=True), zip(after, new, strict=True))


def _names(symbols: Sequence[GlobalValue]) -> list[tuple[str, bool]]:
    return [(each.name, each.has_name) for each in symbols]


def _only_in(old: object, new: object) -> str | None:
    return "a" if new is None else "b" if old is None else None


def _callee(call: CallSite) -> tuple[str | None, str | None]:
    target, asm = call.target, call.asm
    return None if target is None else target.name, None if asm is None else asm.text


def _body_bytes(function: Function) -> bytes:
    block = function.module.entries.block(function.body_entry)
    return bytes(function.module.reader.data[block.start : block.end])  # views compare slowly
