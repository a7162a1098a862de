"""Types to and from LLVM's text."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from bcpy import limits
from bcpy.attributes.value import MAX_INTEGER_WIDTH
from bcpy.errors import BitcodeError, RefusedError, UsageError
from bcpy.text import decode, identifier, printable, quoted, unescaped
from bcpy_schemas import types
from bcpy_schemas.layout import Layout

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_IDENTIFIED = (types.STRUCT_NAMED, types.OPAQUE)
_TOKEN = r'%?"[^"]*"|%[-\w$.]+|\w+|\.\.\.|\S'


class TypeSyntax:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.table = module.types
        self._texts: dict[int, str] = {}
        self._ids: dict[str, int] = {}
        self._printed = 0

    def text(self, type_id: int, depth: int = 0) -> str:
        if type_id not in self._texts:
            check_type_depth(type_id, depth)
            text = self._texts[type_id] = self._print(type_id, depth + 1)
            self._ids.setdefault(text, type_id)
        return self._texts[type_id]

    def id_of(self, text: str) -> int:
        """Adds the type to the table if need be. A named type must be the module's own."""
        if text not in self._ids:
            tokens = re.findall(_TOKEN, text)[::-1]
            try:
                type_id = self._parse(tokens, 0)
            except (IndexError, ValueError):
                type_id = None
            if type_id is None or tokens:
                raise UsageError(f"cannot read the type {printable(text)}")
            self._ids[text] = type_id
        return self._ids[text]

    @cached_property
    def _identified(self) -> dict[int, str]:
        """Structs that are not literal. Those with no name are numbered in the table's order."""
        names = {}
        unnamed = 0
        for type_id in range(len(self.table)):
            if self.table.layout(type_id) in _IDENTIFIED:
                name = self.table.name(type_id)
                names[type_id] = f"%{identifier(decode(name)) if name else unnamed}"
                unnamed += not name
        return names

    def _list(self, type_ids: list[int], depth: int) -> list[str]:
        texts = [self.text(type_id, depth) for type_id in type_ids]
        self._printed += sum(map(len, texts))
        if self._printed > limits.MAX_TYPE_TEXT:
            raise BitcodeError("the module's types print as more text than the limit")
        return texts

    def _print(self, type_id: int, depth: int) -> str:
        layout = self.table.layout(type_id)
        if layout is None:
            return f"type#{type_id}"
        if layout in _IDENTIFIED:
            name = self.table.name(type_id)
            return f"%{identifier(decode(name))}" if name else self._identified[type_id]
        fields = self.table.fields(type_id)
        if layout is types.INTEGER:
            return f"i{fields.width}"
        if layout in (types.POINTER, types.OPAQUE_POINTER):
            space = f" addrspace({fields.address_space})" if fields.address_space else ""
            if layout is types.OPAQUE_POINTER:
                return f"ptr{space}"
            return f"{self._list([fields.pointee], depth)[0]}{space}*"
        if layout in (types.ARRAY, types.VECTOR):
            inside = f"{fields.length} x {self._list([fields.element], depth)[0]}"
            if layout is types.ARRAY:
                return f"[{inside}]"
            return f"<vscale x {inside}>" if fields.is_scalable else f"<{inside}>"
        if layout is types.STRUCT_ANON:
            members = ", ".join(self._list(fields.members, depth))
            braced = f"{{ {members} }}" if members else "{}"
            return f"<{braced}>" if fields.is_packed else braced
        if layout in types.FUNCTIONS:
            result, *parameters = self._list([fields.result, *fields.parameters], depth)
            return f"{result} ({', '.join(parameters + ['...'] * bool(fields.is_vararg))})"
        if layout is types.TARGET_TYPE:
            parts = [quoted(decode(self.table.name(type_id))), *self._list(fields.types, depth)]
            return f"target({', '.join([*parts, *map(str, fields.numbers)])})"
        return layout.name.lower()

    def _parse(self, tokens: list[str], depth: int) -> int:
        """`tokens` is reversed, so that the next one is popped."""
        if depth > limits.MAX_TYPE_DEPTH:
            raise ValueError
        type_id = self._parse_plain(tokens, depth + 1)
        while tokens and tokens[-1] in ("*", "addrspace", "("):
            if _accept(tokens, "("):
                parameters, is_vararg = self._parse_list(tokens, ")", depth + 1)
                type_id = self._intern(
                    types.FUNCTION, is_vararg=int(is_vararg), result=type_id, parameters=parameters
                )
            else:
                space = _address_space(tokens)
                _expect(tokens, "*")
                type_id = self.table.pointer_to(type_id, space)
        return type_id

    def _parse_plain(self, tokens: list[str], depth: int) -> int:
        token = tokens.pop()
        if token in types.KEYWORDS:
            return self._intern(types.KEYWORDS[token])
        if token == "ptr":
            if not self.table.opaque_pointers:
                raise RefusedError("this module has typed pointers: write i8* or the like, not ptr")
            return self.table.pointer_to(0, _address_space(tokens))
        if token.startswith("%"):
            return self._named(token)
        if token == "{" or (token == "<" and _accept(tokens, "{")):
            members, is_vararg = self._parse_list(tokens, "}", depth)
            if is_vararg or (token == "<" and not _accept(tokens, ">")):
                raise ValueError
            return self._intern(types.STRUCT_ANON, is_packed=int(token == "<"), members=members)
        if token in ("[", "<"):
            return self._parse_sequence(tokens, token == "<", depth)
        if token == "target":
            return self._parse_target(tokens, depth)
        if not token.startswith("i") or not 0 < int(token[1:]) <= MAX_INTEGER_WIDTH:
            raise ValueError
        return self.table.integer(int(token[1:]))

    def _parse_sequence(self, tokens: list[str], is_vector: bool, depth: int) -> int:
        is_scalable = is_vector and _accept(tokens, "vscale") and _accept(tokens, "x")
        length = _number(tokens, 32 if is_vector else 64)
        _expect(tokens, "x")
        element = self._parse(tokens, depth)
        _expect(tokens, ">" if is_vector else "]")
        self._require_member(element, in_vector=is_vector)
        if not is_vector:
            return self._intern(types.ARRAY, length=length, element=element)
        if length == 0:
            raise ValueError
        return self._intern(
            types.VECTOR, length=length, element=element, is_scalable=int(is_scalable) or None
        )

    def _parse_list(self, tokens: list[str], closing: str, depth: int) -> tuple[list[int], bool]:
        items: list[int] = []
        while not _accept(tokens, closing):
            if items:
                _expect(tokens, ",")
            if _accept(tokens, "..."):
                _expect(tokens, closing)
                return items, True
            items.append(self._parse(tokens, depth))
            if closing == "}":
                self._require_member(items[-1], in_vector=False)
        return items, False

    def _parse_target(self, tokens: list[str], depth: int) -> int:
        """Only the target knows which of its types exist, so it must be in the table."""
        words = ["target"]
        while words.count("(") == 0 or words.count("(") > words.count(")"):
            words.append(tokens.pop())
        for type_id in range(len(self.table)):
            is_target = self.table.layout(type_id) is types.TARGET_TYPE
            if is_target and re.findall(_TOKEN, self.text(type_id, depth)) == words:
                return type_id
        raise RefusedError(f"the module has no type {printable(''.join(words))}")

    def _named(self, token: str) -> int:
        if token.startswith('%"'):
            token = f"%{identifier(unescaped(token[2:-1]))}"
        for type_id, name in self._identified.items():
            if name == token:
                return type_id
        raise RefusedError(f"the module has no type {printable(token)}")

    def _require_member(self, type_id: int, *, in_vector: bool) -> None:
        layout = self.table.layout(type_id)
        scalars = (*types.FLOATING, types.INTEGER, types.POINTER, types.OPAQUE_POINTER)
        unsized = (
            *types.FUNCTIONS,
            types.VOID,
            types.LABEL,
            types.METADATA,
            types.TOKEN,
            types.X86_AMX,
        )
        if layout in unsized or (in_vector and layout not in scalars):
            raise ValueError

    def _intern(self, layout: Layout, **fields: object) -> int:
        type_id = self.table.intern(layout, **fields)
        if type_id >= self.table.stored_count and layout.since > self.module.reader_release:
            raise RefusedError(f"the type {layout.name.lower()} needs LLVM {layout.since:g}")
        return type_id


def check_type_depth(type_id: int, depth: int) -> None:
    if depth > limits.MAX_TYPE_DEPTH:
        raise BitcodeError(f"type {type_id} contains itself, or nests past the limit")


def _accept(tokens: list[str], token: str) -> bool:
    return tokens[-1:] == [token] and bool(tokens.pop())


def _expect(tokens: list[str], token: str) -> None:
    if not _accept(tokens, token):
        raise ValueError


def _number(tokens: list[str], bits: int) -> int:
    number = int(tokens.pop())
    if number >> bits:
        raise ValueError
    return number


def _address_space(tokens: list[str]) -> int:
    if not _accept(tokens, "addrspace"):
        return 0
    _expect(tokens, "(")
    space = _number(tokens, 24)
    _expect(tokens, ")")
    return space
