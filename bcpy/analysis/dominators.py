"""Dominators: which nodes lie on every path from the entry to another."""

from __future__ import annotations

import cython

from bcpy.analysis.graph import NONE, DepthFirstTree, lay_out_forest


class Dominators:
    """The dominator tree of a graph."""

    __slots__ = ("_ends", "_starts", "immediate", "preorder")

    def __init__(self, successors: list[list[int]]) -> None:
        count: cython.Py_ssize_t = len(successors)
        self.immediate: list[int] = [NONE] * count
        """Each node's immediate dominator. The entry and unreachable nodes have NONE."""
        self.preorder: list[int] = [0]
        """The reachable nodes, each followed directly by all the others that it dominates."""
        # The range of `preorder` that each node dominates.
        self._starts: list[int] = [NONE] * count
        self._ends: list[int] = [NONE] * count
        if count == 1:  # as most functions are
            self._starts[0], self._ends[0] = 0, 1
        else:
            self._build(successors)

    def _build(self, successors: list[list[int]]) -> None:
        tree = DepthFirstTree(successors)
        nodes: list[int] = tree.preorder
        dominators: list[int] = _immediate_dominators(successors, tree)
        starts, sizes = lay_out_forest(dominators)
        self.preorder = nodes.copy()
        number: cython.Py_ssize_t
        for number in range(len(nodes)):
            node, start = nodes[number], starts[number]
            self.preorder[start] = node
            self._starts[node] = start
            self._ends[node] = start + sizes[number]
            if number:
                self.immediate[node] = nodes[dominators[number]]

    def is_reachable(self, node: int) -> bool:
        return self._starts[node] != NONE

    def dominates(self, dominator: int, node: int) -> bool:
        """Whether every path to `node` passes `dominator`.

        So a node dominates itself and, as in LLVM, anything dominates an unreachable node.
        """
        position = self._starts[node]
        return position == NONE or self._starts[dominator] <= position < self._ends[dominator]


def _immediate_dominators(successors: list[list[int]], tree: DepthFirstTree) -> list[int]:
    """Lengauer and Tarjan's algorithm with path compression, on depth-first numbers."""
    parents: list[int] = tree.parents
    count: cython.Py_ssize_t = len(parents)
    sources: list[list[int]] = _numbered_predecessors(successors, tree)
    semidominators: list[int] = list(range(count))
    ancestors: list[int] = [NONE] * count
    labels: list[int] = list(range(count))
    # For each node, those that it semidominates and whose dominator is not yet chosen.
    waiting: list[list[int]] = [[] for _ in range(count)]
    dominators: list[int] = [NONE] * count
    node: cython.Py_ssize_t
    other: cython.Py_ssize_t
    best: cython.Py_ssize_t
    for node in range(count - 1, 0, -1):
        for other in sources[node]:
            best = other if other <= node else _evaluate(other, ancestors, labels, semidominators)
            if semidominators[best] < semidominators[node]:
                semidominators[node] = semidominators[best]
        waiting[semidominators[node]].append(node)
        parent = ancestors[node] = parents[node]
        while waiting[parent]:
            other = waiting[parent].pop()
            best = _evaluate(other, ancestors, labels, semidominators)
            dominators[other] = best if semidominators[best] < parent else parent
    for node in range(1, count):
        if dominators[node] != semidominators[node]:
            dominators[node] = dominators[dominators[node]]
    return dominators


@cython.cfunc
def _evaluate(
    node: cython.Py_ssize_t, ancestors: list[int], labels: list[int], semidominators: list[int]
) -> cython.Py_ssize_t:
    """The node with the least semidominator on the linked path from `node` up to below its root."""
    if ancestors[ancestors[node]] == NONE:
        return labels[node]
    path: list[int] = []
    above: cython.Py_ssize_t = node
    below: cython.Py_ssize_t
    while ancestors[ancestors[above]] != NONE:
        path.append(above)
        above = ancestors[above]
    while path:
        below = path.pop()
        if semidominators[labels[above]] < semidominators[labels[below]]:
            labels[below] = labels[above]
        ancestors[below] = ancestors[above]
        above = below
    return labels[node]


def _numbered_predecessors(successors: list[list[int]], tree: DepthFirstTree) -> list[list[int]]:
    nodes: list[int] = tree.preorder
    numbers: list[int] = tree.numbers
    sources: list[list[int]] = [[] for _ in nodes]
    number: cython.Py_ssize_t
    for number in range(len(nodes)):
        for successor in successors[nodes[number]]:
            sources[numbers[successor]].append(number)
    return sources
