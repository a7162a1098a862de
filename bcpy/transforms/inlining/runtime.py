"""The personality and the garbage collector, of which a function has at most one each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bcpy.transforms.inlining.unwinding import pad_signature, without_casts

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.symbols import Function
    from bcpy.transforms.inlining.callee import Callee

_FIELDS = ("personality", "gc")


def needs_of(callee: Callee) -> dict[str, Any]:
    """A personality matters only to a function that has landing pads."""
    needs = _stated(callee.body)
    if not callee.may_resume and "pad" not in needs:
        needs.pop("personality", None)
    return needs


class Runtime:
    """What a caller has, or will have once the callees that it has admitted are inlined."""

    def __init__(self, body: Body) -> None:
        self._has = _stated(body)

    def admit(self, needs: dict[str, Any]) -> str | None:
        """Returns why not, or `None`."""
        for name, wanted in needs.items():
            if self._has.get(name, wanted) != wanted:
                return f"it has a different {'GC' if name == 'gc' else 'personality'}"
        self._has |= needs
        return None


def inherit(caller: Function, callee: Callee) -> None:
    for name in _FIELDS:
        if name in callee.needs and not caller.field(name):
            caller.module.set_symbol_field(caller.entry, name, callee.function.field(name))


def _stated(body: Body) -> dict[str, Any]:
    function = body.function
    personality = function.field("personality")
    stated = {
        "personality": personality and without_casts(body.module.bodies.value(personality - 1)),
        "gc": function.field("gc"),
        "pad": pad_signature(body) if len(body.blocks) > 1 else None,
    }
    return {name: value for name, value in stated.items() if value}
