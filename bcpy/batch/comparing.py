"""Compares the attributes of two files, or of two trees."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from typing import Any, NamedTuple, Unpack

from bcpy.analysis.difference import Difference, diff, paired
from bcpy.analysis.listing import list_attributes, opaque_bodies
from bcpy.batch.discovery import STANDARD_STREAM, Input
from bcpy.batch.outcomes import describe
from bcpy.batch.reading import ask_modules
from bcpy.batch.runs import (
    FileResult,
    Job,
    RunOptions,
    find_inputs,
    path_list,
    resolver,
    run_jobs,
    source_of,
    unread_part,
)
from bcpy.errors import BitcodeError, Error, RefusedError, UsageError, naming_member
from bcpy.file import File, Path


class ModuleDifference(NamedTuple):
    """`number` counts the modules of `a`, or of `b` for one that is `only_in` "b".

    `opaque` names the bodies whose calls could not be seen, with the reason.
    """

    number: int
    member: str
    differences: list[Difference]
    only_in: str | None = None
    opaque: tuple[tuple[str, str], ...] = ()


class FileDifference(NamedTuple):
    """`a` or `b` is None for a file that only the other tree has."""

    a: str | None
    b: str | None
    modules: list[ModuleDifference]

    @property
    def differs(self) -> bool:
        is_lone = self.a is None or self.b is None
        return is_lone or any(each.differences or each.only_in for each in self.modules)


def diff_files(a: File, b: File) -> list[ModuleDifference]:
    """One entry for each module. Archive members are matched by name."""
    left, right = (list(enumerate(file.modules)) for file in (a, b))
    are_lone = len(left) == len(right) == 1  # an object file may be compared with bare bitcode
    pairs: Iterable[tuple[Any, Any]] = paired(
        *([(are_lone or each[1].name, each) for each in side] for side in (left, right))
    )
    found = []
    for old, new in pairs:
        number, module = new if old is None else old
        if old is None or new is None:
            found.append(ModuleDifference(number, module.name, [], "b" if old is None else "a"))
            continue
        with naming_member(module.name):
            differences = diff(module, new[1])
        opaque = tuple(dict(opaque_bodies(module) + opaque_bodies(new[1])).items())
        found.append(ModuleDifference(number, module.name, differences, None, opaque))
    return found


def diff_paths(
    a: Path, b: Path, **options: Unpack[RunOptions]
) -> Generator[FileResult[FileDifference], None, None]:
    """Yields a result for each pair of files, matched by their paths within two folders.

    A file beside a folder is compared with the folder's file of the same name.
    """
    paths, resolve = path_list([a, b]), resolver(options)
    jobs = []
    for old, new in _input_pairs(*paths):
        sides = {
            side: source_of(found, resolve) for side, found in (("a", old), ("b", new)) if found
        }
        jobs.append(Job(sides.get("a") or sides["b"], sides))
    return run_jobs(_compare, jobs, paths, **options)


def _input_pairs(a: str, b: str) -> Iterator[tuple[Input | None, Input | None]]:
    is_folder = [path != STANDARD_STREAM and os.path.isdir(path) for path in (a, b)]
    if all(is_folder):
        yield from paired(*([(e.relative, e) for e in find_inputs(path, ())] for path in (a, b)))
        return
    if any(is_folder):
        folder, file = (a, b) if is_folder[0] else (b, a)
        if file == STANDARD_STREAM:
            raise UsageError("standard input cannot be compared with a folder")
        os.stat(file)  # a misspelt folder is not a file to look for in the other
        twin = os.path.join(folder, os.path.basename(file))
        if os.path.isdir(twin):
            raise UsageError("a file cannot be compared with a folder")
        a, b = (twin, file) if is_folder[0] else (file, twin)
    old, new = find_inputs([a, b], ())
    yield old, new


def _compare(job: Job) -> FileResult[FileDifference] | None:
    try:
        return _compare_sides(job, is_thorough=False)
    except BitcodeError:  # bodies and attributes are read late, and either file may be at fault
        return _compare_sides(job, is_thorough=True)


def _compare_sides(job: Job, *, is_thorough: bool) -> FileResult[FileDifference] | None:
    files, paths = {}, {}
    for side, source in job.detail.items():
        try:
            if file := source.load():
                _check_readable(file, is_thorough)
                files[side], paths[side] = file, source.found.path
        except (Error, OSError) as error:
            return FileResult(source.found.path, None, describe(error, source.location))
    if not files:
        return None
    modules = diff_files(**files) if len(files) > 1 else []
    difference = FileDifference(paths.get("a"), paths.get("b"), modules)
    return FileResult(job.source.found.path, difference)


def _check_readable(file: File, is_thorough: bool) -> None:
    if refusal := unread_part(file.container):
        raise RefusedError(refusal)
    if is_thorough:
        ask_modules(list_attributes, file)
