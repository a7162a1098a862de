"""Spreads divergence from a target's sources through one body, and remembers each step."""

from __future__ import annotations

from typing import Any, NamedTuple

import cython

from bcpy import limits
from bcpy.analysis.uniformity.joins import ControlFlow
from bcpy.analysis.uniformity.rules import ALWAYS_UNIFORM, Rules
from bcpy.ir.values import BasicBlock, Constant, Instruction, Operation, Value, successor_graph
from bcpy_schemas import constants

JOIN, TEMPORAL, IRREDUCIBLE = "join", "temporal", "irreducible"

_ASSUMED = "the control flow is past the limit on work, so bcpy assumes the worst"
_UNDEFINED = (constants.UNDEF, constants.POISON)


class ControlCause(NamedTuple):
    """`header` is that of the cycle concerned, and `value` what is used outside that cycle."""

    kind: str
    branch: Any
    header: Any = None
    value: Any = None


class Divergence:
    """`causes` has every divergent argument and instruction of a body.

    A cause is a divergent operand, a `ControlCause`, or for a source the reason as text. What a
    cause names was found earlier, so following causes ends at a source. `is_coarse` says that the
    control flow was past the limit on work, and the worst was assumed of it.
    """

    def __init__(self, body: Any, causes: dict[Any, Any], is_coarse: bool = False) -> None:
        self.body = body
        self.causes = causes
        self.is_coarse = is_coarse

    def arguments(self) -> list[int]:
        return [each.index for each in self.body.arguments if each in self.causes]

    def instructions(self) -> list[int]:
        causes: dict[Any, Any] = self.causes
        return [index for index, each in enumerate(self.body.instructions()) if each in causes]


def propagate(body: Any, rules: Rules) -> Divergence:
    if rules.has_one_thread(body.function):
        return Divergence(body, {})
    state: _Propagation = _Propagation(body.blocks)
    for argument in body.arguments:
        if reason := rules.argument(body.function, argument.index):
            state.causes[argument] = reason
    state.sweep(body.function, rules)
    state.drain()
    is_complete = state.follow_branches()
    return Divergence(body, state.causes, not is_complete)


@cython.final
@cython.cclass
class _Propagation:
    blocks: list[Any]
    causes: dict[Any, Any]
    users: dict[Any, list[Any]]  # only those that were uniform when the sweep met them
    always_uniform: set[Any]
    pending: list[Any]
    branches: list[Any]
    numbers: dict[Any, int]
    flow: Any
    joined: set[int]
    left: set[Any]
    tangled: set[Any]

    def __init__(self, blocks: list[Any]) -> None:
        self.blocks = blocks
        self.causes, self.users, self.always_uniform = {}, {}, set()
        self.pending, self.branches = [], []

    @cython.cfunc
    def sweep(self, function: Any, rules: Any) -> cython.int:
        """Settles in one pass all that follows from operands which come earlier."""
        block: BasicBlock
        instruction: Instruction
        opcodes: frozenset[str] = rules.opcodes(function)
        for block in self.blocks:
            for instruction in block.instructions:
                cause = None
                if instruction.layout.opcode in opcodes:
                    cause = rules.verdict(function, instruction)
                    if cause is ALWAYS_UNIFORM:
                        self.always_uniform.add(instruction)
                        continue
                used: list[Any] = instruction.operands
                if instruction.bundles is not None:
                    used = instruction.uses()
                cause = cause or self.divergent_among(used)
                if cause is not None:
                    self.mark(instruction, cause)
                    continue
                for operand in used:
                    if type(operand) is Instruction:
                        self.users.setdefault(operand, []).append(instruction)
        return 0

    @cython.cfunc
    def divergent_among(self, operands: list[Any]) -> Any:
        for operand in operands:
            if isinstance(operand, Value) and operand in self.causes:
                return operand
        return None

    @cython.cfunc
    def mark(self, instruction: Instruction, cause: Any) -> cython.int:
        if instruction in self.causes or instruction in self.always_uniform:
            return 0
        self.causes[instruction] = cause
        if instruction in self.users:
            self.pending.append(instruction)
        block: Any = instruction.block
        is_last = instruction is cython.cast(BasicBlock, block).instructions[-1]
        if is_last and len(set(block.successors())) > 1:
            self.branches.append(instruction)
        return 0

    @cython.cfunc
    def drain(self) -> cython.int:
        for value in self.pending:  # grows as it goes
            for user in self.users[value]:
                self.mark(user, value)
        self.pending = []
        return 0

    def follow_branches(self) -> bool:
        """Says whether that was within the limit on work."""
        if not self.branches or not self.can_control_matter():
            return True
        self.joined, self.left, self.tangled = set(), set(), set()
        self.flow = flow = ControlFlow(successor_graph(self.blocks))
        size = sum([1 + len(block.instructions[-1].operands) for block in self.blocks])
        limit = limits.JOIN_STEP_ALLOWANCE + limits.MAX_JOIN_STEPS_PER_EDGE * size
        for branch in self.branches:  # grows as it goes
            number = self.numbers[branch.block]
            if not flow.dominators.is_reachable(number):
                continue
            if flow.steps > limit:
                self.assume_the_worst()
                return False
            self.follow(branch, number)
            self.drain()
        return True

    @cython.cfunc
    def can_control_matter(self) -> cython.bint:
        """It cannot where there is no cycle and every phi is divergent already."""
        block: BasicBlock
        self.numbers = {block: number for number, block in enumerate(self.blocks)}
        for number, block in enumerate(self.blocks):
            for successor in block.successors():
                if self.numbers[successor] <= number:
                    return True
            for phi in block.phis():
                if phi not in self.causes:
                    return True
        return False

    def follow(self, branch: Instruction, number: int) -> None:
        joins, exits = self.flow.joins(number)
        for join in joins:
            cycle = self.flow.tangled_cycle(number, join)
            if cycle is None:
                self.mark_join(join, ControlCause(JOIN, branch))
            else:
                self.mark_cycle(cycle, ControlCause(IRREDUCIBLE, branch, self.blocks[cycle.header]))
        for exit_block in dict.fromkeys(exits):
            for cycle in self.flow.cycles_left(number, exit_block):
                if cycle not in self.left:
                    self.left.add(cycle)
                    for inside in cycle.blocks:
                        self.mark_uses_outside(inside, cycle, branch)

    def mark_join(self, number: int, cause: Any) -> None:
        if number not in self.joined:
            self.joined.add(number)
            for phi in self.blocks[number].phis():
                if phi not in self.causes and _has_choice(phi):
                    self.mark(phi, cause)

    def mark_cycle(self, cycle: Any, cause: Any) -> None:
        if cycle in self.tangled:
            return
        self.tangled.add(cycle)
        for number in cycle.blocks:
            self.flow.steps += len(self.blocks[number].instructions)
            for instruction in self.blocks[number].instructions[:-1]:
                self.mark(instruction, cause)

    def mark_uses_outside(self, number: int, cycle: Any, branch: Any) -> None:
        """`branch` is `None` where the worst is assumed."""
        header = self.blocks[cycle.header]
        self.flow.steps += len(self.blocks[number].instructions)
        for value in self.blocks[number].instructions:
            for user in () if value in self.causes else self.users.get(value, ()):
                if not cycle.contains(self.numbers[user.block]):
                    cause = ControlCause(TEMPORAL, branch, header, value) if branch else _ASSUMED
                    self.mark(user, cause)

    def assume_the_worst(self) -> None:
        """As if every branch diverged, which takes linear time."""
        cycles = self.flow.cycles
        for number in range(len(self.blocks)):
            self.mark_join(number, _ASSUMED)
            if cycle := cycles.innermost(number):
                self.mark_uses_outside(number, cycle, None)
        for outermost in cycles.outermost:
            if False in [cycles.innermost(each).is_reducible for each in outermost.blocks]:
                self.mark_cycle(outermost, _ASSUMED)
        self.drain()


def _has_choice(phi: Operation) -> bool:
    """Whether it has two different values, other than itself and undefined ones."""
    values = {
        value
        for value in phi.values()
        if value is not phi and not (isinstance(value, Constant) and value.layout in _UNDEFINED)
    }
    return len(values) > 1
