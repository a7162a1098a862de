"""`bcpy attrs`."""

from collections import Counter
from typing import Annotated, Any

from typer import Option

from bcpy.analysis.listing import Listing, Slots, count_attributes
from bcpy.batch.listing import list_files
from bcpy.cli import options
from bcpy.cli.attribute_lines import listing_lines
from bcpy.cli.many import Run, module_keys, module_label, opaque_note
from bcpy.cli.output import painter
from bcpy.text import printable
from bcpy.transforms.rule import Rule

_SITES = ("functions", "calls", "variables")


def command(
    paths: options.Paths = None,
    count: Annotated[bool, Option("--count", help="Tally the attributes over all inputs.")] = False,
    as_json: options.Json = False,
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
) -> int:
    """List attributes as they are stored, in LLVM's syntax.

    Return attributes stand before the name, and those of parameters after their numbers. Calls
    are listed with --sites both or --sites calls, and by default with --function, --asm or
    --count.

    Examples:
      bcpy attrs kernel.bc
      bcpy attrs kernel.bc --sites both
      bcpy attrs kernel.bc --having convergent
      bcpy attrs build/ --count
    """
    rule = Rule(
        functions=functions or (),
        excluding=excluding or (),
        definitions=definitions,
        declarations=declarations,
        having=having or (),
        asm=asm or (),
        slot=slot,
        sites=sites or ("both" if functions or asm or count else "functions"),
    )
    tally: Counter[tuple[str, str]] = Counter()
    paint = painter()
    with Run(paths, files_from, jobs, scheduler) as run:
        for result in run.each(list_files(run.paths, rule, listed=run.listed, **run.options)):
            for number, member, producer, listing in result.value or ():
                label = module_label(result.path, member, number)
                if count:
                    tally.update(count_attributes(listing))
                elif as_json:
                    keys = module_keys(result.path, member, number)
                    run.print_json({**keys, "producer": producer, **_json(listing)})
                elif listing.functions or listing.calls or not rule.has_selector:
                    run.print([paint(f"; {label} {printable(producer)}".rstrip(), "bold")])
                    run.print(listing_lines(listing))
                for opaque in listing.opaque:
                    run.note(opaque_note(label, *opaque))
        if count:
            _print_tally(run, tally, as_json)
    return int(run.failures > 0)


def _json(listing: Listing) -> dict[str, Any]:
    return {
        "functions": [
            {"name": name, "defined": is_defined, **_slots_json(slots)}
            for name, is_defined, slots in listing.functions
        ],
        "calls": [
            {"caller": caller, "instruction": index, "callee": callee, "asm": asm}
            | _slots_json(slots)
            for caller, index, callee, asm, slots in listing.calls
        ],
        "variables": [{"name": name, "attributes": texts} for name, texts in listing.variables],
        "opaque": [{"name": name, "reason": reason} for name, reason in listing.opaque],
    }


def _slots_json(slots: Slots) -> dict[str, Any]:
    keys = {"function": slots.function, "return": slots.returned, "params": slots.params}
    return keys | {"surplus_params": dict(slots.surplus)} if slots.surplus else keys


def _print_tally(run: Run, tally: Counter[tuple[str, str]], as_json: bool) -> None:
    rows = {text: [tally[text, site] for site in _SITES] for text, _ in tally}
    order = sorted(rows, key=lambda text: (-sum(rows[text]), text))
    if as_json:
        for text in order:
            by_site = dict(zip(_SITES, rows[text], strict=True))
            run.print_json({"attribute": text, "count": sum(rows[text]), **by_site})
        return
    row = "{:>9} {:>9} {:>9}  {}".format
    run.print([painter()(row(*_SITES, "attribute"), "bold")])
    run.print(row(*rows[text], printable(text)) for text in order)
