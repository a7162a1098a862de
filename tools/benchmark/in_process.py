"""Times one library call in a process of its own, and prints the seconds.

The call runs once on a fixture first, so that imports are not counted. Nothing is warmed up for
the file that is timed.
"""

from __future__ import annotations

import json
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

FIXTURE = Path(__file__).parents[2] / "fixtures" / "kernel.bc"
SMALL_FUNCTION = 30


def rewrite(data: bytes, rule: str) -> object:
    import bcpy

    file = bcpy.load(data)
    bcpy.rewrite(file, **json.loads(rule))
    return file.to_bytes()


def add_by_loop(data: bytes) -> object:
    import bcpy

    file = bcpy.load(data)
    for function in file.modules[0].functions.values():
        function.attributes.add("cold")
    return file.to_bytes()


def mark_small(data: bytes, output: str) -> None:
    """Makes an input for `inline`, since the real ones leave it next to nothing to do."""
    import bcpy

    file = bcpy.load(data)
    for function in file.modules[0].function_list:
        if 0 < function.survey.instruction_count <= SMALL_FUNCTION:
            function.attributes -= {"optnone", "noinline"}
            function.attributes.add("alwaysinline")
    file.save(output)


def ask(data: bytes, question: str) -> object:
    import bcpy

    return getattr(bcpy, question)(bcpy.load(data).modules[0])


def diff(data: bytes, other: str) -> object:
    import bcpy

    second = data if len(data) == FIXTURE.stat().st_size else Path(other).read_bytes()
    return bcpy.diff(bcpy.load(data).modules[0], bcpy.load(second).modules[0])


def dump(data: bytes) -> object:
    import bcpy

    return deque(bcpy.dump(data), 0)


def decode(data: bytes) -> object:
    from bcpy.bitstream.tree import walk

    return sum(entries.size for _, entries in walk(data))


def llvmlite(data: bytes) -> bytes:
    from llvmlite import binding  # type: ignore[import-untyped]

    module = binding.parse_bitcode(data, binding.create_context())
    for function in module.functions:
        function.add_function_attribute("cold")
    return bytes(module.as_bitcode())


def main() -> None:
    name, path, *arguments = sys.argv[1:]
    call: Callable[..., object] = globals()[name]
    call(FIXTURE.read_bytes(), *arguments)
    data = Path(path).read_bytes()
    start = time.perf_counter()
    call(data, *arguments)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
