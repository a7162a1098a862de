"""`bcpy info`."""

from collections.abc import Iterator
from typing import Any

from bcpy.analysis.overview import Overview
from bcpy.batch.describing import FileOverview, describe_file
from bcpy.batch.reading import read_files
from bcpy.cli import options
from bcpy.cli.many import Run, module_keys, module_label
from bcpy.cli.output import display_name, painter
from bcpy.text import counted, printable


def command(
    paths: options.Paths = None,
    as_json: options.Json = False,
    files_from: options.FilesFrom = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Show each module's producer, target and counts, and where the bytes go.

    Examples:
      bcpy info kernel.bc
      bcpy info libstd.rlib --json
    """
    with Run(paths, files_from, jobs, scheduler) as run:
        results = read_files(run.paths, describe_file, listed=run.listed, **run.options)
        for path, file, _ in run.each(results):
            if file is None:
                continue
            if not as_json:
                run.print(_file_lines(path, file))
                continue
            for number, member, _, module in file.modules:
                run.print_json(module_keys(path, member, number) | _json(file, module))
    return int(run.failures > 0)


def _json(file: FileOverview, module: Overview) -> dict[str, Any]:
    return module._asdict() | {
        "opaque": [{"name": name, "reason": reason} for name, reason in module.opaque],
        "container": file.container,
        "has_native_code": file.has_native_code,
        "file_size": file.size,
        "file_bytes": file.block_bytes,
    }


def _file_lines(path: str, file: FileOverview) -> Iterator[str]:
    paint = painter()
    facts = [file.container, counted(file.size, "byte"), counted(len(file.modules), "module")]
    facts += ["with native code"] * file.has_native_code
    yield f"{paint(printable(display_name(path)), 'bold')}: {', '.join(facts)}"
    yield from _size_lines(file.block_bytes)
    for number, member, _, module in file.modules:
        label = f"module {number}" + (f", {module_label(path, member, number)}" if member else "")
        yield f"  {paint(label, 'bold')}: {counted(module.size, 'byte')}"
        yield from (f"    {name:<12} {printable(fact)}" for name, fact in _facts(module) if fact)
        yield from (f"  {line}" for line in _size_lines(module.block_bytes))


def _facts(module: Overview) -> Iterator[tuple[str, str]]:
    inferred = f" (LLVM {module.release:g} or newer, by what it uses)" * module.is_release_inferred
    yield "producer", f"{module.producer or 'not stated'}{inferred}"
    yield "target", module.triple
    yield "data layout", module.data_layout
    yield "source", module.source_filename
    yield "summary", "only: a ThinLTO index" if module.is_index else "yes" * module.has_summary
    yield "hash", module.hash or ""
    yield from (
        (name.replace("attribute_", "attr "), f"{n:,}") for name, n in module.counts.items()
    )
    yield from (("opaque body", f"@{name}: {reason}") for name, reason in module.opaque)


def _size_lines(sizes: dict[str, int]) -> Iterator[str]:
    total = sum(sizes.values()) or 1
    return (f"  {size:>13,} {size / total:>6.1%}  {name}" for name, size in sizes.items())
