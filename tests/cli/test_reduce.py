import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import bcpy
from tests.batch.tasks import wait_until
from tests.support import llvm
from tests.support.cli import ENVIRONMENT, command_line, run

TEXT = """
declare void @f(i32 noundef) "needed" nounwind
define void @g() cold noinline {
  call void @f(i32 "also" 1) "other"
  ret void
}
"""
NAME = "my $(touch x) 'file'.bc"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(NAME).write_bytes(llvm.assemble(TEXT, 22))
    return NAME


def script(body):
    """In the body, `has WORD` looks at the candidate."""
    dis = shlex.quote(llvm.tool("llvm-dis", 22))
    Path("the test.sh").write_text(f'F=$1; has() {{ {dis} "$F" -o - | grep -q "$1"; }}\n{body}')
    return "sh 'the test.sh'"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout.strip()
    return bool(state) and not state.startswith(b"Z")


@pytest.mark.parametrize("jobs", [1, 3])
def test_it_prints_the_attributes_that_remain(path, jobs):
    result = run("reduce", path, "--test", script("has needed && has also"), "-o", "o", "-j", jobs)
    assert result.out == '@f: "needed"\n@g, call to @f (instruction 0), parameter 0: "also"\n'
    assert "2 of 7 attributes remain" in result.err
    assert set(bcpy.load("o").modules[0].functions["f"].attributes) == {'"needed"'}
    assert not Path("x").exists()


def test_json(path):
    (found,) = run("reduce", path, "--test", script("has cold"), "-o", "o", "--json").json
    assert (found["count"], found["initial_count"], found["interrupted"]) == (1, 7, False)
    assert [(each["name"], each["attribute"]) for each in found["attributes"]] == [("g", "cold")]


def test_it_works_as_a_filter(path):
    result = run("reduce", "-", "--test", script("has cold"), "-o-", stdin=Path(path).read_bytes())
    assert set(bcpy.load(result.data).modules[0].functions["g"].attributes) == {"cold"}
    assert "@g: cold" in result.err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("--test", "sh -c 'echo why >&2; exit 3'"), 1, "interesting: the test exited with 3: why"),
        (("--test", "sh -c 'sleep 60'", "--timeout", "0.1"), 1, "still running after 0.1 s"),
        (("--test", "./absent"), 2, "cannot run the test ./absent"),
        (("--test", "'open"), 2, "no closing quotation"),
        (("--test", " "), 2, "the test is empty"),
        (("--test", "true", "--timeout", "0"), 2, "more than 0"),
        (("--test", "true", "-o", "absent/o"), 1, "does not exist"),
    ],
)
def test_a_failure_is_explained_and_writes_nothing(path, arguments, status, message):
    assert message in run("reduce", path, "-o", "o", *arguments, status=status).err
    assert not Path("o").exists()


def test_a_timeout_kills_the_tests_children_and_is_not_interesting(path):
    test = script("has cold || exit 1; has noinline && exit; sleep 60 & echo $! > pid; wait")
    (found,) = run("reduce", path, "--test", test, "-o", "o", "--timeout", 2, "--json").json
    assert found["count"] == 2 and found["timeouts"]
    wait_until(lambda: not is_running(Path("pid").read_text().strip()))


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_an_interruption_keeps_the_best_so_far_and_ends_the_tests(path, number, jobs):
    hang = "sleep 60 & echo $! > $$; mv $$ pid; wait"
    test = script(f"has also || exit 1; has needed || has cold || {{ {hang}; }}")
    arguments = command_line("reduce", path, "--test", test, "-o", "o", "-j", jobs)
    with subprocess.Popen(arguments, env=ENVIRONMENT, stderr=subprocess.PIPE) as process:
        wait_until(Path("pid").exists)
        process.send_signal(number)
        assert b"interrupted: " in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    text = llvm.disassemble(Path("o").read_bytes(), 22)
    assert "also" in text and "needed" not in text
    wait_until(lambda: not is_running(Path("pid").read_text().strip()))
