"""What every command promises."""

import os
import re
import subprocess
import sys

import pytest

from bcpy.cli.app import COMMANDS, load_command, load_group
from tests.cli.inputs import assembled, write
from tests.support import cli

ARGUMENTS = {
    "rewrite": lambda path: [path, "--add", "cold", "--dry-run"],
    "attrs": lambda path: [path],
    "check": lambda path: [path],
    "diff": lambda path: ["other.bc", path],
    "info": lambda path: [path],
    "extract": lambda path: [path, "-o", "out"],
}
each_command = pytest.mark.parametrize("name", ARGUMENTS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.bc", assembled("declare void @sink(i8, ptr)"))
    write(tmp_path / "k.bc")


@each_command
def test_standard_input_gives_json_lines_without_pydantic_or_rich(name):
    environment = cli.ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"}
    arguments = (name, *ARGUMENTS[name]("-"), "--json")
    result = cli.run(*arguments, stdin=assembled(), status=int(name == "diff"), env=environment)
    [line] = result.json
    assert line["b" if name == "diff" else "file"] == "-"
    assert " typer\n" in result.err
    assert not re.search(r" (pydantic|rich|multiprocessing)\n", result.err)
    assert not re.search(r" (pdb|subprocess)\n", result.err)


@each_command
def test_a_cut_file_is_one_line_with_its_name_and_offset(name, tmp_path):
    write(tmp_path / "cut\x1b.bc", assembled()[:200])
    result = cli.run(name, *ARGUMENTS[name]("cut\x1b.bc"), status=1)
    assert re.fullmatch(r"error: cut\\1B\.bc: .* \(at bit \d+\)\n", result.err)
    assert result.out == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"define void @f() {\n", "llvm-as"), (b"", "empty"), (None, "No such file")],
)
def test_a_file_that_is_not_bitcode_names_the_cause_and_spares_the_output(tmp_path, content, cause):
    if content is not None:
        write(tmp_path / "bad.bc", content)
    result = cli.run("rewrite", "bad.bc", "--add", "cold", "-o", "k.bc", status=1)
    assert re.fullmatch(f"error: bad.bc: .*{cause}.*\n", result.err)
    assert (tmp_path / "k.bc").read_bytes() == assembled()


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("rewrite k.bc --add cold", "exactly one of"),
        ("rewrite k.bc --in-place --check", "exactly one of"),
        ("rewrite - --in-place", "-o -"),
        ("rewrite k.bc -o - --json", "both need standard output"),
        ("rewrite k.bc other.bc -o k.bc", "must be a folder"),
        ("rewrite k.bc --check -j 0", "at least 1"),
        ("rewrite k.bc --check --llvm new", "--llvm"),
        ("rewrit k.bc", "Did you mean 'rewrite'"),
        ("attrs", "give a file"),
        ("check k.bc --ignore advise", "did you mean advice"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, hint):
    assert hint in cli.run(*arguments.split(), status=2).err


@pytest.mark.parametrize("arguments", ["rewrite -o -", "rewrite -o /dev/stdout", "extract -o -"])
def test_no_bitcode_goes_to_a_terminal(arguments):
    status, shown = cli.run_on_terminal(*arguments.split(), "k.bc")
    assert status == 2
    assert "not written to a terminal" in shown


def test_a_terminal_is_not_waited_on_for_bitcode():
    assert cli.run_on_terminal("attrs", "-")[0] == 2


def test_colour_is_for_a_terminal_only():
    assert "\x1b[" in cli.run_on_terminal("diff", "k.bc", "other.bc")[1]
    plain = cli.ENVIRONMENT | {"NO_COLOR": "1"}
    assert "\x1b[" not in cli.run_on_terminal("diff", "k.bc", "other.bc", env=plain)[1]
    assert "\x1b[" not in cli.run("diff", "k.bc", "other.bc", status=1).out


def test_names_that_are_not_text_are_escaped_and_can_be_selected(tmp_path):
    name = os.fsdecode(b"\xff.bc")
    write(tmp_path / name, assembled('declare void @"a\\FF\\1B[0m"() "k"="\\0A"'))
    shown = cli.run("attrs", name, "--function", os.fsdecode(b"a\xff*")).out
    assert shown.startswith("; \\FF.bc ")
    assert shown.splitlines()[1] == 'declare @a\\FF\\1B[0m() "k"="\\0A"'
    [module] = cli.run("attrs", name, "--json").json
    assert module["file"] == name
    assert os.fsencode(module["functions"][0]["name"]) == b"a\xff\x1b[0m"


def test_a_closed_pipe_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    result = cli.run("attrs", "k.bc", stdout=writing, status=141)
    os.close(writing)
    assert result.err == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is full")
@pytest.mark.parametrize("arguments", ["attrs", "rewrite -o -"])
def test_standard_output_that_is_full_is_one_line(arguments):
    with open("/dev/full", "wb") as full:
        result = cli.run(*arguments.split(), "k.bc", stdout=full, status=1)
    assert re.fullmatch("error: .*No space left on device\n", result.err)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(name):
    assert f"  bcpy {name} " in load_command(name).epilog


def test_help_lists_the_commands_and_groups_the_options():
    assert "bcpy attrs" in load_group().epilog
    shown = cli.run("--help").out
    assert all(f"\n  {name} " in shown for name in COMMANDS)
    assert re.search(
        r"Selecting:\n  --function GLOB.*Examples:", cli.run("rewrite", "-h").out, re.S
    )


@pytest.mark.parametrize(
    ("line", "offered"), [("bcpy re", "rewrite reduce"), ("bcpy rewrite k.bc --in", "--in-place")]
)
def test_the_shell_completes_commands_and_options(line, offered):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    environment = cli.ENVIRONMENT | words | {"_BCPY_COMPLETE": "complete_bash"}
    assert cli.run(env=environment).out.split() == offered.split()


def test_the_version_says_whether_the_reader_is_compiled():
    asked = "import bcpy.bitstream.reader as m; print(m.__file__)"
    where = subprocess.check_output([sys.executable, "-P", "-c", asked], env=cli.ENVIRONMENT)
    state = "uncompiled" if where.strip().endswith(b".py") else "compiled"
    assert re.fullmatch(rf"bcpy [\d.]+ \({state}\)\n", cli.run("--version").out)
