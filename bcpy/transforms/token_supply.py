"""Gives tokens to the uncontrolled convergent calls of a function that uses tokens.

A call gets the token that a front end would have given it: that of the innermost convergence
region around it, or else the heart of its loop, or outside loops the entry token. That keeps
regions nested, since a token that is live at the call is never inside the one chosen.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.cycles import Cycle, Cycles
from bcpy.analysis.dominators import Dominators
from bcpy.analysis.graph import predecessors
from bcpy.analysis.tokens import ENTRY, LOOP, token_kind, token_of
from bcpy.ir.values import Instruction
from bcpy.transforms.token_edits import set_token

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.symbols import CallSite

_BLOCK_OPENERS = ("phi", "landingpad", "catchpad", "cleanuppad", "catchswitch")


def supply_tokens(body: Body, uncontrolled: set[CallSite]) -> str | None:
    """Returns why it cannot be done, and then leaves the body half changed."""
    return _Supplier(body, uncontrolled).run()


class _Supplier:
    """Blocks go by their index. The cycle `None` is the whole function; its root is the entry."""

    def __init__(self, body: Body, uncontrolled: set[CallSite]) -> None:
        self.body = body
        self.waiting = {each for each in body.instructions() if each.site in uncontrolled}
        self.numbers = {block: number for number, block in enumerate(body.blocks)}
        self.edges = [[self.numbers[to] for to in block.successors()] for block in body.blocks]
        self.dominators = Dominators(self.edges)
        self.cycles = Cycles(self.edges)
        self.roots: dict[Cycle | None, Instruction] = {}

    def run(self) -> str | None:
        for number in range(len(self.body.blocks)):
            self._find_root(number)
        self.homes = self._token_homes()
        self.live_out = self._live_out()
        pending = [choice for number in self.numbers.values() for choice in self._choices(number)]
        for call, token, cycle in pending:  # grows by the hearts that it makes
            if token is None and cycle not in self.roots:
                if obstacle := self._make_root(cycle):
                    return obstacle
                if cycle is not None:
                    outer = self._innermost(self._live_in(cycle.header), cycle.parent)
                    pending.append((self.roots[cycle], outer, cycle.parent))
            set_token(self.body, call, token or self.roots[cycle])
        return None

    def _find_root(self, number: int) -> None:
        """Also moves it ahead of the waiting calls, since no convergent call may precede it."""
        block = self.body.blocks[number]
        instructions = block.instructions
        root = next((each for each in instructions if token_kind(each.site) in (ENTRY, LOOP)), None)
        if root is None:
            return
        cycle = self.cycles.innermost(number)
        if number == (cycle.header if cycle else 0):
            self.roots[cycle] = root
        first = next(
            at for at, each in enumerate(instructions) if each is root or each in self.waiting
        )
        if instructions[first] is not root:
            self.body.remove([root])
            self.body.insert(block, first, root)

    def _token_homes(self) -> dict[object, tuple[int, int]]:
        """Each token's rank and block. Of two that are live together, the inner ranks higher."""
        homes: dict[object, tuple[int, int]] = {}
        for number in self.dominators.preorder:
            for instruction in self.body.blocks[number].instructions:
                if token_kind(instruction.site):
                    homes[instruction] = (len(homes), number)
        return homes

    def _live_out(self) -> list[set[object]]:
        """For each block, the tokens that may be used after it."""
        sources = predecessors(self.edges)
        live: list[set[object]] = [set() for _ in self.edges]
        for number in self.dominators.preorder:
            for token in self._used_from_outside(number):
                stack = list(sources[number])
                while stack:
                    source = stack.pop()
                    if token not in live[source] and self.dominators.is_reachable(source):
                        live[source].add(token)
                        if source != self.homes[token][1]:
                            stack += sources[source]
        return live

    def _used_from_outside(self, number: int) -> set[object]:
        used = set(map(token_of, self.body.blocks[number].instructions))
        return {token for token in used if token in self.homes and self.homes[token][1] != number}

    def _live_in(self, number: int) -> set[object]:
        passing = {token for token in self.live_out[number] if self.homes[token][1] != number}
        return passing | self._used_from_outside(number)

    def _choices(self, number: int) -> list[tuple[Instruction, Instruction | None, Cycle | None]]:
        """Each waiting call of a block, with the live token that it can use, and its cycle."""
        cycle = self.cycles.innermost(number)
        live = set(self.live_out[number])
        choices = []
        for instruction in reversed(self.body.blocks[number].instructions):
            live.discard(instruction)
            if instruction in self.waiting:
                choices.append((instruction, self._innermost(live, cycle), cycle))
            elif (token := token_of(instruction)) in self.homes:
                live.add(token)
        return choices

    def _innermost(self, live: set[object], cycle: Cycle | None) -> Instruction | None:
        """Only a cycle's heart may use a token from outside it."""
        token = max(live, key=self.homes.__getitem__, default=None)
        if isinstance(token, Instruction) and (not cycle or cycle.contains(self.homes[token][1])):
            return token
        return None

    def _make_root(self, cycle: Cycle | None) -> str | None:
        name = LOOP if cycle else ENTRY
        intrinsic = self.body.module.functions.get(name)
        if intrinsic is None:
            return f"the module does not declare {name}"
        block = self.body.blocks[cycle.header if cycle else 0]
        at = sum(each.opcode in _BLOCK_OPENERS for each in block.instructions)
        if at == len(block.instructions) or (cycle and not cycle.is_reducible):
            return "its cycle has no place for a heart"
        self.roots[cycle] = self.body.insert(block, at, self.body.call(intrinsic, []))
        return None
