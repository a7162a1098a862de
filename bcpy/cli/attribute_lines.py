"""The text of `bcpy attrs`: a line for each variable, function and call."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cython

from bcpy.analysis.listing import Listing, Slots
from bcpy.cli.output import painter
from bcpy.text import printable, quoted


def callee_text(callee: str | None, asm: str | None) -> str:
    if callee is not None:
        return f"@{printable(callee)}"
    return "indirect" if asm is None else f"asm {quoted(asm)}"


def listing_lines(listing: Listing) -> Iterator[str]:
    """A function's calls come as one text of several lines."""
    paint = painter()
    texts: _Texts = _Texts()
    for name, attributes in listing.variables:
        yield printable(f"global @{name} {' '.join(attributes)}")
    by_caller = _by_caller(listing.calls)
    for name, is_defined, slots in listing.functions:
        before, after = texts.around(slots)
        shown = paint(f"@{printable(name)}", "cyan")
        yield f"{'define' if is_defined else 'declare'} {before}{shown}{after}"
        if name in by_caller:
            yield texts.of_calls(by_caller.pop(name))
    for name, calls in by_caller.items():
        yield f"in @{printable(name)}"
        yield texts.of_calls(calls)


def _by_caller(calls: list[Any]) -> dict[Any, list[Any]]:
    grouped: dict[Any, list[Any]] = {}
    group: list[Any] = []
    caller = None
    for call in calls:
        if call[0] is not caller:
            caller = call[0]
            group = grouped.setdefault(caller, [])
        group.append(call)
    return grouped


@cython.final
@cython.cclass
class _Texts:
    """`Slots` are known by identity, since hashing them is slow."""

    of_slots: dict[int, Any]
    of_callees: dict[Any, Any]

    def __init__(self) -> None:
        self.of_slots, self.of_callees = {}, {}

    @cython.cfunc
    def around(self, slots: Any) -> Any:
        if id(slots) not in self.of_slots:
            self.of_slots[id(slots)] = _before_and_after(slots)
        return self.of_slots[id(slots)]

    @cython.cfunc
    def of_calls(self, calls: list[Any]) -> Any:
        lines = []
        for call in calls:
            instruction: cython.Py_ssize_t
            _, instruction, callee, asm, slots = call
            known = self.of_callees.get(callee)  # most calls of one callee are alike
            if known is None or known[0] is not slots or known[1] != asm:
                before, after = self.around(slots)
                text = f"{before}{callee_text(callee, asm)}{after}"
                known = self.of_callees[callee] = (slots, asm, text)
            lines.append(f"  {instruction}: call {known[2]}")
        return "\n".join(lines)


def _before_and_after(slots: Slots) -> tuple[str, str]:
    params = [f"{slot}: {' '.join(texts)}" for slot, texts in slots.filled() if type(slot) is int]
    before = "".join([f"{text} " for text in slots.returned])
    return printable(before), printable(" ".join((f"({', '.join(params)})", *slots.function)))
