"""`bcpy dump`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bcpy.cli.files import read_input
from bcpy.cli.options import InputFile, Json
from bcpy.cli.output import naming, print_json

if TYPE_CHECKING:
    from bcpy.analysis.dump_items import Opened, Run

_FLUSH_BYTES = 1 << 18


def command(
    path: InputFile,
    blocks: Annotated[
        list[str] | None,
        Option("--block", metavar="NAME", help="Show only this block, by name or id. Repeats."),
    ] = None,
    bits: Annotated[
        bool, Option("--bits", help="Show each field's bit offset, and its bits, lowest first.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show blocks and records, with named fields.

    A value is shown as %N, by its absolute id. Any LLVM bitstream can be dumped, and so can most
    of a file that does not load.

    Examples:
      bcpy dump kernel.bc --block PARAMATTR_GROUP
      bcpy dump kernel.bc --block FUNCTION --bits
    """
    from bcpy.analysis.dump import walk

    with naming(path):
        items = walk(read_input(path), blocks or ())
        (_print_json if as_json else _print_text)(items, bits)


def _print_text(items: "Iterator[Opened | Run]", with_bits: bool) -> None:
    from bcpy.analysis.dump_items import Opened
    from bcpy.analysis.dump_text import Printer

    printer = Printer()
    try:
        for item in items:
            if isinstance(item, Opened):
                printer.block(item)
            elif not with_bits:
                printer.records(item, item.first, item.last)
            else:
                for index in range(item.first, item.last):
                    printer.records(item, index, index + 1)
                    for offset, name, value, bits in _bits(item, index):
                        printer.line(
                            item.depth + 1, f"@{offset} {name}={value} {bits or 'literal'}"
                        )
            if printer.size >= _FLUSH_BYTES:
                sys.stdout.buffer.write(printer.take())
    finally:
        sys.stdout.buffer.write(printer.take())


def _print_json(items: "Iterator[Opened | Run]", with_bits: bool) -> None:
    import json

    from bcpy.analysis.dump_items import Opened

    for item in items:
        if isinstance(item, Opened):
            print_json({"kind": "block", **item._asdict()})
            continue
        lines = [{"kind": "record", **record._asdict()} for record in item.records()]
        if with_bits:
            for index, line in enumerate(lines, item.first):
                line["bits"] = [field._asdict() for field in _bits(item, index)]
        # One call is twice as fast as one a line. Within a string, these quotes would be escaped.
        print(json.dumps(lines)[1:-1].replace(', {"kind": "record"', '\n{"kind": "record"'))


def _bits(run: "Run", index: int) -> list[Any]:
    from bcpy.analysis.dump_bits import field_bits

    return field_bits(run, index)
