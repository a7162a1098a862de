"""The attributes that have rules about where a value comes from and what uses it."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis.checks.register_rules import register_problems
from bcpy.analysis.findings import Problem
from bcpy.attributes.site import Fault
from bcpy.attributes.value import FUNCTION_SLOT, find, slot_name
from bcpy.ir.body import Body
from bcpy.ir.symbols import CallSite, Function
from bcpy.ir.values import NO_TYPE, Argument, Constant, Instruction, Operation, Value
from bcpy_schemas import instructions

OPERAND_KINDS = frozenset({"inalloca", "naked", "preallocated", "swifterror"})
"""Those that make a body worth opening, on itself, a call or a callee."""

PREALLOCATED_SETUP = "llvm.call.preallocated.setup"

_NAKED_ARGUMENTS_SINCE = 20
_POINTER_CASTS = tuple(map(instructions.CAST_OPERATIONS.index, ("bitcast", "addrspacecast")))


class OperandRules:
    def __init__(self, body: Body, release: float) -> None:
        self._body = body
        self._function = body.function
        self._release = release
        self._bases: dict[Value, Value] = {}

    def problems(self) -> Iterator[Problem]:
        function = self._function
        code = self._body.instructions()
        if self._release >= _NAKED_ARGUMENTS_SINCE and find(function.attribute_list.get(), "naked"):
            yield from self._naked_problems(code)
        for index, instruction in enumerate(code):
            yield from self._swifterror_uses(instruction, index)
            if instruction.site is not None:
                yield from self._argument_problems(instruction)
                yield from self._preallocated_problems(instruction)
                yield from _attached_call_problems(instruction)
                yield from register_problems(instruction, self._release)

    def _naked_problems(self, code: list[Instruction]) -> Iterator[Problem]:
        used = [
            value.index for each in code for value in each.uses() if isinstance(value, Argument)
        ]
        if used:
            message = f"a naked function may not use its parameters, and it uses number {min(used)}"
            fault = Fault("naked", FUNCTION_SLOT, ("naked",), message, "--remove naked")
            yield Problem(self._function, fault)

    def _swifterror_uses(self, instruction: Instruction, index: int) -> Iterator[Problem]:
        call = instruction.site
        if call is not None and instruction.layout is not instructions.CALLBR:
            for slot, value in enumerate(instruction.get_all("arguments"), 1):
                if self._is_swifterror(value) and not _has(call, slot, "swifterror"):
                    yield _about(
                        call, "swifterror", slot, "is a swifterror value, and needs it too"
                    )
            return
        used = [instruction.get("value")] if instruction.opcode == "store" else instruction.uses()
        if instruction.opcode != "load" and any(map(self._is_swifterror, used)):
            message = f"instruction {index} may only load, store to or pass its swifterror value"
            yield Problem(self._function, Fault("swifterror", FUNCTION_SLOT, (), message, ""))

    def _argument_problems(self, instruction: Instruction) -> Iterator[Problem]:
        call = instruction.site
        declared = call.module.types.parameter_count(call.function_type)
        arguments = instruction.get_all("arguments")
        for slot, value in enumerate(arguments[:declared], 1):
            if not _has(call, slot, "swifterror"):
                continue
            base = self._base(value)
            if not self._is_swifterror(base if _is_alloca(base) else value):
                complaint = "is swifterror, so it needs a swifterror alloca or parameter"
                yield _about(call, "swifterror", slot, complaint)
        if declared and _has(call, len(arguments), "inalloca"):
            base = self._base(arguments[declared - 1])
            if _is_alloca(base) and not _is_alloca(base, instructions.ALLOCA_INALLOCA):
                yield _about(call, "inalloca", declared, "is inalloca, but its alloca is not")

    def _preallocated_problems(self, instruction: Instruction) -> Iterator[Problem]:
        call = instruction.site
        count = len(instruction.get_all("arguments"))
        slots = [slot for slot in range(1, count + 1) if _has(call, slot, "preallocated")]
        bundle = _bundle(instruction, "preallocated")
        if slots and (bundle is not None) == call.is_musttail:
            complaint = "is preallocated, which needs either its bundle or musttail"
            yield _about(call, "preallocated", slots[0], complaint)
        elif bundle is not None and (
            not slots or _prepared_count(bundle) not in (None, len(slots))
        ):
            message = f"it has {len(slots)} preallocated arguments, which does not fit its bundle"
            yield Problem(call, Fault("preallocated", FUNCTION_SLOT, (), message, ""))

    def _is_swifterror(self, value: object) -> bool:
        if isinstance(value, Argument):
            return bool(find(self._function.attribute_list.get(value.index + 1), "swifterror"))
        return _is_alloca(value, instructions.ALLOCA_SWIFTERROR)

    def _base(self, value: Value) -> Value:
        """The pointer behind casts and inbounds offsets, which may form a cycle in dead code."""
        passed = []
        while value not in self._bases:
            self._bases[value] = value
            passed.append(value)
            value = _source(value)
        self._bases.update(dict.fromkeys(passed, self._bases[value]))
        return self._bases[value]


def _source(value: Value) -> Value:
    source: Value = value
    if not isinstance(value, Instruction):
        return source
    if value.layout is instructions.CAST and value.get("operation") in _POINTER_CASTS:
        source = value.get("value")
    elif value.layout is instructions.INBOUNDS_GEP_OLD or (
        value.layout is instructions.GEP and value.get("flags") & instructions.GEP_INBOUNDS
    ):
        source = value.get("pointer")
    return source


def _is_alloca(value: object, flags: int = 0) -> bool:
    if not isinstance(value, Instruction) or value.layout is not instructions.ALLOCA:
        return False
    return bool(value.get("alignment") & flags == flags)


def _has(call: CallSite, slot: int, name: str) -> bool:
    owners: tuple[CallSite | Function, ...] = (call, call.callee or call)
    return any(find(owner.attribute_list.get(slot), name) for owner in owners)


def _about(call: CallSite, name: str, slot: int, complaint: str) -> Problem:
    return Problem(call, Fault(name, slot, (name,), f"{slot_name(slot)} {complaint}", ""))


def is_objc_runtime(function: Function) -> bool:
    """Only a module that has such a function can attach one to a call."""
    return function.name.startswith(("objc_", "llvm.objc."))


def _attached_call_problems(instruction: Instruction) -> Iterator[Problem]:
    call = instruction.site
    is_attached = instruction.bundles and _bundle(instruction, "clang.arc.attachedcall")
    if is_attached and instruction.type == NO_TYPE and not _has(call, FUNCTION_SLOT, "noreturn"):
        message = "it returns no object for its attached call, so it needs noreturn"
        yield Problem(call, Fault("attached-call", FUNCTION_SLOT, ("noreturn",), message, ""))


def _bundle(instruction: Instruction, name: str) -> Operation | None:
    tag = instruction.site.module.bundle_tag(name)
    return next((each for each in instruction.bundles or () if each.get("tag") == tag), None)


def _prepared_count(bundle: Operation) -> int | None:
    setup = bundle.get("value")
    count = setup.get("arguments") if isinstance(setup, Instruction) else None
    return count.integer if isinstance(count, Constant) else None
