import subprocess

import pytest

from bcpy.containers.locate import locate
from bcpy.errors import RefusedError
from tests.containers import toolchain
from tests.containers.toolchain import assembled, compiled, module, replaced, source, streams, write
from tests.support import llvm

TRIPLES = [
    "x86_64-linux-gnu",
    "i386-linux-gnu",
    "powerpc-linux-gnu",
    "s390x-linux-gnu",
    "mips64el-linux-gnu",
]


def object_with(bitcode, triple=TRIPLES[0], before="", inside="", after=""):
    return assembled(
        f"""{before}
        .section .llvmbc,"",@progbits
        {inside}
        {toolchain.byte_directive(bitcode)}
        {after}
        .section .aligned,"a"
        .p2align 6
        .globl value
        value: .long value
        .section .zeros,"aw",@nobits
        .zero 100000
        """,
        triple,
    )


@pytest.mark.parametrize("triple", TRIPLES)
def test_a_rebuilt_object_is_the_one_that_the_assembler_writes(triple):
    small, large = object_with(module(), triple), object_with(module(extra=333), triple)
    assert streams(small) == [(".llvmbc", module())]
    assert replaced(small, {0: module(extra=333)}) == large
    assert replaced(large, {0: module()}) == small


def test_more_sections_than_the_header_can_count():
    many = "\n".join(f'.section .s{number},"a"' for number in range(66000))
    options = {"before": many, "inside": "whole:", "after": ".size whole, .-whole"}
    small, large = (object_with(module(extra=n), **options) for n in (0, 333))
    assert replaced(small, {0: module(extra=333)}) == large


def test_a_symbol_for_the_whole_section_follows_its_size():
    options = {"inside": ".globl whole\nwhole:", "after": ".size whole, .-whole"}
    small, large = (object_with(module(extra=n), **options) for n in (0, 333))
    assert replaced(small, {0: module(extra=333)}) == large


@pytest.mark.parametrize("triple", TRIPLES)
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"after": "end:"}, "a symbol marks a part of .llvmbc"),
        ({"after": ".long value"}, "relocations apply to .llvmbc"),
        ({"before": ".data\n.long .Lend", "after": ".Lend:"}, "code or data refers to .llvmbc"),
    ],
)
def test_references_into_the_section_are_refused(triple, options, reason):
    container = locate(object_with(module(), triple, **options))
    with pytest.raises(RefusedError, match=f"ELF object: {reason}"):
        container.rebuild({0: module(extra=9)})


@pytest.mark.parametrize("lto", ["-flto=thin", "-flto=full"])
@pytest.mark.parametrize(("old_extra", "new_extra"), [(0, 500), (500, 0)])
def test_an_edited_fat_object_links_and_runs(tmp_path, lto, old_extra, new_extra):
    flags = ("-O1", lto, "-ffat-lto-objects")
    old = compiled(source("first", 1, old_extra), *flags)
    [(_, edited)] = streams(compiled(source("first", 40, new_extra), *flags))
    inputs = {"a.o": replaced(old, {0: edited}), "b.o": compiled(source("second"))}
    assert toolchain.exit_status(tmp_path, inputs, *flags, "-Wl,--fat-lto-objects") == 41
    assert toolchain.exit_status(tmp_path, inputs) == 2


def embedded_objects(folder):
    return [
        write(folder, "a.o", compiled(source("first"), "-fembed-bitcode")),
        write(folder, "m.o", compiled(source("marked"), "-fembed-bitcode=marker")),
        write(folder, "b.o", compiled(source("second"), "-fembed-bitcode")),
    ]


def dumped_section(path):
    section = path.with_suffix(".section")
    toolchain.run("llvm-objcopy", f"--dump-section=.llvmbc={section}", path, path.with_suffix(".x"))
    return section.read_bytes()


@pytest.mark.parametrize("linker", ["ld", "ld.lld"])
def test_sections_joined_by_a_linker_are_split_and_rebuilt(tmp_path, linker):
    joined = tmp_path / "joined.o"
    link = toolchain.run_system if linker == "ld" else toolchain.run
    link(linker, "-r", *embedded_objects(tmp_path), "-o", joined)
    found = streams(joined.read_bytes())
    assert [name for name, _ in found] == [".llvmbc:#0", ".llvmbc:#1"]
    assert "@second" in llvm.disassemble(found[1][1], 22)
    new = replaced(joined.read_bytes(), {0: module(extra=5000)})
    expected = dumped_section(joined).replace(found[0][1], module(extra=5000))
    assert dumped_section(write(tmp_path, "new.o", new)) == expected
    assert toolchain.exit_status(tmp_path, {"new.o": new}) == 2


def test_a_program_still_runs_when_its_unloaded_bitcode_grows(tmp_path):
    inputs = {"a.o": object_with(module()), "b.o": compiled(source() + source("second"))}
    toolchain.exit_status(tmp_path, inputs, "-no-pie", "-Wl,-z,notext")
    program = tmp_path / "program"
    program.write_bytes(replaced(program.read_bytes(), {0: module(extra=5000)}))
    assert dumped_section(program) == module(extra=5000)
    assert subprocess.run([program], check=False).returncode == 2


def test_bitcode_in_a_loaded_segment_is_read_but_not_rewritten(tmp_path):
    loaded = assembled(f'.section .llvmbc,"a"\n{toolchain.byte_directive(module())}')
    toolchain.run("ld.lld", "-shared", write(tmp_path, "a.o", loaded), "-o", tmp_path / "a.so")
    container = locate((tmp_path / "a.so").read_bytes())
    assert container.streams[0].data == module()
    with pytest.raises(RefusedError, match=r"linked ELF file: \.llvmbc lies in or before a loaded"):
        container.rebuild({0: module(extra=9)})


@pytest.mark.parametrize("flags", [(), ("-fembed-bitcode=marker",)])
def test_an_object_without_bitcode_has_no_streams(flags):
    container = locate(compiled(source(), *flags))
    assert not container.may_hold_bitcode
    assert not container.has_native_code


def test_a_compressed_section_does_not_pass_as_empty(tmp_path):
    path = write(tmp_path, "a.o", object_with(module()))
    toolchain.run("llvm-objcopy", "--compress-sections=.llvmbc=zlib", path)
    with pytest.raises(RefusedError, match="compressed ELF section"):
        locate(path.read_bytes()).rebuild({})
