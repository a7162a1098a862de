"""The sections that hold bitcode. ELF, COFF and WebAssembly give them the same names."""

from __future__ import annotations

from bcpy.containers.locate import read_any
from bcpy.containers.model import Container, Reader, read_only
from bcpy.containers.span import Span
from bcpy.containers.streams import read_section

_BUNDLE_ENTRY_PREFIX = "__CLANG_OFFLOAD_BUNDLE__"


def section_reader(name: str) -> Reader | None:
    if name in (".llvmbc", ".llvm.lto"):
        return read_section
    if name in (".llvm.offloading", ".hip_fatbin"):
        return read_any
    if name.startswith(_BUNDLE_ENTRY_PREFIX):
        return _read_bundle_entry
    return None


def _read_bundle_entry(span: Span) -> Container:
    """clang-offload-bundler bundles into an object by giving each entry a section."""
    return read_only("offload bundle", span, [read_any(span)])
