"""What a check reports, and the name of every rule."""

from __future__ import annotations

import re
from typing import NamedTuple

from bcpy.attributes.site import Fault, shell_word
from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT
from bcpy.ir.symbols import CallSite, Function, GlobalValue
from bcpy.text import printable

INVALID = "invalid"
ADVICE = "advice"
OBSTACLE = "obstacle"
UNCHECKED = "unchecked"

_RULES = {
    INVALID: """
        attribute-slot attribute-type attribute-value attribute-site attribute-conflict
        attribute-companion unknown-attribute
        elementtype immarg inalloca intrinsic-attribute musttail naked preallocated swifterror
        attached-call zeroed-variant
        token-bundle token-source token-operand token-entry token-order token-not-convergent
        token-mixing token-dominance token-nesting token-cycle token-heart
    """,
    ADVICE: "abi-mismatch missing-convergent",
    OBSTACLE: "newer-attribute newer-record newer-operation newer-intrinsic opaque-pointers",
    UNCHECKED: "opaque-body unchecked-attribute",
}
CATEGORIES = {rule: category for category, rules in _RULES.items() for rule in rules.split()}
"""By rule."""

Owner = GlobalValue | CallSite


class Finding(NamedTuple):
    """`message` is fit for a terminal, and leaves it to `function` to say where."""

    rule: str
    function: str | None
    message: str
    slot: str | int | None = None  # as `--slot` takes it
    instruction: int | None = None
    remedy: str = ""  # the options of `bcpy rewrite` that resolve it
    others: tuple[str, ...] = ()  # the further functions that it stands for

    @property
    def category(self) -> str:
        """`INVALID` where LLVM rejects the module, or `ADVICE`, `OBSTACLE` or `UNCHECKED`."""
        return CATEGORIES[self.rule]


class Problem(NamedTuple):
    """A broken rule, and the function, call or variable that breaks it."""

    owner: Owner
    fault: Fault

    @property
    def function(self) -> Function | None:
        return function_of(self.owner)

    def finding(self) -> Finding:
        owner, fault, function = self.owner, self.fault, self.function
        message, instruction = fault.message, None
        if isinstance(owner, CallSite):
            message = message.replace(" on the function ", " on the call ", 1)
            message, instruction = f"{describe(owner)}: {message}", owner.index
        elif function is None:
            message = f"{describe(owner)}: {message}"
        slot = slot_option(fault.slot) if fault.names else None
        name = function.name if function else None
        return Finding(fault.rule, name, message, slot, instruction, self._remedy(slot))

    def _remedy(self, slot: str | int | None) -> str:
        """The fault's own, narrowed to the place. Options cannot single out an indirect call."""
        owner, fault = self
        if slot is None or not fault.remedy:
            return fault.remedy
        function = owner.target if isinstance(owner, CallSite) else self.function
        if function is None:
            return ""
        sites = "" if fault.rule == "abi-mismatch" or owner is function else " --sites calls"
        return f"--function {glob_word(function.name)}{sites} --slot {slot} {fault.remedy}"


def problem(owner: Owner, rule: str, message: str, remedy: str = "") -> Problem:
    """One that is about no single attribute."""
    return Problem(owner, Fault(rule, FUNCTION_SLOT, (), message, remedy))


def function_of(owner: Owner) -> Function | None:
    if isinstance(owner, CallSite):
        return owner.caller
    return owner if isinstance(owner, Function) else None


def describe(owner: Owner) -> str:
    if not isinstance(owner, CallSite):
        return f"@{printable(owner.name)}"
    if owner.target is not None:
        return f"the call to {describe(owner.target)} (instruction {owner.index})"
    return f"the {'inline assembly' if owner.asm else 'indirect call'} (instruction {owner.index})"


def glob_word(name: str) -> str:
    """What a user types to select the one function."""
    return shell_word(re.sub(r"[*?[]", r"[\g<0>]", name))


def slot_option(slot: int) -> str | int:
    return {FUNCTION_SLOT: "function", RETURN_SLOT: "return"}.get(slot, slot - 1)
