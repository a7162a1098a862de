"""Prints differences, for `bcpy diff` and `bcpy rewrite --dry-run`."""

from collections.abc import Iterator
from typing import Any

from bcpy.analysis.difference import Difference, SlotChange
from bcpy.batch.comparing import ModuleDifference
from bcpy.cli.attribute_lines import callee_text
from bcpy.cli.output import painter
from bcpy.text import printable


def module_lines(module: ModuleDifference, sides: dict[str, str]) -> Iterator[str]:
    """`sides` words `only_in`: "only in old.bc", or "removed"."""
    paint = painter()
    texts: dict[int, str] = {}  # most differences share their changes

    def change_text(change: SlotChange) -> str:
        slot = change.slot
        words = [] if slot == "function" else [f"{slot}:" if slot == "return" else f"param {slot}:"]
        words += [paint(f"-{printable(text)}", "red") for text in change.removed]
        words += [paint(f"+{printable(text)}", "green") for text in change.added]
        return " ".join(words)

    if module.only_in:
        yield f"  {sides[module.only_in]}"
    for each in module.differences:
        if each.only_in:
            text = paint(sides[each.only_in], "red" if each.only_in == "a" else "green")
        elif each.kind == "body":
            text = "its body is opaque, and the attributes of its calls may differ"
        elif (text := texts.get(id(each.changes), "")) == "":
            text = texts[id(each.changes)] = "; ".join(map(change_text, each.changes))
        yield f"  {_subject(each)}: {text}"


def module_json(module: ModuleDifference) -> dict[str, Any]:
    member = {"member": module.member} if module.member else {}
    return {
        "module": module.number,
        **member,
        "only_in": module.only_in,
        "differences": list(map(_difference_json, module.differences)),
    }


def _subject(difference: Difference) -> str:
    name = f"@{printable(difference.name)}"
    if difference.kind == "call":
        callee = callee_text(difference.callee, difference.asm)
        return f"{name}, call {callee} (instruction {difference.instruction})"
    return f"variable {name}" if difference.kind == "variable" else name


def _difference_json(difference: Difference) -> dict[str, Any]:
    keys = {key: value for key, value in difference._asdict().items() if value is not None}
    return keys | {"changes": [change._asdict() for change in difference.changes]}
