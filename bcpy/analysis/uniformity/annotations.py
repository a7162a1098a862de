"""The few things in metadata that bear on divergence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bcpy.ir.metadata import BodyMetadata, ModuleMetadata, Node
from bcpy.ir.values import Constant

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function
    from bcpy.ir.values import Instruction

_DIMENSIONS = 3


def annotated_kernels(module: Module) -> set[Any]:
    """An entry of `nvvm.annotations` is a function, and then keys and values by turns."""
    metadata = module.metadata
    kernels = set()
    for node_id in (
        () if metadata.has_unknown_records else metadata.named.get("nvvm.annotations", ())
    ):
        items = _items(metadata, node_id)
        pairs = zip(items[1::2], items[2::2], strict=False)
        if any(key == "kernel" and _integer(value) for key, value in pairs):
            kernels.add(items[0])
    return kernels


def required_group_size(function: Function) -> tuple[int, ...]:
    """Its `reqd_work_group_size`, or nothing."""
    body = function.body
    if body is None or "reqd_work_group_size" not in function.module.metadata.kinds:
        return ()
    metadata = BodyMetadata(body)
    node_id = metadata.function_attachment("reqd_work_group_size")
    if node_id is None or metadata.has_unknown_records:
        return ()
    sizes = tuple(map(_integer, _items(metadata, node_id)))
    return sizes if len(sizes) == _DIMENSIONS else ()


def register_name(function: Function, call: Instruction) -> str | None:
    """What a call to `llvm.read_register` reads."""
    body, node_id = function.body, call.get("arguments")
    if body is None or not isinstance(node_id, int):
        return None
    metadata = BodyMetadata(body)
    items = [] if metadata.has_unknown_records else _items(metadata, node_id)
    return items[0] if items and isinstance(items[0], str) else None


def _items(metadata: ModuleMetadata | BodyMetadata, node_id: int) -> list[Any]:
    """A tuple's strings and values, with `None` for all else."""
    node = metadata.node(node_id)
    held = {at: _content(metadata.node(link)) for at, link in node.links.items()}
    items = [held.get(at, operand) for at, operand in enumerate(node.operands)]
    if node.values:  # before LLVM 3.6, a tuple held its values itself, each after its type
        items = items[1::2]
    return [None if isinstance(item, int) else item for item in items]


def _content(node: Node) -> Any:
    return node.values[0] if node.values else node.text


def _integer(value: Any) -> int:
    return (value.integer or 0) if isinstance(value, Constant) else 0
