"""The command line: parse options, call the library, print."""

import gc

from bcpy.cli.deferred import deferring_unused_imports
from bcpy.collector import collecting_rarely


def main() -> None:
    with collecting_rarely():
        try:
            with deferring_unused_imports():
                from bcpy.cli.app import run

            run()
        except KeyboardInterrupt:  # before a command has started
            raise SystemExit(130) from None
        finally:
            gc.freeze()  # spares the collections at exit
