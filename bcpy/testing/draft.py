"""The types and constants of a module that is being built."""

from __future__ import annotations

import re
import struct
from collections.abc import Collection, Sequence
from typing import TypeAlias

from bcpy.attributes.site import TypeFacts
from bcpy.attributes.value import signed
from bcpy.errors import UsageError
from bcpy.file import File
from bcpy.ir.body import Body
from bcpy.ir.sites import Sites
from bcpy.ir.symbols import Function, GlobalValue
from bcpy.ir.type_syntax import TypeSyntax
from bcpy.ir.values import NO_TYPE, BasicBlock, Constant, Value
from bcpy.testing import skeleton
from bcpy.text import encode, identifier, nearest, printable
from bcpy_schemas import constants, types
from bcpy_schemas.attributes import WORD_BITS
from bcpy_schemas.instructions import CAST_OPERATIONS

Type: TypeAlias = str | int
"""LLVM's text for a type, or the `type` of some value."""

Operand: TypeAlias = "Value | int | float | bytes | str | Sequence[Operand]"
"""A value, or a literal that becomes a constant of the type that its place needs."""

CONSTANT_WORDS = {
    "null": constants.NULL,
    "zeroinitializer": constants.NULL,
    "undef": constants.UNDEF,
    "poison": constants.POISON,
}
_LITERAL_TYPES = {bool: "i1", int: "i32", float: "double"}
_NAME_OR_POINTER = r'(%?"[^"]*"|%[-\w$.]+)|\bptr\b(\s+addrspace\s*\(\s*\d+\s*\))?'
_NEVER_POINTED_TO = (types.VOID, types.LABEL, types.METADATA, types.TOKEN, types.X86_AMX)
_MAX_ALIGNMENT = 1 << 32


def choice(word: str, known: Collection[str], what: str) -> str:
    """The word, if it is one of those known."""
    if word in known:
        return word
    near = nearest(word, known)
    hint = f"did you mean {' or '.join(near)}?" if near else f"choose from {', '.join(known)}"
    raise UsageError(f"there is no {what} {printable(word)}" + f"; {hint}" * bool(known))


def stored_alignment(align: int | None) -> int:
    """One more than its logarithm. For 0, LLVM takes the type's own alignment."""
    if align is not None and (align.bit_count() != 1 or not 0 < align <= _MAX_ALIGNMENT):
        raise UsageError(f"an alignment must be a power of two up to {_MAX_ALIGNMENT}, not {align}")
    return (align or 0).bit_length()


class Draft:
    """`module` is a real module with no symbols, whose tables grow as things are built."""

    def __init__(self, header: skeleton.Header) -> None:
        self.header = header
        self.module = File(skeleton.lay(header)).modules[0]
        self.types = self.module.types
        self.sites = Sites(self.module)
        self.tags = skeleton.bundle_tags(header.release)
        self._constant_maker = Body(Function(self.module, self.module.attribute_table.lists, 0), 0)
        self._constants: dict[tuple[object, ...], Constant] = {}
        self._checked_types = 0

    def type(self, type: Type) -> int:
        """Either spelling of a pointer serves any release: `ptr` is `i8*` where they are typed."""
        if isinstance(type, int):
            if not 0 <= type < len(self.types):
                raise UsageError(f"the module has no type {type}")
            return type
        if not self.types.opaque_pointers:
            type = re.sub(_NAME_OR_POINTER, lambda found: found[1] or f"i8{found[2] or ''}*", type)
        type_id = self.module.type_syntax.id_of(type)
        self.check_types()
        return type_id

    def sized_type(self, type: Type) -> int:
        type_id = self.type(type)
        if not self.sites.is_sized(type_id):
            raise UsageError(f"{self.text(type_id)} has no size")
        return type_id

    def function_type(self, type: Type) -> int:
        type_id = self.type(type)
        if self.types.layout(type_id) is not types.FUNCTION:
            raise UsageError(f"{self.text(type_id)} is no function type; write it like i32 (ptr)")
        return type_id

    def check_types(self) -> None:
        """LLVM rejects a malformed type even if nothing uses it."""
        for type_id in range(self._checked_types, len(self.types)):
            if self._is_malformed(type_id):
                raise UsageError(f"{self.text(type_id)} is not a valid type")
            self._checked_types += 1

    def add_struct(self, name: str, body: str | None) -> str:
        text = f"%{identifier(name)}"
        if not name or encode(name) in map(self.types.name, range(len(self.types))):
            raise UsageError(f"a struct needs a name of its own, not {text}")
        if body is None:
            self.types.append(types.OPAQUE, [0], encode(name))
        elif self.types.layout(literal := self.type(body)) is types.STRUCT_ANON:
            operands = types.STRUCT_NAMED.build(self.types.fields(literal))
            self.types.append(types.STRUCT_NAMED, operands, encode(name))
        else:
            raise UsageError(f"{printable(body)} is no struct; write it like {{ i32, ptr }}")
        self.module.type_syntax = TypeSyntax(self.module)  # the old one has listed the names
        return text

    def text(self, type_id: int) -> str:
        return "void" if type_id == NO_TYPE else self.module.type_syntax.text(type_id)

    def facts(self, type_id: int) -> TypeFacts:
        return self.sites.facts(type_id)

    def tag(self, name: str) -> int:
        if name not in self.tags:
            self.tags.append(name)
        return self.tags.index(name)

    def value(self, operand: Operand, type_id: int | None = None) -> Value:
        """With no type asked for, a bool is an `i1`, an int an `i32` and a float a `double`."""
        if not isinstance(operand, Value):
            if type_id is None and type(operand) not in _LITERAL_TYPES:
                raise UsageError(f"{operand!r} needs a type here")
            known = self.type(_LITERAL_TYPES[type(operand)]) if type_id is None else type_id
            return self._constant(known, operand)
        if isinstance(operand, GlobalValue) and operand.module is not self.module:
            raise UsageError(f"@{printable(operand.name)} belongs to another module")
        if operand.type == NO_TYPE:
            what = "a block" if isinstance(operand, BasicBlock) else "an instruction with no result"
            raise UsageError(f"{what} cannot be an operand")
        if type_id in (None, operand.type):
            return operand
        raise UsageError(f"a value of type {self.text(operand.type)} is not {self.text(type_id)}")

    def constant(self, operand: Operand, type_id: int) -> Value:
        """A literal, a constant, or the address of a global."""
        if isinstance(operand, Value) and operand.is_local and not isinstance(operand, Constant):
            raise UsageError("an argument or an instruction is not a constant")
        if not isinstance(operand, Value) or not self.needs_bitcast(operand, type_id):
            return self.value(operand, type_id)
        operation = CAST_OPERATIONS.index("bitcast")
        fields = {"operation": operation, "operand_type": operand.type, "value": operand}
        return Constant.create(constants.CE_CAST, type_id, **fields)

    def needs_bitcast(self, value: Value, type_id: int) -> bool:
        """Whether the two types are typed pointers that differ only in what they point to."""
        table, pair = self.types, (value.type, type_id)
        if value.type in (type_id, NO_TYPE):
            return False
        are_pointers = all(table.layout(each) is types.POINTER for each in pair)
        return are_pointers and table.address_space(value.type) == table.address_space(type_id)

    def _constant(self, type_id: int, literal: Operand) -> Constant:
        made = self._from_literal(type_id, literal)
        if made is None:
            raise UsageError(f"{literal!r} is not a constant of type {self.text(type_id)}")
        return self._constants.setdefault((type_id, made.layout, *made.operands), made)

    def _from_literal(self, type_id: int, literal: Operand) -> Constant | None:
        facts = self.facts(type_id)
        if isinstance(literal, str):
            is_known = literal in CONSTANT_WORDS and self.sites.is_sized(type_id)
            return Constant.create(CONSTANT_WORDS[literal], type_id) if is_known else None
        if isinstance(literal, bytes):
            fits = facts.text == f"[{len(literal)} x i8]" and literal
            return Constant.create(constants.STRING, type_id, text=literal) if fits else None
        if isinstance(literal, int) and facts.category == "integer":
            return self._integer(type_id, facts.width, literal)
        if isinstance(literal, int | float) and facts.text in types.STRUCT_FORMATS:
            return _float(type_id, types.STRUCT_FORMATS[facts.text], literal)
        return self._aggregate(type_id, literal) if isinstance(literal, Sequence) else None

    def _integer(self, type_id: int, width: int, number: int) -> Constant | None:
        lowest, limit = -(1 << width - 1), 1 << width
        if width > WORD_BITS:  # one word is stored, and LLVM extends it with zeros
            lowest, limit = 0, 1 << WORD_BITS - 1
        if not lowest <= number < limit:
            return None
        return self._constant_maker.integer(type_id, signed(number, width))

    def _aggregate(self, type_id: int, parts: Sequence[Operand]) -> Constant | None:
        fields = self.types.fields(type_id)
        if not parts or len(parts) != fields.get("length", len(fields.get("members", ()))):
            return None
        elements = [
            self.constant(part, self.types.member(type_id, index))
            for index, part in enumerate(parts)
        ]
        return Constant.create(constants.AGGREGATE, type_id, elements=elements)

    def _is_malformed(self, type_id: int) -> bool:
        table = self.types
        if table.layout(type_id) is types.POINTER:
            return table.layout(table.pointee(type_id)) in _NEVER_POINTED_TO
        if table.layout(type_id) is not types.FUNCTION:
            return False
        parameters = {table.layout(each) for each in table.parameters(type_id)}
        result = table.layout(table.result(type_id))
        is_returnable = result not in (types.FUNCTION, types.LABEL, types.METADATA)
        return not is_returnable or bool(parameters & {types.VOID, types.FUNCTION})


def _float(type_id: int, format: str, number: float) -> Constant | None:
    try:
        bits = int.from_bytes(struct.pack(format, number), "little")
    except (OverflowError, struct.error):
        return None
    return Constant.create(constants.FLOAT, type_id, words=[bits])
