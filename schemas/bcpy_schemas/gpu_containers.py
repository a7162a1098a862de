"""The containers in which GPU toolchains ship bitcode."""

from __future__ import annotations

from typing import Any

from construct import Bytes, Int16ul, Int32ul, Int64ul, Struct

# DirectX. The header is followed by one offset for each part.
DX_HEADER: Any = Struct(
    "magic" / Bytes(4),
    "hash" / Bytes(16),
    "version" / Int32ul,
    "file_size" / Int32ul,
    "part_count" / Int32ul,
)
DX_PART_OFFSET: Any = Int32ul
DX_PART_HEADER: Any = Struct("name" / Bytes(4), "size" / Int32ul)
DX_PROGRAM_HEADER: Any = Struct("version" / Int16ul, "shader_kind" / Int16ul, "words" / Int32ul)
DX_BITCODE_HEADER: Any = Struct(
    "magic" / Bytes(4),
    "version" / Int32ul,
    "offset" / Int32ul,  # from the start of this header
    "size" / Int32ul,
)
DX_PROGRAM_PARTS = (b"DXIL", b"ILDB", b"STAT")

# clang-offload-bundler. Each entry is followed by its id.
BUNDLE_HEADER: Any = Struct("magic" / Bytes(24), "entry_count" / Int64ul)
BUNDLE_ENTRY: Any = Struct("offset" / Int64ul, "size" / Int64ul, "id_size" / Int64ul)

# clang's newer offloading driver. A file or section is a row of these binaries.
BINARY_VERSION = 1
BINARY_HEADER: Any = Struct(
    "magic" / Bytes(4),
    "version" / Int32ul,
    "size" / Int64ul,
    "entry_offset" / Int64ul,
    "entry_size" / Int64ul,
)
BINARY_ENTRY: Any = Struct(
    "image_kind" / Int16ul,
    "offload_kind" / Int16ul,
    "flags" / Int32ul,
    "string_offset" / Int64ul,
    "string_count" / Int64ul,
    "image_offset" / Int64ul,
    "image_size" / Int64ul,
)
