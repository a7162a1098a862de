"""Lists the attributes that selectors choose in many files: what `bcpy attrs` does."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import Unpack

from bcpy.analysis.listing import Listing, list_attributes
from bcpy.batch.matching import Matches, selection_report
from bcpy.batch.reading import ModuleResult, read_modules
from bcpy.batch.runs import FileResult, Paths, RunOptions
from bcpy.ir.module import Module
from bcpy.transforms.report import Report
from bcpy.transforms.rule import Rule
from bcpy.transforms.selectors import Selection

Listed = FileResult[list[ModuleResult[Listing]]]


def list_files(
    paths: Paths,
    rule: Rule | None = None,
    *,
    listed: Sequence[str] = (),
    **options: Unpack[RunOptions],
) -> Generator[Listed, None, None]:
    """Yields each file's listings, narrowed by the rule's selectors, `sites` and `slot`.

    After the last, raises RefusedError if a selector has matched in none.
    """
    rule = rule or Rule()
    matches = Matches([rule])
    has_read_any = False
    with closing(read_modules(paths, partial(_list, rule), listed=listed, **options)) as results:
        for path, modules, error in results:
            for module in modules or ():
                matches.add(module.value[1])
                has_read_any = True
            listings = [ModuleResult(*each[:-1], each.value[0]) for each in modules or ()]
            yield FileResult(path, None if modules is None else listings, error)
    if has_read_any and (unmatched := matches.error()):
        raise unmatched


def _list(rule: Rule, module: Module) -> tuple[Listing, Report]:
    selection = Selection(module, rule)
    listing = list_attributes(
        module,
        functions=() if rule.sites == "calls" else selection.functions,
        calls=() if rule.sites == "functions" else selection.calls(),
        variables=()
        if rule.has_selector or rule.sites == "calls" or rule.slot is not None
        else None,
        covers=rule.covers,
    )
    report = selection_report([rule], [[selection]])
    if isinstance(rule.slot, int):
        sites = (listing.functions, listing.calls)
        if any(len(each.slots.params) > rule.slot for site in sites for each in site):
            report = report._replace(matched=report.matched | {(0, "slot", "")})
    return listing, report
