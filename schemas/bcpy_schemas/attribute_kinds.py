"""Every attribute kind, and what LLVM asks of it.

`tools/check_attribute_kinds.py` compares this table with LLVM's headers.
"""

from enum import Enum, IntEnum
from typing import NamedTuple

FUNCTION = "function"
RETURN = "return"
PARAMETER = "parameter"

NEWEST_RELEASE = 22
"""The table is complete, and checked against LLVM, through this release."""


class Form(IntEnum):
    """How an attribute is stored: its first operand in a group record."""

    ENUM = 0
    INTEGER = 1
    STRING = 3
    STRING_WITH_VALUE = 4
    TYPE_UNSET = 5
    TYPE = 6
    RANGE = 7
    RANGE_LIST = 8


class Types(Enum):
    """The parameter and return types that a kind is valid on."""

    ANY = "any type"
    VALUE = "any type but void"
    INTEGER = "an integer"
    INTEGERS = "an integer or a vector of integers"
    POINTER = "a pointer"
    POINTERS = "a pointer or a vector of pointers"
    FLOATING = "a floating-point type"


class Kind(NamedTuple):
    """One row of the table. Releases are floats: 3.9, 14."""

    code: int
    name: str
    definition: str  # its name in Attributes.td, by which LLVM sorts a set
    since: float  # the first release that reads it; 3.0 stands for older ones too
    slots: frozenset[str]  # in the first release
    types: Types = Types.ANY
    form: Form = Form.ENUM
    abi: bool = False  # a call and its callee must agree on it
    form_since: float = 0  # releases before this one store it as a plain enum
    until: float | None = None  # the last release that writes it; later ones upgrade it on load
    function_until: float | None = None  # the same, for the function slot alone
    added_slots: tuple[tuple[str, float], ...] = ()  # slots that later releases allow
    companions: tuple[str, ...] = ()  # kinds that must stand in the same slot
    unreadable: bool = False  # LLVM writes it, but through NEWEST_RELEASE its reader rejects it

    @property
    def conflicts(self) -> frozenset[str]:
        """The kinds that may not share a slot with it."""
        return _CONFLICTS.get(self.name, frozenset())

    def slots_read(self, release: float) -> frozenset[str]:
        """Where a release accepts it in bitcode, if only to upgrade it."""
        return self.slots.union(slot for slot, since in self.added_slots if release >= since)

    def slots_written(self, release: float) -> frozenset[str]:
        """Where a release itself stores it."""
        if not self.since <= release <= (self.until or release):
            return frozenset()
        if release > (self.function_until or release):
            return self.slots_read(release) - _FUNCTION
        return self.slots_read(release)

    def form_in(self, release: float) -> Form:
        return self.form if release >= self.form_since else Form.ENUM


_FUNCTION = frozenset({FUNCTION})
_PARAMETER = frozenset({PARAMETER})
_VALUES = frozenset({PARAMETER, RETURN})

KINDS = (
    Kind(1, "align", "Alignment", 3.0, _VALUES, Types.POINTERS, form=Form.INTEGER),
    Kind(2, "alwaysinline", "AlwaysInline", 3.0, _FUNCTION),
    Kind(
        3, "byval", "ByVal", 3.0, _PARAMETER, Types.POINTER, form=Form.TYPE, abi=True, form_since=9
    ),
    Kind(4, "inlinehint", "InlineHint", 3.0, _FUNCTION),
    Kind(5, "inreg", "InReg", 3.0, _VALUES, abi=True),
    Kind(6, "minsize", "MinSize", 3.2, _FUNCTION),
    Kind(7, "naked", "Naked", 3.0, _FUNCTION),
    Kind(8, "nest", "Nest", 3.0, _PARAMETER, Types.POINTER, abi=True),
    Kind(9, "noalias", "NoAlias", 3.0, _VALUES, Types.POINTER),
    Kind(10, "nobuiltin", "NoBuiltin", 3.3, _FUNCTION),
    Kind(11, "nocapture", "NoCapture", 3.0, _PARAMETER, Types.POINTER, until=20),
    Kind(12, "noduplicate", "NoDuplicate", 3.3, _FUNCTION),
    Kind(13, "noimplicitfloat", "NoImplicitFloat", 3.0, _FUNCTION),
    Kind(14, "noinline", "NoInline", 3.0, _FUNCTION),
    Kind(15, "nonlazybind", "NonLazyBind", 3.0, _FUNCTION),
    Kind(16, "noredzone", "NoRedZone", 3.0, _FUNCTION),
    Kind(17, "noreturn", "NoReturn", 3.0, _FUNCTION),
    Kind(18, "nounwind", "NoUnwind", 3.0, _FUNCTION),
    Kind(19, "optsize", "OptimizeForSize", 3.0, _FUNCTION),
    Kind(
        20,
        "readnone",
        "ReadNone",
        3.0,
        _FUNCTION,
        Types.POINTER,
        added_slots=((PARAMETER, 3.4),),
        function_until=15,
    ),
    Kind(
        21,
        "readonly",
        "ReadOnly",
        3.0,
        _FUNCTION,
        Types.POINTER,
        added_slots=((PARAMETER, 3.4),),
        function_until=15,
    ),
    Kind(22, "returned", "Returned", 3.3, _PARAMETER),
    Kind(23, "returns_twice", "ReturnsTwice", 3.0, _FUNCTION),
    Kind(24, "signext", "SExt", 3.0, _VALUES, Types.INTEGER, abi=True),
    Kind(
        25,
        "alignstack",
        "StackAlignment",
        3.0,
        _FUNCTION,
        form=Form.INTEGER,
        abi=True,
        added_slots=((PARAMETER, 13), (RETURN, 21)),
    ),
    Kind(26, "ssp", "StackProtect", 3.0, _FUNCTION),
    Kind(27, "sspreq", "StackProtectReq", 3.0, _FUNCTION),
    Kind(28, "sspstrong", "StackProtectStrong", 3.3, _FUNCTION),
    Kind(
        29,
        "sret",
        "StructRet",
        3.0,
        _PARAMETER,
        Types.POINTER,
        form=Form.TYPE,
        abi=True,
        form_since=12,
    ),
    Kind(30, "sanitize_address", "SanitizeAddress", 3.1, _FUNCTION),
    Kind(31, "sanitize_thread", "SanitizeThread", 3.3, _FUNCTION),
    Kind(32, "sanitize_memory", "SanitizeMemory", 3.3, _FUNCTION),
    Kind(33, "uwtable", "UWTable", 3.0, _FUNCTION, form=Form.INTEGER, form_since=15),
    Kind(34, "zeroext", "ZExt", 3.0, _VALUES, Types.INTEGER, abi=True),
    Kind(35, "builtin", "Builtin", 3.4, _FUNCTION),
    Kind(36, "cold", "Cold", 3.4, _FUNCTION),
    Kind(37, "optnone", "OptimizeNone", 3.4, _FUNCTION, companions=("noinline",)),
    Kind(
        38,
        "inalloca",
        "InAlloca",
        3.5,
        _PARAMETER,
        Types.POINTER,
        form=Form.TYPE,
        abi=True,
        form_since=13,
    ),
    Kind(39, "nonnull", "NonNull", 3.5, _VALUES, Types.POINTER),
    Kind(40, "jumptable", "JumpTable", 3.5, _FUNCTION),
    Kind(41, "dereferenceable", "Dereferenceable", 3.5, _VALUES, Types.POINTER, form=Form.INTEGER),
    Kind(
        42,
        "dereferenceable_or_null",
        "DereferenceableOrNull",
        3.7,
        _VALUES,
        Types.POINTER,
        form=Form.INTEGER,
    ),
    Kind(43, "convergent", "Convergent", 3.7, _FUNCTION),
    Kind(44, "safestack", "SafeStack", 3.7, _FUNCTION),
    Kind(45, "argmemonly", "ArgMemOnly", 3.7, _FUNCTION, until=15),
    Kind(46, "swiftself", "SwiftSelf", 3.9, _PARAMETER, abi=True),
    Kind(47, "swifterror", "SwiftError", 3.9, _PARAMETER, Types.POINTER, abi=True),
    Kind(48, "norecurse", "NoRecurse", 3.8, _FUNCTION),
    Kind(49, "inaccessiblememonly", "InaccessibleMemOnly", 3.8, _FUNCTION, until=15),
    Kind(
        50, "inaccessiblemem_or_argmemonly", "InaccessibleMemOrArgMemOnly", 3.8, _FUNCTION, until=15
    ),
    Kind(51, "allocsize", "AllocSize", 3.9, _FUNCTION, form=Form.INTEGER),
    Kind(52, "writeonly", "WriteOnly", 3.9, _FUNCTION | _PARAMETER, function_until=15),
    Kind(53, "speculatable", "Speculatable", 5, _FUNCTION),
    Kind(54, "strictfp", "StrictFP", 6, _FUNCTION),
    Kind(55, "sanitize_hwaddress", "SanitizeHWAddress", 6, _FUNCTION),
    Kind(56, "nocf_check", "NoCfCheck", 7, _FUNCTION),
    Kind(57, "optforfuzzing", "OptForFuzzing", 7, _FUNCTION),
    Kind(58, "shadowcallstack", "ShadowCallStack", 7, _FUNCTION),
    Kind(59, "speculative_load_hardening", "SpeculativeLoadHardening", 8, _FUNCTION),
    Kind(60, "immarg", "ImmArg", 9, _PARAMETER),
    Kind(61, "willreturn", "WillReturn", 9, _FUNCTION),
    Kind(62, "nofree", "NoFree", 9, _FUNCTION, added_slots=((PARAMETER, 10),)),
    Kind(63, "nosync", "NoSync", 9, _FUNCTION),
    Kind(64, "sanitize_memtag", "SanitizeMemTag", 9, _FUNCTION),
    Kind(
        65,
        "preallocated",
        "Preallocated",
        11,
        _FUNCTION | _PARAMETER,
        Types.POINTER,
        form=Form.TYPE,
        abi=True,
    ),
    Kind(66, "nomerge", "NoMerge", 11, _FUNCTION),
    Kind(67, "null_pointer_is_valid", "NullPointerIsValid", 11, _FUNCTION),
    Kind(68, "noundef", "NoUndef", 11, _VALUES, Types.VALUE),
    Kind(69, "byref", "ByRef", 12, _PARAMETER, Types.POINTER, form=Form.TYPE, abi=True),
    Kind(70, "mustprogress", "MustProgress", 12, _FUNCTION),
    Kind(71, "nocallback", "NoCallback", 12, _FUNCTION),
    Kind(72, "hot", "Hot", 12, _FUNCTION),
    Kind(73, "noprofile", "NoProfile", 12, _FUNCTION),
    Kind(74, "vscale_range", "VScaleRange", 13, _FUNCTION, form=Form.INTEGER),
    Kind(75, "swiftasync", "SwiftAsync", 13, _PARAMETER, abi=True),
    Kind(76, "nosanitize_coverage", "NoSanitizeCoverage", 13, _FUNCTION),
    Kind(77, "elementtype", "ElementType", 13, _PARAMETER, Types.POINTER, form=Form.TYPE),
    Kind(78, "disable_sanitizer_instrumentation", "DisableSanitizerInstrumentation", 14, _FUNCTION),
    Kind(79, "nosanitize_bounds", "NoSanitizeBounds", 15, _FUNCTION),
    Kind(80, "allocalign", "AllocAlign", 15, _PARAMETER, Types.INTEGER),
    Kind(81, "allocptr", "AllocatedPointer", 15, _PARAMETER, Types.POINTER),
    Kind(82, "allockind", "AllocKind", 15, _FUNCTION, form=Form.INTEGER),
    Kind(83, "presplitcoroutine", "PresplitCoroutine", 15, _FUNCTION),
    Kind(84, "fn_ret_thunk_extern", "FnRetThunkExtern", 15, _FUNCTION),
    Kind(85, "skipprofile", "SkipProfile", 16, _FUNCTION),
    Kind(86, "memory", "Memory", 16, _FUNCTION, form=Form.INTEGER),
    Kind(87, "nofpclass", "NoFPClass", 17, _VALUES, Types.FLOATING, form=Form.INTEGER),
    Kind(88, "optdebug", "OptimizeForDebugging", 18, _FUNCTION),
    Kind(89, "writable", "Writable", 18, _PARAMETER, Types.POINTER),
    Kind(90, "coro_only_destroy_when_complete", "CoroDestroyOnlyWhenComplete", 18, _FUNCTION),
    Kind(91, "dead_on_unwind", "DeadOnUnwind", 18, _PARAMETER, Types.POINTER),
    Kind(92, "range", "Range", 19, _VALUES, Types.INTEGERS, form=Form.RANGE),
    Kind(93, "sanitize_numerical_stability", "SanitizeNumericalStability", 19, _FUNCTION),
    Kind(94, "initializes", "Initializes", 19, _PARAMETER, Types.POINTER, form=Form.RANGE_LIST),
    Kind(95, "hybrid_patchable", "HybridPatchable", 19, _FUNCTION, unreadable=True),
    Kind(96, "sanitize_realtime", "SanitizeRealtime", 20, _FUNCTION),
    Kind(97, "sanitize_realtime_blocking", "SanitizeRealtimeBlocking", 20, _FUNCTION),
    Kind(98, "coro_elide_safe", "CoroElideSafe", 20, _FUNCTION),
    Kind(99, "noext", "NoExt", 20, _VALUES, abi=True),
    Kind(100, "nodivergencesource", "NoDivergenceSource", 20, _FUNCTION),
    Kind(101, "sanitize_type", "SanitizeType", 20, _FUNCTION),
    # LLVM 20 parses `captures`, but still writes `nocapture` and acts on that.
    Kind(102, "captures", "Captures", 21, _PARAMETER, Types.POINTER, form=Form.INTEGER),
    Kind(103, "dead_on_return", "DeadOnReturn", 21, _PARAMETER, Types.POINTER),
    Kind(104, "sanitize_alloc_token", "SanitizeAllocToken", 22, _FUNCTION),
    Kind(105, "nocreateundeforpoison", "NoCreateUndefOrPoison", 22, _FUNCTION),
    Kind(106, "denormal_fpenv", "DenormalFPEnv", 23, _FUNCTION, form=Form.INTEGER),
    Kind(107, "nooutline", "NoOutline", 23, _FUNCTION),
)

# No two kinds of one row may share a slot.
_EXCLUSIVE = (
    ("byval", "inalloca", "preallocated", "nest", "byref", "sret"),
    ("byval", "inalloca", "preallocated", "nest", "byref", "inreg"),
    ("inalloca", "readonly"),
    ("sret", "returned"),
    ("zeroext", "signext"),
    ("readnone", "readonly", "writeonly"),
    ("readnone", "inaccessiblememonly"),
    ("readnone", "inaccessiblemem_or_argmemonly"),
    ("writable", "readnone", "readonly"),
    ("noinline", "alwaysinline"),
    ("optnone", "optdebug", "optsize"),
    ("optnone", "optdebug", "minsize"),
    ("sanitize_realtime", "sanitize_realtime_blocking"),
)

_CONFLICTS = {
    name: frozenset(other for row in _EXCLUSIVE if name in row for other in row) - {name}
    for name in set().union(*_EXCLUSIVE)
}

BY_CODE = {kind.code: kind for kind in KINDS}
BY_NAME = {kind.name: kind for kind in KINDS}
