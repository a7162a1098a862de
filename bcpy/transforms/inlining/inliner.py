"""Takes the callers bottom-up, and decides which of their calls to inline."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from bcpy.analysis.effects import CallEffects
from bcpy.analysis.tokens import token_declarations
from bcpy.attributes.value import FUNCTION_SLOT
from bcpy.errors import RefusedError
from bcpy.text import counted, printable
from bcpy.transforms.inlining import convergence, runtime
from bcpy.transforms.inlining.byval import Copies
from bcpy.transforms.inlining.callee import Callee
from bcpy.transforms.inlining.function_attributes import merged
from bcpy.transforms.inlining.growth import Growth
from bcpy.transforms.inlining.intrinsics import Intrinsics
from bcpy.transforms.inlining.obstacles import RECURSIVE, Obstacles, needs_instruction
from bcpy.transforms.inlining.requests import NOT_A_CALLER
from bcpy.transforms.inlining.splicer import Splicer
from bcpy.transforms.passes.wording import callee_text, warn_if_opaque

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList
    from bcpy.ir.body import Body
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.transforms.inlining.requests import Requests
    from bcpy.transforms.passes import Log

# The function that a call was copied from, and the history of the call that was inlined then.
_History = tuple["Function", "_History"] | None


class Inliner:
    def __init__(self, requests: Requests, log: Log) -> None:
        self._module = module = requests.module
        self._requests = requests
        self._log = log
        self._effects = CallEffects(module)
        self._intrinsics = Intrinsics(module)
        self._copies = Copies(module, self._intrinsics)
        self._obstacles = Obstacles(module)
        self._growth = Growth(requests)
        self._has_tokens = bool(token_declarations(module))
        self._callees: dict[Function, Callee] = {}
        self._histories: dict[CallSite, _History] = {}
        self._merged: dict[tuple[AttributeList, AttributeList], AttributeList] = {}

    def run(self) -> None:
        self._refuse_early()
        calls = self._requests.calls
        waiting: Counter[Any] = Counter(site.callee for sites in calls.values() for site in sites)
        for caller, sites in calls.items():
            needed = Counter([site.callee for site in sites])
            self._process(caller, sites)
            waiting.subtract(needed)
            for function in (caller, *needed):
                if not waiting[function]:
                    self._release(function)

    def _refuse_early(self) -> None:
        """Callees are opened, to see which will stay, only if the worst case is too large."""
        requests = self._requests
        try:
            Growth(requests).foresee(requests, lambda site: site.callee not in requests.recursive)
        except RefusedError:
            Growth(requests).foresee(requests, lambda site: self._reason(site) is None)

    def _process(self, caller: Function, sites: list[CallSite]) -> None:
        """Inlining can bring in a call that could not be inlined before, or make one direct."""
        self._histories = {}
        while True:
            chosen, left = self._decide(caller, sites)
            if not chosen:
                break
            if not self._declare_intrinsics(chosen):
                self._inline(caller, chosen)
                sites = self._requests.of(caller)
        if any(site.callee is caller for site in sites):
            self._requests.recursive.add(caller)
        self._log.count("calls not inlined", len(left))
        if self._log.is_verbose:
            for name, reason in dict.fromkeys((callee_text(x), why) for x, why in left.items()):
                self._log.left(caller, f"the call to {name} stays: {reason}")

    def _decide(
        self, caller: Function, sites: list[CallSite]
    ) -> tuple[dict[CallSite, Callee], dict[CallSite, str]]:
        left = {site: reason for site in sites if (reason := self._reason(site))}
        chosen = {site: self._callee(site.callee) for site in sites if site not in left}
        if not chosen:
            return chosen, left
        body = caller.body
        if body is None:
            warn_if_opaque(caller, self._log, NOT_A_CALLER)
            return {}, left
        left |= self._refusals_by_body(body, chosen)
        if self._has_tokens:
            chosen = {site: callee for site, callee in chosen.items() if site not in left}
            left |= convergence.refusals(caller, chosen, self._effects)
        return {site: callee for site, callee in chosen.items() if site not in left}, left

    def _reason(self, site: Any) -> str | None:
        function = site.callee
        if function in self._requests.recursive or function is site.caller:
            return RECURSIVE
        history = self._histories.get(site)
        while history is not None:
            if history[0] is function:
                return RECURSIVE
            history = history[1]
        if reason := self._obstacles.of_function(function):
            return reason
        if function.body is None:
            return f"it is opaque: {function.survey.opaque_reason}"
        callee = self._callee(function)
        return callee.obstacle or self._obstacles.of_call(site, callee)

    def _refusals_by_body(self, body: Body, chosen: dict[CallSite, Callee]) -> dict[CallSite, str]:
        reasons: dict[CallSite, str | None] = {}
        if unusual := needs_instruction(chosen, body.function):
            code = body.instructions()
            reasons = {x: self._obstacles.of_instruction(code[x.index], chosen[x]) for x in unusual}
        if demanding := [x for x, callee in chosen.items() if callee.needs and not reasons.get(x)]:
            support = runtime.Runtime(body)
            reasons |= {site: support.admit(chosen[site].needs) for site in demanding}
        return {site: reason for site, reason in reasons.items() if reason}

    def _declare_intrinsics(self, chosen: dict[CallSite, Callee]) -> bool:
        """Says whether any was missing, in which case the open bodies are gone."""
        count = len(self._module.globals)
        for site, callee in chosen.items():
            self._copies.of(site)
            if callee.has_dynamic_allocas:
                _ = self._intrinsics.stack
            if site.has_token and callee.adoption is not None and callee.adoption.loops:
                _ = self._intrinsics.loop_token
        if len(self._module.globals) > count:
            self._callees.clear()
        return len(self._module.globals) > count

    def _inline(self, caller: Function, chosen: dict[CallSite, Callee]) -> None:
        self._growth.add(caller, chosen)
        self._callees.pop(caller, None)
        splicer = Splicer(caller.body, self._effects, self._intrinsics, self._copies)
        splicer.run(chosen)
        for site, copies in splicer.exposed.items():
            history = (chosen[site].function, self._histories.get(site))
            self._histories.update(dict.fromkeys(copies, history))
        absorbed = dict.fromkeys(caller.absorbed or ())
        for callee, count in Counter(chosen.values()).items():
            runtime.inherit(caller, callee)
            self._merge_attributes(caller, callee.function)
            absorbed[callee.function] = None
            if self._log.is_verbose:
                calls = counted(count, "call")
                self._log.did(caller, f"inlined {calls} to @{printable(callee.function.name)}")
        caller.absorbed = list(absorbed)
        self._log.count("calls inlined", len(chosen))

    def _merge_attributes(self, caller: Function, callee: Function) -> None:
        ours, theirs = pair = (caller.attribute_list, callee.attribute_list)
        if pair not in self._merged:
            self._merged[pair] = ours.with_slot(FUNCTION_SLOT, merged(ours.get(), theirs.get()))
        caller.attribute_list = self._merged[pair]

    def _callee(self, function: Any) -> Callee:
        if function not in self._callees:
            callee = self._callees[function] = Callee(function.body)
            callee.needs = runtime.needs_of(callee)
            if self._has_tokens:
                callee.adoption = convergence.adoption_of(callee, self._effects)
        return self._callees[function]

    def _release(self, function: Any) -> None:
        self._callees.pop(function, None)
        function.close_body()
