"""`bcpy check`."""

from functools import partial
from typing import Annotated, Any

from typer import Option

from bcpy.analysis.check import check
from bcpy.analysis.findings import CATEGORIES, INVALID, OBSTACLE, Finding
from bcpy.batch.reading import read_modules
from bcpy.cli import options
from bcpy.cli.many import Run, module_keys, module_label
from bcpy.cli.output import painter
from bcpy.errors import UsageError
from bcpy.text import counted, nearest, printable


def command(
    paths: options.Paths = None,
    llvm: Annotated[
        float | None,
        Option("--llvm", metavar="N", min=3, help="Also report what LLVM N cannot read."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(
            "--ignore",
            metavar="RULE",
            help="Leave out a rule, or all of invalid, advice, obstacle or unchecked. Repeats.",
        ),
    ] = None,
    as_json: options.Json = False,
    files_from: options.FilesFrom = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Report broken attribute and convergence rules.

    It exits with 1 on any finding, and what bcpy could not check is a finding too.

    Examples:
      bcpy check build/
      bcpy check libdevice.a --llvm 19
    """
    ignored = _ignored_rules(ignore or [])
    modules = total = obstacles = 0
    with Run(paths, files_from, jobs, scheduler) as run:
        results = read_modules(
            run.paths, partial(check, llvm=llvm), listed=run.listed, **run.options
        )
        for result in run.each(results):
            for number, member, producer, found in result.value or ():
                findings = [each for each in found if each.rule not in ignored]
                modules += 1
                total += len(findings)
                obstacles += sum(each.category == OBSTACLE for each in found)
                if as_json:
                    keys = module_keys(result.path, member, number) | {"producer": producer}
                    run.print_json(keys | {"findings": list(map(_json, findings))})
                else:
                    label = module_label(result.path, member, number)
                    run.print(_line(label, each) for each in findings)
        verdict = f"{counted(total, 'finding') if total else 'no findings'}"
        verdict += f" in {counted(modules, 'module')}"
        if run.failures:
            verdict += f"; {counted(run.failures, 'file')} could not be read"
        elif llvm is not None and not obstacles:
            verdict += f"; no known obstacle for LLVM {llvm:g}"
        if modules and not as_json:
            run.print([verdict])
    return int(total > 0 or run.failures > 0)


def _ignored_rules(names: list[str]) -> set[str]:
    known = [*CATEGORIES, *CATEGORIES.values()]
    for name in names:
        if name not in known:
            meant = "".join(f"; did you mean {each}?" for each in nearest(name, known, 1))
            raise UsageError(f"there is no rule or category {name}{meant}")
    return {rule for rule, category in CATEGORIES.items() if rule in names or category in names}


def _line(label: str, finding: Finding) -> str:
    paint = painter()
    where = "" if finding.function is None else f"@{printable(finding.function)}: "
    rule = paint(f"[{finding.rule}]", "red" if finding.category == INVALID else "yellow")
    remedy = f" (fix: bcpy rewrite {printable(finding.remedy)})" if finding.remedy else ""
    return f"{paint(label, 'bold')}: {where}{printable(finding.message)}{remedy} {rule}"


def _json(finding: Finding) -> dict[str, Any]:
    return finding._asdict() | {"category": finding.category}
