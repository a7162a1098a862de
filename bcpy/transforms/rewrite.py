"""Runs rules on a file or a module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bcpy.analysis.guard import refuse_new_faults
from bcpy.collector import collecting_rarely
from bcpy.errors import Error, naming_member
from bcpy.file import File
from bcpy.ir.module import Module
from bcpy.transforms.editor import Editor
from bcpy.transforms.passes import Log, Note, Pass, find_pass
from bcpy.transforms.report import (
    Match,
    Report,
    as_rules,
    find_candidates,
    unmatched_error,
    unmatched_warning,
)
from bcpy.transforms.rule import Rule
from bcpy.transforms.undo import Undo

__all__ = ["Report", "rewrite", "unmatched_error", "unmatched_warning"]


@collecting_rarely()
def rewrite(
    target: File | Module,
    rules: Rule | Sequence[Rule] = (),
    *,
    verbose: bool = False,
    require_match: bool = True,
    **rule_keywords: Any,
) -> Report:
    """Applies each rule's edits and then its passes, in memory. Keywords make one last `Rule`.

    Only the final result must be valid, or `RefusedError` is raised. After any error the target
    is as it was, unless a pass has run: then load it again. With `require_match`, a selector
    that matches nothing is an error too.
    """
    rules = as_rules(rules)
    if rule_keywords:
        rules.append(Rule(**rule_keywords))
    run = _Run([target] if isinstance(target, Module) else target.modules, Log(is_verbose=verbose))
    last = max((i for i, rule in enumerate(rules) if rule.has_edits or not rule.passes), default=0)
    try:
        for index, rule in enumerate(rules):
            run.edit(index, rule)
            if index == last:
                run.settle(rules[last:])
            if index == last and require_match:
                run.require_match(rules)
            for each in rule.passes:
                run.run_pass(each)
        run.check()
    except Error:
        run.take_back()
        raise
    return run.report(rules)


def _may_be_mended(module: Module, passes: list[str | Pass]) -> bool:
    """The built-in passes mend no faults but those of convergence tokens."""
    from bcpy.analysis.tokens import token_declarations

    return any(map(callable, passes)) or bool(token_declarations(module))


class _Run:
    def __init__(self, modules: list[Module], log: Log) -> None:
        self._undos = {module: Undo(module) for module in modules}
        self._log = log
        self._matched: set[Match] = set()
        self._has_run_a_pass = False

    def edit(self, index: int, rule: Rule) -> None:
        self._log.pass_name = ""
        for module, undo in self._undos.items():
            with naming_member(module.name):
                editor = Editor(module, rule, undo, self._log)
                editor.run()
            self._matched.update([(index, *each) for each in editor.selection.matched])

    def settle(self, rest: list[Rule]) -> None:
        """After the last edit: refuses now, while that can be undone, what no pass will mend."""
        if self._has_run_a_pass:
            return
        passes = [each for rule in rest for each in rule.passes]
        for module, undo in self._undos.items():
            with naming_member(module.name):
                undo.restore_if_idle()
                if passes and not _may_be_mended(module, passes):
                    refuse_new_faults(module)

    def require_match(self, rules: list[Rule]) -> None:
        if not any(rule.has_selector or rule.listed or rule.slot is not None for rule in rules):
            return
        report = self.report(rules)
        if error := unmatched_error(rules, [report]):
            raise error
        if warning := unmatched_warning(rules, [report]):
            self._log.warnings.append(Note("", "", warning, False))

    def run_pass(self, which: str | Pass) -> None:
        if isinstance(which, str):
            self._log.pass_name, run = which, find_pass(which)
        else:
            self._log.pass_name, run = getattr(which, "__name__", type(which).__name__), which
        self._has_run_a_pass = True
        for module in self._undos:
            with naming_member(module.name):
                run(module, self._log)

    def check(self) -> None:
        for module in self._undos:
            with naming_member(module.name):
                refuse_new_faults(module)

    def take_back(self) -> None:
        if not self._has_run_a_pass:
            for undo in self._undos.values():
                undo.restore()

    def report(self, rules: list[Rule]) -> Report:
        log, undos = self._log, self._undos.values()
        calls = [None if self._has_run_a_pass else undo.changed_calls() for undo in undos]
        return Report(
            counts=log.counts,
            notes=log.notes,
            warnings=log.warnings,
            functions_changed=sum(undo.changed_functions() for undo in undos),
            calls_changed=None if None in calls else sum(filter(None, calls)),
            matched=frozenset(self._matched),
            candidates=find_candidates(rules, self._matched, list(self._undos)),
        )
