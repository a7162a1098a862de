"""Asks one question of every module in many files."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Generic, NamedTuple, Unpack

from bcpy.batch.runs import (
    FileResult,
    Job,
    Paths,
    RunOptions,
    Value,
    find_inputs,
    path_list,
    resolver,
    run_jobs,
    source_of,
    unread_part,
)
from bcpy.errors import naming_member
from bcpy.file import File
from bcpy.ir.module import Module


class ModuleResult(NamedTuple, Generic[Value]):
    """`number` counts the file's modules. `member` says where in a container this one lies."""

    number: int
    member: str
    producer: str
    value: Value


def read_files(
    paths: Paths,
    question: Callable[[File], Value],
    *,
    listed: Sequence[str] = (),
    **options: Unpack[RunOptions],
) -> Generator[FileResult[Value], None, None]:
    """Yields `question(file)` for each file, in order. The question and its answers must pickle.

    `paths` are files, folders to search, or `-`. `listed` are those of a `--files-from` list.
    """
    paths, resolve = path_list(paths), resolver(options)
    jobs = [Job(source_of(found, resolve)) for found in find_inputs(paths, listed)]
    return run_jobs(partial(_read, question), jobs, paths, **options)


def read_modules(
    paths: Paths,
    question: Callable[[Module], Value],
    *,
    listed: Sequence[str] = (),
    **options: Unpack[RunOptions],
) -> Generator[FileResult[list[ModuleResult[Value]]], None, None]:
    """As `read_files`, for a question about a module, such as `list_attributes` or `check`."""
    return read_files(paths, partial(ask_modules, question), listed=listed, **options)


def ask_modules(question: Callable[[Module], Value], file: File) -> list[ModuleResult[Value]]:
    answers = []
    for number, module in enumerate(file.modules):
        with naming_member(module.name):
            answers.append(ModuleResult(number, module.name, module.producer, question(module)))
    return answers


def _read(question: Callable[[File], Value], job: Job) -> FileResult[Value] | None:
    file = job.source.load()
    if file is None:
        return None
    answer = question(file) if file.modules else None
    return FileResult(job.source.found.path, answer, unread_part(file.container))
