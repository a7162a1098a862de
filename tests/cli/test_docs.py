import re
import shutil

from tests.cli.inputs import header
from tools import command_docs
from tools.llvm import CHECKOUT


def test_the_command_reference_is_current():
    current = command_docs.PAGE.read_text(encoding="utf-8")
    assert current == command_docs.page(), "run `python -m tools.command_docs`"


def test_the_examples_for_many_files_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "build").mkdir()
    shutil.copy(CHECKOUT / "fixtures" / "kernel.bc", "build")
    text = (CHECKOUT / "docs" / "batch.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
    assert "build/kernel.bc changed" in capsys.readouterr().out
    assert "optnone" not in header(tmp_path / "build" / "kernel.bc", "square")
