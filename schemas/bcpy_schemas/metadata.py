"""The records of the metadata blocks. bcpy does not look inside debug-info nodes."""

from __future__ import annotations

from construct import Struct

from bcpy_schemas.fields import (
    AbsoluteValue,
    Condition,
    MetadataId,
    Number,
    Rest,
    Test,
    Text,
    TypeId,
    When,
)
from bcpy_schemas.layout import Layout, by_code

_NODES = "nodes" / Rest(Number)  # each a metadata id plus one, or 0 for null
_ATTACHED = "attached" / Rest(Struct("kind" / Number, "node" / MetadataId))
# `item` is a metadata id where the type is `metadata`, nothing for `void`, and else a value id.
_OLD_ITEMS = "items" / Rest(Struct("type" / TypeId, "item" / Number))

STRING_OLD = Layout(1, "STRING_OLD", "text" / Text())
VALUE = Layout(2, "VALUE", "type" / TypeId, "value" / AbsoluteValue, since=3.6)
NODE = Layout(3, "NODE", _NODES, since=3.6)
NAME = Layout(4, "NAME", "name" / Text())
DISTINCT_NODE = Layout(5, "DISTINCT_NODE", _NODES, since=3.6)
KIND = Layout(6, "KIND", "kind" / Number, "name" / Text())
OLD_NODE = Layout(8, "OLD_NODE", _OLD_ITEMS)
OLD_FN_NODE = Layout(9, "OLD_FN_NODE", _OLD_ITEMS)
NAMED_NODE = Layout(10, "NAMED_NODE", "nodes" / Rest(MetadataId))
# Instructions count from 0 in their function. With none, it is the function's own.
ATTACHMENT = Layout(
    11, "ATTACHMENT", "instruction" / When(Condition(Test.ODD_LEFT), Number), _ATTACHED
)
# The blob holds `count` lengths as 6-bit VBRs, then from byte `offset` the characters.
STRINGS = Layout(35, "STRINGS", "count" / Number, "offset" / Number, since=3.9)
GLOBAL_DECL_ATTACHMENT = Layout(
    36, "GLOBAL_DECL_ATTACHMENT", "value" / AbsoluteValue, _ATTACHED, since=3.9
)
INDEX_OFFSET = Layout(38, "INDEX_OFFSET", "low" / Number, "high" / Number, since=4)
INDEX = Layout(39, "INDEX", "distances" / Rest(Number), since=4)
ARG_LIST = Layout(46, "ARG_LIST", "nodes" / Rest(MetadataId), since=13)

DEBUG_INFO_LAYOUTS = {
    code: Layout(code, name, since=since)
    for code, name, since in (
        (7, "LOCATION", 3.6),
        (12, "GENERIC_DEBUG", 3.7),
        (13, "SUBRANGE", 3.7),
        (14, "ENUMERATOR", 3.7),
        (15, "BASIC_TYPE", 3.7),
        (16, "FILE", 3.7),
        (17, "DERIVED_TYPE", 3.7),
        (18, "COMPOSITE_TYPE", 3.7),
        (19, "SUBROUTINE_TYPE", 3.7),
        (20, "COMPILE_UNIT", 3.7),
        (21, "SUBPROGRAM", 3.7),
        (22, "LEXICAL_BLOCK", 3.7),
        (23, "LEXICAL_BLOCK_FILE", 3.7),
        (24, "NAMESPACE", 3.7),
        (25, "TEMPLATE_TYPE", 3.7),
        (26, "TEMPLATE_VALUE", 3.7),
        (27, "GLOBAL_VAR", 3.7),
        (28, "LOCAL_VAR", 3.7),
        (29, "EXPRESSION", 3.7),
        (30, "OBJC_PROPERTY", 3.7),
        (31, "IMPORTED_ENTITY", 3.7),
        (32, "MODULE", 3.7),
        (33, "MACRO", 3.8),
        (34, "MACRO_FILE", 3.8),
        (37, "GLOBAL_VAR_EXPR", 4),
        (40, "LABEL", 7),
        (41, "STRING_TYPE", 12),
        (44, "COMMON_BLOCK", 9),
        (45, "GENERIC_SUBRANGE", 12),
        (47, "ASSIGN_ID", 16),
        (48, "SUBRANGE_TYPE", 21),
        (49, "FIXED_POINT_TYPE", 21),
    )
}

LAYOUTS = by_code(globals()) | DEBUG_INFO_LAYOUTS
