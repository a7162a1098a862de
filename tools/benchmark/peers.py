"""The Python programs that bcpy's commands are timed beside."""

from __future__ import annotations

import os
import sys


def llvmlite_files(output: str, *paths: str) -> None:
    """Adds an attribute to every function of each file, in one process for each of two cores."""
    from in_process import llvmlite  # type: ignore[import-not-found]

    is_child = len(paths) > 1 and os.fork() == 0
    for index in range(is_child, len(paths), 2):
        with open(paths[index], "rb") as source, open(f"{output}.{index}", "wb") as target:
            target.write(llvmlite(source.read()))
    if len(paths) > 1 and not is_child and os.wait()[1]:
        sys.exit(1)


def bare_typer() -> None:
    """The least that a program on Typer and Construct can do."""
    import construct  # noqa: F401
    import typer

    def command(path: str) -> None:
        pass

    sys.argv[1:] = ["file"]
    typer.run(command)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
