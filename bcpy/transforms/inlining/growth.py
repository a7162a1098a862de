"""Keeps inlining within bcpy's limits. Each level of calls can double the code."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bcpy import limits
from bcpy.errors import RefusedError
from bcpy.text import printable

if TYPE_CHECKING:
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.transforms.inlining.callee import Callee
    from bcpy.transforms.inlining.requests import Requests

_CALL_AND_RETURN = 2


class Growth:
    """Counts the instructions that inlining adds."""

    def __init__(self, requests: Requests) -> None:
        size = sum(each.survey.instruction_count for each in requests.module.function_list)
        self._limit = limits.INLINING_ALLOWANCE + limits.MAX_INLINING_FACTOR * size
        self._total = 0
        self._added: dict[Function, int] = {}

    def add(self, caller: Function, chosen: dict[CallSite, Callee]) -> None:
        """Refuses if inlining these calls, to callees as they are now, would pass a limit."""
        self._add(caller, sum([_cost(site) + callee.bulk for site, callee in chosen.items()]))

    def foresee(self, requests: Requests, is_inlined: Callable[[CallSite], bool]) -> None:
        """Refuses if inlining all the requests would. Nothing is changed."""
        added: dict[Any, int] = self._added
        for caller, sites in requests.calls.items():
            chosen = filter(is_inlined, sites)
            self._add(caller, sum([_cost(site) + added.get(site.callee, 0) for site in chosen]))

    def _add(self, caller: Function, count: int) -> None:
        self._total += max(count, 0)
        self._added[caller] = self._added.get(caller, 0) + count
        if self._added[caller] > limits.MAX_INLINED_INSTRUCTIONS:
            place, limit = f"@{printable(caller.name)}", limits.MAX_INLINED_INSTRUCTIONS
        elif self._total > self._limit:
            place, limit = "the module", self._limit
        else:
            return
        raise RefusedError(
            f"inlining would add more instructions to {place} than the limit, {limit:,}; "
            "remove alwaysinline from the functions that call many others"
        )


def _cost(site: Any) -> int:
    """A callee that takes a token also loses its entry call."""
    cost: int = site.callee.survey.instruction_count - _CALL_AND_RETURN - site.has_token
    return cost
