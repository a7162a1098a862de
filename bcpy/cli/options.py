"""Options that several commands share.

Paths are `str`, since `Path` would turn `./-` into `-` and drop a trailing slash.
"""

from typing import Annotated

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
