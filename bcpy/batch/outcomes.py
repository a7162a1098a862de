"""What becomes of one item of work, in a form that travels back from a worker."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from bcpy.errors import Error

_NO_MEMORY = "ran out of memory"


class Lost(NamedTuple):
    """Stands in for the result of an item whose worker died or ran out of memory.

    The work may have been done, if the worker died just before it could say so.
    """

    cause: str


class Raised(NamedTuple):
    """An exception, on its way to the caller."""

    error: Exception


def attempt(function: Callable[[Any], object], item: object) -> object:
    try:
        return function(item)
    except MemoryError:
        return Lost(_NO_MEMORY)
    except Exception as error:
        from traceback import format_exc

        error.add_note(format_exc())  # a traceback does not survive pickling
        return Raised(error)


def describe(error: Exception, path: str | None = None) -> str:
    """An exception in one line, which does not repeat `path`.

    Under `python -X dev` an unexpected one is raised instead, for its traceback.
    """
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, MemoryError):
        return _NO_MEMORY
    if isinstance(error, OSError):
        where = "" if error.filename in (None, path) else f"{error.filename}: "
        return f"{where}{error.strerror or error}"
    if sys.flags.dev_mode:
        raise error
    return f"unexpected {type(error).__name__}: {error} (PYTHONDEVMODE=1 shows where)"
