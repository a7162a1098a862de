"""Searches of directed graphs.

A graph is a list that gives each node's successors. Nodes are its indices, and node 0 is the entry.
Nothing here recurses, since a file decides how long a path is.
"""

from __future__ import annotations

import cython

NONE = -1
"""Stands where there is no node, or no number for a node."""


def predecessors(successors: list[list[int]]) -> list[list[int]]:
    """The graph with its edges reversed. Repeated edges and unreachable nodes are kept."""
    node: cython.Py_ssize_t
    result: list[list[int]] = [[] for _ in successors]
    for node in range(len(successors)):
        for successor in successors[node]:
            result[successor].append(node)
    return result


class DepthFirstTree:
    """A depth-first search from the entry. A node's *number* is its index in `preorder`."""

    __slots__ = ("numbers", "parents", "postorder", "preorder")

    def __init__(self, successors: list[list[int]], last_first: bool = False) -> None:
        """Follow each node's edges in order, or in reverse order if `last_first`."""
        numbers: list[int] = [NONE] * len(successors)
        preorder: list[int] = []
        postorder: list[int] = []
        parents: list[int] = []
        # Below a node's successors lies its complement, which marks the end of its subtree.
        stack: list[int] = [0] if successors else []
        current: cython.Py_ssize_t = NONE
        node: cython.Py_ssize_t
        while stack:
            node = stack.pop()
            if node < 0:
                postorder.append(~node)
                current = parents[current]
            elif numbers[node] == NONE:
                parents.append(current)
                current = len(preorder)
                numbers[node] = current
                preorder.append(node)
                stack.append(~node)
                stack.extend(successors[node] if last_first else successors[node][::-1])
        self.preorder = preorder
        self.postorder = postorder
        self.numbers = numbers
        """Each node's number, or NONE if it is unreachable."""
        self.parents = parents
        """For each number, the number of its parent, or NONE for the entry."""


def reverse_postorder(successors: list[list[int]]) -> list[int]:
    """The reachable nodes, each before its successors except along an edge that closes a cycle."""
    return DepthFirstTree(successors).postorder[::-1]


def lay_out_forest(parents: list[int]) -> tuple[list[int], list[int]]:
    """Each node's index in a preorder of a forest, and the size of its subtree.

    A subtree is then one range of indices. A root's parent is NONE, and every other node must be
    greater than its parent.
    """
    count: cython.Py_ssize_t = len(parents)
    node: cython.Py_ssize_t
    parent: cython.Py_ssize_t
    # The extra last element stands for a parent of all the roots.
    sizes: list[int] = [1] * (count + 1)
    for node in range(count - 1, -1, -1):
        parent = parents[node]
        sizes[parent if parent >= 0 else count] += sizes[node]
    starts: list[int] = []
    next_free: list[int] = [0] * (count + 1)
    for node in range(count):
        parent = parents[node] if parents[node] >= 0 else count
        starts.append(next_free[parent])
        next_free[node] = next_free[parent] + 1
        next_free[parent] += sizes[node]
    sizes.pop()
    return starts, sizes


def find_leader(leaders: list[int], node: cython.Py_ssize_t) -> int:
    """Follows `leaders` to the node that leads itself, and shortens the way for the next time."""
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


def strongly_connected_components(successors: list[list[int]]) -> list[list[int]]:
    """The components of all nodes, reachable or not, each after every other that it reaches."""
    # Kosaraju's algorithm. An added entry that leads everywhere makes one search cover the graph.
    count: cython.Py_ssize_t = len(successors)
    reversed_graph: list[list[int]] = [list(range(1, count + 1))]
    for sources in predecessors(successors):
        reversed_graph.append([source + 1 for source in sources])
    placed: list[bool] = [False] * count
    components: list[list[int]] = []
    for shifted in reverse_postorder(reversed_graph)[1:]:
        if not placed[shifted - 1]:
            components.append(_claim_reachable(successors, shifted - 1, placed))
    return components


def _claim_reachable(successors: list[list[int]], root: int, placed: list[bool]) -> list[int]:
    placed[root] = True
    nodes: list[int] = [root]
    for node in nodes:  # grows as it goes
        for successor in successors[node]:
            if not placed[successor]:
                placed[successor] = True
                nodes.append(successor)
    return nodes
