"""`bcpy generate`."""

import os
from typing import Annotated

from typer import Argument, Option

from bcpy.batch.discovery import STANDARD_STREAM
from bcpy.cli.files import check_binary_output, read_bytes, write_binary
from bcpy.cli.options import Jobs, Json
from bcpy.cli.output import display_name, note, print_json
from bcpy.errors import UsageError
from bcpy.text import counted
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE

_ALL_KINDS = "all"


def command(
    output: Annotated[
        str,
        Option("-o", "--output", metavar="OUT", help="A file or - for a spec; else a folder."),
    ],
    spec: Annotated[
        str | None,
        Argument(metavar="SPEC", help="A TOML spec, or - for stdin.", show_default=False),
    ] = None,
    seed: Annotated[
        int | None,
        Option("--seed", metavar="S", help="Write random modules. By default 0."),
    ] = None,
    count: Annotated[
        int | None,
        Option("--count", metavar="N", min=1, help="How many, of each kind. By default 1."),
    ] = None,
    invalid: Annotated[
        list[str] | None,
        Option(
            "--invalid",
            metavar="KIND",
            help="Plant one fault in each, and write manifest.json: unknown-attribute, "
            "dangling-group, cut-block, token-rule or all. Repeats.",
        ),
    ] = None,
    llvm: Annotated[
        int | None,
        Option(
            "--llvm",
            metavar="N",
            help="The release whose encoding to write, 14 to 22. By default the spec's, or 22.",
        ),
    ] = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Write bitcode for tests, from a spec or from a seed.

    The same seed always gives the same bytes.

    Examples:
      bcpy generate kernel.toml -o kernel.bc
      bcpy generate --seed 1 --count 100 --llvm 14 -o modules
      bcpy generate --seed 1 --count 5 --invalid all -o broken
    """
    is_random = seed is not None or count is not None or bool(invalid)
    if is_random == (spec is not None):
        raise UsageError("give either a spec, or --seed, --count and --invalid")
    check_binary_output(output, as_json=as_json)
    if spec is not None:
        _from_spec(spec, output, llvm, as_json)
        return
    release = NEWEST_RELEASE if llvm is None else llvm
    kinds = _kinds(invalid or [], release)
    if output == STANDARD_STREAM:
        _one_to_standard_output(seed or 0, count or 1, kinds, release)
    else:
        _to_folder(output, seed or 0, count or 1, kinds, release, jobs, as_json)


def _from_spec(spec: str, output: str, llvm: int | None, as_json: bool) -> None:
    from bcpy.testing import build_spec

    text = read_bytes(spec)
    are_files = STANDARD_STREAM not in (spec, output) and os.path.exists(output)
    if are_files and os.path.samefile(spec, output):
        raise UsageError("-o names the spec itself")
    data = build_spec(text, llvm=llvm, name=display_name(spec))
    write_binary(output, data)
    if as_json:
        print_json({"file": output, "spec": spec, "bytes": len(data)})


def _kinds(written: list[str], llvm: int) -> list[str]:
    from bcpy.testing import invalid_kinds

    words = [word.strip() for each in written for word in each.split(",")]
    return [
        kind for word in words for kind in (invalid_kinds(llvm) if word == _ALL_KINDS else [word])
    ]


def _one_to_standard_output(seed: int, count: int, kinds: list[str], llvm: int) -> None:
    from bcpy.testing import generate_invalid, generate_module

    if count > 1 or len(kinds) > 1:
        raise UsageError("-o - holds only one file; give -o a folder")
    if not kinds:
        write_binary(STANDARD_STREAM, generate_module(seed, llvm=llvm))
        return
    file = generate_invalid(kinds[0], seed, llvm=llvm)
    write_binary(STANDARD_STREAM, file.data)
    note(file.fault)


def _to_folder(
    folder: str, seed: int, count: int, kinds: list[str], llvm: int, jobs: int | None, as_json: bool
) -> None:
    from bcpy.testing import generate_files

    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"with a seed, -o names a folder, and {folder} is a file")
    entries = generate_files(folder, seed, count, llvm=llvm, invalid=kinds, jobs=jobs)
    if not as_json:
        files = counted(len(entries), "file")
        note(f"wrote {files}{' and manifest.json' if kinds else ''} to {folder}")
        return
    for entry in entries:
        print_json(entry | {"file": os.path.join(folder, entry["file"])})
