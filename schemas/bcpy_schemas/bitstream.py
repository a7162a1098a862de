"""The constants of the bitstream container, and the ids of IR's blocks."""

from __future__ import annotations

from enum import IntEnum

from bcpy_schemas.fields import Number, Text
from bcpy_schemas.layout import Layout, by_code

IR_MAGIC = b"BC\xc0\xde"

# Each entry of a block starts with an abbreviation id. These four are built in.
END_BLOCK = 0
ENTER_BLOCK = 1
DEFINE_ABBREVIATION = 2
UNABBREVIATED = 3
FIRST_ABBREVIATION = 4

TOP_LEVEL_WIDTH = 2
BLOCK_ID_VBR = 8
BLOCK_WIDTH_VBR = 4
OPERAND_VBR = 6
ABBREVIATION_COUNT_VBR = 5
LITERAL_VBR = 8
ENCODING_BITS = 3
ENCODING_WIDTH_VBR = 5
MAX_WIDTH = 32

CHAR6_ALPHABET = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"


class Encoding(IntEnum):
    LITERAL = 0  # stored as a flag, so its number is ours
    FIXED = 1
    VBR = 2
    ARRAY = 3
    CHAR6 = 4
    BLOB = 5


class BlockId(IntEnum):
    BLOCKINFO = 0
    MODULE = 8
    PARAMATTR = 9
    PARAMATTR_GROUP = 10
    CONSTANTS = 11
    FUNCTION = 12
    IDENTIFICATION = 13
    VALUE_SYMTAB = 14
    METADATA = 15
    METADATA_ATTACHMENT = 16
    TYPE = 17
    USELIST = 18
    MODULE_STRTAB = 19
    GLOBALVAL_SUMMARY = 20
    OPERAND_BUNDLE_TAGS = 21
    METADATA_KIND = 22
    STRTAB = 23
    FULL_LTO_GLOBALVAL_SUMMARY = 24
    SYMTAB = 25
    SYNC_SCOPE_NAMES = 26


def block_name(block_id: int) -> str:
    return _BLOCK_NAMES.get(block_id) or f"BLOCK_{block_id}"


_BLOCK_NAMES = {int(block): block.name for block in BlockId}

SETBID = Layout(1, "SETBID", "block" / Number)
BLOCKNAME = Layout(2, "BLOCKNAME", "name" / Text())
SETRECORDNAME = Layout(3, "SETRECORDNAME", "code" / Number, "name" / Text())

LAYOUTS = by_code(globals())
