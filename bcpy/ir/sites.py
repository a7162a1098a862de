"""Describes a function or a call to the attribute rules, which know no module."""

from __future__ import annotations

from bcpy.attributes.site import Site, TypeFacts
from bcpy.attributes.value import find
from bcpy.ir.module import Module
from bcpy.ir.sizes import Sizes
from bcpy.ir.symbols import CallSite, Function
from bcpy_schemas import types

_CATEGORIES = {
    types.VOID: "void",
    types.INTEGER: "integer",
    types.POINTER: "pointer",
    types.OPAQUE_POINTER: "pointer",
    types.STRUCT_ANON: "struct",
    types.STRUCT_NAMED: "struct",
    types.OPAQUE: "struct",
    types.ARRAY: "array",
    types.VECTOR: "vector",
    types.TOKEN: "token",
    types.LABEL: "label",
    types.METADATA: "metadata",
    **dict.fromkeys(types.FLOATING, "float"),
}
_GLOBAL_UNNAMED_ADDR = 1


class Sites:
    """Each type is looked at once, however many functions have it."""

    def __init__(self, module: Module, release: float | None = None) -> None:
        self._module = module
        self._types = module.types
        self._facts: dict[int, TypeFacts] = {}
        self.sizes = Sizes(module, release or module.reader_release)

    def describe(self, owner: Function | CallSite) -> Site:
        callee = owner if isinstance(owner, Function) else owner.callee
        is_call = isinstance(owner, CallSite)
        speculatable = None
        if is_call and callee is not None and not callee.is_intrinsic:
            speculatable = find(callee.attribute_list.get(), "speculatable") is not None
        return Site(
            result=self.facts(self._types.result(owner.function_type)),
            params=tuple(map(self.facts, owner.parameter_types)),
            declared=self._types.parameter_count(owner.function_type),
            vararg=bool(self._types.fields(owner.function_type).is_vararg),
            is_call=is_call,
            is_intrinsic=callee is not None and callee.is_intrinsic,
            is_asm=isinstance(owner, CallSite) and owner.asm is not None,
            calling_convention=owner.calling_convention,
            unnamed_addr=isinstance(owner, Function)
            and owner.field("unnamed_addr") == _GLOBAL_UNNAMED_ADDR,
            is_sized=lambda text: self.is_sized(self._module.type_syntax.id_of(text)),
            callee_speculatable=speculatable,
        )

    def facts(self, type_id: int) -> TypeFacts:
        if type_id not in self._facts:
            table, syntax = self._types, self._module.type_syntax
            scalar = table.scalar(type_id)
            is_typed = table.layout(type_id) is types.POINTER
            self._facts[type_id] = TypeFacts(
                text=syntax.text(type_id),
                category=self._category(type_id),
                scalar=self._category(scalar),
                width=table.fields(scalar).width if table.layout(scalar) is types.INTEGER else 0,
                floating=self._is_floating(type_id),
                pointee=syntax.text(table.pointee(type_id)) if is_typed else None,
                pointee_sized=is_typed and self.is_sized(table.pointee(type_id)),
            )
        return self._facts[type_id]

    def is_sized(self, type_id: int) -> bool:
        return self.sizes.of(type_id) is not None

    def _category(self, type_id: int) -> str:
        layout = self._types.layout(type_id)
        return _CATEGORIES.get(layout, "other") if layout else "other"

    def _is_floating(self, type_id: int) -> bool:
        """Only called on a type that was printed, so arrays cannot nest without end."""
        table = self._types
        if table.layout(type_id) is types.STRUCT_ANON:
            members = set(table.fields(type_id).members)
            if len(members) != 1:
                return False
            type_id = members.pop()
        else:
            while table.layout(type_id) is types.ARRAY:
                type_id = table.member(type_id, 0)
        return self._category(table.scalar(type_id)) == "float"
