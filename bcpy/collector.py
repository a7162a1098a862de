"""Keeps Python's cycle collector from slowing the jobs that make many objects."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Nearly all that a job allocates lives as long as its file, so looking for cycles as often
    as Python does by default finds nothing, and slowly."""
    threshold = gc.get_threshold()[0]
    if not 0 < threshold < _OBJECTS_BETWEEN_COLLECTIONS:  # it is off, or an outer call has set it
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(threshold)
