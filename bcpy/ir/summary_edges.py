"""What a ThinLTO summary says of a body: its size, what it calls and what it refers to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bcpy.ir.body import Body
from bcpy.ir.symbols import Alias, CallSite, Function, GlobalValue
from bcpy.ir.values import Constant, Instruction, Value
from bcpy_schemas import constants, instructions, summary
from bcpy_schemas.summary import FunctionFlag

_UNCOUNTED = ("llvm.dbg.", "llvm.pseudoprobe")
_BODY_FLAGS = (
    FunctionFlag.MAY_THROW | FunctionFlag.HAS_UNKNOWN_CALL | FunctionFlag.MUST_BE_UNREACHABLE
)


def refresh(body: Body, fields: Any, code: int, stride: int, is_thin: bool) -> None:
    """Updates the parsed summary record of a body that has changed."""
    function = body.function
    counted = [each for each in body.instructions() if not _is_debug_call(each.site)]
    fields["instruction_count"] = len(counted)
    if "function_flags" in fields:
        flags = _flags(counted, body.blocks[0].terminator)
        flags &= summary.flags_known_to(function.module.release)
        fields["function_flags"] = fields["function_flags"] & ~_BODY_FLAGS | flags
    stored_calls = fields["edges"][fields["reference_count"] :]
    plain, read, written = _references(function, counted, is_thin)
    if "write_only_count" not in fields:
        plain, written = plain | written, {}
    if "read_only_count" not in fields:
        plain, read = plain | read, {}
    references = [*plain, *read, *written]
    fields["reference_count"] = len(references)
    fields["read_only_count"], fields["write_only_count"] = len(read), len(written)
    fields["edges"] = references + _calls(function, counted, stored_calls, code, stride)


def _is_debug_call(site: CallSite | None) -> bool:
    return site is not None and site.callee is not None and site.callee.name.startswith(_UNCOUNTED)


def _flags(counted: list[Instruction], first_terminator: Instruction) -> int:
    flags = FunctionFlag.MUST_BE_UNREACHABLE * (first_terminator.opcode == "unreachable")
    for each in counted:
        if each.site is not None and each.site.target is None:
            flags |= FunctionFlag.HAS_UNKNOWN_CALL
        leaves = each.opcode in ("cleanupret", "catchswitch") and each.get("unwind") is None
        if leaves or each.opcode == "resume":
            flags |= FunctionFlag.MAY_THROW
    return flags


def _references(
    function: Function, counted: list[Instruction], is_thin: bool
) -> tuple[dict[int, None], dict[int, None], dict[int, None]]:
    """The ids of the globals that it mentions: in general, only to load, and only to store."""
    held = (function.field(name) for name in ("personality", "prefix", "prologue"))
    plain: list[Value] = [function.module.bodies.value(each - 1) for each in held if each]
    loaded: list[Value] = []
    stored: list[Value] = []
    for each in counted:
        used = each.uses()
        if each.site is not None and isinstance(each.get("callee"), GlobalValue):
            used.remove(each.get("callee"))
        if is_thin and each.opcode in ("load", "store") and not each.get("is_volatile"):
            (loaded if each.opcode == "load" else stored).append(used.pop(0))
        plain += used
    general, read, written = _globals(plain), _globals(loaded), _globals(stored)
    general |= {each: None for each in written if each in read}
    return (
        general,
        {each: None for each in read if each not in general},
        {each: None for each in written if each not in general},
    )


def _globals(values: Iterable[Value]) -> dict[int, None]:
    found: dict[int, None] = {}
    seen = set()
    pending = list(values)[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, GlobalValue):
            found[value.id] = None
        elif isinstance(value, Constant) and value not in seen:
            seen.add(value)
            pending += value.values() if value.layout is not constants.BLOCKADDRESS else ()
    return found


def _calls(
    function: Function, counted: list[Instruction], stored: list[int], code: int, stride: int
) -> list[int]:
    """An edge keeps its hotness. One that no direct call explains is from a profile, and stays."""
    old = {stored[at]: stored[at + 1 : at + stride] for at in range(0, len(stored), stride)}
    direct = {
        site.target.id for site in function.module.bodies.stored_calls[function] if site.target
    }
    has_tail_flag = function.module.release >= summary.TAIL_CALL_SINCE
    tail_flag = summary.TAIL_CALL_FLAGS.get(code, 0) * has_tail_flag
    edges: dict[int, list[int]] = {}
    for each in counted:
        target = each.site and each.site.target
        if target is None or (target.is_intrinsic and each.opcode == "call"):
            continue
        callee = _named_callee(each.get("callee")).id
        if callee not in edges:
            edges[callee] = [number & ~tail_flag for number in old.get(callee, [0] * (stride - 1))]
        if tail_flag and each.opcode == "call" and each.get("convention") & instructions.CALL_TAIL:
            edges[callee][-1] |= tail_flag
    edges |= {callee: rest for callee, rest in old.items() if callee not in {*direct, *edges}}
    return [number for callee, rest in edges.items() for number in (callee, *rest)]


def _named_callee(value: Any) -> Any:
    """The edge goes to an alias, not to what it names."""
    while not isinstance(value, Function | Alias):
        value = value.get("value")
    return value
