import os
from pathlib import Path

import pytest

from bcpy.batch.discovery import discover
from bcpy.batch.outputs import mirror
from bcpy.errors import RefusedError


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/k.bc", "a/sub/m.bc", "b/k.bc", "c/sub", "d/m.bc"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b"BC\xc0\xde")


def outputs(paths, folder):
    return [output for _, output in mirror(discover(paths, output_folder=folder), folder)]


def test_the_tree_is_mirrored_and_a_repeated_input_comes_once():
    os.symlink("k.bc", "a/link.bc")
    assert outputs(["a", "./a/k.bc"], "out") == ["out/k.bc", "out/link.bc", "out/sub/m.bc"]


def test_an_output_may_be_its_own_input():
    assert outputs(["a"], "a") == ["a/k.bc", "a/sub/m.bc"]


@pytest.mark.parametrize(
    ("paths", "folder", "cause"),
    [
        (["a", "b"], "out", "a/k.bc and b/k.bc would both go to out/k.bc"),
        (["a", "c"], "out", "which a/sub/m.bc needs as a folder"),
        (["d", "a/sub/.."], "linked", "would both go to"),
    ],
)
def test_colliding_outputs_are_refused(paths, folder, cause):
    os.mkdir("linked")
    os.symlink(".", "linked/sub")
    with pytest.raises(RefusedError, match=cause):
        outputs(paths, folder)


def test_an_output_may_not_overwrite_another_input():
    with pytest.raises(RefusedError, match=r"output of d/m\.bc would overwrite the input a/sub/m"):
        mirror(discover(["d", "a"]), "a/sub")
