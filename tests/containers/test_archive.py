import pytest

from bcpy.containers.locate import locate
from bcpy.errors import BitcodeError, RefusedError
from tests.containers import toolchain
from tests.containers.toolchain import archive, compiled, module, replaced, source, streams, write
from tests.support import corpus, llvm

LONG = "a name with spaces, too long for the header.bc"


def members(extra=0):
    return {
        "odd.txt": b"odd",
        "first.bc": module(extra=extra),
        "native.o": compiled(source("native"), toolchain.LINUX),
        LONG: module("second", extra=2 * extra),
        "last.bc": module("last"),
    }


@pytest.mark.parametrize("extra", [3, 7, 300])
@pytest.mark.parametrize(
    ("variant", "is_64_bit"),
    [
        ("gnu", False),
        ("gnu", True),
        ("bsd", False),
        ("darwin", False),
        ("darwin", True),
        ("coff", False),
    ],
)
def test_a_rebuilt_archive_is_the_one_that_llvm_ar_writes(
    tmp_path, monkeypatch, variant, is_64_bit, extra
):
    if is_64_bit:
        monkeypatch.setenv("SYM64_THRESHOLD", "0")
    small, large = (archive(tmp_path, members(n), f"--format={variant}") for n in (0, extra))
    assert (b"/SYM64/" in small or b"__.SYMDEF_64" in small) == is_64_bit
    assert streams(small) == [item for item in members().items() if item[0].endswith(".bc")]
    assert replaced(small, {0: members(extra)["first.bc"], 1: members(extra)[LONG]}) == large
    assert replaced(large, {0: members()["first.bc"], 1: members()[LONG]}) == small


def test_a_wrapper_in_an_archive_is_rebuilt_too(tmp_path):
    old, new = (module(extra=n, triple="arm64-apple-macos13") for n in (0, 30))
    before, after = (archive(tmp_path, {"a.o": a, "b.o": old}) for a in (old, new))
    assert replaced(before, {0: streams(new)[0][1]}) == after


def test_an_edited_thin_lto_archive_links_and_runs(tmp_path):
    flags = ("-O1", "-flto=thin")
    old = {f"{name}.o": compiled(source(name), *flags) for name in ("first", "second")}
    new = replaced(archive(tmp_path, old), {0: compiled(source("first", 40, extra=99), *flags)})
    assert toolchain.exit_status(tmp_path, {"new.a": new}) == 41


def test_fat_objects_in_an_archive_of_gnu_ar_link_and_run(tmp_path):
    flags = ("-O1", "-flto", "-ffat-lto-objects")
    names = ["first-with-a-long-name.o", "second.o"]
    for name, function in zip(names, ["first", "second"], strict=True):
        write(tmp_path, name, compiled(source(function), *flags))
    toolchain.run_system("ar", "rcs", "gnu.a", *names, cwd=tmp_path)
    container = locate((tmp_path / "gnu.a").read_bytes())
    assert [stream.name for stream in container.streams] == [f"{n}:.llvm.lto" for n in names]
    assert container.has_native_code
    [(_, edited)] = streams(compiled(source("first", 40, extra=99), *flags))
    new = {"new.a": container.rebuild({0: edited})}
    assert toolchain.exit_status(tmp_path, new, *flags, "-Wl,--fat-lto-objects") == 41
    assert toolchain.exit_status(tmp_path, new) == 2


def test_rustc_links_against_an_edited_rlib(tmp_path):
    def library(value, section):
        text = f'#[inline(never)] #[link_section = "{section}"] pub fn f() -> i32 {{ {value} }}'
        write(tmp_path, "k.rs", text.encode())
        toolchain.run_system("rustc", "--crate-type=rlib", "k.rs", cwd=tmp_path)
        return (tmp_path / "libk.rlib").read_bytes()

    [(_, edited)] = streams(library(7, ".text." + "x" * 99))
    write(tmp_path, "libk.rlib", replaced(library(1, ".text"), {0: edited}))
    write(tmp_path, "main.rs", b'fn main() { print!("{}", k::f()) }')
    for flags, expected in [((), b"1"), (("-Clto=thin",), b"7")]:
        toolchain.run_system("rustc", *flags, "main.rs", "--extern=k=libk.rlib", cwd=tmp_path)
        assert toolchain.run_system(tmp_path / "main") == expected


def test_the_rust_library_rebuilds_to_itself():
    for path in corpus.archives():
        data = path.read_bytes()
        found = dict(enumerate(stream for _, stream in streams(data)))
        assert found
        assert replaced(data, found) == data


def test_an_archive_of_native_objects_has_no_streams(tmp_path):
    for data in (b"!<arch>\n", archive(tmp_path, {"a.o": compiled(source())})):
        container = locate(data)
        assert not container.may_hold_bitcode
        assert container.rebuild({}) is data


def test_a_stale_index_is_reported(tmp_path):
    data = bytearray(archive(tmp_path, {"a.bc": module()}))
    data[8 + 60 + 7] += 2
    with pytest.raises(BitcodeError, match="symbol index"):
        locate(bytes(data))


def test_a_thin_archive_is_read_from_its_members_and_not_rewritten(tmp_path):
    data = archive(tmp_path, {"sub/a.bc": module(), "b.bc": module("second")}, "--thin")
    container = locate(data, tmp_path)
    assert [stream.data for stream in container.streams] == [module(), module("second")]
    with pytest.raises(RefusedError, match="thin archive"):
        container.rebuild({0: module()})
    with pytest.raises(RefusedError, match="thin archive"):
        locate(data).rebuild({})
    (tmp_path / "b.bc").unlink()
    with pytest.raises(BitcodeError, match=r"b\.bc is missing"):
        locate(data, tmp_path)


def test_an_aix_archive_is_refused_by_name(tmp_path):
    with pytest.raises(RefusedError, match="AIX big archive"):
        locate(archive(tmp_path, {"a.bc": module()}, "--format=bigarchive")).rebuild({})


def test_a_member_that_cannot_be_rewritten_is_named(tmp_path):
    mach_o = compiled(source(), toolchain.DARWIN, "-fembed-bitcode")
    container = locate(archive(tmp_path, {"a.o": mach_o}))
    llvm.verify(bytes(container.streams[0].data), 22)
    assert container.refusal.startswith("a.o: bcpy reads but cannot rewrite this Mach-O file")
