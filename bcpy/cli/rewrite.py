"""`bcpy rewrite`."""

from functools import partial
from typing import Annotated

from typer import Option

from bcpy.batch.discovery import STANDARD_STREAM
from bcpy.batch.rewriting import CHANGED, rewrite_each
from bcpy.batch.totals import Totals
from bcpy.cli import options
from bcpy.cli.files import check_binary_output, read_bytes
from bcpy.cli.many import Run
from bcpy.cli.rewrite_report import Reporter
from bcpy.errors import UsageError
from bcpy.transforms.passes import NAMES
from bcpy.transforms.rule import Rule

_OUTPUT = "Output (exactly one)"
_output = partial(options.option_under, _OUTPUT)
_edit = partial(options.option_under, "Editing (each repeats)")
Texts = list[str] | None


def command(
    paths: options.Paths = None,
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="A file, - for stdout, or a folder that mirrors the inputs.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    in_place: Annotated[bool, _output("--in-place", "Replace the files that change.")] = False,
    dry_run: Annotated[bool, _output("--dry-run", "Show the changes.")] = False,
    check: Annotated[bool, _output("--check", "Exit with 1 if anything would change.")] = False,
    add: Annotated[
        Texts, _edit("--add", "Add or replace: cold, 'align 16', target-cpu=gfx90a.", "ATTR")
    ] = None,
    remove: Annotated[
        Texts, _edit("--remove", "Remove by name, string key or glob.", "ATTR")
    ] = None,
    rename: Annotated[
        Texts, _edit("--rename", "Rename a string key and keep its value.", "OLD=NEW")
    ] = None,
    add_features: Annotated[
        Texts, _edit("--add-feature", 'Add an entry to "target-features".', "+F")
    ] = None,
    remove_features: Annotated[
        Texts, _edit("--remove-feature", 'Remove an entry from "target-features".', "F")
    ] = None,
    keep_only: Annotated[
        Texts,
        _edit("--keep-only", "Remove all others that the ABI and validity do not need.", "ATTR"),
    ] = None,
    passes: Annotated[
        Texts, _edit("--passes", f"Run in order, after the edits: {', '.join(NAMES)}.", "A,B")
    ] = None,
    rules_files: Annotated[
        Texts,
        _edit("--rules", "TOML rules, or opt's forceattrs CSV. They go before options.", "FILE"),
    ] = None,
    functions: options.Functions = None,
    excluding: options.Excluding = None,
    definitions: options.Definitions = False,
    declarations: options.Declarations = False,
    having: options.Having = None,
    asm: options.Asm = None,
    slot: options.Slot = None,
    sites: options.Sites = None,
    files_from: options.FilesFrom = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    llvm: Annotated[
        float | None,
        Option(
            "--llvm",
            metavar="N",
            min=3,
            help="The oldest LLVM that must read the output. By default the file's producer.",
        ),
    ] = None,
    reencode: Annotated[
        bool, Option("--reencode", help="Decode and encode every block instead of copying it.")
    ] = False,
    verbose: Annotated[
        bool, Option("-v", "--verbose", help="Say what each pass did, and what it left and why.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Edit attributes and run passes.

    What is not edited stays bit for bit. The edits apply together, removals first, and a result
    that would be invalid is refused.

    Examples:
      bcpy rewrite kernel.bc --function barrier --add convergent -o fixed.bc
      bcpy rewrite build/ --remove optnone --remove noinline --in-place
      bcpy rewrite libdevice.a --rules gpu.toml --dry-run
    """
    rule = Rule(
        functions=functions or (),
        excluding=excluding or (),
        definitions=definitions,
        declarations=declarations,
        having=having or (),
        asm=asm or (),
        slot=slot,
        sites=sites,
        add=add or (),
        remove=remove or (),
        rename=rename or (),
        add_features=add_features or (),
        remove_features=remove_features or (),
        keep_only=keep_only or (),
        passes=passes or (),
    )
    if STANDARD_STREAM in (rules_files or ()) and STANDARD_STREAM in (files_from, *(paths or ())):
        raise UsageError("standard input can be read only once")
    rules = _with_rules_files(rule, rules_files) if rules_files else [rule]
    if output is not None:
        check_binary_output(output, as_json=as_json)
    totals = Totals(rules)
    with Run(paths, files_from, jobs, scheduler) as run:
        reporter = Reporter(run, as_json=as_json, verbose=verbose, writes=not (dry_run or check))
        results = rewrite_each(
            run.paths,
            rules,
            output=output,
            in_place=in_place,
            dry_run=dry_run,
            check=check,
            listed=run.listed,
            llvm=llvm,
            reencode=reencode,
            verbose=verbose,
            **run.options,
        )
        for result in run.each(results):
            totals.add(result)
            reporter.show(result)
        reporter.close(totals)
    return int(run.failures > 0 or (check and totals.files[CHANGED] > 0))


def _with_rules_files(rule: Rule, paths: list[str]) -> list[Rule]:
    from bcpy.transforms.rules_file import load_rules, parse_rules

    rules = []
    for path in paths:
        rules += parse_rules(read_bytes(path)) if path == STANDARD_STREAM else load_rules(path)
    if rule == Rule():
        return rules
    if not rule.has_edits and rule != Rule(passes=rule.passes):
        raise UsageError("selectors among the options do not narrow --rules; put them in the file")
    return [*rules, rule]
