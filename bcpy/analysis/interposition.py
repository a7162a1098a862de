"""Which definitions another, with other behaviour, may replace at link or load time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.ir.values import Constant

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function

_FLAG = "SemanticInterposition"
_FLAG_SINCE = 11
_KEY, _VALUE = 1, 2  # a module flag's operands, after its merge behaviour


def interposable(module: Module, definitions: list[Function]) -> set[Function]:
    """By their linkage or, under `-fsemantic-interposition`, by not being `dso_local`."""
    found = {function for function in definitions if function.is_interposable}
    if module.release < _FLAG_SINCE:
        return found
    preemptible = (
        function
        for function in definitions
        if not function.field("dso_local") and not function.field("visibility")
        if not function.is_internal
    )
    first = next(preemptible, None)  # without one, the metadata need not be read
    if first is not None and _has_semantic_interposition(module):
        found.update([first], preemptible)
    return found


def _has_semantic_interposition(module: Module) -> bool:
    metadata = module.metadata
    for flag in metadata.named.get("llvm.module.flags", ()):
        links = metadata.node(flag).links
        if _KEY in links and _VALUE in links and metadata.node(links[_KEY]).text == _FLAG:
            values = metadata.node(links[_VALUE]).values
            return any(isinstance(value, Constant) and value.integer != 0 for value in values)
    return False
