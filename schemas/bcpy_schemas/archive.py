"""The `ar` format, in its GNU, BSD and COFF variants."""

from __future__ import annotations

from typing import Any

from construct import Bytes, Struct

MAGIC_SIZE = 8

# Numbers are decimal text, and every field is padded with spaces.
MEMBER_HEADER: Any = Struct(
    "ar_name" / Bytes(16),
    "ar_date" / Bytes(12),
    "ar_uid" / Bytes(6),
    "ar_gid" / Bytes(6),
    "ar_mode" / Bytes(8),
    "ar_size" / Bytes(10),
    "ar_fmag" / Bytes(2),
)
HEADER_END = b"`\n"
PADDING = b"\n"
MEMBER_ALIGNMENT = 2

BSD_NAME_PREFIX = b"#1/"
"""Then the length of the name, which leads the member's data and counts in its size."""

DARWIN_ALIGNMENT = 8
"""Apple's linker wants each member's data aligned, so names and data are both padded."""

LONG_NAMES = "//"

GNU_INDEXES = {"/": 4, "/SYM64/": 8}
"""The width of each index's numbers. Big-endian: a count, the members' offsets, then names.

COFF adds a second "/" of the same shape, little-endian, with one offset for each member.
"""

BSD_INDEXES = {"__.SYMDEF": 4, "__.SYMDEF SORTED": 4, "__.SYMDEF_64": 8, "__.SYMDEF_64 SORTED": 8}
"""In the target's byte order: a size in bytes, then pairs of name offset and member offset."""
