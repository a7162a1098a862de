import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from bcpy.batch.cluster import dask_executor
from bcpy.batch.discovery import file_stamp
from bcpy.batch.workers import Lost, run_in_order
from bcpy.errors import RefusedError, UsageError
from tests.batch import tasks
from tests.cli.inputs import snapshot, write
from tests.support import cli, llvm
from tools.llvm import CHECKOUT


@pytest.fixture(scope="module")
def dask():
    if importlib.util.find_spec("distributed") is None:
        llvm.missing("Dask is not installed")


@contextmanager
def running(*arguments, restart=False):
    environment = {
        **os.environ,
        "PYTHONPATH": str(CHECKOUT),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
        "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s",  # spent on fetching from a dead worker
    }
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *arguments, *loopback]
    if restart:  # Dask's own nanny gives up on a worker that dies very young
        command = ["sh", "-c", 'while "$@"; [ $? -gt 128 ]; do :; done', "sh", *command]
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"
    with running("scheduler", "--port=0", f"--scheduler-file={file}"):
        tasks.wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        yield json.loads(file.read_text())["address"]


@pytest.fixture(scope="module")
def address(dask, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    options = ("--no-nanny", "--nthreads=1", f"--local-directory={folder}")
    with scheduler(folder) as address, running("worker", address, *options, restart=True):
        yield address


def test_a_cluster_edits_each_file_once_a_run(address, tmp_path):
    paths = tasks.make_files(tmp_path, 300)
    with dask_executor(address) as executor:
        assert os.getpid() not in run_in_order(tasks.process_id, [0], executor=executor)
        for _ in range(2):
            assert list(run_in_order(tasks.append_mark, paths, executor=executor)) == paths
    assert {Path(path).read_bytes() for path in paths} == {b"xx"}


def test_the_command_writes_the_same_bytes_on_a_cluster(address, tmp_path):
    for number in range(12):
        write(tmp_path / "tree" / str(number % 3) / f"{number}.bc")
    before = snapshot(tmp_path / "tree")
    edit = ("rewrite", "tree", "--function", "main", "--add", "cold", "--passes", "dce")
    cli.run(*edit, "-o", "local", cwd=tmp_path)
    cli.run(*edit, "-o", "remote", "--scheduler", address, cwd=tmp_path)
    cli.run(*edit, "--in-place", "--scheduler", address, cwd=tmp_path)
    local, remote, in_place = (snapshot(tmp_path / name) for name in ("local", "remote", "tree"))
    assert local == remote == in_place != before


def test_dask_retrying_after_a_death_edits_nothing_twice(address, tmp_path):
    paths = tasks.make_files(tmp_path, 24, {4: "die-after", 16: "die-before"})
    with dask_executor(address) as executor:
        run = run_in_order(tasks.append_mark, paths, executor=executor, jobs=1, stamp=file_stamp)
        results = list(run)
    assert isinstance(results[4], Lost)
    assert "KilledWorker" in results[16].cause
    for path, result in zip(paths, results, strict=True):
        assert result == path or isinstance(result, Lost)
        assert Path(path).read_bytes() == (b"" if path.endswith("before") else b"x")


def test_work_fails_on_a_cluster_with_no_workers(dask, tmp_path):
    with scheduler(tmp_path) as address, dask_executor(address, patience=0.5) as executor:
        results = list(run_in_order(abs, range(100), executor=executor, jobs=1))
    assert results == [Lost("the cluster has had no worker for 0.5 seconds")] * 100


def test_work_fails_when_the_scheduler_dies(dask, tmp_path):
    with ExitStack() as stack:
        address = stack.enter_context(scheduler(tmp_path))
        with dask_executor(address, timeout=2, patience=3) as executor:
            waiting = executor.submit(abs, 1)
            stack.close()
            assert waiting.exception(timeout=60)
            assert isinstance(next(run_in_order(abs, [1], executor=executor)), Lost)


def test_a_scheduler_that_does_not_answer_is_one_line(dask):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with (
            pytest.raises(RefusedError, match="no Dask scheduler"),
            dask_executor(address, timeout=0.3),
        ):
            pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"\[dask\] extra"), dask_executor("unused"):
        pass
