"""What a rewrite did, and which selectors matched nothing in any of several."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bcpy.attributes.site import shell_word
from bcpy.attributes.value import FUNCTION_SLOT
from bcpy.errors import Error, RefusedError
from bcpy.ir.module import Module
from bcpy.text import nearest, printable
from bcpy.transforms.passes import Note
from bcpy.transforms.rule import Rule
from bcpy.transforms.selectors import Selector, selectors_of

Match = tuple[int, str, str]
"""A rule's index, and one of its selectors."""

_MISSES_WITH_CANDIDATES = 16
_CANDIDATES = 8
_TYPO_LETTERS = 2
_NAMES_SHOWN = 3


class Report(NamedTuple):
    """`functions_changed` and `calls_changed` count those whose attributes now differ.

    `calls_changed` is `None` where only a scan could tell: after a module-wide removal or a pass.
    `candidates` holds, for a selector that missed, a few names that resemble it.
    """

    counts: dict[str, int]
    notes: list[Note]
    warnings: list[Note]
    functions_changed: int
    calls_changed: int | None
    matched: frozenset[Match]
    candidates: dict[Match, list[str]]


def as_rules(rules: Rule | Iterable[Rule]) -> list[Rule]:
    return [rules] if isinstance(rules, Rule) else list(rules)


def unmatched_error(rules: Rule | Sequence[Rule], reports: Iterable[Report]) -> Error | None:
    """The error for the first selector that matched in none of the reports."""
    rules = as_rules(rules)
    matched: set[Match] = set()
    candidates: dict[Match, set[str]] = {}
    for report in reports:
        matched |= report.matched
        for match, names in report.candidates.items():
            candidates.setdefault(match, set()).update(names)
    where = "rule {}: " if len(rules) > 1 else ""
    for match in _misses(rules, matched):
        complaint = _complaint(rules[match[0]], match[1:], candidates.get(match, set()))
        return RefusedError(where.format(match[0] + 1) + complaint)
    for index, rule in enumerate(rules):
        missing = _unlisted(index, rule, matched)
        if missing and len(missing) == len(rule.listed_by_name):
            complaint = f"no function in the list exists: {_some(missing)}"
            return RefusedError(where.format(index + 1) + complaint)
    return None


def unmatched_warning(rules: Rule | Sequence[Rule], reports: Iterable[Report]) -> str | None:
    """Names the functions of a forceattrs list that no report met. As in opt, that is no error."""
    matched = {match for report in reports for match in report.matched}
    missing = [name for each in enumerate(as_rules(rules)) for name in _unlisted(*each, matched)]
    return f"listed but not found: {_some(missing)}" if missing else None


def find_candidates(
    rules: list[Rule], matched: set[Match], modules: list[Module]
) -> dict[Match, list[str]]:
    """Most files of a batch miss, so this only sifts. `unmatched_error` ranks what is left."""
    found = {}
    for match in _misses(rules, matched)[:_MISSES_WITH_CANDIDATES]:
        functions = (each for module in modules for each in module.function_list)
        _, option, text = match
        if option in ("function", "except"):
            found[match] = _resembling(text, [each.name for each in functions])
        elif option == "having":
            lists = {each.attribute_list for each in functions}
            held = {a for each in lists for slot in each.slots().values() for a in slot}
            found[match] = _resembling(text, list({*map(str, held), *(a.name for a in held)}))
    return found


def _misses(rules: list[Rule], matched: set[Match]) -> list[Match]:
    wanted = [(i, *each) for i, rule in enumerate(rules) for each in _required(rule)]
    return [each for each in wanted if each not in matched]


def _required(rule: Rule) -> list[Selector]:
    found = selectors_of(rule)
    if rule.edits.add and not rule.covers(FUNCTION_SLOT):
        return found + [("add", str(each)) for each in rule.edits.add]
    return [*found, ("slot", "")] if isinstance(rule.slot, int) else found


def _unlisted(index: int, rule: Rule, matched: set[Match]) -> list[str]:
    return [name for name in rule.listed_by_name if (index, "listed", name) not in matched]


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return printable(", ".join(names[:_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")


def _complaint(rule: Rule, selector: Selector, candidates: set[str]) -> str:
    option, text = selector
    if not option:
        options = dict.fromkeys(f"--{name}" for name, _ in selectors_of(rule) if name)
        return f"nothing is left by {' together with '.join(options)}"
    if option in ("definitions", "declarations"):
        return f"--{option} matches no function"
    if option == "add":
        return f"--slot {rule.slot} matches nothing whose type suits {printable(text)}"
    if option == "slot":
        return f"--slot {rule.slot} matches no parameter; they count from 0"
    word = _stem(text)
    holding = sorted((len(each), each) for each in candidates if word.lower() in each.lower())
    near = list(dict.fromkeys([name for _, name in holding] + nearest(word, sorted(candidates))))
    hint = f"; did you mean {printable(' or '.join(near[:_NAMES_SHOWN]))}?" if near else ""
    sought = "inline assembly" if option == "asm" else "function"
    return f"--{option} {shell_word(text)} matches no {sought}{hint}"


def _stem(glob: str) -> str:
    return re.sub(r"[*?]", "", glob)


def _resembling(glob: str, names: list[str]) -> list[str]:
    """A typo leaves one half of a word whole, or else nearly the same letters."""
    word = _stem(glob).lower()
    head, tail = word[: len(word) // 2 or 1], word[len(word) // 2 :]
    letters, size = set(word), len(word)
    near = [
        name
        for name in names
        if head in (lower := name.lower())
        or tail in lower
        or (abs(len(name) - size) <= 1 and len(letters ^ set(lower)) <= _TYPO_LETTERS)
    ]
    if len(near) <= _CANDIDATES:
        return near

    def distance(name: str) -> tuple[int, str]:
        lower = name.lower()
        extra = abs(len(name) - size) + len(letters ^ set(lower))
        return min(extra, _TYPO_LETTERS + 1) if word in lower else extra, name

    return sorted(near, key=distance)[:_CANDIDATES]
