"""Whether each selector has matched in some file of a run."""

from __future__ import annotations

from collections.abc import Sequence

from bcpy.errors import Error
from bcpy.transforms.report import (
    Match,
    Report,
    find_candidates,
    unmatched_error,
    unmatched_warning,
)
from bcpy.transforms.rule import Rule
from bcpy.transforms.selectors import Selection

_SELECTORS = ("functions", "excluding", "definitions", "declarations", "having", "asm")


class Matches:
    """Adds up reports without keeping them."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = list(rules)
        self._matched: set[Match] = set()
        self._candidates: dict[Match, set[str]] = {}
        self.is_complete = unmatched_error(self._rules, []) is None

    def add(self, report: Report | None, *, is_of_selectors_only: bool = False) -> None:
        """A refused file's report says nothing of what its edits would have matched."""
        if report is None:
            return
        if is_of_selectors_only:
            self._rules = [
                Rule(**{n: getattr(rule, n) for n in _SELECTORS}) for rule in self._rules
            ]
        is_news = is_of_selectors_only or not report.matched <= self._matched
        self._matched |= report.matched
        if is_news and not self.is_complete:
            self.is_complete = unmatched_error(self._rules, [_report(self._matched, {})]) is None
        for match, names in report.candidates.items():
            if match not in self._matched:
                self._candidates.setdefault(match, set()).update(names)

    def error(self) -> Error | None:
        candidates = {match: list(names) for match, names in self._candidates.items()}
        return unmatched_error(self._rules, [_report(self._matched, candidates)])

    def warning(self) -> str | None:
        return unmatched_warning(self._rules, [_report(self._matched, {})])


def selection_report(rules: Sequence[Rule], selections: Sequence[Sequence[Selection]]) -> Report:
    """What the selectors alone match. `selections` has a row for each module, in rule order."""
    matched = {
        (index, *selector)
        for row in selections
        for index, selection in enumerate(row)
        for selector in selection.matched
    }
    modules = [selection.module for row in selections for selection in row[:1]]
    return _report(matched, find_candidates(list(rules), matched, modules))


def _report(matched: set[Match], candidates: dict[Match, list[str]]) -> Report:
    return Report({}, [], [], 0, 0, frozenset(matched), candidates)
