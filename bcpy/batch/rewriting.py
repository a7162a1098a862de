"""Rewrites many files: what `bcpy rewrite` does."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Unpack

from bcpy.atomic import Data, write_atomically
from bcpy.batch.discovery import STANDARD_STREAM, merge_same_files
from bcpy.batch.matching import Matches, selection_report
from bcpy.batch.outputs import check_folder, mirror, write_output
from bcpy.batch.runs import (
    FileResult,
    Job,
    Paths,
    RunOptions,
    Source,
    at_once,
    find_inputs,
    path_list,
    resolver,
    run_jobs,
    source_of,
)
from bcpy.errors import Error, RefusedError, UsageError
from bcpy.file import File, Path, load
from bcpy.transforms.report import Report, as_rules
from bcpy.transforms.rewrite import rewrite
from bcpy.transforms.rule import Rule
from bcpy.transforms.selectors import Selection

if TYPE_CHECKING:
    from bcpy.batch.comparing import ModuleDifference

CHANGED, UNCHANGED, FAILED = "changed", "unchanged", "failed"

_FILES_TRIED_FIRST = 8  # of every size, without a pool. Most selectors match in one of them.


class Rewritten(NamedTuple):
    """What became of one file. `status` is "changed", "unchanged" or "failed".

    `output` is where it was written, if anywhere. `differences` are filled in by a dry run.
    `has_summary` means a ThinLTO summary, and `is_index` that there is nothing else.
    """

    path: str
    status: str
    error: str | None = None
    output: str | None = None
    report: Report | None = None
    differences: Sequence[ModuleDifference] = ()
    has_native_code: bool = False
    has_summary: bool = False
    is_index: bool = False


class _Request(NamedTuple):
    rules: list[Rule]
    llvm: float | None
    reencode: bool
    verbose: bool
    dry_run: bool
    is_alone: bool


class _Target(NamedTuple):
    """`location` is `path` as a worker must spell it. `links` are set for an edit in place."""

    path: str
    location: str
    is_mirrored: bool = False
    links: Sequence[str] | None = None


def rewrite_each(
    paths: Paths,
    rules: Rule | Sequence[Rule] = (),
    *,
    output: Path | None = None,
    in_place: bool = False,
    dry_run: bool = False,
    check: bool = False,
    listed: Sequence[str] = (),
    llvm: float | None = None,
    reencode: bool = False,
    verbose: bool = False,
    **options: Unpack[RunOptions],
) -> Generator[Rewritten, None, None]:
    """A result for each file, in order. `rewrite_each` works only as its results are taken.

    `paths` are files, folders to search, or `-`; `listed` are those of a `--files-from` list.
    Give exactly one of `output` (a file, `-`, or a folder that mirrors the inputs), `in_place`,
    `dry_run` and `check`. The last two write nothing, and a dry run lists the differences.

    A file that fails stops no other. Outputs that would collide, and a selector that matches in
    no input, raise RefusedError before anything is written; with one input, that input fails.
    """
    if [output is not None, in_place, dry_run, check].count(True) != 1:
        raise UsageError("give exactly one of -o OUT, --in-place, --dry-run and --check")
    paths = path_list(paths)
    if output == STANDARD_STREAM:
        options["executor"] = None  # its workers have other standard outputs
    if output is None:
        jobs = _jobs_without_output(paths, listed, in_place, options)
    else:
        jobs = _jobs_with_output(paths, listed, os.fspath(output), options)
    request = _Request(as_rules(rules), llvm, reencode, verbose, dry_run, len(jobs) == 1)
    return _results(request, jobs, paths, options)


rewrite_files = at_once(rewrite_each)


def _jobs_without_output(
    paths: list[str], listed: Sequence[str], in_place: bool, options: RunOptions
) -> list[Job]:
    if in_place and STANDARD_STREAM in paths:
        raise UsageError("standard input cannot be edited in place; use -o -")
    resolve = resolver(options)
    jobs = []
    for found, links in merge_same_files(find_inputs(paths, listed)):
        if not in_place:
            jobs.append(Job(source_of(found, resolve)))
            continue
        if not (found.identity or found.error or os.path.isfile(found.path)):
            found = found._replace(error="only a regular file can be edited in place")
        target = _Target(found.path, resolve(found.path), links=tuple(map(resolve, links)))
        jobs.append(Job(source_of(found, resolve), target, writes=True))
    return jobs


def _jobs_with_output(
    paths: list[str], listed: Sequence[str], output: str, options: RunOptions
) -> list[Job]:
    if not output:
        raise UsageError("the output's name is empty")
    resolve = resolver(options)
    is_one_file = len(paths) == 1 and not listed and not _is_folder(paths[0])
    if is_one_file and not (_is_folder(output) or output.endswith(("/", os.sep))):
        [found] = find_inputs(paths, ())
        return [Job(source_of(found, resolve), _Target(output, resolve(output)), writes=True)]
    if output == STANDARD_STREAM:
        raise UsageError("-o - takes one input file; give -o a folder")
    check_folder(output)
    return [
        Job(source_of(found, resolve), _Target(path, resolve(path), is_mirrored=True), writes=True)
        for found, path in mirror(find_inputs(paths, listed, output), output)
    ]


def _is_folder(path: str) -> bool:
    return path != STANDARD_STREAM and os.path.isdir(path)


def _results(
    request: _Request, jobs: list[Job], searched: list[str], options: RunOptions
) -> Generator[Rewritten, None, None]:
    matches = Matches(() if request.is_alone else request.rules)
    if not matches.is_complete and any(job.writes for job in jobs):
        yield from _rehearse(request, jobs, matches, options)
    with closing(run_jobs(partial(_rewrite, request), jobs, searched, **options)) as outcomes:
        has_read_any = False
        for outcome in outcomes:
            result = _counted(outcome, matches)
            has_read_any |= result.report is not None
            yield result
    if has_read_any and (error := matches.error()):
        raise error


def _rehearse(
    request: _Request, jobs: list[Job], matches: Matches, options: RunOptions
) -> Generator[Rewritten, None, None]:
    """Edits in memory until every selector has matched, so that a misspelt `--except` spoils no
    file. If one never does, the failures met on the way come before the error."""
    trials = sorted((Job(job.source) for job in jobs), key=lambda job: job.source.found.size)
    work = partial(_rewrite, request._replace(reencode=False, verbose=False))
    failures = {}
    has_read_any = False
    step = len(trials) // _FILES_TRIED_FIRST + 1
    first, rest = trials[::step], [job for index, job in enumerate(trials) if index % step]
    for run in (run_jobs(work, first, jobs=1), run_jobs(work, rest, **options)):
        with closing(run):
            for outcome in run:
                result = _counted(outcome, matches)
                if matches.is_complete:
                    return
                has_read_any |= result.report is not None
                if result.error:
                    failures[result.path] = result
    if has_read_any and (error := matches.error()):
        yield from filter(None, (failures.get(job.source.found.path) for job in jobs))
        raise error


def _counted(outcome: FileResult[Rewritten], matches: Matches) -> Rewritten:
    result = outcome.value or Rewritten(outcome.path, FAILED, outcome.error)
    if not matches.is_complete:
        matches.add(result.report, is_of_selectors_only=result.status == FAILED)
    return result


def _rewrite(request: _Request, job: Job) -> FileResult[Rewritten] | None:
    path = job.source.found.path
    file = job.source.load(request.llvm)
    if file is None:
        return None
    try:
        result = _rewrite_loaded(request, job, file)
    except UsageError:
        raise
    except (Error, OSError) as error:
        report = None if request.is_alone else _selectors_report(request.rules, file)
        result = Rewritten(path, FAILED, _cause(error), report=report)
    return FileResult(path, result)


def _selectors_report(rules: list[Rule], failed: File) -> Report | None:
    """A selector has matched even if the file then failed, perhaps half edited."""
    try:
        modules = File(failed.data, failed.path).modules
        return selection_report(rules, [[Selection(m, rule) for rule in rules] for m in modules])
    except Error:
        return None


def _rewrite_loaded(request: _Request, job: Job, file: File) -> Rewritten:
    # Whether a thin archive has anything to change depends on when its members get their turn.
    if file.container.kind == "thin archive" or not file.container.is_complete:
        raise RefusedError(file.container.refusal)
    report = rewrite(file, request.rules, verbose=request.verbose, require_match=request.is_alone)
    pieces = file.pieces(reencode=request.reencode, validate=False)  # `rewrite` has validated it
    is_changed = file.differs_from(pieces)
    differences: Sequence[ModuleDifference] = ()
    if request.dry_run and is_changed:
        from bcpy.batch.comparing import diff_files

        differences = diff_files(load(file.data), load(b"".join(pieces)))
    is_written = job.writes and _write(job.source, job.detail, pieces, is_changed)
    return Rewritten(
        job.source.found.path,
        CHANGED if is_changed else UNCHANGED,
        output=job.detail.path if is_written else None,
        report=report,
        differences=differences,
        has_native_code=file.container.has_native_code,
        has_summary=any(module.has_summary for module in file.modules),
        is_index=all(module.is_index for module in file.modules),
    )


def _write(source: Source, target: _Target, data: Sequence[Data], is_changed: bool) -> bool:
    """Only what replaces an input is worth the wait for the disk: the rest can be made again."""
    if target.links is None and not source.is_at(target.location):
        write_output(target.location, data, mirrored=target.is_mirrored)
        return True
    if is_changed:
        write_atomically(target.location, data, durable=True, links=target.links or ())
    return is_changed


def _cause(error: Error | OSError) -> str:
    if isinstance(error, Error):
        return str(error)
    return f"cannot write {error.filename or 'standard output'}: {error.strerror}"
