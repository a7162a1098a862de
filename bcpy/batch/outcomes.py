"""What becomes of one item of work, in a form that travels back from a worker."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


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
        return Lost("ran out of memory")
    except Exception as error:
        from traceback import format_exc

        error.add_note(format_exc())  # a traceback does not survive pickling
        return Raised(error)
