import gzip
import random
import subprocess
import sys

import pytest

from bcpy.containers.locate import HEAD_SIZE, locate, sniff
from bcpy.errors import BitcodeError, RefusedError
from tests.containers import toolchain
from tests.containers.toolchain import DARWIN, LINUX, compiled, module, replaced, source, streams
from tests.support import corpus, llvm

APPLE = "arm64-apple-macos13"
TEXT = "define void @f() {\n  ret void\n}\n"


def test_plain_bitcode_is_never_copied():
    data, new = module() + b"tail", bytearray(module(extra=9))
    container = locate(data)
    [stream] = container.streams
    assert (container.kind, stream.name, stream.offset) == ("bitcode", "", 0)
    assert stream.data is data
    assert container.rebuild({}) is data
    assert container.rebuild({0: new}) is new


def test_plain_bitcode_loads_no_other_format(tmp_path):
    path = toolchain.write(tmp_path, "a.bc", module())
    script = (
        "import sys; from bcpy.containers.locate import locate;"
        "locate(open(sys.argv[1], 'rb').read()); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "bcpy.containers.streams" in loaded
    assert not {"bcpy.containers.elf", "bcpy.containers.archive", "bcpy_schemas.wrapper"} & set(
        loaded
    )


@pytest.mark.parametrize("extra", range(1, 24, 4))
def test_a_rebuilt_wrapper_is_the_one_that_llvm_writes(extra):
    small, large = module(triple=APPLE), module(extra=extra, triple=APPLE)
    assert locate(small).kind == "wrapped bitcode"
    assert replaced(small, {0: streams(large)[0][1]}) == large
    assert replaced(large + b"tail", {0: streams(small)[0][1]}) == small + b"tail"


@pytest.mark.parametrize("gap", [b"", b"\0", bytes(12), b"\n"])
def test_joined_files_are_split_and_keep_their_padding(gap):
    wrapped, longer = module("second", triple=APPLE), module("second", extra=50, triple=APPLE)
    data = gap.join([module(), wrapped, module("third"), b""])
    assert [name for name, _ in streams(data)] == ["#0", "#1", "#2"]
    new = replaced(data, {0: module(extra=9), 1: streams(longer)[0][1]})
    assert new == gap.join([module(extra=9), longer, module("third"), b""])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"BC", "cut short"),
        (TEXT.encode(), "run `llvm-as`"),
        (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), "run `llvm-as`"),
        (TEXT.encode("utf-16"), "run `llvm-as`"),
        (b"; a comment\n\n  @g = global i32 0\n", "run `llvm-as`"),
        (b"DIAG\x01\x08\0\0", "diagnostics"),
        (gzip.compress(b"BC\xc0\xde", mtime=0), "gzip"),
        (b"hello", "not bitcode: it starts with 68 65 6c 6c"),
        (b"\xca\xfe\xba\xbe\0\0\0\x41" + bytes(40), "not bitcode"),
    ],
)
def test_other_files_are_named_for_what_they_are(data, cause):
    assert not sniff(data[:HEAD_SIZE])
    with pytest.raises(BitcodeError, match=cause):
        locate(data)


def test_an_error_names_the_member_and_counts_from_the_start_of_the_file(tmp_path):
    data = toolchain.archive(tmp_path, {"a.bc": module(), "cut.bc": module()[:200]}, "-S")
    with pytest.raises(BitcodeError, match=r"^cut\.bc: ") as raised:
        locate(data)
    assert raised.value.bit_offset >= 8 * (len(data) - 200)


def test_deep_nesting_is_refused():
    data = module()
    for _ in range(40):
        data = b"!<arch>\n" + b"a/".ljust(48) + b"%-10d`\n" % len(data) + data
    with pytest.raises(BitcodeError, match="nested"):
        locate(data)


@pytest.mark.parametrize("path", corpus.parameters("llvm-3-to-8", "other-producers", count=15))
def test_real_files_rebuild_to_themselves(path):
    data = path.read_bytes()
    assert replaced(data, dict(enumerate(stream for _, stream in streams(data)))) == data


def _samples(folder):
    embedded = compiled(source(), LINUX, "-fembed-bitcode")
    members = {"a-rather-long-name.bc": module(), "b.o": embedded}
    yield module(triple=APPLE)
    yield embedded
    yield from (toolchain.archive(folder, members, f"--format={f}") for f in ("gnu", "bsd", "coff"))
    for target in (DARWIN, "--target=x86_64-windows-msvc", "--target=wasm32"):
        yield compiled(source(), target, "-fembed-bitcode")


def test_damage_gives_only_the_errors_of_bcpy(tmp_path):
    generator = random.Random(1)
    outcomes = set()
    for sample in _samples(tmp_path):
        for _ in range(400):
            data = bytearray(sample)
            for _ in range(3):  # headers and tables lie at the two ends
                place = generator.randrange(-700, 500)
                data[place] = generator.choice([0, 1, 0x7F, 0xFF, generator.randrange(256)])
            if generator.random() < 0.1:
                del data[generator.randrange(len(data)) :]
            try:
                container = locate(bytes(data))
                new = container.rebuild({0: module(extra=9)} if container.streams else {})
                assert len(new) < 4 * len(sample)
                outcomes.add(None)
            except (BitcodeError, RefusedError) as error:
                assert str(error).isprintable()
                outcomes.add(type(error))
    assert outcomes == {None, BitcodeError, RefusedError}


def test_each_stream_of_a_joined_file_loads_alone():
    for _, stream in streams(module() + bytes(16) + module("second") + bytes(16)):
        llvm.verify(stream, 22)
