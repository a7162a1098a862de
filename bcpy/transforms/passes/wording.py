"""What several passes say alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.text import printable

if TYPE_CHECKING:
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.transforms.passes import Log


def callee_text(call: CallSite) -> str:
    """What can follow "a call to"."""
    if call.target is not None:
        return f"@{printable(call.target.name)}"
    return "a function pointer" if call.asm is None else "inline assembly"


def warn_if_opaque(function: Function, log: Log, consequence: str) -> None:
    if reason := function.last_survey().opaque_reason:
        log.warn(function, f"its body is opaque ({reason}), so {consequence}")
