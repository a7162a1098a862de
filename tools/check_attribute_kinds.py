"""Compares the table of attribute kinds with the headers of each installed LLVM.

    python -m tools.check_attribute_kinds

It needs Debian's `llvm-N-dev`, and exits with 1 on a difference.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bcpy.attributes.string_rules import BOOLEANS
from bcpy_schemas.attribute_kinds import FUNCTION, KINDS, PARAMETER, RETURN, Form, Kind
from tools.llvm import DEBIAN_RELEASES, include_directory

_FORMS = {
    "Enum": Form.ENUM,
    "Int": Form.INTEGER,
    "Type": Form.TYPE,
    "ConstantRange": Form.RANGE,
    "ConstantRangeList": Form.RANGE_LIST,
}
_SLOTS = {"Fn": FUNCTION, "Ret": RETURN, "Param": PARAMETER}


def definitions_path(release: int) -> Path:
    return include_directory(release) / "llvm/IR/Attributes.td"


def differences(release: int, kinds: Sequence[Kind] = KINDS) -> list[str]:
    codes = (include_directory(release) / "llvm/Bitcode/LLVMBitCodes.h").read_text()
    definitions = definitions_path(release).read_text()
    return [
        *_code_differences(codes, release, kinds),
        *_definition_differences(definitions, release, kinds),
        *_boolean_differences(definitions, release),
    ]


def _code_differences(header: str, release: int, kinds: Sequence[Kind]) -> Iterator[str]:
    theirs = {int(code): name for name, code in re.findall(r"ATTR_KIND_(\w+) = (\d+)", header)}
    ours = {kind.code: kind for kind in kinds if kind.since <= release}
    for code in sorted({*theirs, *ours}):
        kind, name = ours.get(code), theirs.get(code, "nothing")
        if kind is None or _letters(name) not in (_letters(kind.name), _letters(kind.definition)):
            yield f"code {code} is {name} in LLVM, and {kind.name if kind else 'nothing'} here"


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _definition_differences(text: str, release: int, kinds: Sequence[Kind]) -> Iterator[str]:
    pattern = r'def (\w+)\s*:\s*(\w+)Attr<"([^"]+)",([^>]*)>'
    theirs = {
        name: (definition, _FORMS[form].name, _slots(properties))
        for definition, form, name, properties in re.findall(pattern, text)
        if form in _FORMS
    }
    ours = {
        kind.name: (kind.definition, kind.form_in(release).name, sorted(slots))
        for kind in kinds
        if (slots := kind.slots_written(release))
    }
    for name in sorted({*theirs, *ours}):
        if theirs.get(name) != ours.get(name):
            yield f"{name} is {theirs.get(name)} in LLVM, and {ours.get(name)} here"


def _slots(properties: str) -> list[str]:
    return sorted(_SLOTS[slot] for slot in re.findall(r"(Fn|Ret|Param)Attr", properties))


def _boolean_differences(text: str, release: int) -> Iterator[str]:
    theirs = set(re.findall(r'StrBoolAttr<"([^"]+)">', text))
    ours = {key for key, rule in BOOLEANS.items() if rule.since <= release <= rule.until}
    for key in sorted(theirs ^ ours):
        yield f'"{key}" is a boolean only {"in LLVM" if key in theirs else "here"}'


def main() -> int:
    releases = [release for release in DEBIAN_RELEASES if definitions_path(release).exists()]
    if not releases:
        raise SystemExit("no LLVM headers are installed: Debian packages them as llvm-N-dev")
    found = {release: differences(release) for release in releases}
    for release, lines in found.items():
        for line in lines or ["agrees"]:
            print(f"LLVM {release}: {line}")
    return int(any(found.values()))


if __name__ == "__main__":
    raise SystemExit(main())
