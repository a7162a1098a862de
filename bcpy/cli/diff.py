"""`bcpy diff`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument

from bcpy.batch.comparing import FileDifference, diff_paths
from bcpy.cli import options
from bcpy.cli.differences import module_json, module_lines
from bcpy.cli.many import Run, module_label, opaque_note
from bcpy.cli.output import display_name, painter
from bcpy.text import printable


def command(
    a: Annotated[str, Argument(metavar="A", help="A file, a folder, or - for stdin.")],
    b: Annotated[str, Argument(metavar="B", help="What to compare it with.")],
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Show how attributes differ between two files or two trees.

    It compares functions, calls and global variables as they are stored, and exits with 1 if any
    differ. A - marks what only A has, and a + what only B has.

    Examples:
      bcpy diff old.bc new.bc
      bcpy diff build/ edited/ --json
    """
    differs = False
    with Run([a, b], None, jobs, scheduler) as run:
        for path, pair, _ in run.each(diff_paths(a, b, **run.options)):
            if pair is None:
                continue
            differs |= pair.differs
            if not as_json:
                run.print(_lines(pair))
            elif pair.differs:
                modules = [module_json(each) for each in pair.modules]
                run.print_json({"a": pair.a, "b": pair.b, "modules": modules})
            for module in pair.modules:
                for opaque in module.opaque:
                    run.note(opaque_note(module_label(path, module.member, module.number), *opaque))
    return int(differs or run.failures > 0)


def _lines(pair: FileDifference) -> Iterator[str]:
    paint = painter()
    if pair.a is None or pair.b is None:
        side, path = ("A", pair.a) if pair.a else ("B", pair.b)
        yield paint(f"only in {side}: {printable(display_name(path or ''))}", "bold")
        return
    for module in pair.modules:
        if module.differences or module.only_in:
            a, b = (module_label(path, module.member, module.number) for path in (pair.a, pair.b))
            yield paint(f"{a} -> {b}", "bold")
            yield from module_lines(module, {"a": "only in A", "b": "only in B"})
