"""Random modules that each have one named fault, which LLVM rejects."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from bcpy.analysis.tokens import TOKENS_SINCE
from bcpy.errors import UsageError
from bcpy.file import File
from bcpy.testing.broken_tokens import BROKEN_TOKENS, SIGNATURE
from bcpy.testing.builder import ModuleBuilder
from bcpy.testing.choices import Choices, SeededChoices
from bcpy.testing.draft import choice
from bcpy.testing.random_modules import random_module
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE
from bcpy_schemas.attributes import GROUP
from bcpy_schemas.bitstream import OPERAND_VBR, BlockId

PLANTED = "planted"
"""The function that holds the fault."""

_MARKER = f'"{PLANTED}"'  # gives a group that nothing else shares
# Like the code of `cold`, these take two chunks. They are far past any release's last kind.
_UNKNOWN_KINDS = range(500, 1000)
_FIRST_KIND = GROUP.position("slot") + 2  # after the first attribute's form


class InvalidFile(NamedTuple):
    """`bcpy check` reports either the finding `rule`, or a load error that holds `error`."""

    data: bytes
    fault: str
    rule: str | None = None
    error: str | None = None


def invalid_kinds(llvm: int = NEWEST_RELEASE) -> list[str]:
    """The kinds of fault that a release's files can have."""
    return [kind for kind in _PLANTERS if kind != "token-rule" or llvm >= TOKENS_SINCE]


def require_kind(kind: str, llvm: int) -> str:
    if choice(kind, _PLANTERS, "kind of fault") not in invalid_kinds(llvm):
        raise UsageError(f"{kind} needs LLVM {TOKENS_SINCE}, the first with convergence tokens")
    return kind


def generate_invalid(
    kind: str, seed: int | str, index: int = 0, *, llvm: int = NEWEST_RELEASE
) -> InvalidFile:
    """File number `index` of `bcpy generate --invalid KIND --seed`."""
    plant = _PLANTERS[require_kind(kind, llvm)]
    choices = SeededChoices(f"{seed}/{kind}/{index}")
    return plant(random_module(choices, llvm), choices)


def _unknown_attribute(builder: ModuleBuilder, choices: Choices) -> InvalidFile:
    builder.function(PLANTED, attributes=["cold", _MARKER])
    code = choices.pick(_UNKNOWN_KINDS)
    data = _with_changed_group(builder.to_bytes(), _FIRST_KIND, lambda cold: code)
    return InvalidFile(data, f"@{PLANTED} has attribute kind {code}", rule="unknown-attribute")


def _dangling_group(builder: ModuleBuilder, choices: Choices) -> InvalidFile:
    """LLVM takes a missing group for an empty one, so it must be one that the verifier misses:
    a call may be `speculatable` only if its callee is."""
    callee = builder.function(PLANTED, attributes=["speculatable", _MARKER])
    block = builder.function(f"{PLANTED}.caller").block()
    block.call(callee, attributes=["speculatable"])
    block.ret()
    data = _with_changed_group(builder.to_bytes(), GROUP.position("id"), _unused_id)
    fault = f"the attribute list of @{PLANTED} names a group that no record defines"
    return InvalidFile(data, fault, error="dangling group")


def _unused_id(group_id: int) -> int:
    """One that takes as many chunks. The ids in use count up from 1."""
    bits = OPERAND_VBR - 1
    chunks = -(-group_id.bit_length() // bits)
    return 0 if chunks == 1 else (1 << chunks * bits) - 1


def _with_changed_group(data: bytes, position: int, change: Callable[[int], int]) -> bytes:
    """Changes one operand of the planted function's one group."""
    from bcpy.testing.damage import replace_record

    module = File(data).modules[0]
    entries = module.attribute_table.group_entries
    (group,) = module.functions[PLANTED].attribute_list.groups
    operands = entries.operands_of(group.entry)
    operands[position] = change(operands[position])
    return replace_record(data, entries, group.entry, operands)


def _cut_block(builder: ModuleBuilder, choices: Choices) -> InvalidFile:
    from bcpy.testing.damage import cut

    data = builder.to_bytes()
    entries = File(data).modules[0].entries
    inner = [entries.block(index) for each in BlockId for index in entries.blocks(each)]
    block = choices.pick(inner)
    position = 8 * block.start + choices.below(8 * (block.end - block.start))
    fault = f"the file ends at bit {position}, inside a {BlockId(block.id).name} block"
    return InvalidFile(cut(data, position), fault, error="cut or damaged")


def _token_rule(builder: ModuleBuilder, choices: Choices) -> InvalidFile:
    builder.validate = False
    rule = choices.pick(list(BROKEN_TOKENS))
    fault, write = BROKEN_TOKENS[rule]
    operation = builder.function(f"{PLANTED}.operation", attributes=["convergent"])
    write(builder.function(PLANTED, SIGNATURE, attributes=["convergent"]).block(), operation).ret()
    return InvalidFile(builder.to_bytes(), f"@{PLANTED} has {fault}", rule=rule)


_PLANTERS = {
    "unknown-attribute": _unknown_attribute,
    "dangling-group": _dangling_group,
    "cut-block": _cut_block,
    "token-rule": _token_rule,
}
