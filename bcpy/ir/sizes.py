"""Which types have a size, and what it is under a module's data layout."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from bcpy.ir.type_syntax import check_type_depth
from bcpy.text import decode
from bcpy_schemas import types

if TYPE_CHECKING:
    from bcpy.ir.module import Module

_UNSIZED = (types.VOID, types.LABEL, types.METADATA, types.TOKEN, types.OPAQUE, *types.FUNCTIONS)
_STRUCTS = (types.STRUCT_ANON, types.STRUCT_NAMED)
_POINTERS = (types.POINTER, types.OPAQUE_POINTER)
# What holds unless the module's own says otherwise. Floats and vectors default to their size.
_DEFAULT_LAYOUT = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-a:8"
_SPECIFICATION = r"(?:^|-)([pifva])[ue]*([0-9]{0,8}):([0-9]{1,8})(?::([0-9]{1,8}))?"

# The targets' own types by the start of their names, and the first release that sizes each.
_SIZED_TARGET_TYPES = {
    "spirv.": 16,
    "aarch64.svcount": 17,
    "amdgcn.named.barrier": 20,
    "dx.": 20,
    "riscv.vector.tuple": 20,
}
_SCALABLE_TARGET_TYPES = ("aarch64.svcount", "riscv.vector.tuple")
_GLOBAL_ONLY_TARGET_TYPES = {"amdgcn.named.barrier": 20, "spirv.Padding": 22}
_SCALABLE_STRUCTS_SINCE = 17


class Size(NamedTuple):
    """`bytes` includes padding, as in an array. For a scalable type it is the least."""

    bytes: int
    alignment: int
    is_scalable: bool = False
    is_global_only: bool = False


class Sizes:
    """As one release works them out. A target's own type counts as a pointer."""

    def __init__(self, module: Module, release: float) -> None:
        self._types = module.types
        self._release = release
        self._sizes: dict[int, Size | None] = {}
        self._pointers: dict[int, tuple[int, int]] = {}  # bits and alignment, by address space
        self._alignments: dict[str, dict[int, int]] = {letter: {} for letter in "ifva"}
        text = f"{_DEFAULT_LAYOUT}-{module.data_layout}"
        for letter, number, first, second in re.findall(_SPECIFICATION, text):
            if letter == "p":
                self._pointers[int(number or 0)] = int(first), _bytes(int(second or first)) or 1
            else:
                self._alignments[letter][int(number or 0)] = _bytes(int(first)) or 1

    def of(self, type_id: int, depth: int = 0) -> Size | None:
        """`None` for a type that has no size."""
        if type_id not in self._sizes:
            check_type_depth(type_id, depth)
            self._sizes[type_id] = self._size(type_id, depth + 1)
        return self._sizes[type_id]

    def _size(self, type_id: int, depth: int) -> Size | None:
        layout, fields = self._types.layout(type_id), self._types.fields(type_id)
        if layout in _UNSIZED:
            return None
        if layout in _STRUCTS:
            return self._struct([self.of(each, depth) for each in fields.members], fields.is_packed)
        if layout is types.ARRAY:
            element = self.of(fields.element, depth)
            return element and element._replace(bytes=element.bytes * fields.length)
        if layout is types.TARGET_TYPE:
            return self._target_type(decode(self._types.name(type_id)))
        if layout is types.VECTOR:
            bits = self._bits(fields.element) * fields.length
            return _padded(bits, self._alignment("v", bits))._replace(
                is_scalable=bool(fields.is_scalable)
            )
        if layout in _POINTERS:
            return _padded(*self._pointer(fields.address_space))
        bits = self._bits(type_id)
        return _padded(bits, self._alignment("i" if layout is types.INTEGER else "f", bits))

    def _struct(self, sizes: list[Size | None], is_packed: bool) -> Size | None:
        members = [each for each in sizes if each]
        is_scalable = any(each.is_scalable for each in members)
        if len(members) < len(sizes):
            return None
        if is_scalable and (self._release < _SCALABLE_STRUCTS_SINCE or len(set(members)) > 1):
            return None
        end, alignment = 0, 1 if is_packed else self._alignments["a"][0]
        for member in members:
            step = 1 if is_packed else member.alignment
            end += -end % step + member.bytes
            alignment = max(alignment, step)
        is_global_only = any(each.is_global_only for each in members)
        return Size(end + -end % alignment, alignment, is_scalable, is_global_only)

    def _target_type(self, name: str) -> Size | None:
        starts = [start for start, since in _SIZED_TARGET_TYPES.items() if since <= self._release]
        if not name.startswith(tuple(starts)):
            return None
        return _padded(*self._pointer(0))._replace(
            is_scalable=name in _SCALABLE_TARGET_TYPES,
            is_global_only=self._release >= _GLOBAL_ONLY_TARGET_TYPES.get(name, float("inf")),
        )

    def _pointer(self, address_space: int | None) -> tuple[int, int]:
        return self._pointers.get(address_space or 0, self._pointers[0])

    def _bits(self, scalar: int) -> int:
        layout, fields = self._types.layout(scalar), self._types.fields(scalar)
        if layout in _POINTERS:
            return self._pointer(fields.address_space)[0]
        bits: int = fields.get("width") or types.BITS.get(layout.name.lower() if layout else "", 0)
        return bits

    def _alignment(self, letter: str, bits: int) -> int:
        """An integer that is not listed goes by the next wider one that is, or else the widest."""
        listed = self._alignments[letter]
        if letter == "i":
            return listed[min((each for each in listed if each >= bits), default=max(listed))]
        return listed.get(bits, 1 << max(_bytes(bits) - 1, 0).bit_length())


def _bytes(bits: int) -> int:
    return (bits + 7) // 8


def _padded(bits: int, alignment: int) -> Size:
    return Size(_bytes(bits) + -_bytes(bits) % alignment, alignment)
