"""The parts of Mach-O that lead to a section, with the field names of Apple's headers."""

from __future__ import annotations

from functools import cache
from typing import Any

from construct import Bytes, FormatField, Int32ub, Int64ub, Padding, Struct

MAGICS = {
    b"\xfe\xed\xfa\xce": (32, ">"),
    b"\xfe\xed\xfa\xcf": (64, ">"),
    b"\xce\xfa\xed\xfe": (32, "<"),
    b"\xcf\xfa\xed\xfe": (64, "<"),
}
LC_SEGMENT = 0x1
LC_SEGMENT_64 = 0x19
S_ATTR_INSTRUCTIONS = 0x8000_0400  # S_ATTR_PURE_INSTRUCTIONS or S_ATTR_SOME_INSTRUCTIONS

FAT_HEADER: Any = Struct("magic" / Int32ub, "nfat_arch" / Int32ub)
_CPU = ("cputype" / Int32ub, "cpusubtype" / Int32ub)
FAT_ARCHES: dict[int, Any] = {
    0xCAFEBABE: Struct(*_CPU, "offset" / Int32ub, "size" / Int32ub, "align" / Int32ub),
    0xCAFEBABF: Struct(*_CPU, "offset" / Int64ub, "size" / Int64ub, "align" / Int32ub, Padding(4)),
}
CPU_NAMES = {
    0x7: "i386",
    0xC: "arm",
    0x12: "ppc",
    0x0100_0007: "x86_64",
    0x0100_000C: "arm64",
    0x0100_0012: "ppc64",
    0x0200_000C: "arm64_32",
}


class Layouts:
    """The structures of one width and byte order."""

    def __init__(self, bits: int, order: str) -> None:
        field: Any = FormatField
        word = field(order, "L")
        native = field(order, "Q") if bits == 64 else word
        reserved_in_64 = Padding(4 if bits == 64 else 0)

        def words(*names: str) -> list[Any]:
            return [name / word for name in names]

        self.segment_command = LC_SEGMENT_64 if bits == 64 else LC_SEGMENT
        self.header: Any = Struct(
            *words("magic", "cputype", "cpusubtype", "filetype", "ncmds", "sizeofcmds", "flags"),
            reserved_in_64,
        )
        self.command: Any = Struct(*words("cmd", "cmdsize"))
        self.segment: Any = Struct(
            *words("cmd", "cmdsize"),
            "segname" / Bytes(16),
            *(name / native for name in ("vmaddr", "vmsize", "fileoff", "filesize")),
            *words("maxprot", "initprot", "nsects", "flags"),
        )
        self.section: Any = Struct(
            "sectname" / Bytes(16),
            "segname" / Bytes(16),
            "addr" / native,
            "size" / native,
            *words("offset", "align", "reloff", "nreloc", "flags", "reserved1", "reserved2"),
            reserved_in_64,
        )


@cache
def layouts(bits: int, order: str) -> Layouts:
    return Layouts(bits, order)
