import re

import pytest

from bcpy_schemas.intrinsics import ABSENT, PREFIX, RELEASES, TABLE_PATH, Intrinsic, lookup
from tests.support import corpus, llvm
from tools.generate_intrinsics import render_table
from tools.llvm import include_directory

BARE_DECLARATIONS = """
declare float @llvm.sqrt.f32(float)
declare void @llvm.assume(i1)
declare void @llvm.trap()
declare void @llvm.sideeffect()
declare void @llvm.donothing()
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
declare void @llvm.memcpy.element.unordered.atomic.p0i8.p0i8.i64(i8*, i8*, i64, i32)
declare void @llvm.wasm.rethrow()
declare i64 @llvm.readcyclecounter()
declare void @llvm.amdgcn.s.barrier()
declare void @llvm.amdgcn.s.sleep(i32)
declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.nvvm.shfl.sync.down.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.ldu.global.i.i32.p0i8(i8*, i32)
declare void @llvm.x86.sse2.pause()
declare void @llvm.ppc.sync()
"""


def declarations_in(text):
    """The function attributes that `llvm-dis` shows for each intrinsic."""
    groups = dict(re.findall(r"^attributes (#\d+) = \{ (.*) \}", text, re.M))
    declarations = re.findall(r"^declare .*@(llvm\.[\w.]+)\(.* (#\d+)$", text, re.M)
    return {name: groups[group] for name, group in declarations}


def facts_in(attributes):
    words = set(attributes.split())
    if memory := re.search(r"memory\((.*?)\)", attributes):
        writes, reads = "write" in memory[1], "read" in memory[1]
    else:
        writes, reads = not words & {"readnone", "readonly"}, not words & {"readnone", "writeonly"}
    flags = (word in words for word in ("convergent", "nounwind", "willreturn"))
    return (*flags, writes, reads, "noduplicate" in words)


def assert_agreement(text, release):
    declarations = declarations_in(text)
    assert len(declarations) > 10
    found = {name: lookup(name, release)[1:] for name in declarations}
    assert found == {name: facts_in(attributes) for name, attributes in declarations.items()}


@pytest.mark.parametrize("release", RELEASES)
def test_the_facts_are_those_that_llvm_gives_a_bare_declaration(release):
    text = BARE_DECLARATIONS
    if release >= 16:
        text = text.replace("i8*", "ptr").replace("p0i8", "p0")
    assert_agreement(llvm.disassemble(llvm.assemble(text, release), release), release)


@pytest.mark.parametrize("release", (16, 19, 22))
def test_the_facts_hold_for_the_intrinsics_of_a_gpu_library(release):
    [path] = [path for path in corpus.files("rocm") if path.name == "ockl.bc"]
    assert_agreement(llvm.disassemble(path.read_bytes(), release), release)


def test_the_table_is_what_the_generator_writes():
    for release in RELEASES:
        llvm.tool("llvm-tblgen", release)
        if not include_directory(release).is_dir():
            llvm.missing(f"llvm-{release}-dev is not installed")
    assert TABLE_PATH.read_text().splitlines() == render_table().splitlines()


def test_bisection_finds_rows_from_the_first_to_the_last():
    rows = [line.split() for line in TABLE_PATH.read_text().splitlines()]
    for name, *columns in (*rows[::17], rows[-1]):
        for release, column in zip(RELEASES, columns, strict=True):
            assert column == ABSENT or lookup(PREFIX + name, release).name == PREFIX + name


def test_nvptx_uniform_and_global_loads_lack_willreturn_in_llvm_19():
    assert not lookup("llvm.nvvm.ldu.global.i.i32.p1", 19).willreturn
    assert not lookup("llvm.nvvm.ldg.global.i.i32.p1", 19.1).willreturn
    assert lookup("llvm.nvvm.ldu.global.i.i32.p1", 22).willreturn


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("llvm.memcpy.p0.p0.i64", "llvm.memcpy"),
        ("llvm.memcpy.inline.p0.p0.i64", "llvm.memcpy.inline"),
        ("llvm.amdgcn.s.barrier", "llvm.amdgcn.s.barrier"),
        ("llvm.amdgcn.s.barrier.wait", "llvm.amdgcn.s.barrier.wait"),
        ("llvm.ssa.copy.s_struct.a b\n\udcff", "llvm.ssa.copy"),
    ],
)
def test_the_longest_dotted_prefix_names_the_intrinsic(name, base):
    assert lookup(name, 19).name == base


@pytest.mark.parametrize(
    "name",
    ["sqrt", "llvm.", "llvm.amdgcn", "llvm.sqrtf", "llvm.trap.i32", "llvm.trap 0", "llvm.~"],
)
def test_other_names_are_not_intrinsics(name):
    assert lookup(name, 22) is None


def test_a_name_of_a_million_components_is_not_searched_for_each():
    assert lookup("llvm.sqrt" + ".a" * 1_000_000, 22).name == "llvm.sqrt"


def test_a_release_between_two_tables_gets_the_worse_of_each_fact():
    ldu = "llvm.nvvm.ldu.global.i.i32.p1"
    assert lookup(ldu, 20) == lookup(ldu, 21) == lookup(ldu, 19) != lookup(ldu, 22)
    assert lookup("llvm.sqrt.f32", 15) == lookup("llvm.sqrt.f32", 16)


def test_a_release_beyond_the_tables_gets_the_nearest():
    for name in ("llvm.nvvm.ldu.global.i.i32.p1", "llvm.nvvm.barrier0"):
        assert lookup(name, 3.8) == lookup(name, 14)
        assert lookup(name, 23) == lookup(name, 22)


@pytest.mark.parametrize(
    ("name", "release", "convergent"),
    [
        ("llvm.experimental.convergence.entry", 14, True),
        ("llvm.experimental.convergence.entry", 17, True),
        ("llvm.nvvm.barrier0", 22, True),
        ("llvm.nvvm.ldg.global.i", 22, False),
    ],
)
def test_a_name_from_other_releases_keeps_only_whether_it_is_convergent(name, release, convergent):
    assert lookup(name, release) == Intrinsic(
        name,
        convergent=convergent,
        nounwind=False,
        willreturn=False,
        writes_memory=True,
        reads_memory=True,
        noduplicate=True,
    )
