"""The metadata that goes with an inlined body.

A callee's own nodes are copied, since their ids mean something else in the caller. Alias scopes,
loop ids and access groups are copied for each call: what they say holds within one call only.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from bcpy.analysis.graph import predecessors
from bcpy.ir.metadata import BodyMetadata, Node, pairs
from bcpy.ir.values import Constant, Instruction, Operation
from bcpy_schemas import plan
from bcpy_schemas.fields import Role

_SCOPED_KINDS = (
    *("alias.scope", "noalias", "llvm.loop"),
    *("llvm.access.group", "llvm.mem.parallel_loop_access"),
)
_STALE_KINDS = ("memprof", "callsite")  # they name the frames above the call
_SCOPE_DECLARATION = "llvm.experimental.noalias.scope.decl"
_ARGUMENT = plan.label("arguments", Role.RELATIVE_METADATA)
_BUNDLE_INPUT = plan.label("metadata", Role.RELATIVE_METADATA)


class NodePlan:
    """`shared` nodes are copied once for a caller, and `fresh` ones for each call.

    `users` are the instructions whose copies need their metadata changed.
    """

    def __init__(
        self, metadata: BodyMetadata, annotated: list[Instruction], calls: list[Instruction]
    ) -> None:
        self._metadata = metadata
        kinds = metadata.module.metadata.kinds
        scoped_kinds = set(map(kinds.get, _SCOPED_KINDS))
        self._stale_kinds = set(map(kinds.get, _STALE_KINDS))
        users: dict[Instruction, None] = {}
        scoped, own = [], []
        for instruction in annotated:
            for kind, node in pairs(instruction.attachments or []):
                if kind in scoped_kinds:
                    scoped.append(node)
                elif kind not in self._stale_kinds:
                    if node < metadata.first:
                        continue
                    own.append(node)
                users[instruction] = None
        for call in calls:
            if call.bundles is not None or _ARGUMENT in call.labels:
                is_scope = call.site.callee and call.site.callee.name == _SCOPE_DECLARATION
                for part, position in _operands(call):
                    (scoped if is_scope else own).append(part.operands[position])
                    users[call] = None
        self.users = list(users)
        nodes = self._reach(scoped, 0, {}) if scoped else {}
        nodes = self._reach(own, metadata.first, nodes) if own else nodes
        self.has_debug_info = any(node.is_debug_info for node in nodes.values())
        fresh = _with_identity(nodes) if nodes else set()
        self.fresh = {key: nodes[key] for key in sorted(fresh)}
        self.shared = {
            key: nodes[key] for key in sorted(nodes.keys() - fresh) if key >= metadata.first
        }

    def rewrite(self, copy: Instruction, ids: Mapping[int, int]) -> None:
        kept = [pair for pair in pairs(copy.attachments or []) if pair[0] not in self._stale_kinds]
        copy.attachments = [x for kind, node in kept for x in (kind, ids.get(node, node))] or None
        if copy.site is not None:
            for part, position in _operands(copy):
                part.operands[position] = ids.get(part.operands[position], part.operands[position])

    def _reach(self, pending: list[int], lowest: int, found: dict[int, Node]) -> dict[int, Node]:
        while pending:
            node_id = pending.pop()
            if node_id >= lowest and node_id not in found:
                found[node_id] = self._metadata.node(node_id)
                pending += found[node_id].links.values()
        return found


class NodeCopier:
    """Copies nodes into one caller."""

    def __init__(self, metadata: BodyMetadata) -> None:
        self._metadata = metadata
        self._shared_ids: dict[NodePlan, dict[int, int]] = {}

    def copy(self, nodes: NodePlan, mapping: Mapping[Any, Any]) -> None:
        """For one inlined call, whose `mapping` has the copy of each of the callee's values."""
        if nodes not in self._shared_ids:
            self._shared_ids[nodes] = self._append(nodes.shared, {}, mapping)
        ids = self._shared_ids[nodes]
        if nodes.fresh:
            ids = self._append(nodes.fresh, ids, mapping)
        for user in nodes.users:
            nodes.rewrite(mapping[user], ids)

    def _append(
        self, nodes: dict[int, Node], known: dict[int, int], mapping: Mapping[Any, Any]
    ) -> dict[int, int]:
        ids = known | {old: new for new, old in enumerate(nodes, self._metadata.count)}
        self._metadata.append([node.record(ids, mapping) for node in nodes.values()])
        return ids


def _operands(call: Instruction) -> Iterator[tuple[Operation, int]]:
    """Where a call and its bundles refer to metadata."""
    for part in (call, *(call.bundles or ())):
        for position, label in enumerate(part.labels):
            if label in (_ARGUMENT, _BUNDLE_INPUT):
                yield part, position


def _with_identity(nodes: dict[int, Node]) -> set[int]:
    """The nodes that a copy would not equal, and those that lead to them."""
    keys = list(nodes)
    numbers = {key: number for number, key in enumerate(keys)}
    links = [[numbers[x] for x in node.links.values() if x in numbers] for node in nodes.values()]
    users = predecessors(links)
    pending = [
        number
        for number, node in enumerate(nodes.values())
        if node.is_distinct
        or number in links[number]
        or any(value.is_local and not isinstance(value, Constant) for value in node.values)
    ]
    found = set()
    while pending:
        number = pending.pop()
        if keys[number] not in found:
            found.add(keys[number])
            pending += users[number]
    return found
