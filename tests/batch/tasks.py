"""Work for the tests of workers, in a module that a cluster's workers can import."""

import os
import signal
import time
from pathlib import Path

from bcpy.atomic import write_atomically


def make_files(folder, count, special=None):
    """`special` gives some of the files, by number, a name that `append_mark` acts on."""
    paths = [folder / (special or {}).get(number, str(number)) for number in range(count)]
    for path in paths:
        path.write_bytes(b"")
    return [str(path) for path in paths]


def append_mark(path):
    """An edit in place that shows if it is made twice."""
    if path.endswith("die-before"):
        os.kill(os.getpid(), signal.SIGKILL)
    write_atomically(path, Path(path).read_bytes() + b"x", durable=False)
    if path.endswith("die-after"):
        os.kill(os.getpid(), signal.SIGKILL)
    return path


def process_id(_):
    return os.getpid()


def hang(folder):
    Path(folder, str(os.getpid())).touch()
    time.sleep(600)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
