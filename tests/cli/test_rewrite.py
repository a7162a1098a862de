import os
import shutil
import subprocess

import pytest

from tests.cli.inputs import assembled, header, snapshot, write
from tests.containers import toolchain
from tests.support import cli, corpus, llvm

COLD = ("--definitions", "--add", "cold")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tree(tmp_path):
    write(tmp_path / "tree/k.bc")
    write(tmp_path / "tree/sub/no-suffix")
    write(tmp_path / "tree/sub/plain.bc", assembled("declare void @sink()"))
    write(tmp_path / "tree/notes.txt", b"not an input")
    return tmp_path / "tree"


def test_a_pipe_carries_only_bitcode():
    edited = cli.run("rewrite", "-", *COLD, "-o", "-", stdin=assembled()).data
    assert "cold convergent noinline" in llvm.disassemble(edited, 22)
    assert cli.run("rewrite", "-", "--reencode", "-o", "-", stdin=edited).data == edited


def test_a_dry_run_shows_functions_and_calls_and_writes_nothing(tree):
    before = snapshot(tree)
    result = cli.run("rewrite", "tree/k.bc", "--remove", "nonnull", *COLD[1:], "--dry-run")
    assert result.out.splitlines() == [
        "tree/k.bc: would change",
        "  @sink: +cold",
        "  @main: +cold",
        "  @main, call @sink (instruction 0): param 1: -nonnull",
    ]
    assert snapshot(tree) == before


def test_check_exits_with_1_until_the_edit_is_made(tree):
    listed = cli.run("rewrite", "tree", *COLD, "--check", status=1).out
    assert listed == "tree/k.bc: would change\ntree/sub/no-suffix: would change\n"
    cli.run("rewrite", "tree", *COLD, "--in-place")
    cli.run("rewrite", "tree", *COLD, "--check")


def test_a_tree_is_mirrored_and_a_bad_file_stops_nothing(tree, tmp_path):
    write(tree / "bad.bc", b"junk")
    result = cli.run("rewrite", "tree", *COLD, "-o", "out", "--json", "-j", 2, status=1)
    assert [(each["file"], each["status"]) for each in result.json] == [
        ("tree/bad.bc", "failed"),
        ("tree/k.bc", "changed"),
        ("tree/sub/no-suffix", "changed"),
        ("tree/sub/plain.bc", "unchanged"),
    ]
    assert "4 files: 2 changed, 1 unchanged, 1 failed" in result.err
    written = snapshot(tmp_path / "out")
    assert written.keys() == {"k.bc", "sub/no-suffix", "sub/plain.bc"}
    assert written["sub/plain.bc"] == (tree / "sub/plain.bc").read_bytes()
    assert "cold" in header(tmp_path / "out/sub/no-suffix", "main")


def test_a_list_of_files_and_a_rules_file_work_as_people_save_them(tree, tmp_path):
    write(tmp_path / "rules.csv", b"\xef\xbb\xbfmain, cold\r\n\r\nabsent,cold\r\n")
    listed = b"\xef\xbb\xbftree/k.bc \r\n\r\ntree/sub/plain.bc\r\n"
    arguments = ("--files-from", "-", "--rules", "rules.csv", "-o", "out")
    result = cli.run("rewrite", *arguments, stdin=listed)
    assert result.err.count("listed but not found: absent") == 1
    assert "cold" in header(tmp_path / "out/tree/k.bc", "main")


def test_a_selector_beside_a_rules_file_is_not_ignored(tree, tmp_path):
    write(tmp_path / "r.toml", b'version = 1\n[[rule]]\nadd = "cold"\n')
    arguments = ("tree", "--rules", "r.toml", "--function", "main", "--in-place")
    assert "do not narrow" in cli.run("rewrite", *arguments, status=2).err


def test_colliding_outputs_are_refused_before_any_write(tree, tmp_path):
    write(tmp_path / "other/k.bc")
    assert "both go to" in cli.run("rewrite", "tree", "other", "-o", "out", status=1).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("inputs", ["tree/k.bc", "tree"])
def test_a_misspelt_exception_spoils_no_file(tree, inputs):
    before = snapshot(tree)
    result = cli.run("rewrite", inputs, "--except", "mian", *COLD, "--in-place", status=1)
    assert "did you mean main" in result.err
    assert snapshot(tree) == before


def test_a_selector_that_matches_only_in_a_refused_file_has_matched(tree):
    write(tree / "o.bc", assembled("define void @slow() noinline optnone { ret void }"))
    arguments = ("--function", "slow", "--remove", "noinline", "--in-place")
    result = cli.run("rewrite", "tree", *arguments, status=1)
    assert "--remove optnone" in result.err
    assert "matches no" not in result.err


def test_in_place_keeps_modes_and_links_and_edits_each_file_once(tree):
    (tree / "k.bc").chmod(0o640)
    (tree / "soft.bc").symlink_to("k.bc")
    os.link(tree / "k.bc", tree / "hard.bc")
    untouched = (tree / "sub/plain.bc").stat()
    result = cli.run("rewrite", "tree", "tree/k.bc", *COLD, "--in-place")
    assert "3 files: 2 changed, 1 unchanged" in result.err
    assert (tree / "soft.bc").is_symlink()
    assert (tree / "hard.bc").samefile(tree / "k.bc")
    assert (tree / "k.bc").stat().st_mode & 0o777 == 0o640
    assert "cold" in header(tree / "k.bc", "main")
    now = (tree / "sub/plain.bc").stat()
    assert (now.st_ino, now.st_mtime_ns) == (untouched.st_ino, untouched.st_mtime_ns)


def test_a_thinlto_index_passes_through_and_is_called_stale(tmp_path):
    write(tmp_path / "t/k.bc", toolchain.compiled(toolchain.source(), "-flto=thin"))
    toolchain.run("llvm-lto", "-thinlto-action=thinlink", "t/k.bc", "-o", "t/index.bc")
    assert "rebuild" not in cli.run("rewrite", "t", "-o", "copy").err
    assert "rebuild it" in cli.run("rewrite", "t", *COLD, "-o", "out").err
    assert snapshot(tmp_path / "out")["index.bc"] == snapshot(tmp_path / "t")["index.bc"]


def _has_symbol(program, name):
    return f" {name}\n" in toolchain.run("llvm-nm", program).decode()


@pytest.mark.parametrize("kind", ["archive", "fat object"])
def test_an_edited_container_links_and_runs_with_the_edit_in_effect(tmp_path, kind):
    text = """volatile int seed = 2;
        __attribute__((noinline)) static int kept(int x) { return x + seed; }
        int first(void) { return kept(3); } int second(void) { return kept(4); }"""
    if kind == "archive":
        member = toolchain.compiled(text, "-O2", "-flto=thin")
        name, data = "lib.a", toolchain.archive(tmp_path / "build", {"k.o": member})
    else:
        name, data = "k.o", toolchain.compiled(text, "-O2", "-flto", "-ffat-lto-objects")
    flags = ("-O2", "-flto", "-Wl,--fat-lto-objects")
    assert toolchain.exit_status(tmp_path, {name: data}, *flags) == 11
    assert _has_symbol("program", "kept")
    edit = ("--function", "kept", "--remove", "noinline", "--add", f"padding={'x' * 999}")
    result = cli.run("rewrite", name, *edit, "--in-place")
    assert ("native code" in result.err) == (kind == "fat object")
    assert toolchain.exit_status(tmp_path, {name: (tmp_path / name).read_bytes()}, *flags) == 11
    assert not _has_symbol("program", "kept")


def test_containers_that_cannot_be_rewritten_are_refused_by_name(tmp_path):
    toolchain.archive(tmp_path / "in", {"k.bc": assembled()}, "--thin")
    mach_o = toolchain.compiled(toolchain.source(), toolchain.DARWIN, "-fembed-bitcode")
    write(tmp_path / "in/m.o", mach_o)
    edit = ("--having", "optnone", "--remove", "optnone")  # only the Mach-O file has it
    result = cli.run("rewrite", "in", *edit, "-o", "out", status=1)
    assert "thin archive" in result.err
    assert "Mach-O" in result.err
    assert snapshot(tmp_path / "out").keys() == {"k.bc"}


def test_rust_archives_come_back_byte_identical(tmp_path):
    archives = sorted(corpus.archives(), key=os.path.getsize)[:8]
    for path in archives:
        write(tmp_path / "in" / path.name, path.read_bytes())
    cli.run("rewrite", "in", "-o", "out")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "in") != {}


def test_rustc_links_an_edited_archive(tmp_path):
    if shutil.which("rustc") is None:
        llvm.missing("rustc is not installed")
    write(tmp_path / "part.rs", b"#![no_std]\n#[inline(never)] pub fn seven() -> i32 { 7 }")
    write(tmp_path / "app.rs", b"fn main() { std::process::exit(part::seven()) }")
    toolchain.run_system("rustc", "--crate-type=rlib", "-O", "-Cembed-bitcode=yes", "part.rs")
    edit = ("--definitions", "--add", "edited-by=test")
    assert "1 changed" in cli.run("rewrite", "libpart.rlib", *edit, "--in-place").err
    link = ("--edition=2021", "--extern=part=libpart.rlib", "-Clto", "--emit=link,llvm-ir")
    toolchain.run_system("rustc", *link, "app.rs")
    assert subprocess.run([tmp_path / "app"], check=False).returncode == 7
    assert '"edited-by"="test"' in (tmp_path / "app.ll").read_text()
