"""Convergence regions: a token's region is the code from which a use of it can still be reached."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.dominators import Dominators
from bcpy.analysis.graph import find_leader, predecessors
from bcpy.analysis.tokens import token_kind, token_of

if TYPE_CHECKING:
    from bcpy.ir.values import BasicBlock, Instruction

_NO_TOKEN = -1


class TokenRegions:
    """`innermost` gives the token of the innermost region just before an instruction, if any.

    `blocks` gives the index of each token's block. Unreachable code is in no region.

    Blocks are cut into *stretches* after each token, so that a region starts where a stretch does.
    Tokens are numbered in dominator order, which gives the inner of two regions the higher number.
    """

    def __init__(self, blocks: list[BasicBlock], successors: list[list[int]]) -> None:
        self.innermost: dict[Instruction, Instruction] = {}
        self.blocks: dict[Instruction, int] = {}
        self._stretches: list[list[Instruction]] = []
        self._sources: list[list[int]] = []
        self._starts: list[int] = []
        self._cut(blocks, successors)
        tokens = list(self.blocks)
        numbers: dict[object, int] = {token: number for number, token in enumerate(tokens)}
        used = [[numbers.get(token_of(each), _NO_TOKEN) for each in run] for run in self._stretches]
        for run, uses, live in zip(self._stretches, used, self._live_at_ends(used), strict=True):
            for instruction, token in zip(reversed(run), reversed(uses), strict=True):
                live = max(live, token)
                if live != _NO_TOKEN:
                    self.innermost[instruction] = tokens[live]

    def _cut(self, blocks: list[BasicBlock], successors: list[list[int]]) -> None:
        first, last = {}, {}
        for number in Dominators(successors).preorder:
            first[number] = self._add_stretch([])
            for instruction in blocks[number].instructions:
                self._stretches[-1].append(instruction)
                if token_kind(instruction.site):
                    self.blocks[instruction] = number
                    self._starts.append(self._add_stretch([len(self._stretches) - 1]))
            last[number] = len(self._stretches) - 1
        for number, sources in enumerate(predecessors(successors)):
            if number in first:
                self._sources[first[number]] = [last[each] for each in sources if each in last]

    def _add_stretch(self, sources: list[int]) -> int:
        self._stretches.append([])
        self._sources.append(sources)
        return len(self._stretches) - 1

    def _live_at_ends(self, used: list[list[int]]) -> list[int]:
        """Walks back from each token's uses, inner tokens first, and leaps the regions it meets."""
        users: list[list[int]] = [[] for _ in self._starts]
        for stretch, tokens in enumerate(used):
            for token in set(tokens) - {_NO_TOKEN}:
                users[token].append(stretch)
        live = [_NO_TOKEN] * len(used)
        enclosing = list(range(len(users)))
        for token in reversed(range(len(users))):
            for stretch in users[token]:  # grows as it goes
                for source in self._sources[stretch] if stretch != self._starts[token] else ():
                    if live[source] == _NO_TOKEN:
                        live[source] = token
                        users[token].append(source)
                    elif (inner := find_leader(enclosing, live[source])) != token:
                        enclosing[inner] = token
                        users[token].append(self._starts[inner])
        return live
