"""Writes the table of intrinsics from each release's own `Intrinsics.td`.

    python -m tools.generate_intrinsics

It needs Debian's `llvm-N` and `llvm-N-dev` for each release in the table.
"""

from __future__ import annotations

import json
import subprocess
from typing import Any

from bcpy_schemas.intrinsics import ABSENT, PREFIX, RELEASES, TABLE_PATH, Fact
from tools.llvm import include_directory, require_tool

Records = dict[str, Any]
"""TableGen's records by name, as `--dump-json` prints them."""

_FACT_OF_PROPERTY = {
    "IntrConvergent": Fact.CONVERGENT,
    "IntrNoDuplicate": Fact.NODUPLICATE,
    "IntrWillReturn": Fact.WILLRETURN,
}
_ANY_ACCESS = Fact.READS_MEMORY | Fact.WRITES_MEMORY
_ACCESS_RULED_OUT = {
    "IntrNoMem": _ANY_ACCESS,
    "IntrReadMem": Fact.WRITES_MEMORY,
    "IntrWriteMem": Fact.READS_MEMORY,
}


def read_release(release: int) -> dict[str, int]:
    """The `Fact` bits of every intrinsic of every target, by name without `llvm.`."""
    records = _run_tablegen(release)
    instances = records["!instanceof"]
    defaults = {name for name in instances["IntrinsicProperty"] if records[name]["IsDefault"]}
    return {
        _name(records[name]): _facts(records[name], records, defaults)
        for name in instances["Intrinsic"]
    }


def render_table() -> str:
    releases = [read_release(release) for release in RELEASES]
    rows = []
    for name in sorted(set().union(*releases)):
        columns = (f"{facts[name]:x}" if name in facts else ABSENT for facts in releases)
        rows.append(f"{name} {' '.join(columns)}\n")
    return "".join(rows)


def _run_tablegen(release: int) -> Records:
    include = include_directory(release)
    source = include / "llvm/IR/Intrinsics.td"
    command = [require_tool("llvm-tblgen", release), "--dump-json", f"-I{include}", str(source)]
    records: Records = json.loads(subprocess.check_output(command))
    return records


def _name(intrinsic: Records) -> str:
    """A record `int_a_b` is `llvm.a.b` unless it spells out another name."""
    name: str = intrinsic["LLVMName"] or intrinsic["!name"].removeprefix("int_").replace("_", ".")
    return name.removeprefix(PREFIX)


def _facts(intrinsic: Records, records: Records, defaults: set[str]) -> int:
    properties = {reference["def"] for reference in intrinsic["IntrProperties"]}
    if not intrinsic["DisableDefaultAttributes"]:
        properties |= defaults
    facts = _memory_access(properties)
    for name in properties:
        facts |= _FACT_OF_PROPERTY.get(name, 0)
    if "Throws" not in properties:
        facts |= Fact.NOUNWIND
    types = intrinsic["RetTypes"] + intrinsic["ParamTypes"]
    if any(records[reference["def"]]["isAny"] for reference in types):
        facts |= Fact.OVERLOADED
    return facts


def _memory_access(properties: set[str]) -> int:
    access = _ANY_ACCESS
    for name in properties:
        access &= ~_ACCESS_RULED_OUT.get(name, 0)
    # LLVM has no attribute for other side effects, so it withholds the one that says "no memory".
    if not access and "IntrHasSideEffects" in properties:
        return _ANY_ACCESS
    return access


def main() -> None:
    TABLE_PATH.write_bytes(render_table().encode())


if __name__ == "__main__":
    main()
