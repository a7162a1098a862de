"""`bcpy extract`."""

from typing import Annotated

from typer import Option

from bcpy.batch.discovery import STANDARD_STREAM
from bcpy.batch.extracting import extract_each
from bcpy.cli import options
from bcpy.cli.files import check_binary_output
from bcpy.cli.many import Run
from bcpy.text import printable


def command(
    output: Annotated[
        str, Option("-o", "--output", metavar="DIR", help="The folder, or - for a lone module.")
    ],
    paths: options.Paths = None,
    as_json: options.Json = False,
    files_from: options.FilesFrom = None,
) -> int:
    """Write out the bitcode in archives and object files.

    It prints the path of each file that it writes.

    Examples:
      bcpy extract libdevice.a -o modules/
      bcpy extract kernel.o -o - | llvm-dis
    """
    check_binary_output(output, as_json=as_json)
    with Run(paths, files_from) as run:
        for path, written, _ in run.each(extract_each(run.paths, output, listed=run.listed)):
            for each in written or ():
                if as_json:
                    run.print_json({"file": path, **each._asdict()})
                elif output != STANDARD_STREAM:
                    run.print([printable(each.output)])
    return int(run.failures > 0)
