"""The nest of cycles in a control-flow graph, as LLVM's `CycleInfo` defines it.

An outermost cycle is a maximal strongly connected set of reachable blocks. Its header is the block
that a depth-first search meets first, and its children are the cycles of what remains without the
header. LLVM's search takes a block's last successor first. That decides the header of a cycle with
several entries, so successors must be given in the terminator's order.
"""

from __future__ import annotations

from bisect import bisect_right

import cython

from bcpy.analysis.graph import NONE, DepthFirstTree, find_leader, lay_out_forest, predecessors


class Cycle:
    """A loop, or an irreducible region. Its blocks include those of the cycles within it."""

    __slots__ = (
        "_end",
        "_nest",
        "_start",
        "children",
        "depth",
        "header",
        "is_reducible",
        "parent",
    )

    def __init__(
        self, nest: Cycles, start: int, end: int, parent: Cycle | None, is_reducible: bool
    ) -> None:
        self._nest = nest
        self._start = start
        self._end = end
        self.header: int = nest._blocks[start]
        self.parent = parent
        self.children: list[Cycle] = []
        self.depth: int = 1 if parent is None else parent.depth + 1
        """1 for an outermost cycle."""
        self.is_reducible = is_reducible
        """Whether the header is the only entry."""

    def contains(self, block: int) -> bool:
        return self._start <= self._nest._positions[block] < self._end

    @property
    def blocks(self) -> list[int]:
        """A new list of the cycle's blocks, the header first."""
        return self._nest._blocks[self._start : self._end]

    @property
    def exit_blocks(self) -> list[int]:
        """The blocks outside that have a predecessor inside, in ascending order."""
        return self._nest._exits_of(self).copy()

    def __repr__(self) -> str:
        return f"<Cycle with header {self.header} at depth {self.depth}>"


class Cycles:
    """All the cycles of a graph."""

    __slots__ = (
        "_blocks",
        "_exits",
        "_innermost",
        "_positions",
        "_successors",
        "all",
        "outermost",
    )

    def __init__(self, successors: list[list[int]]) -> None:
        self.all: list[Cycle] = []
        """Every cycle, each before those within it."""
        self.outermost: list[Cycle] = []
        self._successors = successors
        self._innermost: list[Cycle | None] = [None] * len(successors)
        # The reachable blocks, ordered so that each cycle is one range, and each block's index.
        self._blocks: list[int] = []
        self._positions: list[int] = []
        # They can be quadratic in the size of the graph, so they wait until they are asked for.
        self._exits: dict[Cycle, list[int]] | None = None
        if not _only_leads_forward(successors):
            self._build(DepthFirstTree(successors, last_first=True))

    def innermost(self, block: int) -> Cycle | None:
        """The smallest cycle that contains the block, if any does."""
        return self._innermost[block]

    def _build(self, tree: DepthFirstTree) -> None:
        nodes: list[int] = tree.preorder
        owners, reducible = _find_headers(self._successors, tree)
        starts, sizes = lay_out_forest(owners)
        self._blocks = nodes.copy()
        self._positions = [NONE] * len(self._successors)
        number: cython.Py_ssize_t
        for number in range(len(nodes)):
            block, start, owner = nodes[number], starts[number], owners[number]
            self._blocks[start] = block
            self._positions[block] = start
            cycle = None if owner == NONE else self._innermost[nodes[owner]]
            if number in reducible:
                siblings = self.outermost if cycle is None else cycle.children
                cycle = Cycle(self, start, start + sizes[number], cycle, reducible[number])
                siblings.append(cycle)
                self.all.append(cycle)
            self._innermost[block] = cycle

    def _exits_of(self, cycle: Cycle) -> list[int]:
        if self._exits is None:
            self._exits = {each: [] for each in self.all}
            for block, sources in enumerate(predecessors(self._successors)):
                self._record_exit(self._exits, block, sources)
        return self._exits[cycle]

    def _record_exit(self, exits: dict[Cycle, list[int]], block: int, sources: list[int]) -> None:
        for source in sources:
            cycle = self._innermost[source]
            while cycle is not None and not cycle.contains(block):
                if exits[cycle][-1:] == [block]:
                    break  # so the cycles around it have the block too
                exits[cycle].append(block)
                cycle = cycle.parent


def _only_leads_forward(successors: list[list[int]]) -> bool:
    """A quick proof that there is no cycle, which holds for most functions."""
    block: cython.Py_ssize_t
    successor: cython.Py_ssize_t
    for block in range(len(successors)):
        for successor in successors[block]:
            if successor <= block:
                return False
    return True


def _find_headers(
    successors: list[list[int]], tree: DepthFirstTree
) -> tuple[list[int], dict[int, bool]]:
    """By depth-first number: each block's next header outward, and each header's reducibility.

    From the last block to the first, a target of back edges absorbs whatever reaches those edges
    within its own subtree. An edge is held back until the search arrives at a subtree that has both
    its ends, so it is followed once however many irreducible cycles it enters.
    """
    count: cython.Py_ssize_t = len(tree.preorder)
    edges, entered_from = _edges_by_common_ancestor(successors, tree)
    owners: list[int] = [NONE] * count
    leaders: list[int] = list(range(count))
    sources: list[list[int]] = [[] for _ in range(count)]
    reducible: dict[int, bool] = {}
    header: cython.Py_ssize_t
    member: cython.Py_ssize_t
    for header in range(count - 1, -1, -1):
        for source, target in edges[header]:
            sources[find_leader(leaders, target)].append(source)
        pending: list[int] = sources[header]
        if pending:
            reducible[header] = True
        while pending:
            member = find_leader(leaders, pending.pop())
            if member == header:
                continue
            owners[member] = leaders[member] = header
            pending.extend(sources[member])
            if entered_from[member] < header:
                reducible[header] = False
                entered_from[header] = min(entered_from[header], entered_from[member])
    return owners, reducible


def _edges_by_common_ancestor(
    successors: list[list[int]], tree: DepthFirstTree
) -> tuple[list[list[tuple[int, int]]], list[int]]:
    """Group the edges by their ends' nearest common ancestor, all by depth-first number.

    Also gives, for each block, the least such ancestor among the edges that lead to it.
    """
    nodes: list[int] = tree.preorder
    numbers: list[int] = tree.numbers
    parents: list[int] = tree.parents
    edges: list[list[tuple[int, int]]] = [[] for _ in nodes]
    least: list[int] = list(range(len(nodes)))
    path: list[int] = []
    source: cython.Py_ssize_t
    for source in range(len(nodes)):
        while path and path[len(path) - 1] != parents[source]:
            path.pop()
        path.append(source)
        for successor in successors[nodes[source]]:
            target = numbers[successor]
            ancestor = path[bisect_right(path, target) - 1]
            edges[ancestor].append((source, target))
            if ancestor < least[target]:
                least[target] = ancestor
    return edges, least
