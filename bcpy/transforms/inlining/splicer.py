"""Replaces calls in one caller by copies of their callees, in one pass over its blocks."""

from __future__ import annotations

from functools import partial
from typing import Any

from bcpy.analysis import tokens
from bcpy.ir import building
from bcpy.ir.metadata import BodyMetadata
from bcpy.ir.values import NO_TYPE, BasicBlock, Instruction, Operation, Value
from bcpy.transforms.inlining.callee import is_fixed_alloca, is_tail_call
from bcpy.transforms.inlining.edges import Edges
from bcpy.transforms.inlining.nodes import NodeCopier
from bcpy.transforms.inlining.unwinding import Unwinding
from bcpy_schemas import instructions as schema

_CONVENTION = schema.CALL.position("convention")


class Splicer:
    """A callee's first block continues the block of the call, and what follows the call continues
    its one returning block. So a chain of wrappers leaves nothing behind.

    `exposed` has, for each inlined site, the copied calls that may be inlined in their turn.
    """

    def __init__(self, body: Any, effects: Any, intrinsics: Any, copies: Any) -> None:
        self.body = body
        self.intrinsics = intrinsics
        self.copies = copies
        self.metadata = BodyMetadata(body)
        self.copier = NodeCopier(self.metadata)
        self.edges = Edges()
        self.unwinding = Unwinding(self.edges, effects)
        self.default_location = _line_zero(self.metadata)
        self.blocks: list[Any] = []
        self.allocas: list[Any] = []
        self.results: dict[Any, Any] = {}
        self.debug_records: list[Any] = []
        self.exposed: dict[Any, list[Any]] = {}

    def run(self, chosen: dict[Any, Any]) -> None:
        """`chosen` gives the callee of each site to inline."""
        block: BasicBlock
        instruction: Instruction
        originals = self.body.blocks
        for block in originals:
            self.blocks.append(block)
            for instruction in block.instructions:
                if instruction.site is not None and instruction.site in chosen:
                    self._keep_before(block, instruction)
                    self._rebuild(block, chosen)
                    break
        self._finish(originals)

    def _keep_before(self, block: BasicBlock, call: Instruction) -> None:
        """Moves ahead of a block's first inlined call what has a meaning only in that block."""
        instruction: Instruction
        position = block.instructions.index(call)
        is_entry = block is self.body.blocks[0]
        pinned = [
            instruction
            for instruction in block.instructions[position + 1 :]
            if (is_entry and is_fixed_alloca(instruction))
            or (instruction.site is not None and _is_pinned(instruction.site))
        ]
        if pinned:
            self.body.remove(pinned)
            block.instructions[position:position] = pinned
            for instruction in pinned:
                instruction.debug_records = None

    def _rebuild(self, block: BasicBlock, chosen: dict[Any, Any]) -> None:
        instruction: Instruction
        current: BasicBlock = block
        originals, block.instructions = block.instructions, []
        for instruction in originals:
            callee = None if instruction.site is None else chosen.get(instruction.site)
            if callee is None:
                current.instructions.append(instruction)
                continue
            if instruction.debug_records:
                place = (current, len(current.instructions), instruction.debug_records)
                self.debug_records.append(place)
            current = self._inline(instruction, callee, block, current)
        if current is not block:
            self.edges.move(block, current)

    def _inline(
        self, call: Instruction, callee: Any, origin: BasicBlock, current: BasicBlock
    ) -> BasicBlock:
        """Returns the block in which the caller goes on."""
        location = call.location or self.default_location
        is_invoke = call.layout is schema.INVOKE
        mapping = self._enter(call, callee, current)
        leave = None
        if callee.has_dynamic_allocas:
            save, restore = self.intrinsics.stack
            level = self.body.append(current, self.body.call(save, []))
            leave = partial(self._restore_stack, restore, level)
        # Only the callee's own calls may become invokes, so they get a block to themselves.
        entry = BasicBlock() if is_invoke else current
        if is_invoke:
            current.instructions.append(building.branch(entry))
        blocks = callee.copy_into(entry, mapping, location)
        self._adapt(call, callee, mapping)
        if is_invoke:
            blocks = self.unwinding.route(call, origin, blocks, leave)
        current = self._join(call, blocks, current, leave)
        if is_invoke:
            current.instructions.append(building.branch(call.get("target")))
        return current

    def _enter(self, call: Instruction, callee: Any, current: BasicBlock) -> dict[Any, Any]:
        """What stands for the callee's arguments, entry token and static allocas."""
        alloca: Instruction
        arguments = call.get_all("arguments")
        for copy in self.copies.of(call.site):
            source = arguments[copy.position]
            slot, arguments[copy.position] = copy.make(self.body, source, current.instructions)
            self.allocas.append(slot)
        mapping = dict(zip(callee.body.arguments, arguments, strict=False))
        if callee.entry_token is not None and (token := tokens.token_of(call)) is not None:
            mapping[callee.entry_token] = token
        for alloca in callee.static_allocas:
            mapping[alloca] = alloca.copy()
            self.allocas.append(mapping[alloca])
        return mapping

    def _adapt(self, call: Instruction, callee: Any, mapping: dict[Any, Any]) -> None:
        twin: Instruction
        if callee.nodes.users:
            self.copier.copy(callee.nodes, mapping)
        # `tail` promises that the callee leaves the frame alone, which is now the caller's too.
        if callee.tail_calls and not is_tail_call(call):
            for original in callee.tail_calls:
                twin = mapping[original]
                twin.operands[_CONVENTION] &= ~schema.CALL_TAIL
        if callee.open_calls:
            self.exposed[call.site] = [mapping[each].site for each in callee.open_calls]
        if call.site.has_token and callee.adoption is not None:
            callee.adoption.apply(self.body, tokens.token_of(call), mapping, self.intrinsics)
        if call.site.has_other_bundles:
            self._prepend_state(call, [mapping[each] for each in callee.calls])

    def _prepend_state(self, call: Instruction, copies: list[Any]) -> None:
        """A `deopt` bundle describes every frame, the outermost first."""
        tags = self.body.module.bundle_tags
        for outer in call.bundles or ():
            tag = outer.get("tag")
            for inner in [each for copy in copies for each in copy.bundles or ()]:
                if inner.get("tag") == tag and tags[tag] == "deopt":
                    inner.operands = outer.operands + inner.operands[1:]
                    inner.labels = outer.labels + inner.labels[1:]

    def _join(
        self, call: Instruction, blocks: list[Any], current: BasicBlock, leave: Any
    ) -> BasicBlock:
        """Takes out the returns, places the blocks, and gives the one that follows them."""
        block: BasicBlock
        exits: list[Any] = []
        values: list[Any] = []
        for block in blocks:
            if block.instructions and block.instructions[-1].layout is schema.RET:
                exits.append(block)
                values.append(block.instructions.pop().get("value"))
                if leave is not None:
                    leave(block)
        following: BasicBlock = exits[0] if len(exits) == 1 else BasicBlock()
        # It goes last, since debug records cannot refer to a value that is stored after them.
        self.blocks += [
            block for block in blocks if block is not current and block is not following
        ]
        if following is not current:
            self.blocks.append(following)
        if len(exits) > 1:
            for block in exits:
                block.instructions.append(building.branch(following))
        if call.type != NO_TYPE:
            self.results[call] = self._result(call.type, values, exits, following)
        return following

    def _result(
        self, type_id: int, values: list[Any], exits: list[Any], following: BasicBlock
    ) -> Any:
        if not values or None in values:
            return self.body.poison(type_id)
        if len(values) == 1:
            return values[0]
        return self.body.append(following, building.phi(type_id, zip(values, exits, strict=True)))

    def _restore_stack(self, restore: Any, level: Value, block: BasicBlock) -> None:
        self.body.append(block, self.body.call(restore, [level]))

    def _finish(self, originals: list[Any]) -> None:
        body = self.body
        for block, position, records in reversed(self.debug_records):
            holder = block.instructions[position]
            holder.debug_records = records + (holder.debug_records or [])
        body.blocks = self.unwinding.finish(self.blocks)
        if body.function in body.module.bodies.block_address_taken:
            # A block's address is its index.
            body.blocks = list(dict.fromkeys(originals + body.blocks))
        entry = body.blocks[0].instructions
        # LLVM 17 wants an entry token first in its block.
        position = int(tokens.token_kind(entry[0].site) == tokens.ENTRY)
        entry[position:position] = self.allocas
        self._drop_empty_phis()
        body.replace_uses(self._final_results())

    def _drop_empty_phis(self) -> None:
        """Older verifiers reject one, even in a block that nothing leads to."""
        block: BasicBlock
        for block in self.body.blocks if self.edges.has_emptied else ():
            phis = block.phis()
            if phis and not building.incoming(phis[0]):
                self.results.update({each: self.body.poison(each.type) for each in phis})
                del block.instructions[: len(phis)]

    def _final_results(self) -> dict[Any, Any]:
        """A call may return what another did, and in unreachable code even its own result."""
        results = self.results
        final: dict[Any, Any] = {}
        for call, value in results.items():
            path = {call}
            while value in results and value not in final and value not in path:
                path.add(value)
                value = results[value]
            value = self.body.poison(call.type) if value in path else final.get(value, value)
            for each in path:
                final[each] = value
        return final


def _is_pinned(site: Any) -> bool:
    """A token's place says which threads it stands for, and escaped allocas are the frame's."""
    name = "" if site.callee is None else site.callee.name
    return name in (tokens.ENTRY, tokens.LOOP, "llvm.localescape")


def _line_zero(metadata: Any) -> Any:
    """In a function with debug info, a call to another such function must have a location."""
    scope = metadata.function_attachment("dbg")
    if scope is None:
        return None
    return Operation.create(schema.DEBUG_LOC, line=0, column=0, scope=scope + 1, inlined_at=0)
