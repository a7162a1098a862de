"""Which attributes can go only together, or only after others, if the IR is to stay valid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from bcpy.analysis import census
from bcpy.analysis.checks.callee_rules import required_kind
from bcpy.analysis.checks.musttail_rules import ONLY_ABI_SINCE
from bcpy.analysis.checks.variant_rules import VARIANT, VARIANT_KINDS
from bcpy.analysis.tokens import ENTRY, token_declarations, token_kind
from bcpy.attributes.set_rules import set_faults
from bcpy.attributes.spelling import is_abi
from bcpy.attributes.validity import X86_INTERRUPT
from bcpy.attributes.value import FUNCTION_SLOT, AttributeSet, find_string
from bcpy.ir.symbols import CallSite, Function
from bcpy.transforms.reduction.items import Items, Owner
from bcpy_schemas import intrinsics
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList
    from bcpy.ir.module import Module

_NEEDED_BY_CALLS = ("speculatable", "immarg")  # a call may have these only if its callee does
_NEEDED_BY_OPERANDS = ("preallocated", "swifterror")


class _Need(NamedTuple):
    """An item must stay while `dependent` does, unless `substitute` does."""

    dependent: int | None = None
    substitute: int | None = None


class _Roles(NamedTuple):
    """What is special in one attribute list. The numbers are offsets among its items."""

    abi: dict[tuple[int, str], int]
    companions: list[tuple[int, int]]  # the first needs the second
    named: list[tuple[int, int, str]]  # with slot and name, those that other rules are about


class Constraints:
    """`plain` and then `late` are the items to search. Each stands for those that are tied to it.

    A late one may be needed by a body, which the guard decides as it is tried, or is a callee's
    `convergent`, which is better kept than that of each of its calls.
    """

    def __init__(self, items: Items) -> None:
        self._items = items
        self._roles = cache(self._find_roles)
        self._leaders: dict[int, int] = {}
        self._needs: dict[int, list[_Need]] = {}
        self._pinned: set[int] = set()
        self._late: set[int] = set()
        for owner in items.starts:
            self._study(owner)
        for module in items.modules:
            self._study_tokens(module)
            self._study_variants(module)
            if census.opaque_among(module.function_list):
                self._study_unseen_calls(module)
        self._followers: dict[int, list[int]] = {}
        for item in self._leaders:
            self._followers.setdefault(self._leader(item), []).append(item)
        pinned, late = (set(map(self._leader, each)) for each in (self._pinned, self._late))
        excluded = pinned | late | self._leaders.keys()
        self.plain = [item for item in range(len(items)) if item not in excluded]
        self.late = sorted(late - pinned)

    def without(self, kept: bytes, doomed: Sequence[int]) -> tuple[bytes, list[int]]:
        """The subset that lacks as many of the items as it can, and the items that it lost."""
        flags = bytearray(kept)
        for item in doomed:
            flags[item] = 0
        for item in filter(self._needs.__contains__, doomed):
            flags[item] = any(
                (dependent is None or flags[dependent])
                and (substitute is None or not flags[substitute])
                for dependent, substitute in self._needs[item]
            )
        lost = [item for item in doomed if not flags[item]]
        for leader in list(filter(self._followers.__contains__, lost)):
            for item in self._followers[leader]:
                flags[item] = 0
                lost.append(item)
        return bytes(flags), lost

    def _study(self, owner: Owner) -> None:
        start, roles = self._items.starts[owner], self._roles(owner.stored_attribute_list)
        for dependent, needed in roles.companions:
            self._need(start + needed, _Need(start + dependent))
        callee = owner.callee if isinstance(owner, CallSite) else None
        for offset, slot, name in roles.named:
            if name in _NEEDED_BY_OPERANDS:
                self._late.add(start + offset)
            elif name == "elementtype":  # valid only where a call must have it
                self._pinned.add(start + offset)
            elif callee is not None:
                self._need(self._items.find(callee, slot, name), _Need(start + offset))
        if isinstance(owner, CallSite):
            self._study_call(owner, roles)
        elif isinstance(owner, Function) and owner.calling_convention == X86_INTERRUPT:
            self._pin(owner, 1, "byval")

    def _study_call(self, call: CallSite, roles: _Roles) -> None:
        target = call.target
        if target is not None and target.is_intrinsic:
            name, slots = required_kind(target) or ("", ())
            for slot in slots:
                self._pin(call, slot, name)
        elif roles.abi and target is not None:
            self._tie_abi(call, target)
        if not call.is_musttail:
            return
        self._tie_abi(call, call.caller)
        for slot, attribute in self._items.flat(call.stored_attribute_list):
            if call.module.release < ONLY_ABI_SINCE and attribute.name in ("align", "returned"):
                self._tie(*(self._items.find(o, slot, attribute.name) for o in (call, call.caller)))

    def _study_tokens(self, module: Module) -> None:
        """From LLVM 21 a token's call need not be convergent, but the token then means nothing."""
        if not token_declarations(module):
            return
        for call in module.calls():
            if token_kind(call) == ENTRY:
                self._pin(call.caller, FUNCTION_SLOT, "convergent")
            if not call.has_token or _is_always_convergent(call):
                continue
            own = self._items.find(call, FUNCTION_SLOT, "convergent")
            # An alias does not pass on its target's attributes.
            callee = call.callee if own is not None else call.target
            theirs = self._items.find(callee, FUNCTION_SLOT, "convergent") if callee else None
            self._late.update(() if theirs is None else (theirs,))
            self._need(theirs, _Need(substitute=own))
            self._need(own, _Need(substitute=theirs))

    def _study_variants(self, module: Module) -> None:
        lists = module.attribute_table.stored
        for named in filter(None, {find_string(each.get(), VARIANT) for each in lists}):
            variant = module.functions.get(named.value)
            self._late.update(self._named(variant, VARIANT_KINDS) if variant else ())

    def _study_unseen_calls(self, module: Module) -> None:
        """An opaque body may call any function, and may pass tokens."""
        names = {*_NEEDED_BY_CALLS, *_NEEDED_BY_OPERANDS, *VARIANT_KINDS}
        names.update(["convergent"] if token_declarations(module) else ())
        for owner, start in self._items.starts.items():
            if owner.module is module:
                abi = self._roles(owner.stored_attribute_list).abi
                self._pinned.update([start + offset for offset in abi.values()])
                self._pinned.update(self._named(owner, names))

    def _named(self, owner: Owner, names: set[str] | frozenset[str]) -> list[int]:
        flat = enumerate(self._items.flat(owner.stored_attribute_list))
        return [self._items.starts[owner] + at for at, (_, each) in flat if each.name in names]

    def _pin(self, owner: Owner, slot: int, name: str) -> None:
        self._need(self._items.find(owner, slot, name), _Need())

    def _need(self, item: int | None, need: _Need) -> None:
        if item is None:
            return
        if need == (None, None):
            self._pinned.add(item)
        else:
            self._needs.setdefault(item, []).append(need)

    def _tie_abi(self, call: CallSite, function: Function) -> None:
        starts, theirs = self._items.starts, self._roles(function.stored_attribute_list).abi
        for key, offset in self._roles(call.stored_attribute_list).abi.items():
            if key in theirs:
                self._tie(starts[call] + offset, starts[function] + theirs[key])

    def _tie(self, one: int | None, other: int | None) -> None:
        if one is not None and other is not None:
            first, second = sorted((self._leader(one), self._leader(other)))
            if first != second:
                self._leaders[second] = first

    def _leader(self, item: int) -> int:
        leaders = self._leaders
        while item in leaders:
            leaders[item] = leaders.get(leaders[item], leaders[item])
            item = leaders[item]
        return item

    def _find_roles(self, stored: AttributeList) -> _Roles:
        roles = _Roles({}, [], [])
        offsets = {entry: offset for offset, entry in enumerate(self._items.flat(stored))}
        for (slot, attribute), offset in offsets.items():
            # The ABI may depend on a kind that is newer than bcpy.
            is_new = not attribute.is_string and attribute.kind is None and slot != FUNCTION_SLOT
            if is_new or is_abi(attribute, stored.get(slot), slot):
                roles.abi[slot, attribute.name] = offset
            is_named = attribute.name in (*_NEEDED_BY_CALLS, *_NEEDED_BY_OPERANDS, "elementtype")
            if is_named and not attribute.is_string:
                roles.named.append((offset, slot, attribute.name))
        attributes = stored.get()
        for pair in _companions(attributes):
            dependent, needed = (offsets[FUNCTION_SLOT, attributes[at]] for at in pair)
            roles.companions.append((dependent, needed))
        return roles


def _companions(attributes: AttributeSet) -> Iterator[tuple[int, int]]:
    """Positions in a function slot, as of `optnone` and then the `noinline` that it needs."""

    def lacks(*chosen: int) -> bool:
        subset = tuple([attributes[at] for at in chosen])
        faults = set_faults(subset, FUNCTION_SLOT, False, NEWEST_RELEASE)
        return any(fault.rule == "attribute-companion" for fault in faults)

    for dependent in filter(lacks, range(len(attributes))):
        for other in range(len(attributes)):
            if not lacks(dependent, other):
                yield dependent, other


def _is_always_convergent(call: CallSite) -> bool:
    """LLVM restores an intrinsic's attributes as it loads it."""
    if call.callee is None or not call.callee.is_intrinsic:
        return False
    known = intrinsics.lookup(call.callee.name, call.module.release)
    return token_kind(call) is not None or bool(known and known.convergent)
