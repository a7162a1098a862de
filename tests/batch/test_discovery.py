import errno
import os
from pathlib import Path

import pytest

from bcpy.batch.discovery import discover, file_stamp, merge_same_files, parse_path_list
from bcpy.errors import UsageError

BITCODE = b"BC\xc0\xde"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, data=BITCODE):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def relatives(*paths, **options):
    return [found.relative for found in discover(paths, **options)]


def test_a_folder_is_searched_by_content_in_order_of_name():
    make("in/z.bc", "in/sub/no-suffix", "in/.bcpy-00.tmp")
    make("in/notes.txt", "in/bad.bc", data=b"text")
    make("in/lib.a", data=b"!<arch>\n")
    assert [(found.path, found.relative, found.is_required) for found in discover(["in"])] == [
        ("in/bad.bc", "bad.bc", True),
        ("in/lib.a", "lib.a", False),
        ("in/sub/no-suffix", "sub/no-suffix", False),
        ("in/z.bc", "z.bc", True),
    ]


def test_named_files_come_in_the_order_given_whatever_they_hold():
    make("sub/b.txt", data=b"text")
    os.mkfifo("pipe")
    found = list(discover(["sub/b.txt", "-", "missing", Path("pipe")]))
    assert [(one.relative, one.size, one.error) for one in found] == [
        ("b.txt", 4, None),
        ("stdin.bc", 0, None),
        ("missing", 0, os.strerror(errno.ENOENT)),
        ("pipe", 0, None),
    ]


def test_loops_dangling_links_and_pipes_stop_nothing():
    make("in/z.bc")
    for name, target in {"up": "..", "self": "self", "gone": "no", "gone.bc": "no"}.items():
        Path("in", name).symlink_to(target)
    os.mkfifo("in/pipe")
    os.mkfifo("in/pipe.bc")
    failed = [(found.relative, bool(found.error)) for found in discover(["in"])]
    assert failed == [("gone.bc", True), ("pipe.bc", True), ("z.bc", False)]


def test_an_unreadable_folder_is_one_failed_input(monkeypatch):
    make("in/locked/a.bc", "in/z.bc")
    scandir = os.scandir

    def refuse_locked(path):  # permissions would not stop root
        if path == "in/locked":
            raise PermissionError(errno.EACCES, "denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_locked)
    errors = [(found.path, found.error) for found in discover(["in"])]
    assert errors == [("in/locked", "denied"), ("in/z.bc", None)]


def test_an_output_folder_inside_the_tree_is_left_out():
    make("in/a.bc", "in/out/a.bc")
    assert relatives("in", output_folder=Path("in/out").absolute()) == ["a.bc"]
    assert relatives("in", output_folder="in/new") == ["a.bc", "out/a.bc"]


def test_listed_files_keep_their_folders_and_stay_inside_the_output(tmp_path, monkeypatch):
    make("t/a/k.bc", "t/b/k.bc")
    assert relatives(listed=["./t/a/k.bc", "t/b"]) == ["t/a/k.bc", "t/b/k.bc"]
    assert relatives(listed=[f"{tmp_path}/t/{n}/k.bc" for n in "ab"]) == ["a/k.bc", "b/k.bc"]
    monkeypatch.chdir("t/a")
    assert relatives(listed=["x/../../b/k.bc", "../../k.bc"]) == ["t/b/k.bc", "k.bc"]


@pytest.mark.parametrize(
    "data",
    [
        b"a b.bc\nc.bc",
        b"\xef\xbb\xbfa b.bc\r\n\r\nc.bc\r\n",
        b"\n  a b.bc \n \t\nc.bc\r",
        b"a b.bc\0c.bc\0\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(data):
    assert parse_path_list(data) == ["a b.bc", "c.bc"]


def test_a_list_can_name_any_file():
    make("space ")
    assert parse_path_list(b"space \n\xff.bc\n") == ["space ", os.fsdecode(b"\xff.bc")]
    assert parse_path_list(b"line\nbreak\0") == ["line\nbreak"]


def test_a_utf16_list_is_named_as_such():
    with pytest.raises(UsageError, match="UTF-16"):
        parse_path_list("a.bc\n".encode("utf-16"))


def test_paths_to_one_file_are_merged():
    make("in/a", "in/other.bc")
    os.link("in/a", "in/hard.bc")
    os.symlink("a", "in/soft")
    merged = merge_same_files(discover(["in", "in/a", "missing", "absent"]))
    assert [(found.path, found.is_required, others) for found, others in merged] == [
        ("in/a", True, ["in/hard.bc", "in/soft"]),
        ("in/other.bc", True, []),
        ("missing", True, []),
        ("absent", True, []),
    ]


def test_the_stamp_changes_when_the_file_is_replaced():
    make("a", "b")
    stamp = file_stamp("a")
    assert file_stamp("a") == stamp
    os.replace("b", "a")
    assert file_stamp("a") not in (stamp, None)
