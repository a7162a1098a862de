"""Options that several commands share.

Paths are `str`, since `Path` would turn `./-` into `-` and drop a trailing slash.
"""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
InputFile = Annotated[
    str, Argument(metavar="FILE", help="Bitcode, an archive or an object file, or - for stdin.")
]

_INPUTS = "Many files"

Paths = Annotated[
    list[str] | None,
    Argument(
        metavar="PATH",
        help="Bitcode, archives, object files, folders to search, or - for stdin.",
        show_default=False,
    ),
]
FilesFrom = Annotated[
    str | None,
    Option(
        "--files-from",
        metavar="LIST",
        help="Read more paths from a file or -, one a line or ended by NULs.",
        rich_help_panel=_INPUTS,
    ),
]
Jobs = Annotated[
    int | None,
    Option(
        "-j",
        "--jobs",
        metavar="N",
        help="Worker processes. By default all cores, or none for a small job.",
        rich_help_panel=_INPUTS,
    ),
]
Scheduler = Annotated[
    str | None,
    Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on a Dask cluster that shares this file system.",
        rich_help_panel=_INPUTS,
    ),
]


def option_under(heading: str, name: str, help: str, metavar: str | None = None) -> Any:
    return Option(name, metavar=metavar, help=help, rich_help_panel=heading)


_selector = partial(option_under, "Selecting")


Functions = Annotated[
    list[str] | None,
    _selector("--function", "Functions by name, and the direct calls to them. Repeats.", "GLOB"),
]
Excluding = Annotated[
    list[str] | None, _selector("--except", "All functions but these. Repeats.", "GLOB")
]
Definitions = Annotated[bool, _selector("--definitions", "Functions with a body.")]
Declarations = Annotated[bool, _selector("--declarations", "Functions without a body.")]
Having = Annotated[
    list[str] | None, _selector("--having", "Functions that have ATTR. Repeats.", "ATTR")
]
Asm = Annotated[
    list[str] | None,
    _selector("--asm", "Inline-assembly calls whose text matches. Repeats.", "REGEX"),
]
Slot = Annotated[
    str | None,
    _selector("--slot", "function, return, params, or a parameter's number from 0.", "SLOT"),
]
Sites = Annotated[str | None, _selector("--sites", "functions, calls or both.", "SITES")]
