"""Reads the operands and initializers of a spec."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from bcpy import limits
from bcpy.errors import UsageError
from bcpy.ir.values import Value
from bcpy.testing.builder import ModuleBuilder
from bcpy.testing.draft import CONSTANT_WORDS, Operand, choice
from bcpy.text import encode, printable, unescaped

_TYPED_LITERAL = r"(.+?)\s+(-?[0-9]{1,40}|-?[0-9]+\.[0-9]*(?:e[-+]?[0-9]+)?|[a-z]+)"
_BOOLEANS = {"true": True, "false": False}


def read_value(
    module: ModuleBuilder, written: Any, local: Mapping[str, Value], depth: int = 0
) -> Operand:
    """`local` holds a body's values, each under its name with the `%`."""
    if depth > limits.MAX_SPEC_DEPTH:
        raise UsageError(f"a value nests deeper than the limit, {limits.MAX_SPEC_DEPTH}")
    if isinstance(written, list):
        return [read_value(module, each, local, depth + 1) for each in written]
    if isinstance(written, int | float):
        return written
    if not isinstance(written, str):
        raise UsageError(f"{written!r} is not a value")
    text = written.strip()
    if text in local:
        return local[text]
    if text.startswith("@"):
        return module.globals[choice(text[1:], module.globals, "global")]
    if string := re.fullmatch(r'c"([^"]*)"', text):
        return encode(unescaped(string[1]))
    if typed := re.fullmatch(_TYPED_LITERAL, text):
        return module.constant(typed[1], _literal(typed[2]))
    if text.startswith("%"):
        choice(text, local, "earlier value")
    if text not in CONSTANT_WORDS:
        raise UsageError(f'cannot read the value "{printable(text)}"; write "%name", "@name" or 1')
    return text


def _literal(text: str) -> Operand:
    if text.isalpha():
        return _BOOLEANS.get(text, text)
    return float(text) if "." in text else int(text)
