"""The header that Apple's targets put before a bitcode stream."""

from __future__ import annotations

from typing import Any

from construct import Int32ul, Struct

HEADER: Any = Struct(
    "magic" / Int32ul,
    "version" / Int32ul,
    "offset" / Int32ul,
    "size" / Int32ul,
    "cpu_type" / Int32ul,
)

ALIGNMENT = 16
"""LLVM pads a wrapped file with zeros to a multiple of this. `size` leaves them out."""
