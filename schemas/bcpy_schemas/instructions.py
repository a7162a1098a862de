"""The records of a function block, from LLVM 3.2 to 22."""

from __future__ import annotations

from enum import IntEnum

from construct import Struct

from bcpy_schemas.fields import (
    AbsoluteValue,
    Arguments,
    AttributeListId,
    BlockId,
    Condition,
    Counted,
    Field,
    MetadataId,
    Number,
    RelativeMetadata,
    Rest,
    SignedValue,
    Test,
    Trailing,
    TypedValue,
    TypeId,
    Value,
    When,
    bit_set,
    left,
)
from bcpy_schemas.layout import Layout, by_code


class Result(IntEnum):
    """How an instruction's type follows from its fields. `source` is the layout's."""

    NONE = 0
    STATED = 1  # its `type`
    SAME = 2  # the source's type
    COMPARISON = 3  # i1, or a vector of them as long as the source
    ELEMENT = 4  # the source vector's element
    SHUFFLE = 5  # the source vector's element, as many as `mask` has
    MEMBER = 6  # the source aggregate's member at `indices`
    ADDRESS = 7  # a pointer to the member at `indices`
    STACK = 8  # a pointer to its `type`
    LOADED = 9  # its `type`, or else what the source points to
    EXCHANGE = 10  # the source's type paired with i1; alone where `is_weak` is not stored
    RETURNED = 11  # what the callee returns
    TOKEN = 12


class InstructionLayout(Layout):
    """`opcode` is LLVM's word for it. Several records may share one.

    `is_pure` means that it can go when its result is unused, unless it is a volatile or ordered
    load.
    """

    is_instruction = True

    def __init__(
        self,
        code: int,
        name: str,
        opcode: str,
        *fields: Field,
        result: Result = Result.NONE,
        source: str = "",
        is_pure: bool = False,
        is_terminator: bool = False,
        since: float = 3.0,
    ) -> None:
        super().__init__(code, name, *fields, since=since)
        self.opcode = opcode
        self.result = result
        self.source = source
        self.is_pure = is_pure
        self.is_terminator = is_terminator
        self.is_call = result is Result.RETURNED


def _pure(
    code: int, name: str, opcode: str, result: Result, *fields: Field, since: float = 3.0
) -> InstructionLayout:
    """Its first value gives the result's type."""
    source = next((field.name for field in fields if _holds_typed_value(field)), None) or ""
    return InstructionLayout(
        code, name, opcode, *fields, result=result, source=source, is_pure=True, since=since
    )


def _holds_typed_value(field: Field) -> bool:
    return getattr(field, "subcon", None) is TypedValue


def _terminator(
    code: int, name: str, *fields: Field, result: Result = Result.NONE, since: float = 3.0
) -> InstructionLayout:
    return InstructionLayout(
        code, name, name.lower(), *fields, result=result, is_terminator=True, since=since
    )


# The bits of a call's `convention`. An invoke has only the convention itself and its own flag.
CALL_TAIL = 1 << 0
CALL_CONVENTION_SHIFT = 1
CONVENTION_MASK = 0x3FF
CALL_MUSTTAIL = 1 << 14
CALL_EXPLICIT_TYPE = 1 << 15
CALL_FAST_MATH = 1 << 17
INVOKE_EXPLICIT_TYPE = 1 << 13

# The bits of an alloca's `alignment`, whose logarithm plus one is split around them.
_ALLOCA_LOW_ALIGNMENT_BITS = 5
ALLOCA_INALLOCA = 1 << 5
ALLOCA_EXPLICIT_TYPE = 1 << 6
ALLOCA_SWIFTERROR = 1 << 7
_ALLOCA_HIGH_ALIGNMENT_SHIFT = 8

GEP_INBOUNDS = 1
ORDERING_UNORDERED = 1

BINARY_OPERATIONS = (
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem"),
    *("shl", "lshr", "ashr", "and", "or", "xor"),
)
FLOATING_OPERATIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "sdiv": "fdiv", "srem": "frem"}
CAST_OPERATIONS = (
    *("trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext"),
    *("ptrtoint", "inttoptr", "bitcast", "addrspacecast", "ptrtoaddr"),
)
ATOMIC_OPERATIONS = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd"),
    *("fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"),
    *("fmaximum", "fminimum"),
)
_FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
_INTEGER_PREDICATES = ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
FLOAT_PREDICATES = {name: code for code, name in enumerate(_FLOAT_PREDICATES)}
INTEGER_PREDICATES = {name: code for code, name in enumerate(_INTEGER_PREDICATES, 32)}

_ALL_BITS = (1 << 64) - 1
_CASE_RANGES_MAGIC = 0x4B5 << 16
_BUNDLE_METADATA_MARKER = 0x80000000

_FLAGS = "flags" / Trailing(Number)
_OPERATION = "operation" / Number
_TYPE = "type" / TypeId
_SIDES = ("lhs" / TypedValue, "rhs" / Value)
_POINTER = "pointer" / TypedValue
_INDICES = "indices" / Rest(TypedValue)
_ACCESS = ("alignment" / Number, "is_volatile" / Number)
_ORDER = ("ordering" / Number, "scope" / Number)
_CHOICES = ("if_true" / TypedValue, "if_false" / Value)
_COMPARISON = (*_SIDES, "predicate" / Number, _FLAGS)
_UPDATE = (_OPERATION, "is_volatile" / Number, *_ORDER, "alignment" / Trailing(Number))
_EXCHANGE = (
    "replacement" / Value,
    "is_volatile" / Number,
    *_ORDER,
    "failure_ordering" / Trailing(Number),
    "is_weak" / Trailing(Number),
    "alignment" / Trailing(Number),
)
_CALL = ("attributes" / AttributeListId, "convention" / Number)
_CLAUSES = (
    "is_cleanup" / Number,
    "clauses" / Counted(Struct("is_filter" / Number, "clause" / TypedValue)),
)
_PAD = ("parent" / Value, "arguments" / Counted(TypedValue))


def alloca_alignment(stored: int) -> int:
    """The bits of an alloca's `alignment` for one more than a logarithm, or for 0."""
    high, low = divmod(stored, 1 << _ALLOCA_LOW_ALIGNMENT_BITS)
    return high << _ALLOCA_HIGH_ALIGNMENT_SHIFT | low


def _callee(explicit_type: int) -> tuple[Field, ...]:
    return (
        "function_type" / When(bit_set("convention", explicit_type), TypeId),
        "callee" / TypedValue,
        "arguments" / Arguments(),
    )


def _case_bound(name: str) -> Field:
    return Struct(
        f"{name}_words" / When(Condition(Test.WIDE, "type"), Counted(Number)),
        name / When(Condition(Test.ABSENT, f"{name}_words"), Number),
    )


# Only LLVM 3.2 and 3.3 write a switch's cases as ranges of plain numbers.
_CASE_RANGE = Struct(
    "is_single" / Number,
    "from" / _case_bound("low"),
    "to" / When(Condition(Test.BITS, "is_single", _ALL_BITS, 0), _case_bound("high")),
)
_RANGED_CASES = Counted(Struct("ranges" / Counted(_CASE_RANGE), "target" / BlockId))

BINOP = _pure(2, "BINOP", "binary", Result.SAME, *_SIDES, _OPERATION, _FLAGS)
CAST = _pure(3, "CAST", "cast", Result.STATED, "value" / TypedValue, _TYPE, _OPERATION, _FLAGS)
GEP_OLD = _pure(4, "GEP_OLD", "getelementptr", Result.ADDRESS, _POINTER, _INDICES)
SELECT = _pure(5, "SELECT", "select", Result.SAME, *_CHOICES, "condition" / Value)
EXTRACTELT = _pure(
    6, "EXTRACTELT", "extractelement", Result.ELEMENT, "vector" / TypedValue, "index" / TypedValue
)
INSERTELT = _pure(
    7,
    "INSERTELT",
    "insertelement",
    Result.SAME,
    "vector" / TypedValue,
    "element" / Value,
    "index" / TypedValue,
)
SHUFFLEVEC = _pure(8, "SHUFFLEVEC", "shufflevector", Result.SHUFFLE, *_SIDES, "mask" / TypedValue)
CMP = _pure(9, "CMP", "cmp", Result.COMPARISON, *_COMPARISON)
RET = _terminator(10, "RET", "value" / Trailing(TypedValue))
BR = _terminator(
    11, "BR", "target" / BlockId, "otherwise" / Trailing(BlockId), "condition" / Trailing(Value)
)
SWITCH = _terminator(
    12,
    "SWITCH",
    "magic" / When(Condition(Test.NEXT, "", _ALL_BITS ^ 0xFFFF, _CASE_RANGES_MAGIC), Number),
    _TYPE,
    "condition" / Value,
    "default" / BlockId,
    "ranged_cases" / When(Condition(Test.PRESENT, "magic"), _RANGED_CASES),
    "cases" / Rest(Struct("case" / AbsoluteValue, "target" / BlockId)),
)
INVOKE = _terminator(
    13,
    "INVOKE",
    *_CALL,
    "target" / BlockId,
    "unwind" / BlockId,
    *_callee(INVOKE_EXPLICIT_TYPE),
    result=Result.RETURNED,
)
UNREACHABLE = _terminator(15, "UNREACHABLE")
PHI = _pure(
    16,
    "PHI",
    "phi",
    Result.STATED,
    _TYPE,
    "incoming" / Rest(Struct("value" / SignedValue, "block" / BlockId)),
    _FLAGS,
)
ALLOCA = _pure(
    19,
    "ALLOCA",
    "alloca",
    Result.STACK,
    _TYPE,
    "size_type" / TypeId,
    "size" / AbsoluteValue,
    "alignment" / Number,
    "address_space" / Trailing(Number),
)
LOAD = _pure(20, "LOAD", "load", Result.LOADED, _POINTER, "type" / When(left(3), TypeId), *_ACCESS)
VAARG = InstructionLayout(
    23, "VAARG", "va_arg", "list_type" / TypeId, "list" / Value, _TYPE, result=Result.STATED
)
STORE_OLD = InstructionLayout(24, "STORE_OLD", "store", _POINTER, "value" / Value, *_ACCESS)
EXTRACTVAL = _pure(
    26,
    "EXTRACTVAL",
    "extractvalue",
    Result.MEMBER,
    "aggregate" / TypedValue,
    "indices" / Rest(Number),
)
INSERTVAL = _pure(
    27,
    "INSERTVAL",
    "insertvalue",
    Result.SAME,
    "aggregate" / TypedValue,
    "value" / TypedValue,
    "indices" / Rest(Number),
)
CMP2 = _pure(28, "CMP2", "cmp", Result.COMPARISON, *_COMPARISON)
VSELECT = _pure(29, "VSELECT", "select", Result.SAME, *_CHOICES, "condition" / TypedValue, _FLAGS)
INBOUNDS_GEP_OLD = _pure(
    30, "INBOUNDS_GEP_OLD", "getelementptr", Result.ADDRESS, _POINTER, _INDICES
)
INDIRECTBR = _terminator(31, "INDIRECTBR", _TYPE, "address" / Value, "targets" / Rest(BlockId))
CALL = InstructionLayout(
    34,
    "CALL",
    "call",
    *_CALL,
    "flags" / When(bit_set("convention", CALL_FAST_MATH), Number),
    *_callee(CALL_EXPLICIT_TYPE),
    result=Result.RETURNED,
)
FENCE = InstructionLayout(36, "FENCE", "fence", *_ORDER)
CMPXCHG_OLD = InstructionLayout(
    37,
    "CMPXCHG_OLD",
    "cmpxchg",
    _POINTER,
    "expected" / Value,
    *_EXCHANGE,
    result=Result.EXCHANGE,
    source="expected",
)
ATOMICRMW_OLD = InstructionLayout(
    38,
    "ATOMICRMW_OLD",
    "atomicrmw",
    _POINTER,
    "value" / Value,
    *_UPDATE,
    result=Result.SAME,
    source="value",
)
RESUME = _terminator(39, "RESUME", "value" / TypedValue)
LANDINGPAD_OLD = InstructionLayout(
    40,
    "LANDINGPAD_OLD",
    "landingpad",
    _TYPE,
    "personality" / TypedValue,
    *_CLAUSES,
    result=Result.STATED,
)
LOADATOMIC = _pure(
    41,
    "LOADATOMIC",
    "load",
    Result.LOADED,
    _POINTER,
    "type" / When(left(5), TypeId),
    *_ACCESS,
    *_ORDER,
)
STOREATOMIC_OLD = InstructionLayout(
    42, "STOREATOMIC_OLD", "store", _POINTER, "value" / Value, *_ACCESS, *_ORDER
)
GEP = _pure(
    43,
    "GEP",
    "getelementptr",
    Result.ADDRESS,
    "flags" / Number,
    "source_type" / TypeId,
    _POINTER,
    _INDICES,
    since=3.7,
)
STORE = InstructionLayout(44, "STORE", "store", _POINTER, "value" / TypedValue, *_ACCESS, since=3.7)
STOREATOMIC = InstructionLayout(
    45, "STOREATOMIC", "store", _POINTER, "value" / TypedValue, *_ACCESS, *_ORDER, since=3.7
)
CMPXCHG = InstructionLayout(
    46,
    "CMPXCHG",
    "cmpxchg",
    _POINTER,
    "expected" / TypedValue,
    *_EXCHANGE,
    result=Result.EXCHANGE,
    source="expected",
    since=3.7,
)
LANDINGPAD = InstructionLayout(
    47, "LANDINGPAD", "landingpad", _TYPE, *_CLAUSES, result=Result.STATED, since=3.7
)
CLEANUPRET = _terminator(48, "CLEANUPRET", "pad" / Value, "unwind" / Trailing(BlockId), since=3.8)
CATCHRET = _terminator(49, "CATCHRET", "pad" / Value, "target" / BlockId, since=3.8)
CATCHPAD = InstructionLayout(50, "CATCHPAD", "catchpad", *_PAD, result=Result.TOKEN, since=3.8)
CLEANUPPAD = InstructionLayout(
    51, "CLEANUPPAD", "cleanuppad", *_PAD, result=Result.TOKEN, since=3.8
)
CATCHSWITCH = _terminator(
    52,
    "CATCHSWITCH",
    "parent" / Value,
    "targets" / Counted(BlockId),
    "unwind" / Trailing(BlockId),
    result=Result.TOKEN,
    since=3.8,
)
UNOP = _pure(56, "UNOP", "fneg", Result.SAME, "value" / TypedValue, _OPERATION, _FLAGS, since=8)
CALLBR = _terminator(
    57,
    "CALLBR",
    *_CALL,
    "target" / BlockId,
    "targets" / Counted(BlockId),
    *_callee(CALL_EXPLICIT_TYPE),
    result=Result.RETURNED,
    since=9,
)
FREEZE = _pure(58, "FREEZE", "freeze", Result.SAME, "value" / TypedValue, since=10)
ATOMICRMW = InstructionLayout(
    59,
    "ATOMICRMW",
    "atomicrmw",
    _POINTER,
    "value" / TypedValue,
    *_UPDATE,
    result=Result.SAME,
    source="value",
    since=13,
)

# The other records are not instructions.

DECLAREBLOCKS = Layout(1, "DECLAREBLOCKS", "blocks" / Number)
BLOCKADDR_USERS = Layout(60, "BLOCKADDR_USERS", "functions" / Rest(AbsoluteValue), since=15)

# It stands before its call.
OPERAND_BUNDLE = Layout(
    55,
    "OPERAND_BUNDLE",
    "tag" / Number,
    "inputs"
    / Rest(
        Struct(
            "marker" / When(Condition(Test.NEXT, "", _ALL_BITS, _BUNDLE_METADATA_MARKER), Number),
            "metadata" / When(Condition(Test.PRESENT, "marker"), RelativeMetadata),
            "value" / When(Condition(Test.ABSENT, "marker"), TypedValue),
        )
    ),
    since=3.8,
)

# These follow their instruction. `scope` and `inlined_at` are a metadata id plus one, or 0.
DEBUG_LOC_AGAIN = Layout(33, "DEBUG_LOC_AGAIN")
DEBUG_LOC = Layout(
    35,
    "DEBUG_LOC",
    *(name / Number for name in ("line", "column", "scope", "inlined_at")),
    *(name / Trailing(Number) for name in ("is_implicit", "atom_group", "atom_rank")),
)

# A debug record is stored after an instruction, but takes effect before it.
_VARIABLE = ("location" / MetadataId, "variable" / MetadataId, "expression" / MetadataId)
_DESCRIBED = (*_VARIABLE, "metadata" / MetadataId)
DEBUG_RECORD_VALUE = Layout(61, "DEBUG_RECORD_VALUE", *_DESCRIBED, since=19)
DEBUG_RECORD_DECLARE = Layout(62, "DEBUG_RECORD_DECLARE", *_DESCRIBED, since=19)
DEBUG_RECORD_ASSIGN = Layout(
    63,
    "DEBUG_RECORD_ASSIGN",
    *_DESCRIBED,
    *(name / MetadataId for name in ("assignment", "address_expression", "address")),
    since=19,
)
DEBUG_RECORD_VALUE_SIMPLE = Layout(
    64, "DEBUG_RECORD_VALUE_SIMPLE", *_VARIABLE, "value" / Value, since=19
)
DEBUG_RECORD_LABEL = Layout(
    65, "DEBUG_RECORD_LABEL", "location" / MetadataId, "label" / MetadataId, since=19
)
DEBUG_RECORD_DECLARE_VALUE = Layout(66, "DEBUG_RECORD_DECLARE_VALUE", *_DESCRIBED, since=22)

LAYOUTS = by_code(globals())
