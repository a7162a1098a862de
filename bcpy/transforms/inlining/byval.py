"""The copy that a `byval` argument implies, made explicit."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from bcpy.attributes.value import find
from bcpy.errors import BitcodeError
from bcpy.ir import building
from bcpy_schemas import types

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.ir.values import Instruction, Value
    from bcpy.transforms.inlining.intrinsics import Intrinsics

_MOST_PARTS = 32  # LLVM handles a load of a larger aggregate badly
_WHOLE_WIDTHS = (8, 16, 32, 64)
_POINTERS = (types.POINTER, types.OPAQUE_POINTER)
_FLOATS = (types.FLOAT, types.DOUBLE)


class Copy(NamedTuple):
    """With no `memcpy`, a load and a store copy every byte."""

    position: int
    type: int
    alignment: int | None
    memcpy: Function | None

    def make(self, body: Body, source: Value, code: list[Instruction]) -> tuple[Instruction, Value]:
        """Adds to `code`. Returns the alloca, and the pointer that stands for the argument."""
        module = body.module

        def cast(pointer: Value, type_id: int) -> Value:
            if pointer.type == type_id:
                return pointer
            code.append(building.pointer_cast(module, pointer, type_id))
            return code[-1]

        slot = building.alloca(body, self.type, self.alignment)
        if self.memcpy is None:
            loaded = building.load(module, self.type, source)
            code += [loaded, building.store(module, loaded, slot)]
        else:
            target_type, source_type, size_type, *options = self.memcpy.parameter_types
            arguments = [cast(slot, target_type), cast(source, source_type)]
            arguments.append(building.size_of(body, self.type, size_type))
            arguments += [body.integer(each, 0) for each in options]
            code.append(body.call(self.memcpy, arguments))
        return slot, cast(slot, source.type)


class Copies:
    """The copies that each call needs."""

    def __init__(self, module: Module, intrinsics: Intrinsics) -> None:
        self._module = module
        self._intrinsics = intrinsics
        self._known: dict[object, list[Copy]] = {}

    def of(self, site: Any) -> list[Copy]:
        key = (site.list_id, site.callee.list_id, site.function_type)
        if key not in self._known:
            self._known[key] = [self._copy(site, index) for index in byval_positions(site)]
        return self._known[key]

    def _copy(self, site: Any, position: int) -> Copy:
        module, table = self._module, self._module.types
        attributes = _attributes(site, position)
        pointer = table.parameter(site.function_type, position)
        if table.opaque_pointers:
            byval: Any = find(attributes, "byval")
            if not isinstance(byval.value, str):
                raise BitcodeError("a byval attribute of an opaque pointer has no type")
            type_id = module.type_syntax.id_of(byval.value)
        else:
            type_id = table.pointee(pointer)
        alignments = [x.value for x in attributes if x.kind and x.name == "align" and x.value]
        space = table.address_space(pointer)
        memcpy = None
        if not _is_scalable(module, type_id):
            memcpy = self._intrinsics.existing_memcpy(space)
            if memcpy is None and not _is_small_and_dense(module, type_id):
                memcpy = self._intrinsics.memcpy(space)
        return Copy(position, type_id, max(alignments, default=None), memcpy)


def byval_positions(site: CallSite) -> list[int]:
    count = site.module.types.parameter_count(site.function_type)
    return [index for index in range(count) if find(_attributes(site, index), "byval")]


def _attributes(site: Any, position: int) -> Any:
    return site.attribute_list.get(position + 1) + site.callee.attribute_list.get(position + 1)


def _is_scalable(module: Module, type_id: int) -> bool:
    return module.types.is_vector(type_id) and bool(module.types.fields(type_id).is_scalable)


def _is_small_and_dense(module: Module, type_id: int) -> bool:
    """Padding may hold data, as in a union. A type of one kind of whole scalar has none."""
    table = module.types
    scalars = set()
    parts = [type_id]
    for part in parts:  # grows as it goes
        layout, fields = table.layout(part), table.fields(part)
        if layout is types.ARRAY:
            parts += [fields.element] * min(fields.length, _MOST_PARTS)
        elif layout in (types.STRUCT_ANON, types.STRUCT_NAMED):
            parts += fields.members
        else:
            scalars.add(part)
        if len(parts) > _MOST_PARTS:
            return False
    return len(scalars) <= 1 and all(_keeps_every_bit(module, each) for each in scalars)


def _keeps_every_bit(module: Module, scalar: int) -> bool:
    layout = module.types.layout(scalar)
    if layout is types.INTEGER:
        return module.types.fields(scalar).width in _WHOLE_WIDTHS
    # The x87 changes a signalling NaN as it loads it.
    return layout in _POINTERS or (layout in _FLOATS and not re.match("i.86", module.triple))
