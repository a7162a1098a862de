import os

import pytest

import bcpy
from bcpy import pages
from tests.support import cli
from tools.llvm import CHECKOUT

KERNEL = (CHECKOUT / "fixtures" / "kernel.bc").read_bytes()


@pytest.fixture
def large(tmp_path):
    path = tmp_path / "large.bc"
    path.write_bytes(KERNEL + bytes(5 << 20))
    return path


def test_a_large_file_loads_as_bytes_that_outlast_the_file(large):
    stored = large.read_bytes()
    file = bcpy.load(large)
    os.truncate(large, 0)
    for data in (file.data, file.to_bytes()):
        assert type(data) is bytes
        assert data == stored


def test_a_large_file_is_saved_as_its_bytes_would_be(large, tmp_path):
    files = bcpy.load(large), bcpy.load(large.read_bytes())
    for file in files:
        bcpy.rewrite(file, add="cold")
    files[0].save(tmp_path / "out.bc")
    assert (tmp_path / "out.bc").read_bytes() == files[1].to_bytes() != large.read_bytes()


def test_a_large_file_is_unchanged_until_an_edit_changes_it(large):
    statuses = [
        bcpy.rewrite_files(large, rules, check=True)[0].status
        for rules in ((), bcpy.Rule(remove="cold"), bcpy.Rule(add="cold"))
    ]
    assert statuses == ["unchanged", "unchanged", "changed"]


def test_large_text_is_named_as_such(large):
    large.write_text("; ModuleID = 'a'\n" * (1 << 19))
    with pytest.raises(bcpy.BitcodeError, match="llvm-as"):
        bcpy.load(large)


def test_a_file_that_was_read_ahead_is_not_read_again(large, monkeypatch):
    with pages.reading_ahead(str(large)):
        pass
    monkeypatch.setattr(pages, "allocate", None)
    assert pages.read_whole(large)[:] == large.read_bytes()


def test_a_file_that_has_changed_since_it_was_read_ahead_is_read_again(large):
    with pages.reading_ahead(str(large)):
        pass
    before = large.stat()
    large.write_bytes(large.read_bytes()[::-1])
    os.utime(large, ns=(before.st_atime_ns, before.st_mtime_ns + 1))
    assert pages.read_whole(large)[:] == large.read_bytes()


def test_the_command_line_edits_large_files_in_place(large, tmp_path):
    twin = tmp_path / "twin.bc"
    twin.write_bytes(large.read_bytes())
    file = bcpy.load(large)
    bcpy.rewrite(file, add="cold")
    cli.run("rewrite", large, twin, "--add", "cold", "--in-place", "-j2")
    assert large.read_bytes() == twin.read_bytes() == file.to_bytes()
