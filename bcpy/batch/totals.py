"""Adds up the results of `rewrite_files`, for a closing summary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from bcpy.batch.matching import Matches
from bcpy.batch.rewriting import CHANGED, FAILED, UNCHANGED, Rewritten
from bcpy.text import counted
from bcpy.transforms.rule import Rule


class Totals:
    """`files` counts by status, and `counts` what the edits and passes did."""

    def __init__(self, rules: Sequence[Rule] = ()) -> None:
        self.files = dict.fromkeys((CHANGED, UNCHANGED, FAILED), 0)
        self.counts: Counter[str] = Counter()
        self._matches = Matches(rules if any(rule.listed for rule in rules) else ())
        self._warnings: set[str] = set()
        self._indexes = self._native = 0
        self._has_changed_a_summary = False

    def add(self, result: Rewritten) -> None:
        self.files[result.status] += 1
        self._indexes += result.is_index
        if result.status == FAILED or result.report is None:
            return
        self._matches.add(result.report)
        self._warnings.update(each.message for each in result.report.warnings if not each.function)
        if result.status == CHANGED:
            self.counts.update(result.report.counts)
            self.counts["functions changed"] += result.report.functions_changed
            self._native += result.has_native_code
            self._has_changed_a_summary |= result.has_summary

    def notes(self) -> list[str]:
        """What the user must know about the run as a whole."""
        notes = []
        missing = not self.files[FAILED] and self._matches.warning()
        if missing and missing not in self._warnings:
            notes.append(missing)
        if self._native:
            files = counted(self._native, "file")
            notes.append(
                f"native code beside the embedded bitcode is unchanged in {files}, "
                "so the edit holds only in a link that uses the bitcode"
            )
        if self._indexes:
            stale = "; it describes the old modules, so rebuild it by running the thin link again"
            files = counted(self._indexes, "file")
            notes.append(
                f"a ThinLTO index has no functions and passes through ({files})"
                + (stale if self._has_changed_a_summary else "")
            )
        return notes
