"""Appends instructions to a block. Operands of the wrong type raise `UsageError` at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from bcpy.analysis.tokens import ANCHOR, ENTRY, LOOP
from bcpy.attributes.spelling import is_abi
from bcpy.attributes.value import Attribute
from bcpy.errors import UsageError
from bcpy.ir.body import argument_roles
from bcpy.ir.surveyor import CONVERGENCE_BUNDLE
from bcpy.ir.symbols import CallSite, Function
from bcpy.ir.values import NO_TYPE, BasicBlock, Constant, Instruction, Operation, Value
from bcpy.testing import operations
from bcpy.testing.draft import Operand, Type, stored_alignment
from bcpy_schemas import instructions as schema
from bcpy_schemas.fields import Role
from bcpy_schemas.layout import Layout

if TYPE_CHECKING:
    from bcpy.testing.builder import FunctionBuilder

Attributes = str | Iterable[str | Attribute]

_INDEXED = ("array", "vector")


class BlockBuilder(BasicBlock):
    """Each method returns its instruction, which is also the value that it gives."""

    def __init__(self, function: FunctionBuilder) -> None:
        super().__init__()
        self.function = function
        self._draft = function.builder.draft
        self._types = self._draft.types

    def append(self, layout: Layout, type: Type = NO_TYPE, /, **fields: object) -> Instruction:
        """Any instruction of `bcpy_schemas.instructions`, by its fields. They are not checked."""
        if self.is_terminated:
            raise UsageError("the block has already ended with a terminator")
        result = NO_TYPE if type == NO_TYPE else self._draft.type(type)
        instruction = Instruction.create(layout, result, **fields)
        instruction.block = self
        self.instructions.append(instruction)
        return instruction

    @property
    def is_terminated(self) -> bool:
        return bool(self.instructions and self.terminator.layout.is_terminator)

    def binary(self, operation: str, lhs: Operand, rhs: Operand) -> Instruction:
        """`operation` is LLVM's word: `add`, `lshr`, `fmul` and so on."""
        lhs, rhs = self._alike(lhs, rhs)
        code = operations.arithmetic_code(self._draft, operation, lhs.type)
        return self.append(schema.BINOP, lhs.type, lhs=lhs, rhs=rhs, operation=code)

    def compare(self, predicate: str, lhs: Operand, rhs: Operand) -> Instruction:
        """An `icmp` or an `fcmp`, whichever the operands need."""
        lhs, rhs = self._alike(lhs, rhs)
        code = operations.predicate_code(self._draft, predicate, lhs.type)
        result = self._types.shaped_like(lhs.type, self._types.integer(1))
        return self.append(schema.CMP2, result, lhs=lhs, rhs=rhs, predicate=code)

    def cast(self, operation: str, value: Operand, type: Type) -> Instruction:
        value, target = self._value(value), self._draft.type(type)
        code = operations.cast_code(self._draft, operation, value.type, target)
        return self.append(schema.CAST, target, value=value, type=target, operation=code)

    def select(self, condition: Operand, if_true: Operand, if_false: Operand) -> Instruction:
        if_true, if_false = self._alike(if_true, if_false)
        fields = {"condition": self._value(condition, "i1"), "if_false": if_false}
        result = self._draft.sized_type(if_true.type)
        return self.append(schema.VSELECT, result, if_true=if_true, **fields)

    def alloca(self, type: Type, *, align: int | None = None) -> Instruction:
        allocated, one = self._draft.sized_type(type), self._value(1)
        alignment = schema.alloca_alignment(stored_alignment(align)) | schema.ALLOCA_EXPLICIT_TYPE
        result = self._types.pointer_to(allocated, self._draft.module.default_address_space("A"))
        return self.append(
            schema.ALLOCA, result, type=allocated, size_type=one.type, size=one, alignment=alignment
        )

    def load(
        self, type: Type, pointer: Operand, *, align: int | None = None, volatile: bool = False
    ) -> Instruction:
        loaded = self._draft.sized_type(type)
        access = {"alignment": stored_alignment(align), "is_volatile": int(volatile)}
        pointer = self._pointer(pointer, loaded)
        return self.append(schema.LOAD, loaded, pointer=pointer, type=loaded, **access)

    def store(
        self, value: Operand, pointer: Operand, *, align: int | None = None, volatile: bool = False
    ) -> Instruction:
        value = self._value(value)
        access = {"alignment": stored_alignment(align), "is_volatile": int(volatile)}
        pointer = self._pointer(pointer, self._draft.sized_type(value.type))
        return self.append(schema.STORE, pointer=pointer, value=value, **access)

    def getelementptr(
        self, type: Type, pointer: Operand, *indices: Operand, inbounds: bool = False
    ) -> Instruction:
        reached = source = self._draft.sized_type(type)
        steps = [self._integer(index) for index in indices]
        for index in steps[1:]:
            reached = self._member(reached, index)
        pointer = self._pointer(pointer, source)
        result = self._types.pointer_to(reached, self._types.address_space(pointer.type))
        fields = {"flags": int(inbounds), "source_type": source, "indices": steps}
        return self.append(schema.GEP, result, pointer=pointer, **fields)

    def phi(
        self, type: Type, incoming: Mapping[BlockBuilder, Operand] | None = None
    ) -> Instruction:
        """A value that is not built yet can follow through `add_incoming`."""
        result = self._draft.sized_type(type)
        phi = self.append(schema.PHI, result, type=result)
        for block, value in (incoming or {}).items():
            self.add_incoming(phi, block, value)
        return phi

    def add_incoming(self, phi: Instruction, block: BlockBuilder, value: Operand) -> None:
        """Call it once for each edge from `block`."""
        edge = {"value": self._draft.value(value, phi.type), "block": block}
        alone = Instruction.create(schema.PHI, phi.type, type=phi.type, incoming=[edge])
        phi.operands += alone.operands[1:]
        phi.labels += alone.labels[1:]

    def call(
        self,
        callee: Value,
        *arguments: Operand,
        type: Type | None = None,
        attributes: Attributes = (),
        token: Value | None = None,
        bundles: Mapping[str, Sequence[Operand]] | None = None,
        tail: bool = False,
    ) -> Instruction:
        """A call through a pointer needs the function's `type`. `token` is a convergence token.

        A direct call takes its callee's convention, and the ABI attributes that it has by now.
        The result's `site` has `attributes`, `return_attributes` and `params`.
        """
        site = self._site(self._value(callee), type)
        passed = self._arguments(site, arguments)
        tagged = dict(bundles or {}) | ({CONVERGENCE_BUNDLE: [token]} if token else {})
        made_bundles = [self._bundle(tag, inputs) for tag, inputs in tagged.items()]
        for attribute in listed(attributes):
            site.attributes.add(attribute)
        convention = site.calling_convention << schema.CALL_CONVENTION_SHIFT
        call = self.append(
            schema.CALL,
            self._result(site.function_type),
            parameter_roles=argument_roles(site.module, site.function_type),
            attributes=0,
            convention=convention | schema.CALL_EXPLICIT_TYPE | schema.CALL_TAIL * tail,
            function_type=site.function_type,
            callee=self._pointer(callee, site.function_type),
            arguments=passed,
        )
        call.site, call.bundles = site, made_bundles or None
        return call

    def entry_token(self) -> Instruction:
        return self.call(self.function.builder.token_intrinsic(ENTRY))

    def anchor_token(self) -> Instruction:
        return self.call(self.function.builder.token_intrinsic(ANCHOR))

    def loop_token(self, parent: Value) -> Instruction:
        return self.call(self.function.builder.token_intrinsic(LOOP), token=parent)

    def jump(self, target: BlockBuilder) -> Instruction:
        return self.append(schema.BR, target=target)

    def branch(
        self, condition: Operand, if_true: BlockBuilder, if_false: BlockBuilder
    ) -> Instruction:
        condition = self._value(condition, "i1")
        return self.append(schema.BR, target=if_true, otherwise=if_false, condition=condition)

    def switch(
        self, value: Operand, default: BlockBuilder, cases: Mapping[int, BlockBuilder]
    ) -> Instruction:
        value = self._integer(value)
        targets = {self._value(number, value.type): block for number, block in cases.items()}
        if len(targets) < len(cases):
            raise UsageError(f"two cases are the same {self._draft.text(value.type)}")
        stored = [{"case": case, "target": block} for case, block in targets.items()]
        fields = {"condition": value, "default": default, "cases": stored}
        return self.append(schema.SWITCH, type=value.type, **fields)

    def ret(self, value: Operand | None = None) -> Instruction:
        result = self._result(self.function.value_type)
        if (value is None) != (result == NO_TYPE):
            raise UsageError(f"the function returns {self._draft.text(result)}")
        return self.append(schema.RET, value=None if value is None else self._value(value, result))

    def unreachable(self) -> Instruction:
        return self.append(schema.UNREACHABLE)

    def _value(self, operand: Operand, type: Type | None = None) -> Value:
        """Where pointers are typed, it adds the `bitcast` that opaque ones do not need."""
        if type is None:
            return self._draft.value(operand)
        type_id = self._draft.type(type)
        if isinstance(operand, Value) and self._draft.needs_bitcast(operand, type_id):
            return self.cast("bitcast", operand, type_id)
        return self._draft.value(operand, type_id)

    def _alike(self, first: Operand, second: Operand) -> tuple[Value, Value]:
        typed = self._value(second if isinstance(second, Value) else first)
        type_id = first.type if isinstance(first, Value) else typed.type
        return self._value(first, type_id), self._value(second, type_id)

    def _of_category(self, operand: Operand, category: str) -> Value:
        value = self._value(operand)
        if self._draft.facts(value.type).category != category:
            raise UsageError(f"{self._draft.text(value.type)} is no {category} type")
        return value

    def _integer(self, operand: Operand) -> Value:
        return self._of_category(operand, "integer")

    def _pointer(self, operand: Operand, pointee: int) -> Value:
        pointer = self._of_category(operand, "pointer")
        space = self._types.address_space(pointer.type)
        return self._value(pointer, self._types.pointer_to(pointee, space))

    def _member(self, aggregate: int, index: Value) -> int:
        if self._draft.facts(aggregate).category in _INDEXED:
            return self._types.member(aggregate, 0)
        number = index.integer if isinstance(index, Constant) else None
        fields = range(len(self._types.fields(aggregate).get("members", ())))
        if number is None or number not in fields or index.type != self._types.integer(32):
            raise UsageError(f"an index names no member of {self._draft.text(aggregate)}")
        return self._types.member(aggregate, number)

    def _result(self, function_type: int) -> int:
        result = self._types.result(function_type)
        return NO_TYPE if self._types.is_void(result) else result

    def _site(self, callee: Value, type: Type | None) -> CallSite:
        site = CallSite(self.function)
        if isinstance(callee, Constant) and callee.get("function_type") is not None:
            type, site.asm = callee.get("function_type"), self.function.builder.assembly[callee]
        if type is None:
            if not isinstance(callee, Function):
                raise UsageError("a call through a pointer needs the function's type")
            type = callee.value_type
        site.function_type = self._draft.function_type(type)
        if not isinstance(callee, Function) or callee.value_type != site.function_type:
            return site
        site.callee, site.calling_convention = callee, callee.calling_convention
        site.attribute_list = callee.attribute_list.mapped(
            lambda held, slot: tuple(each for each in held if is_abi(each, held, slot))
        )
        return site

    def _arguments(self, site: CallSite, arguments: Sequence[Operand]) -> list[Value]:
        declared = self._types.parameters(site.function_type)
        text, surplus = self._draft.text(site.function_type), len(arguments) - len(declared)
        if surplus < 0 or (surplus and not self._types.fields(site.function_type).is_vararg):
            raise UsageError(f"a function of type {text} is given {len(arguments)} arguments")
        if set(argument_roles(site.module, site.function_type)) - {Role.VALUE}:
            raise UsageError(f"the builder cannot pass the labels or metadata of {text}")
        passed = list(map(self._value, arguments, [*declared, *[None] * surplus]))
        site.extra_types = tuple(each.type for each in passed[len(declared) :])
        return passed

    def _bundle(self, tag: str, inputs: Sequence[Operand]) -> Operation:
        values = [{"value": self._value(each)} for each in inputs]
        return Operation.create(schema.OPERAND_BUNDLE, tag=self._draft.tag(tag), inputs=values)


def listed(attributes: Attributes) -> Iterable[str | Attribute]:
    """A lone string is one attribute, not one for each of its letters."""
    return [attributes] if isinstance(attributes, str) else attributes
