import errno
import os
import signal
import stat
import subprocess
import sys

import pytest

from bcpy.atomic import is_temporary, write_atomically


@pytest.fixture(params=["unnamed", "named"], autouse=True)
def kind_of_temporary_file(request, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a.bc"
    path.write_bytes(b"old")
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_in_child(path, preparation):
    """Writes a megabyte from another process, after running `preparation` there."""
    if not hasattr(os, "O_TMPFILE"):
        preparation += "\nvars(os).pop('O_TMPFILE', None)"
    script = (
        f"import os, resource, sys\nfrom bcpy.atomic import write_atomically\n{preparation}\n"
        "write_atomically(sys.argv[1], bytes(1 << 20), durable=True)"
    )
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, check=False)


def test_the_mode_and_owner_are_kept(file):
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    file.chmod(0o2751)
    old = file.stat()
    write_atomically(file, b"new", durable=True)
    new = file.stat()
    assert (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid)
    assert contents(file.parent) == {"a.bc": b"new"}


def test_extended_attributes_are_kept(file):
    try:
        os.setxattr(file, "user.origin", b"here")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    write_atomically(file, b"new", durable=False)
    assert os.getxattr(file, "user.origin") == b"here"


def test_a_new_file_respects_the_umask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "n" * 255
    old_mask = os.umask(0o027)
    try:
        write_atomically(name, b"new", durable=False)
    finally:
        os.umask(old_mask)
    assert stat.S_IMODE(os.stat(name).st_mode) == 0o640


@pytest.mark.parametrize("target", ["a.bc", "not-yet.bc"])
def test_a_symlink_is_followed(file, target):
    link = file.with_name("link")
    link.symlink_to(target)
    write_atomically(link, b"new", durable=False)
    assert link.is_symlink()
    assert file.with_name(target).read_bytes() == b"new"


def test_given_links_show_the_edit_and_others_keep_the_old_content(file):
    given, cached, soft = (file.with_name(name) for name in ("given", "cached", "soft"))
    given.hardlink_to(file)
    cached.hardlink_to(file)
    soft.symlink_to(given)
    write_atomically(file, b"new", durable=True, links=[str(soft), f"{file.parent}/./a.bc"])
    assert contents(file.parent) == dict.fromkeys(["a.bc", "given", "soft"], b"new") | {
        "cached": b"old"
    }
    assert file.samefile(given)
    assert soft.is_symlink()


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new", durable=True)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_a_descriptor_that_leads_to_a_file_is_written_to(file):
    with file.open("ab") as stream:
        write_atomically(f"/dev/fd/{stream.fileno()}", b"new", durable=False)
    assert file.read_bytes() == b"oldnew"


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    file.parent.chmod(0o777)
    preparation = f"os.chdir({str(file.parent)!r})\nif os.geteuid() == 0: os.setuid(65534)"
    assert b"the file is read-only: 'a.bc'" in write_in_child(file.name, preparation).stderr
    assert contents(file.parent) == {"a.bc": b"old"}


def test_running_out_of_room_leaves_the_old_file_and_nothing_else(file):
    child = write_in_child(file, "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))")
    assert f"{os.strerror(errno.EFBIG)}: '{file}'" in child.stderr.decode()
    assert contents(file.parent) == {"a.bc": b"old"}


@pytest.mark.parametrize("step", ["write", "fsync", "replace"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_at_any_step_leaves_the_old_file(file, step, number):
    child = write_in_child(file, f"os.{step} = lambda *_: os.kill(os.getpid(), {int(number)})")
    assert child.returncode == -number
    left = contents(file.parent)
    assert left.pop("a.bc") == b"old"
    assert all(map(is_temporary, left))
    assert number == signal.SIGKILL or not left


def test_durable_data_is_synced_whole_before_it_replaces_the_old(file, monkeypatch):
    seen = []
    monkeypatch.setattr(
        os, "fsync", lambda d: seen.append((os.fstat(d).st_size, file.read_bytes()))
    )
    write_atomically(file, b"longer", durable=True)
    assert seen == [(6, b"old")]


def test_a_large_file_is_replaced_whole(file):
    pieces = [os.urandom(size) for size in (5, 9 << 20, 0, 1 << 22, 77)]
    write_atomically(file, pieces, durable=False)
    assert file.read_bytes() == b"".join(pieces)
