import json
import struct

import pytest

from bcpy.containers.locate import HEAD_SIZE, locate, sniff
from bcpy.errors import BitcodeError, RefusedError
from tests.containers import toolchain
from tests.containers.toolchain import compiled, module, source, write
from tests.support import llvm


def assert_read_but_refused(data, kind, names):
    assert sniff(data[:HEAD_SIZE])
    container = locate(data)
    assert [stream.name for stream in container.streams] == names
    for stream in container.streams:
        assert "@first" in llvm.disassemble(bytes(stream.data), 22)
        assert data.startswith(stream.data, stream.offset)
    assert container.rebuild({}) is data
    with pytest.raises(RefusedError, match=kind):
        container.rebuild({0: module()})


def embedded(target):
    return compiled(source(), f"--target={target}", "-fembed-bitcode")


@pytest.mark.parametrize(
    ("target", "kind", "name"),
    [
        ("arm64-apple-macos13", "Mach-O", "__LLVM,__bitcode"),
        ("armv7-apple-ios9", "Mach-O", "__LLVM,__bitcode"),
        ("x86_64-windows-msvc", "COFF", ".llvmbc"),
        ("wasm32", "WebAssembly", ".llvmbc"),
    ],
)
def test_other_object_formats(target, kind, name):
    assert_read_but_refused(embedded(target), kind, [name])
    assert locate(embedded(target)).has_native_code
    assert not locate(compiled(source(), f"--target={target}")).may_hold_bitcode


def test_a_coff_object_with_very_many_sections():
    many = "\n".join(f'.section .s{number},"d"' for number in range(66000))
    text = f'{many}\n.section .llvm.lto,"d"\n{toolchain.byte_directive(module())}'
    assert_read_but_refused(toolchain.assembled(text, "x86_64-windows-msvc"), "COFF", [".llvm.lto"])


@pytest.mark.parametrize("flags", [(), ("-fat64",)])
def test_a_fat_mach_o_library(tmp_path, flags):
    cpus = ["x86_64", "arm64"]
    for cpu in cpus:
        toolchain.archive(tmp_path / cpu, {"a.o": embedded(f"{cpu}-apple-macos13")})
    slices = [tmp_path / cpu / "lib.a" for cpu in cpus]
    toolchain.run("llvm-lipo", "-create", *flags, *slices, "-output", tmp_path / "fat")
    names = [f"{cpu}:a.o:__LLVM,__bitcode" for cpu in cpus]
    assert_read_but_refused((tmp_path / "fat").read_bytes(), "fat Mach-O", names)


def test_a_dxil_container():
    version = {"MajorVersion": 6, "MinorVersion": 3, "DXILMajorVersion": 1, "DXILMinorVersion": 3}
    program = {**version, "ShaderKind": 6, "DXIL": list(module())}
    description = {
        "Header": {"Hash": [0] * 16, "Version": {"Major": 1, "Minor": 0}, "PartCount": 2},
        "Parts": [
            {"Name": "STAT", "Size": 4},
            {"Name": "DXIL", "Size": 24 + len(module()), "Program": program},
        ],
    }
    data = toolchain.run("yaml2obj", input=f"--- !dxcontainer\n{json.dumps(description)}")
    assert_read_but_refused(data, "DXIL container", ["DXIL"])


def offload_binary(folder):
    image = f"--image=file={write(folder, 'k.bc', module())},triple=amdgcn-amd-amdhsa"
    toolchain.run("llvm-offload-binary", image, f"{image},arch=gfx90a", "-o", folder / "k.bin")
    return folder / "k.bin"


def test_offload_binaries(tmp_path):
    path = offload_binary(tmp_path)
    assert_read_but_refused(path.read_bytes(), "offload binary", ["#0", "#1"])
    host = compiled(source(), "-Xclang", f"-fembed-offload-object={path}")
    assert_read_but_refused(host, "offload binary", [".llvm.offloading:#0", ".llvm.offloading:#1"])


def bundle(folder, host, *flags):
    toolchain.run(
        "clang-offload-bundler",
        *flags,
        "--targets=host-x86_64-unknown-linux-gnu,hip-amdgcn-amd-amdhsa--gfx90a",
        f"--input={write(folder, 'host', host)}",
        f"--input={write(folder, 'device', module())}",
        f"--output={folder / 'bundle'}",
    )
    return (folder / "bundle").read_bytes()


def test_an_offload_bundle(tmp_path):
    data = bundle(tmp_path, b"", "--type=bc")
    assert_read_but_refused(data, "offload bundle", ["hip-amdgcn-amd-amdhsa--gfx90a"])


def test_an_offload_bundle_in_the_sections_of_an_object(tmp_path):
    data = bundle(tmp_path, compiled(source()), "--type=o")
    name = "__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx90a"
    assert_read_but_refused(data, "offload bundle", [name])


def test_a_compressed_bundle_never_passes_as_unchanged(tmp_path):
    data = bundle(tmp_path, b"", "--type=bc", "--compress")
    for outer in (data, toolchain.archive(tmp_path, {"a.bc": module(), "b.bc": data})):
        container = locate(outer)
        assert container.may_hold_bitcode
        assert not container.is_complete
        with pytest.raises(RefusedError, match="compressed offload bundle"):
            container.rebuild({})


@pytest.mark.parametrize(
    "data",
    [
        b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 1 << 60) + bytes(100),
        b"DXBC" + bytes(24) + struct.pack("<L", 0xFFFF_FFFF),
        b"\x10\xff\x10\xad" + struct.pack("<LQQQ", 1, 0, 0, 0),
        b"\xcf\xfa\xed\xfe" + struct.pack("<7L", 0, 0, 0, 0xFFFF_FFFF, 8, 0, 0) + bytes(8),
    ],
)
def test_counts_that_the_file_cannot_hold_are_damage(data):
    with pytest.raises(BitcodeError, match="damaged"):
        locate(data)
