"""What `bcpy rewrite` says about each file and about the run."""

from typing import Any

from bcpy.batch.rewriting import CHANGED, FAILED, UNCHANGED, Rewritten
from bcpy.batch.totals import Totals
from bcpy.cli.many import Run, module_label
from bcpy.cli.output import display_name, painter
from bcpy.text import counted, printable
from bcpy.transforms.passes import Note


class Reporter:
    """Standard output may be carrying bitcode, so only a run that `writes` nothing prints to it."""

    def __init__(self, run: Run, *, as_json: bool, verbose: bool, writes: bool) -> None:
        self._run = run
        self._as_json = as_json
        self._verbose = verbose
        self._writes = writes

    def show(self, result: Rewritten) -> None:
        run, name = self._run, display_name(result.path)
        if self._as_json:
            run.print_json(_json(result))
        elif result.status == CHANGED and not self._writes:
            self._show_changes(result)
        if result.report is None or result.status == FAILED:
            return
        for each in result.report.notes:
            run.note(f"{name}: {_note_text(each)}")
        for each in result.report.warnings:
            run.note(f"warning: {name}: {_note_text(each)}")
        if self._verbose and self._writes:
            run.note(f"{name}: {result.status}")

    def close(self, totals: Totals) -> None:
        files = totals.files
        if files[FAILED] == sum(files.values()) == 1:  # its error has said it all
            return
        for each in totals.notes():
            self._run.note(f"note: {each}")
        verb = "changed" if self._writes else "would change"
        done = ", ".join(f"{what}: {number:,}" for what, number in totals.counts.items() if number)
        self._run.note(
            f"{counted(sum(files.values()), 'file')}: {files[CHANGED]:,} {verb}, "
            f"{files[UNCHANGED]:,} unchanged, {files[FAILED]:,} failed"
            + (f" ({done})" if done else "")
        )

    def _show_changes(self, result: Rewritten) -> None:
        paint = painter()
        self._run.print([paint(f"{printable(display_name(result.path))}: would change", "bold")])
        for module in result.differences:
            from bcpy.cli.differences import module_lines

            if module.differences and (module.member or module.number):
                self._run.print([module_label(result.path, module.member, module.number)])
            self._run.print(module_lines(module, {"a": "removed", "b": "added"}))


def _note_text(note: Note) -> str:
    parts = (note.pass_name, note.function and f"@{note.function}", note.message)
    return ": ".join(filter(None, parts))


def _json(result: Rewritten) -> dict[str, Any]:
    keys = {"file": result.path, "status": result.status, "output": result.output}
    report = result.report
    if report is None or result.status == FAILED:
        return keys | {"error": result.error}
    details: dict[str, Any] = {
        "functions_changed": report.functions_changed,
        "calls_changed": report.calls_changed,
        "counts": report.counts,
        "notes": [each._asdict() for each in report.notes],
        "warnings": [each._asdict() for each in report.warnings],
        "has_native_code": result.has_native_code,
        "is_index": result.is_index,
    }
    if result.differences:
        from bcpy.cli.differences import module_json

        details["modules"] = list(map(module_json, result.differences))
    return keys | details
