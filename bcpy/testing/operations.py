"""Which types each arithmetic operation, comparison and cast takes, and how it is stored."""

from __future__ import annotations

import operator

from bcpy.errors import UsageError
from bcpy.testing.draft import Draft, choice
from bcpy_schemas.instructions import (
    BINARY_OPERATIONS,
    CAST_OPERATIONS,
    FLOAT_PREDICATES,
    FLOATING_OPERATIONS,
    INTEGER_PREDICATES,
)
from bcpy_schemas.types import BITS

# Each of these maps a name to its stored number.
INTEGER_ARITHMETIC = {name: code for code, name in enumerate(BINARY_OPERATIONS)}
FLOAT_ARITHMETIC = {name: INTEGER_ARITHMETIC[twin] for twin, name in FLOATING_OPERATIONS.items()}
ARITHMETIC = INTEGER_ARITHMETIC | FLOAT_ARITHMETIC

# The scalar categories from and to, and what must hold between their sizes.
_CONVERSIONS = {
    "trunc": ("integer", "integer", operator.gt),
    "zext": ("integer", "integer", operator.lt),
    "sext": ("integer", "integer", operator.lt),
    "fptrunc": ("float", "float", operator.gt),
    "fpext": ("float", "float", operator.lt),
    "fptoui": ("float", "integer", None),
    "fptosi": ("float", "integer", None),
    "uitofp": ("integer", "float", None),
    "sitofp": ("integer", "float", None),
    "ptrtoint": ("pointer", "integer", None),
    "inttoptr": ("integer", "pointer", None),
    "addrspacecast": ("pointer", "pointer", None),
}
CASTS = (*_CONVERSIONS, "bitcast")


def arithmetic_code(draft: Draft, name: str, type_id: int) -> int:
    needed = "float" if choice(name, ARITHMETIC, "operation") in FLOAT_ARITHMETIC else "integer"
    if draft.facts(type_id).scalar != needed:
        raise UsageError(f"{name} does not take {draft.text(type_id)}")
    return ARITHMETIC[name]


def predicate_code(draft: Draft, name: str, type_id: int) -> int:
    scalar = draft.facts(type_id).scalar
    if scalar not in ("integer", "pointer", "float"):
        raise UsageError(f"{draft.text(type_id)} cannot be compared")
    codes = FLOAT_PREDICATES if scalar == "float" else INTEGER_PREDICATES
    return codes[choice(name, codes, f"{scalar} predicate")]


def cast_code(draft: Draft, name: str, source: int, target: int) -> int:
    if not _can_cast(draft, choice(name, CASTS, "cast"), source, target):
        raise UsageError(f"{name} cannot turn {draft.text(source)} into {draft.text(target)}")
    return CAST_OPERATIONS.index(name)


def _can_cast(draft: Draft, name: str, source: int, target: int) -> bool:
    table = draft.types
    scalars = draft.facts(source).scalar, draft.facts(target).scalar
    if name == "bitcast" and "pointer" not in scalars:
        return _bits(draft, source) == _bits(draft, target) > 0
    if table.shaped_like(source, table.scalar(target)) != target:
        return False
    if scalars == ("pointer", "pointer"):
        is_same_space = table.address_space(source) == table.address_space(target)
        return name == ("bitcast" if is_same_space else "addrspacecast")
    if name == "bitcast" or scalars != _CONVERSIONS[name][:2]:
        return False
    relation = _CONVERSIONS[name][2]
    return relation is None or bool(relation(_bits(draft, source), _bits(draft, target)))


def _bits(draft: Draft, type_id: int) -> int:
    """0 for what is not a number or a vector of them."""
    scalar = draft.facts(draft.types.scalar(type_id))
    length: int = draft.types.fields(type_id).get("length", 1)
    return length * (BITS[scalar.text] if scalar.scalar == "float" else scalar.width)
