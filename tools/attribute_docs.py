"""Writes docs/attributes.md from the table of attribute kinds.

python -m tools.attribute_docs
"""

from __future__ import annotations

from bcpy.attributes.arguments import example
from bcpy_schemas.attribute_kinds import KINDS, NEWEST_RELEASE, Form, Kind, Types
from tools.llvm import CHECKOUT

PAGE = CHECKOUT / "docs" / "attributes.md"

_INTRODUCTION = """\
# Attributes

bcpy reads and prints attributes in LLVM's own syntax. `python -m tools.attribute_docs` writes this
page from `schemas/bcpy_schemas/attribute_kinds.py`.

## Naming an attribute

| Text | In `--add` | In `--remove`, `--having` and `--keep-only` |
| --- | --- | --- |
| `cold` | That kind. | That kind, with any value. |
| `align 16`, `align=16` | That kind and value. | That kind, only with that value. |
| `'"key"="value"'`, `key=value` | A string. | That string. The value may be a glob. |
| `'"key"'` | A string with no value. | That key, with any value. |
| `key` | An error. | That key, unless it is one typo away from a kind. |
| `'amdgpu-*'` | An error. | Kinds and keys that match. In double quotes, only keys. |
| `kind#120` | An error. | The kind with that code, known or not. |

An attribute of an unknown kind is kept, and prints as `kind#120`. One in an unknown form prints as
`form#9(…)` and holds the rest of its record, so bcpy refuses to edit a string stored after it.

## Spellings

Either spelling finds, replaces and removes the other. bcpy stores the one that the file's producer
would.

| Older | Newer | From LLVM |
| --- | --- | --- |
| `byval`, `sret`, `inalloca` | The same with a type | 9, 12, 13 |
| `"null-pointer-is-valid"="true"` | `null_pointer_is_valid` | 11 |
| `uwtable` | `uwtable`, `uwtable(sync)` | 15 |
| `readnone`, `readonly`, `writeonly`, `argmemonly`, `inaccessiblememonly` and \
`inaccessiblemem_or_argmemonly` on a function | `memory(…)` | 16 |
| `nocapture` | `captures(none)` | 21 |

Adding `memory(…)` replaces all that a function says about memory. Adding an older word narrows it,
and removing one lifts that limit alone: `memory(argmem: read)` without `readonly` is
`memory(argmem: readwrite)`.

A value that the producer cannot store exactly is refused unless `--llvm` names a release that can.
Locations with different access need LLVM 16, `errnomem` needs 21, and `target_mem0` and
`target_mem1` need 22.

## Kinds

"LLVM" gives the releases that write a kind. Later ones still read it, and 3 stands for older
ones too. A call and its callee must agree on an ABI kind, and on `align` beside `byval` or `byref`.
The kinds of LLVM 23 are not checked against an LLVM, and that list may be incomplete.

| Code | Written as | LLVM | Slots | Valid on | Rules |
| --- | --- | --- | --- | --- | --- |
"""


def page() -> str:
    return _INTRODUCTION + "".join(map(_row, sorted(KINDS, key=lambda kind: kind.name)))


def _row(kind: Kind) -> str:
    releases = f"{kind.since:g} to {kind.until:g}" if kind.until else f"from {kind.since:g}"
    types = "" if kind.types is Types.ANY else kind.types.value
    written = f"{kind.name}(TYPE)" if kind.form == Form.TYPE else example(kind)
    cells = (kind.code, f"`{written}`", releases, _slots(kind), types, _rules(kind))
    return f"| {' | '.join(map(str, cells))} |\n"


def _slots(kind: Kind) -> str:
    notes = {slot: f" (from {since:g})" for slot, since in kind.added_slots}
    if kind.function_until:
        notes["function"] = f" (to {kind.function_until:g})"
    return ", ".join(slot + notes.get(slot, "") for slot in sorted({*kind.slots, *notes}))


def _rules(kind: Kind) -> str:
    rules = ["ABI."] if kind.abi else []
    if kind.unreadable:
        rules.append(f"No LLVM through {NEWEST_RELEASE} reads it back, so bcpy does not add it.")
    for label, names in (("Needs", kind.companions), ("Not with", sorted(kind.conflicts))):
        if names:
            rules.append(f"{label} {', '.join(f'`{name}`' for name in names)}.")
    return " ".join(rules)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
