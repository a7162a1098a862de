"""After a kill, Ctrl-C or a full disk, each file is wholly old or wholly new."""

import fcntl
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.cli.inputs import assembled, snapshot, write
from tests.support import cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's pipes and /proc")

EDIT = ("--definitions", "--add", "cold")
FILES = 160


@pytest.fixture(scope="module")
def new():
    return cli.run("rewrite", "-", *EDIT, "-o", "-", stdin=assembled()).data


@contextmanager
def run_under_way(folder):
    """Its output pipe is so small that it cannot get far until that is read."""
    for number in range(FILES):
        write(folder / f"{number:03}.bc")
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    with (
        subprocess.Popen(
            cli.command_line("rewrite", folder, *EDIT, "--in-place", "--json", "-j", 2),
            env=cli.ENVIRONMENT | {"PYTHONUNBUFFERED": "1"},
            stdout=writing,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process,
        open(reading, "rb", buffering=0) as lines,
    ):
        os.close(writing)
        assert json.loads(lines.readline())["status"] == "changed"
        yield process, lines


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_tears_no_file_and_can_be_finished(tmp_path, new, how, status):
    with run_under_way(tmp_path) as (process, lines):
        os.killpg(process.pid, how)
        lines.read()
        errors = process.stderr.read()
    assert process.returncode == status
    files = snapshot(tmp_path)
    inputs = [data for name, data in files.items() if name.endswith(".bc")]
    assert len(inputs) == FILES
    assert set(inputs) == {assembled(), new}
    if how == signal.SIGINT:
        assert (errors, len(files)) == (b"error: interrupted\n", FILES)
    assert f"{FILES} files" in cli.run("rewrite", tmp_path, *EDIT, "--in-place").err
    assert {path.read_bytes() for path in tmp_path.glob("*.bc")} == {new}


def test_a_killed_worker_fails_only_what_it_held(tmp_path, new):
    trap = tmp_path / f"{FILES - 5:03}.bc"
    with run_under_way(tmp_path) as (process, lines):
        trap.unlink()
        os.mkfifo(trap)  # whichever worker comes to it waits there
        with subprocess.Popen(["cat"], stdin=lines, stdout=subprocess.PIPE) as drain:
            with open(trap, "wb"):
                workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                for worker in workers.split():
                    os.kill(int(worker), signal.SIGKILL)
            results = [json.loads(line) for line in drain.stdout]
    failed = {each["file"]: each["error"] for each in results if each["status"] == "failed"}
    assert process.returncode == 1
    assert len(results) == FILES - 1
    assert "killed by signal 9" in failed[str(trap)]
    assert len(failed) <= 2
    for path in set(tmp_path.glob("*.bc")) - {trap}:
        assert path.read_bytes() in ([new, assembled()] if str(path) in failed else [new])


def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path, new):
    large = assembled(f'define void @f() "padding"="{"x" * 20_000}" {{ ret void }}')
    write(tmp_path / "large.bc", large)
    write(tmp_path / "small.bc")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(large) // 2,) * 2)

    environment = cli.ENVIRONMENT | {"PYTHONDONTWRITEBYTECODE": "1"}
    arguments = ("rewrite", tmp_path, *EDIT, "--in-place")
    result = cli.run(*arguments, status=1, preexec_fn=limit, env=environment)
    assert "cannot write" in result.err
    assert snapshot(tmp_path) == {"large.bc": large, "small.bc": new}


def test_a_full_disk_loses_no_file(tmp_path):
    """The disk is a tmpfs that only the command's own mount namespace sees."""
    source, disk, after = (tmp_path / name for name in ("source", "disk", "after"))
    for name in "abc":
        write(source / f"{name}.bc")
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=64k tmpfs {shlex.quote(str(disk))}"
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*isolated, mount], check=False).returncode:
        pytest.skip("mounting is not permitted")
    command = shlex.join(cli.command_line("rewrite", "disk", *EDIT, "--in-place"))
    script = f"""{mount}; cp source/* disk; head -c 99999 /dev/zero > disk/filler
        {command}; status=$?; rm disk/filler; cp -r disk after; exit $status"""
    done = subprocess.run(
        [*isolated, script], cwd=tmp_path, env=cli.ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.count(".bc: No space left on device") == 3
    assert snapshot(after) == snapshot(source)
