"""A function made ready to be copied into its callers, however many there are."""

from __future__ import annotations

from typing import Any

from cython import Py_ssize_t

from bcpy.analysis import tokens
from bcpy.ir.metadata import BodyMetadata
from bcpy.ir.symbols import CallSite
from bcpy.ir.values import BasicBlock, Constant, Instruction
from bcpy.transforms.inlining.nodes import NodePlan
from bcpy_schemas import instructions as schema

DEBUG_INFO = "it has debug info"

_CONVENTION = schema.CALL.position("convention")
_OPERANDS_PER_INSTRUCTION = 32
_OBSTACLES = {
    **dict.fromkeys([schema.INDIRECTBR, schema.CALLBR], "it uses blockaddress or callbr"),
    **dict.fromkeys(
        [schema.CLEANUPRET, schema.CATCHRET, schema.CATCHSWITCH, schema.CLEANUPPAD],
        "it uses funclets",
    ),
}


class Callee:
    """`code` has each block's instructions, less the static allocas and the entry token.

    With an `obstacle`, it cannot be inlined anywhere. `open_calls` may be inlined in their turn.
    `bulk` is what its long records and cloned metadata weigh, in instructions.
    `adoption` and `needs` are filled in from the convergence and runtime modules.
    """

    def __init__(self, body: Any) -> None:
        self.body = body
        self.function = body.function
        self.obstacle: str | None = None
        self.static_allocas: list[Any] = []
        self.entry_token: Any = None
        self.adoption: Any = None
        self.needs: dict[str, Any] = {}
        self.has_dynamic_allocas = self.may_resume = False
        self.bulk = 0
        self.calls: list[Any] = []
        self.tail_calls: list[Any] = []
        self.open_calls: list[Any] = []
        self.code: list[Any] = [self._entry_code(body.blocks[0])]
        self.code += [each.instructions for each in body.blocks[1:]]
        metadata = BodyMetadata(body)
        self.nodes = NodePlan(metadata, self._inspect(), self.calls)
        for node in self.nodes.fresh.values():
            self.bulk += 1 + len(node.operands) // _OPERANDS_PER_INSTRUCTION
        if self.nodes.has_debug_info or metadata.function_attachment("dbg") is not None:
            self.obstacle = DEBUG_INFO
        elif metadata.has_unknown_records:
            self.obstacle = "it is opaque: the module holds metadata that bcpy does not know"

    def copy_into(self, entry: BasicBlock, mapping: dict[Any, Any], location: Any) -> list[Any]:
        """Copies its code, the first block's to the end of `entry`, and returns the blocks.

        `mapping` has what stands for the arguments and the like, and gains the copies.
        """
        original: Instruction
        twin: Instruction
        block: BasicBlock
        blocks: list[Any] = [entry] + [BasicBlock() for _ in range(len(self.code) - 1)]
        copies: list[Any] = []
        for source, code, block in zip(self.body.blocks, self.code, blocks, strict=True):
            mapping[source] = block
            for original in code:
                twin = mapping[original] = original.copy()
                twin.location = location
                block.instructions.append(twin)
                copies.append(twin)
        for twin in copies:
            twin.substitute(mapping)
        return blocks

    def _entry_code(self, block: BasicBlock) -> list[Any]:
        instruction: Instruction
        code = []
        for instruction in block.instructions:
            if instruction.site is not None and tokens.token_kind(instruction.site) == tokens.ENTRY:
                self.entry_token = instruction
            elif is_fixed_alloca(instruction):
                self.static_allocas.append(instruction)
            else:
                code.append(instruction)
        return code

    def _inspect(self) -> list[Any]:
        """Returns the instructions that have metadata attached."""
        block: BasicBlock
        instruction: Instruction
        alloca, resume = schema.ALLOCA, schema.RESUME
        obstacles: dict[Any, str] = _OBSTACLES
        annotated = []
        allocas = 0
        long: Py_ssize_t = _OPERANDS_PER_INSTRUCTION
        for block in self.body.blocks:
            for instruction in block.instructions:
                if instruction.location is not None or instruction.debug_records is not None:
                    self.obstacle = DEBUG_INFO
                if instruction is self.entry_token:
                    continue
                if len(instruction.operands) >= long:
                    self.bulk += len(instruction.operands) // long
                if instruction.attachments is not None:
                    annotated.append(instruction)
                if instruction.layout in obstacles:
                    self.obstacle = obstacles[instruction.layout]
                elif instruction.site is not None:
                    self._note_call(instruction)
                elif instruction.layout is alloca:
                    allocas += 1
            self.may_resume |= instruction.layout is resume
        self.has_dynamic_allocas = allocas > len(self.static_allocas)
        return annotated

    def _note_call(self, call: Instruction) -> None:
        site: CallSite = call.site
        self.calls.append(call)
        if is_tail_call(call):
            self.tail_calls.append(call)
        if site.callee is None or site.callee.body_entry >= 0:
            self.open_calls.append(call)


def is_fixed_alloca(instruction: Instruction) -> bool:
    """Whether it is part of the frame when it stands in the entry block."""
    return (
        instruction.layout is schema.ALLOCA
        and isinstance(instruction.get("size"), Constant)
        and not instruction.get("alignment") & schema.ALLOCA_INALLOCA
    )


def is_tail_call(call: Instruction) -> bool:
    return call.layout is schema.CALL and bool(call.operands[_CONVENTION] & schema.CALL_TAIL)
