"""The AMDGPU intrinsics that ask which arguments are `inreg`, and so in scalar registers."""

from __future__ import annotations

from collections.abc import Iterator

from bcpy.analysis.findings import Problem, describe
from bcpy.attributes.site import Fault
from bcpy.attributes.value import find, slot_name
from bcpy.ir.symbols import CallSite, Function
from bcpy.ir.values import Argument, Instruction

_INACTIVE = "llvm.amdgcn.set.inactive.chain.arg"
_EXEC = "llvm.amdgcn.init.exec.from.input"
_WHOLE_WAVE = "llvm.amdgcn.call.whole.wave"
_CHECKED_SINCE = {_INACTIVE: 18, _EXEC: 21, _WHOLE_WAVE: 22}


def asks_of_registers(function: Function) -> bool:
    return function.name.startswith(tuple(_CHECKED_SINCE))


def register_problems(instruction: Instruction, release: float) -> Iterator[Problem]:
    call = instruction.site
    name = call.callee.name if call.callee else ""
    rule = next((each for each in _CHECKED_SINCE if name.startswith(each)), None)
    if rule is None or release < _CHECKED_SINCE[rule]:
        return
    first, second = [*instruction.get_all("arguments"), None, None][:2]
    if rule == _EXEC and not _is_scalar_argument(call.caller, first):
        yield _problem(call, 1, "must be an inreg parameter of its caller")
    elif rule == _INACTIVE and (_is_inreg(call, 2) or _is_scalar_argument(call.caller, second)):
        yield _problem(call, 2, "may not be inreg, here or as its caller's parameter")
    elif rule == _WHOLE_WAVE and isinstance(first, Function):
        # The function stands where its own first parameter, the mask, would.
        for slot in range(2, len(first.parameter_types) + 1):
            if _is_inreg(call, slot) != _is_inreg(first, slot):
                yield _problem(call, slot, f"must be inreg exactly if it is in {describe(first)}")


def _is_scalar_argument(function: Function, value: object) -> bool:
    return isinstance(value, Argument) and _is_inreg(function, value.index + 1)


def _is_inreg(owner: Function | CallSite, slot: int) -> bool:
    return find(owner.attribute_list.get(slot), "inreg") is not None


def _problem(call: CallSite, slot: int, complaint: str) -> Problem:
    message = f"{slot_name(slot)} {complaint}"
    return Problem(call, Fault("intrinsic-attribute", slot, ("inreg",), message, ""))
