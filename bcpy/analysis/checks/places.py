"""One finding for something that may stand in thousands of places."""

from __future__ import annotations

from bcpy.analysis.findings import Finding, Owner, describe, function_of
from bcpy.ir.symbols import CallSite

_NAMED = 3


def finding_on(owners: list[Owner], rule: str, subject: str, remedy: str = "") -> Finding:
    """Its message names the first few places, and `others` has every further function."""
    if not owners:
        return Finding(rule, None, f"{subject}, in an attribute group that nothing uses")
    places = ", ".join(map(_place, owners[:_NAMED]))
    if len(owners) > _NAMED:
        places += f" and {len(owners) - _NAMED:,} more"
    names = [function.name for function in dict.fromkeys(map(function_of, owners)) if function]
    first = names[0] if names else None
    return Finding(rule, first, f"{subject}, on {places}", remedy=remedy, others=tuple(names[1:]))


def _place(owner: Owner) -> str:
    if isinstance(owner, CallSite):
        return f"{describe(owner)} in {describe(owner.caller)}"
    return describe(owner)
