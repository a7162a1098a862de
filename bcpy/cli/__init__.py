"""The command line: parse options, call the library, print."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 300_000


def main() -> None:
    # Nearly all that a command allocates lives until its file is done, so looking for cycles as
    # often as Python does by default finds nothing, and slowly.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        from bcpy.cli.app import run

        run()
    except KeyboardInterrupt:  # before a command has started
        raise SystemExit(130) from None
    finally:
        gc.freeze()  # spares the collections at exit
