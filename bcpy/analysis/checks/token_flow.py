"""LLVM's rules on convergence tokens that concern control flow: dominance, nesting and cycles."""

from __future__ import annotations

from collections.abc import Generator, Iterator

from bcpy.analysis.checks.token_rules import makes_token, token_problem
from bcpy.analysis.cycles import Cycle, Cycles
from bcpy.analysis.dominators import Dominators
from bcpy.analysis.findings import Problem
from bcpy.analysis.graph import reverse_postorder
from bcpy.analysis.tokens import LOOP, token_kind, token_of
from bcpy.ir.body import Body
from bcpy.ir.symbols import CallSite
from bcpy.ir.values import Instruction, successor_graph

_DEAD_EDGES_IGNORED_SINCE = 20


class _Region:
    """The stack of live tokens, by its top. Stacks share their lower parts.

    `jump` skips outward by lengths that make any search take logarithmic time.
    """

    __slots__ = ("block", "depth", "jump", "outer")

    def __init__(self, outer: _Region | None = None, block: int = 0) -> None:
        self.block = block
        self.outer: _Region = outer or self
        self.jump: _Region = self.outer
        self.depth: int = outer.depth + 1 if outer else 0
        if outer and outer.depth - outer.jump.depth == outer.jump.depth - outer.jump.jump.depth:
            self.jump = outer.jump.jump

    def cut_to(self, depth: int) -> _Region:
        region = self
        while region.depth > depth:
            region = region.jump if region.jump.depth >= depth else region.outer
        return region

    def shared_with(self, other: _Region) -> _Region:
        one, other = self.cut_to(other.depth), other.cut_to(self.depth)
        while one is not other:
            is_near = one.jump is other.jump
            one, other = (one.outer, other.outer) if is_near else (one.jump, other.jump)
        return one


class TokenFlow:
    """As in LLVM, unreachable blocks are exempt."""

    def __init__(self, body: Body, release: float) -> None:
        self._blocks = body.blocks
        self._successors = successor_graph(body.blocks)
        self._dominators = Dominators(self._successors)
        self._cycles = Cycles(self._successors)
        self._regions: dict[object, _Region] = {}
        self._hearts: set[Cycle] = set()
        self._irreducible = {cycle for cycle in self._cycles.all if not cycle.is_reducible}
        if release < _DEAD_EDGES_IGNORED_SINCE:
            self._irreducible |= self._entered_from_dead_code()

    def problems(self) -> Iterator[Problem]:
        arriving = {0: _Region()}
        for block in reverse_postorder(self._successors):
            live = arriving[block]
            for instruction in self._blocks[block].instructions:
                token = token_of(instruction)
                if isinstance(token, Instruction) and makes_token(token):
                    live = yield from self._use(instruction.site, token, block, live)
                if token_kind(instruction.site):
                    live = self._regions[instruction] = _Region(live, block)
            for successor in self._successors[block]:
                arriving[successor] = live.shared_with(arriving.get(successor, live))

    def _entered_from_dead_code(self) -> set[Cycle]:
        """Older releases take an edge from an unreachable block for a further entry."""
        entered: set[Cycle] = set()
        for source, targets in enumerate(self._successors):
            for block in () if self._dominators.is_reachable(source) else targets:
                cycle = self._cycles.innermost(block)
                if cycle is not None and cycle.header == block:
                    cycle = cycle.parent
                while cycle is not None and cycle not in entered:
                    entered.add(cycle)
                    cycle = cycle.parent
        return entered

    def _use(
        self, call: CallSite, token: Instruction, block: int, live: _Region
    ) -> Generator[Problem, None, _Region]:
        """Using a token ends the regions that began inside its own. Returns what stays live."""
        its_token = f"its token, from instruction {token.site.index},"
        region = self._regions.get(token)
        if region is None or not self._dominators.dominates(region.block, block):
            yield token_problem(call, "token-dominance", f"{its_token} does not dominate it")
            return live
        if live.cut_to(region.depth) is not region:
            message = f"{its_token} is used after an outer token was, so regions do not nest"
            yield token_problem(call, "token-nesting", message)
            return live
        cycle = self._cycles.innermost(block)
        if cycle is None or cycle.contains(region.block):
            return region
        if token_kind(call) != LOOP:
            message = f"{its_token} is from outside its cycle, which only a loop token may bring in"
            yield token_problem(call, "token-cycle", message)
        elif complaint := self._heart_complaint(cycle, block, region.block):
            yield token_problem(call, "token-heart", complaint)
        return region

    def _heart_complaint(self, cycle: Cycle, block: int, token_block: int) -> str | None:
        if cycle.parent is not None and not cycle.parent.contains(token_block):
            return "its token is from outside an enclosing cycle, which needs a heart of its own"
        if cycle in self._irreducible or cycle.header != block:
            return "a cycle's heart must be in the only block by which it is entered"
        if cycle in self._hearts:
            return "its cycle already has a heart"
        self._hearts.add(cycle)
        return None
