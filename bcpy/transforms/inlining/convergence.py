"""Keeps a caller's convergent operations all controlled by tokens, or all uncontrolled."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bcpy.analysis import tokens
from bcpy.analysis.cycles import Cycle, Cycles
from bcpy.ir.values import successor_graph
from bcpy.transforms.token_edits import set_token

if TYPE_CHECKING:
    from bcpy.analysis.effects import CallEffects
    from bcpy.ir.body import Body
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.ir.values import Instruction, Value
    from bcpy.transforms.inlining.callee import Callee
    from bcpy.transforms.inlining.intrinsics import Intrinsics

NO_TOKEN = "it takes a convergence token, and the call has no token"
_WOULD_MIX = (
    "the call has no token, and the caller would mix controlled and uncontrolled operations"
)
_NO_HEART = (
    "it has a convergent operation in a cycle that no token can control: the cycle is "
    "irreducible, or has no place for a heart"
)


class Adoption:
    """Puts an uncontrolled callee's operations under the call's token, with a heart for each loop
    around them. That is how LLVM infers tokens for code that has none."""

    def __init__(self, callee: Callee, operations: list[Instruction]) -> None:
        self._blocks = callee.body.blocks
        numbers = {block: number for number, block in enumerate(self._blocks)}
        nest = Cycles(successor_graph(self._blocks))
        self._homes = {each: nest.innermost(numbers[each.block]) for each in operations}
        needed = set(self._homes.values())
        for cycle in reversed(nest.all):
            if cycle in needed:
                needed.add(cycle.parent)
        self.loops = [cycle for cycle in nest.all if cycle in needed]
        release = callee.body.module.reader_release
        self._places = {
            loop: place
            for loop in self.loops
            if loop.is_reducible
            and (place := tokens.first_token_place(self._blocks[loop.header], release)) is not None
        }
        self.is_possible = len(self._places) == len(self.loops)

    def apply(
        self, body: Body, token: Value, mapping: Mapping[Any, Any], intrinsics: Intrinsics
    ) -> None:
        hearts: dict[Cycle | None, Value] = {None: token}
        for loop, place in self._places.items():
            header = mapping[self._blocks[loop.header]]
            hearts[loop] = heart = body.insert(header, place, body.call(intrinsics.loop_token, []))
            set_token(body, heart, hearts[loop.parent])
        for operation, home in self._homes.items():
            set_token(body, mapping[operation], hearts[home])


def adoption_of(callee: Callee, effects: CallEffects) -> Adoption | None:
    """`None` if the callee has no uncontrolled operation."""
    operations = [each for each in callee.calls if _is_uncontrolled(each.site, effects)]
    return Adoption(callee, operations) if operations else None


def refusals(
    caller: Function, chosen: Mapping[CallSite, Callee], effects: CallEffects
) -> dict[CallSite, str]:
    """Those of the chosen calls that must stay, and why."""
    adoptions = {site: each.adoption for site, each in chosen.items() if each.adoption is not None}
    if tokens.function_uses_tokens(caller):
        return {
            site: _NO_HEART if site.has_token else _WOULD_MIX
            for site, adoption in adoptions.items()
            if not (site.has_token and adoption.is_possible)
        }
    if adoptions or any(_is_uncontrolled(x, effects) for x in caller.calls if x not in chosen):
        controlled = {x for x in set(chosen.values()) if tokens.function_uses_tokens(x.function)}
        return {site: _WOULD_MIX for site, callee in chosen.items() if callee in controlled}
    return {}


def _is_uncontrolled(site: CallSite, effects: CallEffects) -> bool:
    return not site.has_token and effects.is_convergent(site) and not tokens.token_kind(site)
