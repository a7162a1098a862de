"""A Dask cluster as an `Executor`. Needs the `dask` extra."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from bcpy.errors import RefusedError, UsageError
from bcpy.text import printable

_SECONDS_BETWEEN_CHECKS = 0.5


@contextmanager
def dask_executor(
    address: str, *, timeout: float = 10, patience: float = 120
) -> Iterator[Executor]:
    """Connects to a running scheduler, such as `tcp://host:8786`, and leaves it running.

    Its workers need bcpy installed and the same file system. They have their own working folder,
    so give them absolute paths. `timeout` is the seconds to wait for the connection. Once the
    cluster has had no worker for `patience` seconds, all work fails instead of waiting for ever.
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
    with client, _WatchedExecutor(client, patience) as executor:
        yield executor


class _WatchedExecutor(Executor):
    """Dask's own executor, with futures that fail when nobody is left to run them."""

    def __init__(self, client: Any, patience: float) -> None:
        self._client = client
        # Tasks read and write files, so Dask must not take two equal calls for one.
        self._executor = client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._failure: RefusedError | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=(patience,), daemon=True).start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        ours: Future[Any] = Future()
        self._pending.add(ours)
        ours.add_done_callback(self._pending.discard)
        if self._failure is None and self._client.status == "running":
            theirs = self._executor.submit(fn, *args, **kwargs)
            theirs.add_done_callback(lambda _: _pass_on(theirs, ours))
            ours.add_done_callback(lambda _: theirs.cancel())
        else:
            _fail(ours, self._failure or RefusedError("the Dask scheduler has gone"))
        return ours

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed.set()

    def _watch(self, patience: float) -> None:
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < patience:
            if self._closed.wait(_SECONDS_BETWEEN_CHECKS):
                return
            with suppress(Exception):  # however asking fails, no worker was seen
                if self._client.nthreads():
                    last_seen = time.monotonic()
        self._failure = RefusedError(f"the cluster has had no worker for {patience:g} seconds")
        for future in self._pending.copy():
            _fail(future, self._failure)


def _pass_on(source: Future[Any], target: Future[Any]) -> None:
    if error := CancelledError() if source.cancelled() else source.exception():
        _fail(target, error)
        return
    with suppress(InvalidStateError):
        target.set_result(source.result())


def _fail(future: Future[Any], error: BaseException) -> None:
    with suppress(InvalidStateError):  # it was cancelled, or has failed already
        future.set_exception(error)
