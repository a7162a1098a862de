"""Copies the bitcode out of archives and object files."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from typing import NamedTuple

from bcpy.batch.discovery import STANDARD_STREAM
from bcpy.batch.outputs import check_folder, check_outputs, unique_inputs, write_output
from bcpy.batch.runs import (
    FileResult,
    Job,
    Paths,
    Source,
    at_once,
    find_inputs,
    path_list,
    run_jobs,
    source_of,
    unread_part,
)
from bcpy.containers.extraction import ExtractionPaths
from bcpy.containers.model import Stream
from bcpy.errors import Error, RefusedError
from bcpy.file import Path


class Extracted(NamedTuple):
    """`member` says where in its container the bitcode lay."""

    member: str
    output: str
    size: int


def extract_each(
    paths: Paths, folder: Path, *, listed: Sequence[str] = ()
) -> Generator[FileResult[list[Extracted]], None, None]:
    """Writes each bitcode stream to a file in `folder`. `extract_each` works as it is read.

    The bytes are copied and not parsed, so damaged bitcode comes out too. `-` for the folder
    sends a lone stream to standard output. Raises RefusedError, before any write, if an output
    would overwrite an input.
    """
    paths, folder = path_list(paths), os.fspath(folder)
    sources = [source_of(found) for found in unique_inputs(find_inputs(paths, listed, folder))]
    if folder == STANDARD_STREAM:
        jobs = [Job(source, [folder] * len(_streams(source))) for source in sources]
        if (count := sum(len(job.detail) for job in jobs)) > 1:
            raise RefusedError(f"standard output takes one module, not {count}; give -o a folder")
        return run_jobs(_write, jobs, paths, jobs=1)
    check_folder(folder)
    names = ExtractionPaths()
    jobs = []
    for source in sources:
        relatives = names.assign(source.found.relative, _streams(source))
        jobs.append(Job(source, [os.path.join(folder, relative) for relative in relatives]))
    check_outputs([(job.source.found, output) for job in jobs for output in job.detail])
    return run_jobs(_write, jobs, paths, jobs=1)


extract = at_once(extract_each)


def _streams(source: Source) -> list[Stream]:
    try:
        container = source.container()
    except (Error, OSError):  # it is reported in its turn, when it is read again
        return []
    return container.streams if container else []


def _write(job: Job) -> FileResult[list[Extracted]] | None:
    container = job.source.container()
    if container is None:
        return None
    if len(container.streams) != len(job.detail):
        raise RefusedError("it has changed since the run began")
    if any(map(job.source.is_at, job.detail)):  # a wrapper or an object file may be named .bc
        raise RefusedError("its output would overwrite it; give -o another folder")
    written = []
    for stream, output in zip(container.streams, job.detail, strict=True):
        write_output(output, stream.data, mirrored=True)
        written.append(Extracted(stream.name, output, len(stream.data)))
    return FileResult(job.source.found.path, written, unread_part(container))
