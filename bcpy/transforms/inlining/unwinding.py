"""Inlining through an `invoke`: what would have left the callee must reach the caller's pad."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bcpy.ir import building
from bcpy.ir.values import BasicBlock, Constant, Instruction, Value
from bcpy_schemas import constants, plan
from bcpy_schemas import instructions as schema
from bcpy_schemas.fields import Role

if TYPE_CHECKING:
    from bcpy.analysis.effects import CallEffects
    from bcpy.ir.body import Body
    from bcpy.transforms.inlining.edges import Edges

_LANDING_PADS = (schema.LANDINGPAD, schema.LANDINGPAD_OLD)
_CLAUSE_COUNT = plan.label("count", Role.NUMBER)
# LLVM's verifier lets no other intrinsic be invoked.
_INVOKABLE = (
    *("llvm.experimental.patchpoint", "llvm.experimental.gc.statepoint", "llvm.coro.resume"),
    *("llvm.coro.destroy", "llvm.wasm.throw", "llvm.wasm.rethrow"),
)


def landing_pad(block: BasicBlock) -> Instruction | None:
    for instruction in block.instructions:
        if instruction.layout is not schema.PHI:
            return instruction if instruction.layout in _LANDING_PADS else None
    return None


def pad_signature(body: Body) -> tuple[object, int] | None:
    """What all its landing pads must share: a personality, before LLVM 3.7, and a type."""
    pad = next(filter(None, map(landing_pad, body.blocks)), None)
    return None if pad is None else (without_casts(pad.get("personality")), pad.type)


def without_casts(value: Any) -> Any:
    seen = set()
    while isinstance(value, Constant) and value.layout is constants.CE_CAST and value not in seen:
        seen.add(value)
        value = value.get("value")
    return value


class Unwinding:
    """For one caller. An exception that has already landed in inlined code *rejoins* the caller
    just after its pad."""

    def __init__(self, edges: Edges, effects: CallEffects) -> None:
        self._edges = edges
        self._effects = effects
        self._rejoining: dict[BasicBlock, list[tuple[BasicBlock, BasicBlock, Value]]] = {}

    def route(
        self,
        invoke: Instruction,
        origin: BasicBlock,
        blocks: list[BasicBlock],
        leave: Callable[[BasicBlock], None] | None,
    ) -> list[BasicBlock]:
        """Returns the copied blocks, split at each call that may unwind.

        `origin` held the invoke. `leave` adds to a block what must run as control leaves the copy.
        """
        target: BasicBlock = invoke.get("unwind")
        outer = landing_pad(target)
        unwind = BasicBlock() if leave else target
        result: list[BasicBlock] = []
        throwing: list[BasicBlock] = []
        landed: list[tuple[BasicBlock, Value]] = []
        for block in blocks:
            if outer is not None and (inner := landing_pad(block)) is not None:
                _add_clauses(inner, outer)
            pieces = self._split(block, unwind)
            result += pieces
            throwing += pieces[:-1]
            if pieces[-1].terminator.layout is schema.RESUME:
                landed.append((pieces[-1], pieces[-1].instructions.pop().operands[0]))
        if outer is not None and unwind is not target and throwing:
            unwind.instructions.append(outer.copy())
            result.append(unwind)
            landed.append((unwind, unwind.instructions[0]))
            throwing = []
        self._edges.replace(target, origin, throwing)
        for block, exception in landed:
            if leave:
                leave(block)
            self._rejoining.setdefault(target, []).append((origin, block, exception))
        return result

    def finish(self, blocks: list[BasicBlock]) -> list[BasicBlock]:
        """Settles the caller's edges, and returns its blocks, split where exceptions rejoin."""
        values = {
            phi: {block: value for value, block in building.incoming(phi)}
            for target in self._rejoining
            for phi in target.phis()
        }
        self._edges.apply()
        if not self._rejoining:
            return blocks
        rests = {target: self._rejoin(target, values) for target in self._rejoining}
        for target, rest in rests.items():
            self._edges.move(target, rest)
        self._edges.apply()
        return [x for block in blocks for x in (block, rests.get(block)) if x is not None]

    def _split(self, block: BasicBlock, unwind: BasicBlock) -> list[BasicBlock]:
        pieces = [block]
        originals, block.instructions = block.instructions, []
        for instruction in originals:
            pieces[-1].instructions.append(instruction)
            if instruction.layout is schema.CALL and self._may_unwind(instruction.site):
                pieces.append(BasicBlock())
                building.change_to_invoke(instruction, pieces[-1], unwind)
        if len(pieces) > 1:
            self._edges.move(block, pieces[-1])
        return pieces

    def _may_unwind(self, site: Any) -> bool:
        if site.asm is not None and not site.asm.can_unwind:
            return False
        if site.callee and site.callee.is_intrinsic and not site.callee.name.startswith(_INVOKABLE):
            return False
        return not self._effects.of_call(site).is_nounwind

    def _rejoin(self, target: BasicBlock, values: dict[Instruction, dict[Any, Any]]) -> BasicBlock:
        """The phis and the pad are replaced by copies, and become the phis of the rest."""
        sources = self._rejoining[target]
        head = target.instructions[: len(target.phis()) + 1]
        copies = [each.copy() for each in head]
        rest = BasicBlock()
        rest.instructions, target.instructions = target.instructions, [*copies]
        for old, copy in zip(head, copies, strict=True):
            by_origin = values.get(old)
            entries = [
                (exception if by_origin is None else by_origin.get(origin, copy), block)
                for origin, block, exception in sources
            ]
            building.set_incoming(old, [(copy, target), *entries])
            old.attachments = None
        for block in (target, *(block for _, block, _ in sources)):
            block.instructions.append(building.branch(rest))
        return rest


def _add_clauses(inner: Instruction, outer: Instruction) -> None:
    """The unwinder looks at a frame once, so the inner pad must also stop for the outer's sake."""
    at = inner.labels.index(_CLAUSE_COUNT)
    outer_at = outer.labels.index(_CLAUSE_COUNT)
    inner.operands[at] += outer.operands[outer_at]
    inner.operands += outer.operands[outer_at + 1 :]
    inner.labels += outer.labels[outer_at + 1 :]
    inner.set("is_cleanup", inner.get("is_cleanup") | outer.get("is_cleanup"))
