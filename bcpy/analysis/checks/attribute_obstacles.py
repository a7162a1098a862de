"""The attributes that a release cannot read. One is enough for it to reject the whole file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bcpy.analysis import census
from bcpy.analysis.checks.places import finding_on
from bcpy.analysis.findings import Finding, Owner
from bcpy.attributes.site import removal
from bcpy.attributes.spelling import first_release
from bcpy.attributes.value import Attribute, slot_class
from bcpy.ir.attribute_lists import Group
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE, Kind


class _Obstacle(NamedTuple):
    rule: str
    subject: str
    remedy: str = ""


def unreadable_attributes(
    module: Module, calls: list[CallSite], llvm: float | None
) -> Iterator[Finding]:
    """Without `llvm`, only those of kinds that bcpy does not know."""
    table = module.attribute_table
    groups = [*table.stored_groups.values(), *(g for each in table.lists for g in each.groups)]
    of_group = {group: list(_obstacles(module, group, llvm)) for group in dict.fromkeys(groups)}
    owners: dict[_Obstacle, list[Owner]] = {o: [] for found in of_group.values() for o in found}
    if not owners:
        return
    of_list = [{o for group in each.groups for o in of_group[group]} for each in table.lists]
    concerned = {list_id for list_id, found in enumerate(of_list) if found}
    for owner in census.with_lists([*module.globals, *calls], concerned):
        for obstacle in of_list[owner.list_id]:
            owners[obstacle].append(owner)
    for obstacle, places in owners.items():
        yield finding_on(places, *obstacle)


def _obstacles(module: Module, group: Group, llvm: float | None) -> Iterator[_Obstacle]:
    attributes = module.attribute_table.decode(group)
    unknown = [each for each in attributes if not each.is_string and each.kind is None]
    if unknown:
        names = ", ".join(each.name.replace("#", " ") for each in unknown)
        rule = _rule_for_unknown(module, llvm)
        yield _Obstacle(rule, f"attribute {names}, unknown through LLVM {NEWEST_RELEASE}")
    if llvm is None:
        return
    for attribute in attributes:
        if (kind := attribute.kind) and (since := first_release(attribute, group.slot)) > llvm:
            subject = f"LLVM {llvm:g} cannot read {_described(attribute, kind, group.slot, since)}"
            yield _Obstacle("newer-attribute", subject, removal(attribute))


def _rule_for_unknown(module: Module, llvm: float | None) -> str:
    if (llvm or module.reader_release) > NEWEST_RELEASE:
        return "unchecked-attribute"
    return "newer-attribute" if module.release > NEWEST_RELEASE else "unknown-attribute"


def _described(attribute: Attribute, kind: Kind, slot: int, since: float) -> str:
    if since > NEWEST_RELEASE >= kind.since:
        return f"{kind.name} (kind {kind.code}; as stored, nor can LLVM {NEWEST_RELEASE})"
    name = kind.name
    if dict(kind.added_slots).get(slot_class(slot)) == since:
        name += f" in a {slot_class(slot)} slot"
    elif since > kind.since:
        name += " with a value" if since == kind.form_since else " with this value"
    return f"{name} (kind {kind.code}, from LLVM {since:g})"
