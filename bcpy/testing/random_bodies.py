"""Writes a random body: statements in branches, switches and loops, with or without tokens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bcpy.attributes.validity import BODY_DEPENDENT
from bcpy.ir.values import NO_TYPE, Instruction, Value
from bcpy.testing import operations
from bcpy.testing.blocks import BlockBuilder
from bcpy.testing.builder import FunctionBuilder
from bcpy.testing.choices import Choices
from bcpy.testing.random_attributes import add_random_attributes
from bcpy_schemas.instructions import FLOAT_PREDICATES, INTEGER_PREDICATES

NUMBERS = ("i32", "i64", "i8", "float", "double")
RECORD = "{ i32, [4 x float] }"

_MAX_DEPTH = 2
_STATEMENTS = (7, 3, 2)  # at most, by depth
_CASTS = (
    *(("zext", "i32", "i64"), ("sext", "i8", "i32"), ("trunc", "i64", "i8")),
    *(("sitofp", "i32", "float"), ("fptoui", "double", "i64"), ("fpext", "float", "double")),
    *(("bitcast", "float", "i32"), ("ptrtoint", "ptr", "i64"), ("zext", "i1", "i32")),
)
# `convergent` decides whether a call needs a token, so it is not left to chance.
_NOT_ON_CALLS = BODY_DEPENDENT | {"convergent"}


class _Scope(NamedTuple):
    """Where the next instruction goes, and what it may use.

    Convergence regions nest, so `tokens` is a stack: using one ends those above it. A token from
    outside the innermost cycle is not on it.
    """

    block: BlockBuilder
    values: list[Value]
    tokens: list[Value]

    def at(self, block: BlockBuilder) -> _Scope:
        return _Scope(block, list(self.values), list(self.tokens))


class RandomBody:
    """With `has_tokens` every convergent call gets a token, and otherwise none does."""

    def __init__(
        self,
        choices: Choices,
        function: FunctionBuilder,
        callees: Sequence[FunctionBuilder],
        has_tokens: bool,
    ) -> None:
        self.choices = choices
        self.function = function
        self.module = function.builder
        self.draft = function.builder.draft
        self.callees = callees
        self.has_tokens = has_tokens
        self.depth = 0
        variables = [symbol.value for symbol in self.module.variables]
        self.scope = _Scope(function.block(), [*variables, *function.arguments], [])

    def write(self, last_callee: FunctionBuilder | None = None) -> None:
        if self.has_tokens and "convergent" in self.function.attributes:
            self.scope.tokens.append(self.block.entry_token())
        self._statements()
        if last_callee is not None:
            self._call_to(last_callee)
        self._return()

    @property
    def block(self) -> BlockBuilder:
        return self.scope.block

    def _statements(self) -> None:
        kinds: list[Callable[[], object]] = [self._arithmetic, self._call, self._call, self._call]
        kinds += [self._cast, self._select, self._load, self._store, self._stack_slot, self._other]
        if self.has_tokens:
            kinds += [self._anchor, self._call]
        if self.depth < _MAX_DEPTH:
            kinds += [self._branches, self._loop, self._loop, self._unusual_control]
        most = _STATEMENTS[self.depth]
        self.depth += 1
        self.choices.some(most, lambda: self.choices.pick(kinds)(), 60)
        self.depth -= 1

    def _operand(self, type: str | int) -> Value:
        """The latest value of a type is the likeliest, and a constant stands in for none."""
        type_id = self.draft.type(type)
        known = [value for value in reversed(self.scope.values) if value.type == type_id]
        if known and not self.choices.chance(15):
            return known[self.choices.bits(3) % len(known)]
        facts = self.draft.facts(type_id)
        if facts.category == "integer":
            return self.module.constant(type_id, self.choices.bits(min(facts.width, 32)))
        if facts.category == "float":
            return self.module.constant(type_id, self.choices.bits(8) / 4)
        return self.module.constant(type_id, "null")

    def _keep(self, instruction: Instruction) -> None:
        if instruction.type != NO_TYPE:
            self.scope.values.append(instruction)

    def _arithmetic(self) -> None:
        type = self.choices.pick(NUMBERS)
        names = operations.INTEGER_ARITHMETIC if type[0] == "i" else operations.FLOAT_ARITHMETIC
        operation = self.choices.pick(list(names))
        self._keep(self.block.binary(operation, self._operand(type), self._operand(type)))

    def _condition(self) -> Value:
        type = self.choices.pick(("i32", "i32", "i64", "float"))
        names = INTEGER_PREDICATES if type[0] == "i" else FLOAT_PREDICATES
        predicate = self.choices.pick(list(names))
        return self.block.compare(predicate, self._operand(type), self._operand(type))

    def _cast(self) -> None:
        operation, source, target = self.choices.pick(_CASTS)
        self._keep(self.block.cast(operation, self._operand(source), target))

    def _select(self) -> None:
        type = self.choices.pick(NUMBERS)
        self._keep(self.block.select(self._condition(), self._operand(type), self._operand(type)))

    def _address(self) -> Value:
        values = self.scope.values
        known = [each for each in values if self.draft.facts(each.type).category == "pointer"]
        pointer = self.choices.pick(known) if known else self.block.alloca(RECORD)
        if self.choices.chance(30):
            return self.block.getelementptr(RECORD, pointer, 0, 1, self._operand("i64"))
        return pointer

    def _load(self) -> None:
        type, is_volatile = self.choices.pick(NUMBERS), self.choices.chance(15)
        self._keep(self.block.load(type, self._address(), volatile=is_volatile))

    def _store(self) -> None:
        value = self._operand(self.choices.pick(NUMBERS))
        self.block.store(value, self._address(), align=1 << self.choices.below(3))

    def _stack_slot(self) -> None:
        self._keep(self.block.alloca(self.choices.pick((*NUMBERS, RECORD))))

    def _call(self, is_indirect: bool = False) -> None:
        if self.callees:
            self._call_to(self.choices.pick(self.callees), is_indirect)

    def _call_to(self, callee: FunctionBuilder, is_indirect: bool = False) -> None:
        arguments = [self._operand(each) for each in callee.parameter_types]
        if self.draft.types.fields(callee.value_type).is_vararg:
            arguments += self.choices.some(2, lambda: self._operand(self.choices.pick(NUMBERS)))
        if is_indirect and not callee.is_intrinsic:
            other = self.module.constant(callee.type, "null")
            pointer = self.block.select(self._condition(), callee, other)
            self._keep(self.block.call(pointer, *arguments, type=callee.value_type))
            return
        is_convergent = "convergent" in callee.attributes
        token = self._token() if is_convergent and self.has_tokens else None
        has_bundle = not callee.is_intrinsic and self.choices.chance(5)
        bundles = {"note": [self._operand("i32")]} if has_bundle else None
        call = self.block.call(callee, *arguments, token=token, bundles=bundles)
        if is_convergent and self.choices.chance(50):
            call.site.attributes.add("convergent")
        if self.choices.chance(40):
            lacking = set() if "speculatable" in callee.attributes else {"speculatable"}
            add_random_attributes(self.choices, self.draft, call.site, _NOT_ON_CALLS | lacking)
        self._keep(call)

    def _other(self) -> None:
        """A call through a pointer, or to inline assembly."""
        if self.choices.chance(50):
            self._call(is_indirect=True)
            return
        assembly = self.module.inline_assembly("void (i32*)", "; touch $0", "=*m")
        call = self.block.call(assembly, self._operand("i32*"))
        call.site.params[0].attributes.add("elementtype(i32)")

    def _anchor(self) -> None:
        self.scope.tokens.append(self.block.anchor_token())

    def _token(self) -> Value:
        tokens = self.scope.tokens
        if not tokens:
            self._anchor()
        del tokens[len(tokens) - self.choices.below(len(tokens)) :]
        return tokens[-1]

    def _return(self) -> None:
        result = self.draft.types.result(self.function.value_type)
        self.block.ret(None if self.draft.types.is_void(result) else self._operand(result))

    def _branches(self) -> None:
        """An `if` or a `switch`, whose arms meet in a phi."""
        before = self.scope
        arms = [self.function.block() for _ in range(2 + self.choices.chance(25))]
        if len(arms) == 2:
            self.block.branch(self._condition(), *arms)
        else:
            self.block.switch(self._operand("i32"), arms[0], dict(enumerate(arms[1:])))
        type = self.choices.pick(NUMBERS)
        incoming: dict[BlockBuilder, Value] = {}
        tokens = before.tokens
        for arm in arms:
            self.scope = before.at(arm)
            self._statements()
            incoming[self.block] = self._operand(type)
            tokens = [token for token in tokens if token in self.scope.tokens]
        join = self.function.block()
        for block in incoming:
            block.jump(join)
        self.scope = _Scope(join, [*before.values, join.phi(type, incoming)], tokens)

    def _loop(self) -> None:
        """A counted loop that is left at its header, and perhaps from its middle too."""
        parent = self._token() if self.has_tokens and not self.choices.chance(20) else None
        before = self.scope
        header, body, after = (self.function.block() for _ in range(3))
        counter = header.phi("i32", {self.block: 0})
        self.block.jump(header)
        heart = [header.loop_token(parent)] if parent else []
        header.branch(header.compare("slt", counter, self._operand("i32")), body, after)
        self.scope = _Scope(body, [*before.values, counter], list(heart))
        self._statements()
        if self.choices.chance(30):
            self._leave_if(after)
            self._statements()
        header.add_incoming(counter, self.block, self.block.binary("add", counter, 1))
        self.block.jump(header)
        # The heart's token may be used after the loop, which extends its last iteration.
        self.scope = _Scope(after, [*before.values, counter], [*before.tokens, *heart])

    def _leave_if(self, target: BlockBuilder) -> None:
        rest = self.function.block()
        self.block.branch(self._condition(), target, rest)
        self.scope = self.scope.at(rest)

    def _unusual_control(self) -> None:
        self.choices.pick((self._early_exit, self._early_exit, self._irreducible_cycle))()

    def _early_exit(self) -> None:
        leaving = self.function.block()
        self._leave_if(leaving)
        staying, self.scope = self.scope, self.scope.at(leaving)
        if self.choices.chance(25):
            leaving.unreachable()
        else:
            self._return()
        self.scope = staying

    def _irreducible_cycle(self) -> None:
        """It has two entries, so no heart can stand in it."""
        before = self.scope
        first, second, after = (self.function.block() for _ in range(3))
        self.block.branch(self._condition(), first, second)
        for block, other in ((first, second), (second, first)):
            self.scope = _Scope(block, list(before.values), [])
            self._statements()
            self.block.branch(self._condition(), other, after)
        self.scope = before.at(after)
