"""The blocks that name things: symbol and string tables, bundle tags, and use-list orders."""

from __future__ import annotations

from bcpy_schemas.fields import AbsoluteValue, BlockId, Number, Rest, Text
from bcpy_schemas.layout import Layout, by_code

_NAME = "name" / Text()

ENTRY = Layout(1, "ENTRY", "value" / AbsoluteValue, _NAME)
BBENTRY = Layout(2, "BBENTRY", "block" / BlockId, _NAME)
# `offset` counts 32-bit words from one word before the module's identification block.
FNENTRY = Layout(3, "FNENTRY", "value" / AbsoluteValue, "offset" / Number, _NAME, since=3.8)
COMBINED_ENTRY = Layout(5, "COMBINED_ENTRY", "value" / Number, "guid" / Number, since=3.9)

VALUE_SYMTAB_LAYOUTS = by_code(globals())

MODULE_PATH = Layout(1, "ENTRY", "module" / Number, _NAME, since=3.8)
MODULE_HASH = Layout(2, "HASH", "words" / Rest(Number), since=3.9)
BUNDLE_TAG = Layout(1, "OPERAND_BUNDLE_TAG", _NAME, since=3.8)
SYNC_SCOPE_NAME = Layout(1, "SYNC_SCOPE_NAME", _NAME, since=5)
BLOB = Layout(1, "BLOB", since=5)  # the one record of a string table or a linker symbol table

# The last operand is the id of the value or block whose uses the others put in order.
USELIST_VALUE = Layout(1, "USELIST_CODE_DEFAULT", "order" / Rest(Number), since=3.6)
USELIST_BLOCK = Layout(2, "USELIST_CODE_BB", "order" / Rest(Number), since=3.6)
