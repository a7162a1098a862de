"""The records of a constants block. All but SETTYPE define the next value id."""

from __future__ import annotations

from construct import Struct

from bcpy_schemas.fields import (
    AbsoluteValue,
    Character,
    Condition,
    Counted,
    Field,
    Number,
    Rest,
    Test,
    Text,
    Trailing,
    TypeId,
    When,
    left,
)
from bcpy_schemas.layout import Layout, by_code


def _values(names: str) -> list[Field]:
    return [name / AbsoluteValue for name in names.split()]


_ADDRESS = "operands" / Rest(Struct("operand_type" / TypeId, "value" / AbsoluteValue))
_OLD_ADDRESS = ("source_type" / When(Condition(Test.ODD_LEFT), TypeId), _ADDRESS)
_FLAGGED_SOURCE = ("source_type" / TypeId, "flags" / Number)
_INDEX = ("index_type" / When(left(2), TypeId), "index" / AbsoluteValue)
_TYPED_VALUE = ("operand_type" / TypeId, "value" / AbsoluteValue)
_ASM = ("flags" / Number, "text" / Counted(Character), "constraints" / Counted(Character))

SETTYPE = Layout(1, "SETTYPE", "type" / TypeId)
NULL = Layout(2, "NULL")
UNDEF = Layout(3, "UNDEF")
INTEGER = Layout(4, "INTEGER", "number" / Number)  # its magnitude, above its sign
WIDE_INTEGER = Layout(5, "WIDE_INTEGER", "words" / Rest(Number))
FLOAT = Layout(6, "FLOAT", "words" / Rest(Number))
AGGREGATE = Layout(7, "AGGREGATE", "elements" / Rest(AbsoluteValue))
STRING = Layout(8, "STRING", "text" / Text())
CSTRING = Layout(9, "CSTRING", "text" / Text())
CE_BINOP = Layout(
    10, "CE_BINOP", "operation" / Number, *_values("lhs rhs"), "flags" / Trailing(Number)
)
CE_CAST = Layout(11, "CE_CAST", "operation" / Number, *_TYPED_VALUE)
CE_GEP_OLD = Layout(12, "CE_GEP_OLD", *_OLD_ADDRESS)
CE_SELECT = Layout(13, "CE_SELECT", *_values("condition if_true if_false"))
CE_EXTRACTELT = Layout(14, "CE_EXTRACTELT", "operand_type" / TypeId, *_values("vector"), *_INDEX)
CE_INSERTELT = Layout(15, "CE_INSERTELT", *_values("vector element"), *_INDEX)
CE_SHUFFLEVEC = Layout(16, "CE_SHUFFLEVEC", *_values("lhs rhs mask"))
CE_CMP = Layout(17, "CE_CMP", "operand_type" / TypeId, *_values("lhs rhs"), "predicate" / Number)
INLINEASM_OLD = Layout(18, "INLINEASM_OLD", *_ASM)
CE_SHUFVEC_EX = Layout(19, "CE_SHUFVEC_EX", "operand_type" / TypeId, *_values("lhs rhs mask"))
CE_INBOUNDS_GEP = Layout(20, "CE_INBOUNDS_GEP", *_OLD_ADDRESS)
BLOCKADDRESS = Layout(21, "BLOCKADDRESS", *_TYPED_VALUE, "block_index" / Number)
DATA = Layout(22, "DATA", "words" / Rest(Number), since=3.1)
INLINEASM_OLD2 = Layout(23, "INLINEASM_OLD2", *_ASM, since=3.2)
CE_GEP_INRANGE_OLD = Layout(24, "CE_GEP_INRANGE_OLD", *_FLAGGED_SOURCE, _ADDRESS, since=4)
CE_UNOP = Layout(25, "CE_UNOP", "operation" / Number, *_values("value"), since=8)
POISON = Layout(26, "POISON", since=12)
DSO_LOCAL_EQUIVALENT = Layout(27, "DSO_LOCAL_EQUIVALENT", *_TYPED_VALUE, since=13)
INLINEASM_OLD3 = Layout(28, "INLINEASM_OLD3", *_ASM, since=13)
NO_CFI = Layout(29, "NO_CFI", *_TYPED_VALUE, since=14)
INLINEASM = Layout(30, "INLINEASM", "function_type" / TypeId, *_ASM, since=14)
CE_GEP_INRANGE = Layout(
    31,
    "CE_GEP_INRANGE",
    *_FLAGGED_SOURCE,
    "width" / Number,
    "lower" / Number,
    "upper" / Number,
    _ADDRESS,
    since=19,
)
CE_GEP = Layout(32, "CE_GEP", *_FLAGGED_SOURCE, _ADDRESS, since=19)
PTRAUTH = Layout(33, "PTRAUTH", *_values("value key discriminator address"), since=19)
PTRAUTH2 = Layout(34, "PTRAUTH2", *_values("value key discriminator address symbol"), since=22)

LAYOUTS = by_code(globals())

INLINE_ASSEMBLY = (INLINEASM_OLD, INLINEASM_OLD2, INLINEASM_OLD3, INLINEASM)
ASM_SIDE_EFFECT_FLAG = 1
ASM_UNWIND_FLAG = 8
