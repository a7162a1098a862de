"""Says what a file is, when it is not bitcode."""

from __future__ import annotations

import re

from bcpy.containers.magic import BITCODE, WRAPPER

_OTHER_BITSTREAMS = {
    b"DIAG": "clang's serialized diagnostics",
    b"CPCH": "a clang precompiled header or module",
    b"BCGI": "clang's global module index",
    b"RMRK": "LLVM's optimisation remarks",
}

_COMPRESSORS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ\0": "xz",
    b"BZh": "bzip2",
    b"\x04\x22\x4d\x18": "lz4",
    b"PK\x03\x04": "zip",
}

_ASSEMBLY_LINE = (
    rb"(?m)(?:^|\A\xef\xbb\xbf|\A\xff\xfe|\A\xfe\xff)[ \t]*"
    rb"(?:; ModuleID|source_filename *=|target (?:triple|datalayout)|(?:define|declare) .*@"
    rb"|attributes #|module asm|[@%!$^][-\w.$\"]+ *= )"
)
SAMPLE_SIZE = 1 << 14


def why_not_bitcode(data: bytes) -> str:
    """From the first `SAMPLE_SIZE` bytes of a file."""
    if not data:
        return "the file is empty"
    if BITCODE.startswith(data) or WRAPPER.startswith(data):
        return "the file is cut short inside its magic number"
    for magic, content in _OTHER_BITSTREAMS.items():
        if data.startswith(magic):
            return f"not bitcode: this bitstream holds {content}, not IR"
    for magic, compressor in _COMPRESSORS.items():
        if data.startswith(magic):
            return f"not bitcode: it is compressed with {compressor}; unpack it first"
    # Without its zeros, UTF-16 text reads as ASCII.
    if re.search(_ASSEMBLY_LINE, data.replace(b"\0", b"")):
        return "this is LLVM text, not bitcode; run `llvm-as` on it first"
    return f"not bitcode: it starts with {data[:4].hex(' ')}, not {BITCODE.hex(' ')}"
