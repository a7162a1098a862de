"""Tells formats apart by their first bytes."""

from __future__ import annotations

BITCODE = b"BC\xc0\xde"
WRAPPER = b"\xde\xc0\x17\x0b"
OFFLOAD_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_BUNDLE = b"CCOB"
OFFLOAD_BINARY = b"\x10\xff\x10\xad"

HEAD_SIZE = 32
"""How many of a file's first bytes `sniff` needs."""

# Each reader is named as (module, function), so that only the one in use is ever imported.
_READERS = {
    BITCODE: ("streams", "read_file"),
    WRAPPER: ("streams", "read_file"),
    b"\x7fELF": ("elf", "read"),
    b"!<arch>\n": ("archive", "read"),
    b"!<thin>\n": ("archive", "read_thin"),
    b"<bigaf>\n": ("archive", "read_big"),
    b"\xfe\xed\xfa\xce": ("macho", "read"),
    b"\xfe\xed\xfa\xcf": ("macho", "read"),
    b"\xce\xfa\xed\xfe": ("macho", "read"),
    b"\xcf\xfa\xed\xfe": ("macho", "read"),
    b"\0asm\1\0\0\0": ("wasm", "read"),
    b"DXBC": ("dxil", "read"),
    OFFLOAD_BUNDLE: ("offload", "read_bundle"),
    COMPRESSED_BUNDLE: ("offload", "read_compressed_bundle"),
    OFFLOAD_BINARY: ("offload", "read_binaries"),
}

_FAT = (b"\xca\xfe\xba\xbe\0\0\0", b"\xca\xfe\xba\xbf\0\0\0")
_FIRST_JAVA_VERSION = 45  # a class file has the same magic, and its version for the slice count

_COFF_MACHINES = (b"\x4c\x01", b"\x64\x86", b"\xc4\x01", b"\x64\xaa", b"\x41\xa6", b"\x4e\xa6")
_COFF_OPTIONAL_HEADER_SIZE = slice(16, 18)  # zero in an object file
_BIG_COFF_CLASS = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_BIG_COFF_CLASS_OFFSET = 12


def sniff(head: bytes) -> bool:
    """Whether a file that starts with these `HEAD_SIZE` bytes is of a kind that holds bitcode."""
    return reader_name(head) is not None


def reader_name(head: bytes) -> tuple[str, str] | None:
    for magic, reader in _READERS.items():
        if head.startswith(magic):
            return reader
    if head.startswith(_FAT) and 0 < int.from_bytes(head[4:8], "big") < _FIRST_JAVA_VERSION:
        return "macho", "read_fat"
    if head.startswith(_COFF_MACHINES) and head[_COFF_OPTIONAL_HEADER_SIZE] == b"\0\0":
        return "coff", "read"
    if head.startswith(_BIG_COFF_CLASS, _BIG_COFF_CLASS_OFFSET):
        return "coff", "read_big"
    return None
