import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from bcpy.batch import workers
from bcpy.batch.discovery import file_stamp
from bcpy.batch.workers import Lost, run_in_order
from bcpy.errors import BitcodeError, UsageError
from tests.batch import tasks
from tools.llvm import CHECKOUT

EXECUTORS = {"threads": ThreadPoolExecutor, "processes": ProcessPoolExecutor}


@pytest.fixture(params=["alone", "pool", *EXECUTORS])
def options(request):
    make = EXECUTORS.get(request.param)
    with make(2) if make else nullcontext() as executor:
        yield {"jobs": 1 if request.param == "alone" else 2, "executor": executor}


def slow_at_first(number):
    time.sleep(0.1 if number == 0 else 0)
    return number


def fail(number):
    if number == 1:
        raise MemoryError
    if number == 3:
        raise BitcodeError("bad", 8)
    return number


def test_results_come_in_the_order_of_the_items(options):
    assert list(run_in_order(slow_at_first, range(3000), **options)) == list(range(3000))
    assert list(run_in_order(slow_at_first, [], **options)) == []


def test_an_exception_is_raised_in_its_turn_and_lack_of_memory_loses_one_item(options):
    results = run_in_order(fail, range(100), **options)
    assert [next(results) for _ in range(3)] == [0, Lost("ran out of memory"), 2]
    with pytest.raises(BitcodeError, match=r"bad \(at bit 8\)"):
        next(results)


def test_items_and_results_larger_than_a_pipe_do_not_block(options):
    items = [b"x" * 1_000_000] * 40
    assert all(result[-1:] == b"X" for result in run_in_order(bytes.upper, items, **options))


def test_only_a_large_job_gets_a_pool(monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)

    def processes(count, size):
        return set(run_in_order(tasks.process_id, range(count), size=lambda _: size))

    assert processes(10, 1000) == processes(1, 1 << 30) == {os.getpid()}
    assert len(processes(500, 1000) - {os.getpid()}) == 2
    assert len(processes(2, 1 << 23) - {os.getpid()}) == 2


def test_no_workers_is_wrong_usage():
    with pytest.raises(UsageError, match="at least 1"):
        run_in_order(abs, [1], jobs=0)


def test_work_does_not_run_far_ahead_of_a_slow_item(tmp_path):
    paths = tasks.make_files(tmp_path, 3000)

    def count_done(path):
        if path != paths[0]:
            return tasks.append_mark(path)
        time.sleep(1)
        return sum(map(os.path.getsize, paths))

    with closing(run_in_order(count_done, paths, jobs=2)) as results:
        assert next(results) < 1100
    assert not multiprocessing.active_children()


def test_a_dead_worker_loses_only_its_item_and_nothing_runs_twice(tmp_path):
    special = {0: "0-die-before", 50: "die-after", 51: "die-before", 199: "last-die-after"}
    paths = tasks.make_files(tmp_path, 200, special)
    lost = Lost("its worker was killed by signal 9, perhaps for lack of memory")
    results = list(run_in_order(tasks.append_mark, paths, jobs=2))
    assert results == [lost if "die-" in path else path for path in paths]
    for path in paths:
        assert Path(path).read_bytes() == (b"" if path.endswith("before") else b"x")


def test_a_broken_executor_stops_nothing_and_nothing_runs_twice(tmp_path):
    paths = tasks.make_files(tmp_path, 1500, {50: "die-after", 1400: "die-before"})
    with ProcessPoolExecutor(2) as executor:
        run = run_in_order(tasks.append_mark, paths, executor=executor, jobs=2, stamp=file_stamp)
        results = dict(zip(paths, run, strict=True))
    for path, result in results.items():
        assert Path(path).read_bytes() == (b"" if path.endswith("before") else b"x")
        assert isinstance(result, Lost) or (result == path and "die-" not in path)
    assert sum(isinstance(result, Lost) for result in results.values()) < 100


def is_running(process_id):
    try:
        state = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return False
    return state != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_workers_end_quietly_with_their_parent(tmp_path, send, number):
    script = """if True:
        import sys
        from bcpy.batch.workers import run_in_order
        from tests.batch.tasks import hang
        try:
            list(run_in_order(hang, sys.argv[1:] * 9, jobs=3))
        except KeyboardInterrupt:
            pass
    """
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(
        command, cwd=CHECKOUT, stderr=subprocess.PIPE, start_new_session=True
    ) as parent:
        tasks.wait_until(lambda: len(os.listdir(tmp_path)) == 3)
        send(parent.pid, number)
        assert parent.communicate(timeout=60)[1] == b""
    tasks.wait_until(lambda: not any(map(is_running, os.listdir(tmp_path))))
