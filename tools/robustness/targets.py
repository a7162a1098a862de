"""Each of bcpy's parsers, and all that can be done with what it gives."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

import bcpy
from bcpy.analysis.dump import walk
from bcpy.analysis.dump_items import Run
from bcpy.analysis.dump_text import Printer
from bcpy.attributes.syntax import parse_attribute, parse_pattern
from bcpy.bitstream import tree
from bcpy.containers.locate import locate
from bcpy.testing import build_spec
from bcpy.text import decode
from bcpy.transforms.passes import NAMES
from bcpy.transforms.rules_file import parse_rules

_OLD_READER = 14
EDITS: list[dict[str, Any]] = [
    {"add": "cold", "remove": "nounwind"},
    {"sites": "calls", "add": "nomerge"},
    {"keep_only": "convergent"},
    {"definitions": True, "remove": ["optnone", "noinline"], "add": "alwaysinline"},
]
QUESTIONS: list[Callable[[Any], object]] = [
    partial(bcpy.check, llvm=_OLD_READER),
    bcpy.list_attributes,
    bcpy.info,
    bcpy.uniformity,
]


def module(data: bytes) -> None:
    """Loading, checking, every pass and writing, with one of the edits and one other question."""
    choice = Random(data)
    file = bcpy.load(data)
    for question in (bcpy.check, choice.choice(QUESTIONS)):
        with suppress(bcpy.Error):
            deque(map(question, file.modules), 0)
    with suppress(bcpy.RefusedError):
        bcpy.rewrite(file, require_match=False, **choice.choice(EDITS))
    bcpy.rewrite(file, passes=NAMES)
    file.to_bytes()


def schemas(data: bytes) -> None:
    printer = Printer()
    with suppress(bcpy.Error):
        for item in walk(data):
            if isinstance(item, Run):
                printer.records(item, item.first, item.last)
                printer.take()
    bcpy.load(data).to_bytes(reencode=True)


def bitstream(data: bytes) -> None:
    decoded = tree.decode(data)
    if len(data) >= len(b"BC\xc0\xde") and tree.decode(tree.encode(decoded)) != decoded:
        raise AssertionError("a tree changed on its way through the writer")


def containers(data: bytes) -> None:
    container = locate(data)
    longer = {index: bytes(each.data) + bytes(8) for index, each in enumerate(container.streams)}
    container.rebuild(longer)


def attributes(data: bytes) -> None:
    with suppress(bcpy.Error):
        str(parse_pattern(decode(data)))
    str(parse_attribute(decode(data)))


TARGETS: dict[str, Callable[[bytes], object]] = {
    "module": module,
    "schemas": schemas,
    "bitstream": bitstream,
    "containers": containers,
    "attributes": attributes,
    "rules": parse_rules,
    "specs": build_spec,
}


def exercise(target: str, data: bytes) -> bool:
    """Whether the input got a result. An exception that escapes is a bug."""
    with suppress(bcpy.Error):
        TARGETS[target](data)
        return True
    return False
