import re

import pytest

import bcpy
from bcpy.analysis.uniformity.amdgpu import intrinsic_verdict
from bcpy.analysis.uniformity.results import uniformity
from bcpy.analysis.uniformity.rules import ALWAYS_UNIFORM
from bcpy_schemas import intrinsics
from tests.support import llvm
from tests.support.uniformity import AMDGPU, NVPTX, ORACLE, compare, divergent_names

LANE = "%lane = call i32 @llvm.amdgcn.workitem.id.x()"


@pytest.mark.parametrize("release", [21, 22])
def test_the_table_of_intrinsics_is_llvms(release):
    rows = [row.split() for row in intrinsics.TABLE_PATH.read_text().splitlines()]
    names = [
        f"llvm.{name}"
        for name, *columns in rows
        if name.startswith(("amdgcn.", "r600.")) and columns[-1] != intrinsics.ABSENT
    ]
    # The analysis goes by name, so without the verifier one signature serves for all.
    text = 'target triple = "amdgcn--"\n' + "".join(f"declare i32 @{n}(i32)\n" for n in names)
    calls = [f"%u{n} = call i32 @{n}(i32 0)\n%d{n} = call i32 @{n}(i32 %x)\n" for n in names]
    text += f"define void @f(i32 %x) {{\n{''.join(calls)}ret void }}"
    flags = ("-disable-verify", "-disable-output", "-passes=print<uniformity>")
    printed = llvm.run("opt", release, *flags, input=text).stderr.decode()
    sources = set(re.findall(r"DIVERGENT: +%u(\S+) =", printed))
    uniform = set(re.findall(r"(?m)^ +%d(\S+) =", printed))
    our_uniform = {name for name in names if intrinsic_verdict(name) is ALWAYS_UNIFORM}
    our_sources = {name for name in names if intrinsic_verdict(name)} - our_uniform
    assert len(sources) > 100 and sources <= our_sources and uniform <= our_uniform
    assert all(".cluster." in name for name in our_uniform - uniform)  # new in LLVM 22
    if release == 22:  # which leaves out four atomics
        assert all(".atomic.sub.clamp." in name for name in our_sources - sources)


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ("amdgpu_kernel", set()),
        ("spir_kernel", set()),
        ("amdgpu_ps", {"plain"}),
        ("amdgpu_gfx", {"plain"}),
        ("", {"plain"}),
    ],
)
def test_amdgpu_arguments_are_uniform_in_kernels_and_scalar_registers(convention, expected):
    text = f"{AMDGPU}define {convention} void @f(i32 %plain, i32 inreg %scalar) {{ ret void }}"
    assert divergent_names(text) == expected


def test_amdgpu_memory_assembly_and_registers():
    names = divergent_names(f"""{AMDGPU}
        define amdgpu_kernel void @k(ptr %f, ptr addrspace(1) %g, ptr addrspace(5) %p) {{
          {LANE}
          %flat = load i32, ptr %f
          %private = load i32, ptr addrspace(5) %p
          %global = load i32, ptr addrspace(1) %g
          %ordered = load atomic i32, ptr addrspace(1) %g acquire, align 4
          %update = atomicrmw add ptr addrspace(1) %g, i32 1 monotonic
          %exchange = cmpxchg ptr addrspace(1) %g, i32 0, i32 1 monotonic monotonic
          %first = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)
          %scalar = call i32 asm "", "=s,v"(i32 %lane)
          %fixed = call i64 asm "", "={{s[0:1]}}"()
          %vector = call i32 asm "", "=v"()
          %bit = call i1 asm "", "=s"()
          %mixed = call {{i32, i32}} asm "", "=&s,=v"()
          %left = extractvalue {{i32, i32}} %mixed, 0
          %right = extractvalue {{i32, i32}} %mixed, 1
          call void asm sideeffect "", "v"(i32 %lane)
          %exec = call i64 @llvm.read_register.i64(metadata !{{!"exec"}})
          %vcc = call i64 @llvm.read_register.i64(metadata !{{!"vcc"}})
          %v0 = call i32 @llvm.read_register.i32(metadata !{{!"v0"}})
          %pair = call {{i1, i64}} @llvm.amdgcn.if.i64(i1 true)
          %taken = extractvalue {{i1, i64}} %pair, 0
          %mask = extractvalue {{i1, i64}} %pair, 1
          %marked = call i32 %f() nodivergencesource
          ret void
        }}""")
    assert names == {
        *("lane", "flat", "private", "update", "exchange", "vector", "bit", "mixed", "right"),
        *("v0", "pair", "taken"),
    }


@pytest.mark.parametrize(
    ("cpu", "size", "expected"),
    [
        ("gfx900", "i32 256, i32 1, i32 1", {"lane", "by32"}),
        ("gfx1030", "i32 256, i32 1, i32 1", {"lane"}),
        ("gfx900", "i32 65, i32 2, i32 1", {"lane", "by32", "by64", "base"}),
        ("gfx900", "i32 1, i32 1, i32 1", set()),
    ],
)
def test_the_waves_number_is_uniform_in_a_group_of_one_dimension(cpu, size, expected):
    assert expected == divergent_names(f"""{AMDGPU}
        define amdgpu_kernel void @k() "target-cpu"="{cpu}" !reqd_work_group_size !{{{size}}} {{
          {LANE}
          %by32 = lshr i32 %lane, 5
          %by64 = ashr i32 %lane, 6
          %base = and i32 -64, %lane
          ret void
        }}""")


def test_an_atomic_intrinsic_that_llvm_upgrades_is_a_source():
    text = f"""{AMDGPU}
        declare i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)*, i32, i32, i32, i1)
        define amdgpu_kernel void @k(i32 addrspace(1)* %p) {{
          %old = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(
            i32 addrspace(1)* %p, i32 1, i32 0, i32 0, i1 false)
          ret void
        }}"""
    assert compare(llvm.assemble(text, 14)) == (3, 1, [], [])


def test_nvptx_sources():
    names = divergent_names(f"""{NVPTX}
        define ptx_kernel void @k(ptr %f, ptr addrspace(1) %g, ptr addrspace(5) %p) {{
          %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %generic = load i32, ptr %f
          %local = load i32, ptr addrspace(5) %p
          %global = load i32, ptr addrspace(1) %g
          %ordered = load atomic i32, ptr addrspace(1) %g acquire, align 4
          store i32 0, ptr %f
          store atomic i32 0, ptr %f release, align 4
          fence seq_cst
          ret void
        }}
        define void @device(i32 inreg %argument) {{ ret void }}""")
    assert names == {"tid", "generic", "local", "argument"}


def test_nvvm_annotations_mark_kernels():
    text = f"""{NVPTX}
        define void @marked(i32 %a) {{ ret void }}
        define void @other(i32 %a) {{ ret void }}
        !nvvm.annotations = !{{!0, !1}}
        !0 = !{{void (i32)* @marked, !"maxntidx", i32 64, !"kernel", i32 1}}
        !1 = !{{void (i32)* @other, !"maxntidx", i32 1}}"""
    data = llvm.assemble(text, 14)
    assert [each.divergent_args for each in uniformity(bcpy.load(data).modules[0])] == [[], [0]]
    assert compare(data) == (4, 1, [], [])


@pytest.mark.parametrize(
    ("header", "message"),
    [('target triple = "x86_64-linux"', "is for x86_64"), ("", "names no target")],
)
def test_another_target_is_refused(header, message):
    with pytest.raises(bcpy.RefusedError, match=message):
        uniformity(bcpy.load(llvm.assemble(header, ORACLE)).modules[0])
