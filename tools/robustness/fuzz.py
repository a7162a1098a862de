"""Coverage-guided fuzzing with atheris: `python -m tools.robustness.fuzz TARGET [-flag=N ...]`.

The flags are libFuzzer's, such as `-max_total_time=60`. Findings are written to `build/fuzz/`.
docs/development.md says how to run it on modules built under AddressSanitizer.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from random import Random

import atheris  # type: ignore[import-untyped]

from tools import corpus
from tools.llvm import CHECKOUT

with atheris.instrument_imports(include=["bcpy", "bcpy_schemas"]):
    # Much of bcpy is imported on demand, which would be too late to instrument it.
    for layer in ("containers", "ir", "analysis", "transforms"):
        folders = import_module(f"bcpy.{layer}").__path__
        for found in walk_packages(folders, f"bcpy.{layer}."):
            import_module(found.name)
    from tools.robustness.damage import sources
    from tools.robustness.mutations import records
    from tools.robustness.targets import TARGETS, exercise

_ATTRIBUTES = (
    "align 16",
    '"a\\22"="b*"',
    "memory(read, argmem: readwrite)",
    "captures(address, ret: provenance)",
    "nofpclass(nan pinf)",
    'allockind("alloc,zeroed")',
    "allocsize(0, 1)",
    "range(i8 -1, 5)",
    "initializes((0, 4), (8, 12))",
    "byval({ i8, [2 x ptr] })",
)
_RULES = (
    'version = 1\n[[rule]]\nfunction = ["a*"]\nslot = 0\nadd = "nonnull"\npasses = ["dce"]\n',
    '[[rule]]\nasm = "bar"\nrename = { a = "b" }\nremove-feature = "x"\n',
    'function,attribute\nf,cold\n"g h";key=value\n',
)
_SEEDS_A_GROUP = 12


def _seeds(target: str) -> Iterator[bytes]:
    if target in ("attributes", "rules"):
        yield from map(str.encode, _ATTRIBUTES if target == "attributes" else _RULES)
    elif target == "specs":
        yield from map(Path.read_bytes, (CHECKOUT / "fixtures").glob("*.toml"))
    else:
        for paths in sources():
            yield from map(Path.read_bytes, paths[:: 1 + len(paths) // _SEEDS_A_GROUP])
    if target == "containers":
        archives = [path for path in corpus.rust_archives() if path.stat().st_size < 50_000]
        for archive in map(Path.read_bytes, archives):
            yield from (archive, archive[archive.rfind(b"\x7fELF") :])


def _mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Half of the time by records, since most changes to raw bits only break the stream."""
    random = Random(seed)
    if data.startswith(b"BC") and random.random() < 0.5:
        return records(data, random)[:max_size]
    return bytes(atheris.Mutate(data, max_size))


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        raise SystemExit(f"name a target: {', '.join(TARGETS)}")
    target, *flags = sys.argv[1:]
    folder = CHECKOUT / "build" / "fuzz" / target
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(_seeds(target)):
        (folder / f"seed-{index}").write_bytes(seed)

    def test(data: bytes) -> None:
        exercise(target, data)

    arguments = [sys.argv[0], str(folder), f"-artifact_prefix={folder}-", "-timeout=20", *flags]
    atheris.Setup(arguments, test, custom_mutator=_mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
