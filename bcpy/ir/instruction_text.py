"""Instructions as one readable line each, with the names and numbers that `llvm-dis` gives.

It is LLVM's syntax less flags, attributes, alignments, orderings and metadata.
"""

from __future__ import annotations

import struct
from typing import Any

import cython

from bcpy.ir.symbols import GlobalValue
from bcpy.ir.values import NO_TYPE, BasicBlock, Constant, Instruction, Operation, Value
from bcpy.text import decode, identifier, quoted
from bcpy_schemas import constants, instructions, types
from bcpy_schemas.fields import to_text

_PREDICATES = {
    **{code: f"fcmp {name}" for name, code in instructions.FLOAT_PREDICATES.items()},
    **{code: f"icmp {name}" for name, code in instructions.INTEGER_PREDICATES.items()},
}
_MAX_ELEMENTS = 16  # of a constant
_MAX_DEPTH = 2  # of constants within constants


def global_name(symbol: Any) -> str:
    return f"@{identifier(symbol.name) if symbol.has_name else symbol.name}"


@cython.cclass
class BodyText:
    """`local_names` has the arguments, blocks and instructions that give a value, with the `%`."""

    local_names = cython.declare(dict[Any, str], visibility="readonly")
    _others: dict[Any, str]
    _module: Any
    _type_text: Any

    def __init__(self, body: Any) -> None:
        block: BasicBlock
        instruction: Instruction
        self._module = body.module
        self._type_text = body.module.type_syntax.text
        self._others = {}
        values: list[Any] = list(body.arguments)
        for block in body.blocks:
            values.append(block)
            values += [each for each in block.instructions if each.type != NO_TYPE]
        stored: dict[Any, str] = body.names()
        names: dict[Any, str] = {}
        count: cython.Py_ssize_t = 0
        for value in values:
            name = stored.get(value)
            names[value] = f"%{identifier(name)}" if name else f"%{count}"
            count += not name
        self.local_names = names

    @cython.ccall
    def name(self, value: Any) -> str:
        """Any operand, without its type."""
        found = self.local_names.get(value) or self._others.get(value)
        if found is None:
            found = self._others[value] = self._other(value, 0)
        return found

    @cython.ccall
    def typed(self, value: Any) -> str:
        if not isinstance(value, Value):
            return "metadata"
        known: Value = value
        kind = "label" if known.type == NO_TYPE else self._type_text(known.type)
        return f"{kind} {self.name(value)}"

    def instruction(self, instruction: Instruction) -> str:
        text = self._operation(instruction)
        return text if instruction.type == NO_TYPE else f"{self.name(instruction)} = {text}"

    @cython.cfunc
    def _list(self, values: list[Any]) -> str:
        return ", ".join([self.typed(value) for value in values])

    @cython.cfunc
    def _operation(self, it: Instruction) -> str:
        opcode: str = it.layout.opcode
        values: list[Any] = it.values()
        if it.site is not None:
            return self._call(it)
        if opcode == "binary":
            word = _word(instructions.BINARY_OPERATIONS, it.get("operation"))
            table = self._module.types
            if table.code(table.scalar(it.type)) != types.INTEGER.code:
                word = instructions.FLOATING_OPERATIONS.get(word, word)
            return f"{word} {self.typed(values[0])}, {self.name(values[1])}"
        if opcode == "cmp":
            word = _PREDICATES.get(it.get("predicate"), "cmp")
            return f"{word} {self.typed(values[0])}, {self.name(values[1])}"
        if opcode == "cast":
            word = _word(instructions.CAST_OPERATIONS, it.get("operation"))
            return f"{word} {self.typed(values[0])} to {self._type_text(it.type)}"
        if opcode == "phi":
            edges = zip(values, it.get_all("block"), strict=True)
            pairs = [f"[ {self.name(value)}, {self.name(block)} ]" for value, block in edges]
            return f"phi {self._type_text(it.type)} {', '.join(pairs)}"
        if opcode == "switch":
            targets = it.get_all("target")
            cases = zip(it.get_all("case"), targets, strict=False)
            arms = [self._list(list(case)) for case in cases] or [self._list(targets)]
            return f"switch {self._list([values[0], it.get('default')])} [ {' '.join(arms)} ]"
        if opcode == "atomicrmw":
            word = _word(instructions.ATOMIC_OPERATIONS, it.get("operation"))
            return f"atomicrmw {word} {self._list(values)}"
        return f"{opcode} {', '.join(self._parts(it, opcode, values))}".rstrip()

    @cython.cfunc
    def _parts(self, it: Instruction, opcode: str, values: list[Any]) -> list[str]:
        """What follows the opcode of any other instruction."""
        if opcode == "select":
            values = values[2:] + values[:2]
        elif opcode == "store":
            values.reverse()
        elif it.layout.is_terminator:
            values += [each for each in it.operands if isinstance(each, BasicBlock)]
        parts = [self.typed(value) for value in values]
        if opcode in ("load", "landingpad"):
            return [self._type_text(it.type), *parts]
        if opcode == "getelementptr" and it.layout is instructions.GEP:
            return [self._type_text(it.get("source_type")), *parts]
        if opcode == "alloca":
            return [self._type_text(it.get("type")), *(parts if parts != ["i32 1"] else ())]
        if opcode in ("extractvalue", "insertvalue"):
            return parts + [str(index) for index in it.get_all("indices")]
        return ["void"] if opcode == "ret" and not parts else parts

    @cython.cfunc
    def _call(self, it: Instruction) -> str:
        result = "void" if it.type == NO_TYPE else self._type_text(it.type)
        arguments = self._list(it.get_all("arguments"))
        text = f"{it.layout.opcode} {result} {self.name(it.get('callee'))}({arguments})"
        if it.bundles:
            text += f" [ {', '.join([self._bundle(bundle) for bundle in it.bundles])} ]"
        if it.layout is instructions.INVOKE:
            return f"{text} to {self.typed(it.get('target'))} unwind {self.typed(it.get('unwind'))}"
        if it.layout is instructions.CALLBR:
            return f"{text} to {self.typed(it.get('target'))} [{self._list(it.get_all('targets'))}]"
        return text

    def _bundle(self, bundle: Operation) -> str:
        tag = _word(self._module.bundle_tags, bundle.get("tag"))
        return f"{quoted(tag)}({self._list(bundle.values())})"

    def _other(self, value: Any, depth: int) -> str:
        if isinstance(value, GlobalValue):
            return global_name(value)
        return self._constant(value, depth) if isinstance(value, Constant) else "<badref>"

    def _constant(self, constant: Constant, depth: int) -> str:
        layout, table = constant.layout, self._module.types
        if layout in constants.INLINE_ASSEMBLY:
            parts = [decode(to_text(constant.get_all(name))) for name in ("text", "constraints")]
            return f"asm {', '.join(map(quoted, parts))}"
        kind = self._type_text(constant.type)
        number = constant.integer
        if number is not None and table.layout(constant.type) is types.INTEGER:
            return ("true" if number else "false") if kind == "i1" else str(number)
        if kind in types.STRUCT_FORMATS and layout in (constants.NULL, constants.FLOAT):
            return _number(kind, constant.get("words") or 0)
        if layout is constants.NULL:
            is_pointer = table.layout(constant.type) in (types.POINTER, types.OPAQUE_POINTER)
            return "null" if is_pointer else "none" if kind == "token" else "zeroinitializer"
        if layout in (constants.UNDEF, constants.POISON):
            return str(layout.name).lower()
        if layout is constants.DATA:
            element = self._type_text(table.member(constant.type, 0))
            items = [_number(element, word) for word in constant.operands[: _MAX_ELEMENTS + 1]]
        else:
            inner = constant.values()[: _MAX_ELEMENTS + 1] if depth < _MAX_DEPTH else []
            items = [self._other(each, depth + 1) for each in inner] or ["..."]
        inside = ", ".join(items[:_MAX_ELEMENTS] + ["..."] * (len(items) > _MAX_ELEMENTS))
        if layout in (constants.DATA, constants.AGGREGATE):
            return f"<{inside}>" if table.is_vector(constant.type) else f"{{ {inside} }}"
        return f"{layout.name.lower().removeprefix('ce_')} ({inside})"


def _word(words: Any, code: Any) -> str:
    return str(words[code]) if code < len(words) else f"#{code}"


def _number(kind: str, bits: Any) -> str:
    """A number from its stored bits."""
    if kind not in types.STRUCT_FORMATS:
        return str(bits)
    (number,) = struct.unpack_from(types.STRUCT_FORMATS[kind], bits.to_bytes(8, "little"))
    return repr(number if kind == "double" else float(f"{number:.9g}"))
