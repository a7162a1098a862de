"""A Dask cluster as an `Executor`. Needs the `dask` extra."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module

from bcpy.errors import RefusedError, UsageError
from bcpy.text import printable


@contextmanager
def dask_executor(address: str, *, timeout: float = 10) -> Iterator[Executor]:
    """Connects to a running scheduler, such as `tcp://host:8786`, and leaves it running.

    Its workers need bcpy installed and the same file system. They have their own working folder,
    so give them absolute paths. `timeout` is the seconds to wait for the connection; work then
    waits for as long as the cluster has no worker.
    """
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("the scheduler's address is empty")
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise UsageError(
            'running on a cluster needs Dask: `pip install "dask[distributed]"`, '
            "or install bcpy with its [dask] extra"
        ) from None
    try:
        client = distributed.Client(address.strip(), timeout=timeout, set_as_default=False)
    except ValueError as error:
        raise UsageError(printable(f"{address} is not a scheduler's address: {error}")) from None
    except OSError:
        raise RefusedError(printable(f"no Dask scheduler answers at {address}")) from None
    with client:
        # Tasks read and write files, so Dask must not take two equal calls for one.
        yield client.get_executor(pure=False)
