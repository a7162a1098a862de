"""Why a call that asks to be inlined must stay."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bcpy.analysis.tokens import token_bundles
from bcpy.attributes.value import find
from bcpy.text import printable
from bcpy.transforms.inlining import function_attributes
from bcpy.transforms.inlining.byval import byval_positions
from bcpy.transforms.inlining.convergence import NO_TOKEN
from bcpy.transforms.inlining.unwinding import landing_pad
from bcpy_schemas.instructions import CALLBR, INVOKE

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function
    from bcpy.ir.values import Instruction
    from bcpy.transforms.inlining.callee import Callee

RECURSIVE = "it is recursive"

_RETURNS_TWICE = "it is or calls a returns_twice function"
_COROUTINE = "it is a coroutine"
_MUSTTAIL = "it makes a musttail call"
# By the start of the name. Each is tied to the frame of the function that calls it.
_INTRINSICS = {
    "llvm.va_start": "it takes variable arguments",
    "llvm.eh.sjlj.setjmp": _RETURNS_TWICE,
    "llvm.localescape": "it shares its frame with funclets",
    "llvm.experimental.deoptimize": _MUSTTAIL,
    **dict.fromkeys(["llvm.coro.id", "llvm.coro.begin", "llvm.coro.suspend"], _COROUTINE),
}
_HARMLESS_BUNDLES = ("deopt", "kcfi")


def needs_instruction(sites: Iterable[CallSite], caller: Function) -> list[CallSite]:
    """The few calls about which their sites do not say enough."""
    passed = set(caller.survey.addresses)
    return [x for x in sites if x.has_other_bundles or x.layout is INVOKE or x.callee in passed]


class Obstacles:
    """Each answer is the reason, or `None`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._functions: dict[Function, str | None] = {}
        self._targets: dict[Function | None, str | None] = {None: None}
        self._pairs: dict[tuple[AttributeList, AttributeList], tuple[str | None, bool]] = {}

    def of_function(self, function: Function) -> str | None:
        """What shows without opening its body. Inlining into it brings in nothing of the kind."""
        if function not in self._functions:
            self._functions[function] = self._of_function(function)
        return self._functions[function]

    def of_call(self, site: CallSite, callee: Callee) -> str | None:
        if site.is_musttail:
            return "the call is musttail"
        if callee.entry_token is not None and not site.has_token:
            return NO_TOKEN
        if site.layout is CALLBR:
            return "the call is a callbr"
        pair = (site.caller.attribute_list, callee.function.attribute_list)
        if pair not in self._pairs:
            ours, theirs = pair[0].get(), pair[1].get()
            is_plain = function_attributes.has_same_target(ours, theirs)
            is_plain &= not function_attributes.is_presplit_coroutine(ours)
            self._pairs[pair] = (function_attributes.conflict(ours, theirs), is_plain)
        conflict, is_plain = self._pairs[pair]
        if conflict is not None:
            return f"incompatible attributes: {conflict}"
        return None if is_plain else self._of_unlike_frames(site, callee)

    def of_instruction(self, call: Instruction, callee: Callee) -> str | None:
        """Only a call that `needs_instruction` can have one."""
        pairs = zip(callee.body.arguments, call.get_all("arguments"), strict=False)
        selves = {parameter for parameter, argument in pairs if argument is callee.function}
        if selves and any(each.get("callee") in selves for each in callee.open_calls):
            return RECURSIVE
        tags = self._module.bundle_tags
        for bundle in set(call.bundles or ()) - set(token_bundles(call)):
            tag = tags[bundle.get("tag")] if bundle.get("tag") < len(tags) else ""
            if tag == "funclet":
                return "the call is in a funclet"
            if tag not in _HARMLESS_BUNDLES:
                return f'incompatible attributes: the call has a "{printable(tag)}" bundle'
        needs_pad = call.layout is INVOKE and (callee.has_dynamic_allocas or callee.may_resume)
        if needs_pad and landing_pad(call.get("unwind")) is None:
            return "the call unwinds to a funclet"
        return None

    def _of_function(self, function: Function) -> str | None:
        survey = function.survey
        if function.is_interposable:
            return "it is interposable: the linker may choose another definition"
        if survey.opaque_reason is not None:
            return f"it is opaque: {survey.opaque_reason}"
        if survey.block_addresses or function in self._module.bodies.block_address_taken:
            return "it uses blockaddress or callbr"
        if function_attributes.is_presplit_coroutine(function.attribute_list.get()):
            return _COROUTINE
        if any(site.is_musttail for site in survey.calls):
            return _MUSTTAIL
        lists = {site.attribute_list for site in survey.calls}
        if any(find(each.get(), "returns_twice") for each in lists):
            return _RETURNS_TWICE
        targets = dict.fromkeys([function, *[site.target for site in survey.calls]])
        return next(filter(None, map(self._of_target, targets)), None)

    def _of_target(self, target: Any) -> str | None:
        if target not in self._targets:
            reasons = [why for name, why in _INTRINSICS.items() if target.name.startswith(name)]
            if find(target.attribute_list.get(), "returns_twice"):
                reasons.append(_RETURNS_TWICE)
            self._targets[target] = reasons[0] if reasons else None
        return self._targets[target]

    def _of_unlike_frames(self, site: CallSite, callee: Callee) -> str | None:
        ours, theirs = site.caller.attribute_list.get(), callee.function.attribute_list.get()
        uses_stack = callee.static_allocas or callee.has_dynamic_allocas or byval_positions(site)
        if uses_stack and function_attributes.is_presplit_coroutine(ours):
            return "the caller is a coroutine, whose frame would take in the callee's stack"
        if function_attributes.has_same_target(ours, theirs):
            return None
        if any(self._passes_vectors(each.site) for each in callee.calls):
            return "incompatible attributes: the caller's target may pass vectors another way"
        return None

    def _passes_vectors(self, site: CallSite) -> bool:
        if site.asm is not None or (site.callee is not None and site.callee.is_intrinsic):
            return False
        table = self._module.types
        return any(map(table.is_vector, [table.result(site.function_type), *site.parameter_types]))
