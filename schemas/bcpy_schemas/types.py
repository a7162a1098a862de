"""The records of the type table. All but NUMENTRY and STRUCT_NAME define the next type id."""

from __future__ import annotations

from bcpy_schemas.fields import Counted, Number, Rest, Text, Trailing, TypeId
from bcpy_schemas.layout import Layout, by_code

_MEMBERS = ("is_packed" / Number, "members" / Rest(TypeId))
_SIGNATURE = ("result" / TypeId, "parameters" / Rest(TypeId))

NUMENTRY = Layout(1, "NUMENTRY", "count" / Number)
VOID = Layout(2, "VOID")
FLOAT = Layout(3, "FLOAT")
DOUBLE = Layout(4, "DOUBLE")
LABEL = Layout(5, "LABEL")
OPAQUE = Layout(6, "OPAQUE")
INTEGER = Layout(7, "INTEGER", "width" / Number)
POINTER = Layout(8, "POINTER", "pointee" / TypeId, "address_space" / Trailing(Number))
FUNCTION_OLD = Layout(9, "FUNCTION_OLD", "is_vararg" / Number, "unused" / Number, *_SIGNATURE)
HALF = Layout(10, "HALF", since=3.1)
ARRAY = Layout(11, "ARRAY", "length" / Number, "element" / TypeId)
VECTOR = Layout(
    12, "VECTOR", "length" / Number, "element" / TypeId, "is_scalable" / Trailing(Number)
)
X86_FP80 = Layout(13, "X86_FP80")
FP128 = Layout(14, "FP128")
PPC_FP128 = Layout(15, "PPC_FP128")
METADATA = Layout(16, "METADATA")
X86_MMX = Layout(17, "X86_MMX")
STRUCT_ANON = Layout(18, "STRUCT_ANON", *_MEMBERS)
STRUCT_NAME = Layout(19, "STRUCT_NAME", "name" / Text())
STRUCT_NAMED = Layout(20, "STRUCT_NAMED", *_MEMBERS)
FUNCTION = Layout(21, "FUNCTION", "is_vararg" / Number, *_SIGNATURE, since=3.1)
TOKEN = Layout(22, "TOKEN", since=3.8)
BFLOAT = Layout(23, "BFLOAT", since=11)
X86_AMX = Layout(24, "X86_AMX", since=12)
# LLVM 13 and 14 read it only when run with -opaque-pointers.
OPAQUE_POINTER = Layout(25, "OPAQUE_POINTER", "address_space" / Number, since=15)
TARGET_TYPE = Layout(
    26, "TARGET_TYPE", "types" / Counted(TypeId), "numbers" / Rest(Number), since=16
)

LAYOUTS = by_code(globals())

FLOATING = (HALF, BFLOAT, FLOAT, DOUBLE, X86_FP80, FP128, PPC_FP128)
BITS = {
    **dict.fromkeys(("half", "bfloat"), 16),
    **dict.fromkeys(("double", "x86_mmx"), 64),
    **dict.fromkeys(("fp128", "ppc_fp128"), 128),
    "float": 32,
    "x86_fp80": 80,
    "x86_amx": 8192,
}
"""Of the types that have a width and are one word in LLVM's text."""

STRUCT_FORMATS = {"half": "<e", "float": "<f", "double": "<d"}
"""For the floats that Python's `struct` knows."""

FUNCTIONS = (FUNCTION, FUNCTION_OLD)

KEYWORDS = {
    layout.name.lower(): layout
    for layout in (*FLOATING, VOID, LABEL, METADATA, TOKEN, X86_MMX, X86_AMX)
}
"""The types that LLVM's text spells as one word."""
