"""What every job on many files shares: loading each, and turning its failure into a result."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, ParamSpec, TypedDict, TypeVar, Unpack

from bcpy.batch.discovery import STANDARD_STREAM, Input, discover, file_stamp
from bcpy.batch.outcomes import Lost, describe
from bcpy.batch.workers import run_in_order
from bcpy.containers.locate import Container, locate
from bcpy.errors import BitcodeError, Error, RefusedError, UsageError
from bcpy.file import File, Path, load
from bcpy.pages import read_whole
from bcpy.text import printable

if TYPE_CHECKING:
    from concurrent.futures import Executor

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Paths = Path | Iterable[Path]


class RunOptions(TypedDict, total=False):
    """`jobs` and `executor` are as in `run_in_order`. `progress(done, total)` counts files."""

    jobs: int | None
    executor: Executor | None
    progress: Callable[[int, int], object] | None


class FileResult(NamedTuple, Generic[Value]):
    """`error` says why a file failed. One that was read in part has a `value` as well."""

    path: str
    value: Value | None
    error: str | None = None


class Source(NamedTuple):
    """An input as a worker gets it. `data` is set for a pipe, which only this process can read."""

    found: Input
    location: str
    data: bytes | None = None

    def load(self, llvm: float | None = None) -> File | None:
        """None for a file that a search took for its first bytes, and that holds no bitcode."""
        self._check()
        file = load(self.location if self.data is None else self.data, llvm=llvm)
        return file if holds_bitcode(file.container, self.found.is_required) else None

    def container(self) -> Container | None:
        """As `load`, without parsing the bitcode."""
        self._check()
        if self.data is None:
            container = locate(read_whole(self.location), os.path.dirname(self.location))
        else:
            container = locate(self.data)
        return container if holds_bitcode(container, self.found.is_required) else None

    def is_at(self, path: str) -> bool:
        """Whether an output path leads to this very file."""
        is_file = self.data is None and path != STANDARD_STREAM and os.path.exists(path)
        return is_file and os.path.samefile(self.location, path)

    def _check(self) -> None:
        if self.found.error:
            raise Error(self.found.error)


class Job(NamedTuple):
    """`detail` is whatever else the work needs. One that `writes` never edits its input twice."""

    source: Source
    detail: Any = None
    writes: bool = False


def at_once(each: Callable[Arguments, Iterable[Value]]) -> Callable[Arguments, list[Value]]:
    """A call that writes files must do its work even if nobody looks at its results."""

    @wraps(each, assigned=("__module__", "__doc__"))
    def whole(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> list[Value]:
        return list(each(*arguments, **keywords))

    return whole


def holds_bitcode(container: Container, is_required: bool) -> bool:
    if is_required and not container.may_hold_bitcode:
        raise BitcodeError(f"this {container.kind} holds no bitcode")
    return container.may_hold_bitcode


def unread_part(container: Container) -> str | None:
    """Why some of a file's bitcode could not be seen."""
    return None if container.is_complete else container.refusal


def path_list(paths: Paths) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [os.fspath(path) for path in given]


def find_inputs(paths: Paths, listed: Sequence[str], output: Path | None = None) -> list[Input]:
    given = path_list(paths)
    if given.count(STANDARD_STREAM) > 1:
        raise UsageError("standard input can be read only once")
    return list(discover(given, listed=listed, output_folder=output))


def resolver(options: RunOptions) -> Callable[[str], str]:
    """An executor's workers may have another working folder."""
    return partial(os.path.join, os.getcwd()) if options.get("executor") else str


def source_of(found: Input, resolve: Callable[[str], str] = str) -> Source:
    if found.path == STANDARD_STREAM:
        return Source(found, found.path, sys.stdin.buffer.read())
    if found.identity or found.error or os.path.isfile(found.path):
        return Source(found, resolve(found.path))
    try:
        with open(found.path, "rb") as pipe:
            return Source(found, found.path, pipe.read())
    except OSError as error:
        return Source(found._replace(error=error.strerror), found.path)


def run_jobs(
    work: Callable[[Job], FileResult[Value] | None],
    jobs: Sequence[Job],
    searched: Sequence[str] = (),
    /,
    **options: Unpack[RunOptions],
) -> Generator[FileResult[Value], None, None]:
    """`work` returns None to pass over a file. If it does so for all, `searched` are named."""
    progress = options.get("progress")
    outcomes = run_in_order(
        partial(attempt_job, work),
        jobs,
        jobs=options.get("jobs"),
        executor=options.get("executor"),
        size=lambda job: job.source.found.size,
        stamp=_stamp,
    )
    has_found = False
    with closing(outcomes):
        for done, (job, outcome) in enumerate(zip(jobs, outcomes, strict=True), 1):
            if progress:
                progress(done, len(jobs))
            if outcome is None:
                continue
            has_found = True
            path = job.source.found.path
            yield FileResult(path, None, outcome.cause) if isinstance(outcome, Lost) else outcome
    if searched and not has_found:
        raise RefusedError(printable(f"there is no bitcode in {', '.join(searched)}"))


def attempt_job(
    work: Callable[[Job], FileResult[Value] | None], job: Job
) -> FileResult[Value] | None:
    # A file's objects refer to each other, so only this frees the previous file's bytes.
    gc.collect(1)
    try:
        return work(job)
    except UsageError:  # it would be the same for every file
        raise
    except Exception as error:
        return FileResult(job.source.found.path, None, describe(error, job.source.location))


def _stamp(job: Job) -> object:
    return file_stamp(job.source.location) if job.writes else None
