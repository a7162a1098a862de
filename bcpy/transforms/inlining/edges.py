"""Keeps phis in step with the control flow that inlining changes."""

from __future__ import annotations

from bcpy.ir.building import incoming, set_incoming
from bcpy.ir.values import BasicBlock
from bcpy_schemas.instructions import PHI


class Edges:
    """Changes are gathered first, so that a phi of many entries is rewritten once."""

    def __init__(self) -> None:
        self._changes: dict[BasicBlock, dict[BasicBlock, list[BasicBlock]]] = {}
        self.has_emptied = False
        """Whether some phi was left with no entry."""

    def replace(self, target: BasicBlock, old: BasicBlock, new: list[BasicBlock]) -> None:
        """The edge from `old` to `target` has become an edge from each of `new`."""
        self._changes.setdefault(target, {})[old] = new

    def move(self, old: BasicBlock, new: BasicBlock) -> None:
        """The terminator of `old` has moved to `new`."""
        for target in new.successors():
            if target.instructions and target.instructions[0].layout is PHI:
                self.replace(target, old, [new])

    def apply(self) -> None:
        for target, changes in self._changes.items():
            for phi in target.phis():
                entries = [(v, new) for v, old in incoming(phi) for new in changes.get(old, (old,))]
                set_incoming(phi, entries)
                self.has_emptied |= not entries
        self._changes = {}
