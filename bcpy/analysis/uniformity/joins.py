"""Where threads that a branch has parted meet again, and which cycles they leave apart.

Each path from the branch carries a label. A block that gets two labels is a join, and passes on a
label of its own. Blocks are taken in an order where each cycle is one run that ends in its header,
so a label that reaches the header stands for the threads that go round again.
"""

from __future__ import annotations

from heapq import heappop, heappush

import cython

from bcpy.analysis.cycles import Cycle, Cycles
from bcpy.analysis.dominators import Dominators
from bcpy.analysis.graph import NONE, DepthFirstTree, lay_out_forest

_MAX_SHORTCUT = 8  # targets that a block may take over from one that it dominates


class ControlFlow:
    """A function's graph. `steps` counts the work done on it, which can grow quadratically."""

    def __init__(self, successors: list[list[int]]) -> None:
        self.successors = successors
        self.cycles = Cycles(successors)
        self.dominators = Dominators(successors)
        self.steps = 0
        self._ranks = _rank(successors, self.cycles)
        self._order = sorted(self.dominators.preorder, key=self._ranks.__getitem__)
        self._targets = list(successors)
        if all(cycle.is_reducible for cycle in self.cycles.all):
            self._take_shortcuts()

    def joins(self, branch: int) -> tuple[list[int], list[int]]:
        """The joins of a reachable block's successors, and the divergent exits of its cycles."""
        cycle = self.cycles.innermost(branch)
        walk: _Walk = _Walk(self._ranks)
        joins: list[int] = []
        exits: list[int] = []
        for successor in self.successors[branch]:
            walk.push(successor, successor)
            if cycle is not None and not cycle.contains(successor):
                exits.append(successor)
        # In an irreducible cycle, even a lone path can come round to a block that another passed.
        tangle = _irreducible_around(cycle)
        while walk.pending:
            block = self._order[heappop(walk.pending)]
            if not walk.pending and (tangle is None or not tangle.contains(block)):
                break
            walk.queued.remove(block)
            if block == branch:
                continue
            targets, found = self._targets[block], joins
            headed = self.cycles.innermost(block)
            if headed is not None and headed.header == block and headed.is_reducible:
                targets = headed.exit_blocks
                found = exits if headed.contains(branch) else joins
            self.steps += 1 + len(targets)
            label = walk.labels[block]
            for target in targets:
                if walk.push(target, label):
                    found.append(target)
        return joins, exits + self._irreducible_exits(cycle, walk.labels)

    def tangled_cycle(self, branch: int, join: int) -> Cycle | None:
        """The irreducible cycle, if any, that the branch's threads may go round out of step."""
        entered = None
        common = self.cycles.innermost(join)
        while common is not None and not common.contains(branch):
            entered, common = common, common.parent
            self.steps += 1
        if (
            common is None
            or common.is_reducible
            or self._is_above(branch, join)
            or self._is_above(common.header, join)
        ):
            return None if entered is None or entered.is_reducible else entered
        while common.parent is not None and not self._is_above(common.parent.header, join):
            common = common.parent
            self.steps += 1
        return common

    def cycles_left(self, branch: int, exit_block: int) -> list[Cycle]:
        """The cycles that threads leave at different times, given a divergent exit."""
        left = []
        cycle = self.cycles.innermost(branch)
        while cycle is not None and not cycle.contains(exit_block):
            left.append(cycle)
            cycle = cycle.parent
        self.steps += len(left)
        # LLVM goes by depth, and so stops early where the exit is in a neighbouring cycle.
        reached = self.cycles.innermost(exit_block)
        deeper = [each for each in left if reached is None or each.depth > reached.depth]
        return left[-1:] + (deeper[-1:] or left[:1])

    def _is_above(self, dominator: int, block: int) -> bool:
        return dominator != block and self.dominators.dominates(dominator, block)

    def _irreducible_exits(self, cycle: Cycle | None, labels: dict[int, int]) -> list[int]:
        exits = []
        while cycle is not None:
            self.steps += 1
            if not cycle.is_reducible:
                label, blocks = labels.get(cycle.header), cycle.exit_blocks
                exits += [block for block in blocks if labels.get(block) != label]
                self.steps += len(blocks)
            cycle = cycle.parent
        return exits

    def _take_shortcuts(self) -> None:
        """All that a block dominates gets its label, so the label can go straight past that."""
        innermost = self.cycles.innermost
        for block in reversed(self._order):
            cycle = innermost(block)
            if cycle is not None and cycle.header == block:
                continue
            pending = list(self.successors[block])
            seen, targets = set(), []
            while pending:
                target = pending.pop()
                if target in seen:
                    continue
                seen.add(target)
                beyond = self._beyond(target, cycle) if self._is_above(block, target) else None
                if beyond is None or len(beyond) > _MAX_SHORTCUT:
                    targets.append(target)
                else:
                    pending += beyond
            self._targets[block] = targets

    def _beyond(self, block: int, cycle: Cycle | None) -> list[int] | None:
        """Where a label goes on from a block of `cycle`, and `None` for one outside it."""
        own = self.cycles.innermost(block)
        if own is cycle:
            return self._targets[block]
        is_child = own is not None and own.parent is cycle and own.header == block
        return own.exit_blocks if own is not None and is_child else None


@cython.final
@cython.cclass
class _Walk:
    ranks: list[int]
    labels: dict[int, int]
    pending: list[int]
    queued: set[int]

    def __init__(self, ranks: list[int]) -> None:
        self.ranks = ranks
        self.labels, self.pending, self.queued = {}, [], set()

    @cython.cfunc
    def push(self, block: int, label: int) -> cython.bint:
        """Says whether the block had another label."""
        old = self.labels.get(block)
        if old == label:
            return False
        self.labels[block] = label if old is None else block
        if old != block and block not in self.queued:
            self.queued.add(block)
            heappush(self.pending, self.ranks[block])
        return old is not None


def _irreducible_around(cycle: Cycle | None) -> Cycle | None:
    """The outermost of an unbroken nest of irreducible cycles."""
    found = None
    while cycle is not None and not cycle.is_reducible:
        found, cycle = cycle, cycle.parent
    return found


def _rank(successors: list[list[int]], cycles: Cycles) -> list[int]:
    """Each reachable block's place in the order."""
    # The search that chose the headers meets each before the rest of its cycle.
    blocks = DepthFirstTree(successors, last_first=True).postorder[::-1]
    numbers = {block: number for number, block in enumerate(blocks)}
    parents, depths = [], []
    for block in blocks:
        cycle = cycles.innermost(block)
        if cycle is not None and cycle.header == block:
            cycle = cycle.parent
        parents.append(NONE if cycle is None else numbers[cycle.header])
        depths.append(0 if cycle is None else cycle.depth)
    starts, sizes = lay_out_forest(parents)
    ranks = [NONE] * len(successors)
    for number, block in enumerate(blocks):
        ranks[block] = starts[number] + sizes[number] - 1 - depths[number]  # its place in postorder
    return ranks
