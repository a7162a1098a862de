"""Gives tokens to the uncontrolled convergent calls of a function that uses tokens.

A call gets the token that a front end would have given it: that of the innermost convergence
region around it, or else the heart of its loop, or outside loops the entry token. That keeps
regions nested, since no region around the call lies inside the one chosen.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.cycles import Cycle, Cycles
from bcpy.analysis.token_regions import TokenRegions
from bcpy.analysis.tokens import ENTRY, LOOP, first_token_place, token_kind, token_tag
from bcpy.ir.values import successor_graph
from bcpy.transforms.token_edits import set_token

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.symbols import CallSite
    from bcpy.ir.values import Instruction


def supply_tokens(body: Body, uncontrolled: set[CallSite]) -> str | None:
    """Returns why it cannot be done, and then leaves the body half changed."""
    if token_tag(body.module) is None:
        return "the module has no tag for token bundles"
    return _Supplier(body, uncontrolled).run()


class _Supplier:
    """A cycle's *root* is its heart. The cycle `None` is the function, whose root is its entry."""

    def __init__(self, body: Body, uncontrolled: set[CallSite]) -> None:
        self.body = body
        self.uncontrolled = uncontrolled
        edges = successor_graph(body.blocks)
        self.cycles = Cycles(edges)
        self.roots: dict[Cycle | None, Instruction] = {}
        for number in range(len(edges)):
            self._find_root(number)
        self.regions = TokenRegions(body.blocks, edges)

    def run(self) -> str | None:
        # Each call, an instruction that is in the same regions, and its cycle.
        pending = [
            (call, call, self.cycles.innermost(number))
            for number, block in enumerate(self.body.blocks)
            for call in block.instructions
            if call.site in self.uncontrolled
        ]
        for call, place, cycle in pending:  # grows by the hearts that it makes
            token = self._region_token(place, cycle)
            if token is None and cycle not in self.roots:
                first = self.body.blocks[cycle.header if cycle else 0].instructions[0]
                if obstacle := self._make_root(cycle):
                    return obstacle
                if cycle is not None:
                    pending.append((self.roots[cycle], first, cycle.parent))
            set_token(self.body, call, token or self.roots[cycle])
        return None

    def _find_root(self, number: int) -> None:
        """Also moves it ahead of the uncontrolled calls: no convergent call may precede it."""
        block = self.body.blocks[number]
        instructions = block.instructions
        root = next((each for each in instructions if token_kind(each.site) in (ENTRY, LOOP)), None)
        if root is None:
            return
        cycle = self.cycles.innermost(number)
        if number == (cycle.header if cycle else 0):
            self.roots[cycle] = root
        for at, earlier in enumerate(instructions[: instructions.index(root)]):
            if earlier.site in self.uncontrolled:
                self.body.remove([root])
                self.body.insert(block, at, root)
                return

    def _region_token(self, place: Instruction, cycle: Cycle | None) -> Instruction | None:
        """Only a cycle's heart may use a token from outside it."""
        token = self.regions.innermost.get(place)
        if token is None or (cycle and not cycle.contains(self.regions.blocks[token])):
            return None
        return token

    def _make_root(self, cycle: Cycle | None) -> str | None:
        name = LOOP if cycle else ENTRY
        intrinsic = self.body.module.functions.get(name)
        if intrinsic is None or intrinsic.parameter_types:
            return f"the module does not declare {name}"
        block = self.body.blocks[cycle.header if cycle else 0]
        at = first_token_place(block, self.body.module.reader_release)
        if at is None or (cycle and not cycle.is_reducible):
            return "its cycle has no place for a heart"
        self.roots[cycle] = self.body.insert(block, at, self.body.call(intrinsic, []))
        return None
