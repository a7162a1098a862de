"""Runs the manual's examples as a reader would, and keeps its tables and links true."""

import doctest
import os
import re
import shlex
import shutil
import subprocess

import pytest

from bcpy import limits
from tests.support import cli, llvm
from tools.llvm import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)


def shell(command):
    script = f'bcpy() {{ {shlex.join(cli.COMMAND)} "$@"; }}; {command} '
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["sh", "-c", script], env=cli.ENVIRONMENT, text=True, **pipes)


def run_session(text):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        if command.startswith("ar ") and not shutil.which("ar"):
            llvm.missing("ar is not installed")
        done = shell(command)
        assert done.returncode == command.endswith("# exits 1"), done.stdout
        checker = doctest.OutputChecker()
        assert checker.check_output(expected, done.stdout, doctest.ELLIPSIS), done.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/recipes.md", "docs/api.md"])
def test_the_examples_do_what_the_page_shows(page, checkout):
    names = {}
    examples = blocks(page, "console", "python")
    assert examples
    for language, text in examples:
        if language == "console":
            run_session(text)
        else:
            exec(text, names)
    for name, test in names.items():
        if name.startswith("test_"):
            test()
    written = [name for name in os.listdir() if name.endswith(".bc")]
    assert written
    for name in written:
        with open(name, "rb") as stream:
            llvm.verify(stream.read(), 22)


def test_the_readmes_first_command_shows_what_changes(checkout):
    (_, first), _ = blocks("README.md", "sh")
    shown = shell(first.rpartition(".venv/bin/")[2].strip())
    assert (shown.returncode, "@barrier: +convergent" in shown.stdout) == (0, True)


def test_ci_runs_the_readmes_test_command():
    _, (_, second) = blocks("README.md", "sh")
    assert second in (CHECKOUT / ".ci/run").read_text()


def test_every_limit_is_in_the_manual_with_its_value():
    page = (CHECKOUT / "docs/limits.md").read_text()
    stated = dict(re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", page, re.M))
    assert stated == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
