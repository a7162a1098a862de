import subprocess
import sys

import pytest

import bcpy
from bcpy.analysis.guard import refuse_new_faults
from bcpy.ir.sizes import Sizes
from bcpy.transforms.passes import Log, find_pass
from tests.analysis.checks.support import with_unknown_record
from tests.support import cli, corpus, llvm
from tests.support.passes import TOKEN_DECLARATIONS, spelt_out


def load(text, release=22, reader=None):
    data = llvm.assemble(spelt_out(text).replace(";", "\n"), release, verify=False)
    return bcpy.load(data, llvm=reader)


def functions(file):
    return file.modules[0].functions


def refusal(file, release=None):
    """With a release, its verifier must reject what was refused."""
    with pytest.raises(bcpy.RefusedError) as error:
        file.to_bytes()
    if release:
        assert not llvm.accepts(file.to_bytes(validate=False), release)
    assert str(error.value).isprintable()
    return str(error.value)


def remove_everywhere(file, name):
    table = file.modules[0].attribute_table

    def without(attributes, slot):
        return tuple(each for each in attributes if each.name != name)

    table.replace_everywhere({each: each.mapped(without) for each in table.lists})


def run_passes(file, *names):
    for name in names:
        find_pass(name)(file.modules[0], Log(is_verbose=False))


@pytest.mark.parametrize(
    ("case", "options", "words"),
    [
        ("optnone-to-inline.ll", "--remove noinline", ["@scale", "1 more", "--remove optnone"]),
        ("optnone-to-inline.ll", "--add alwaysinline", ["--remove noinline --remove optnone"]),
        ("optnone-to-inline.ll", "--add minsize", ["add --remove optnone"]),
        (
            "leaf-with-token.ll",
            "--function shader --remove convergent",
            ["@shader", "strip-tokens"],
        ),
        ("leaf-with-token.ll", "--function wave --remove convergent", ["@wave", "strip-tokens"]),
    ],
)
def test_a_refusal_names_the_function_and_the_way_out(case, options, words, tmp_path):
    out = tmp_path / "out.bc"
    arguments = ("rewrite", "-", *options.split(), "-o", out)
    message = cli.run(*arguments, stdin=corpus.case(case), status=1).err
    assert [word for word in words if word not in message] == []
    assert not out.exists()
    cli.run(*arguments, *message.rpartition("; add ")[2].split(), stdin=corpus.case(case))
    llvm.verify(out.read_bytes(), 19)


def test_the_way_out_of_a_conflict_spares_what_was_just_added():
    file = load("declare void @f() alwaysinline")
    functions(file)["f"].attributes.add("noinline")
    assert refusal(file, 22).endswith("add --remove alwaysinline")


def test_a_limit_on_memory_is_refused_only_beside_writable():
    file = load("declare void @f(ptr); declare void @g(ptr writable)")
    functions(file)["f"].attributes.add("memory(read)")
    llvm.verify(file.to_bytes(), 22)
    functions(file)["g"].attributes.add("memory(read)")
    assert refusal(file, 22).endswith("add --remove writable")


def test_a_replacement_everywhere_is_checked_on_the_calls_that_it_reaches():
    file = load("define void @f(ptr %p) {; call void %p() noinline optnone; ret void; }")
    remove_everywhere(file, "noinline")
    assert "the indirect call (instruction 0)" in refusal(file, 22)


def test_a_callee_keeps_speculatable_while_a_call_has_it():
    caller = "define void @f() {; call void @g() speculatable; ret void; }"
    file = load(f"declare void @g() speculatable; {caller}")
    functions(file)["g"].attributes.discard("speculatable")
    assert "--sites both" in refusal(file, 22)
    functions(file)["f"].calls[0].attributes.discard("speculatable")
    llvm.verify(file.to_bytes(), 22)


def test_an_abi_attribute_must_change_on_the_function_and_its_calls_together():
    file = load("declare void @g(i8); define void @f() {; call void @g(i8 1); ret void; }")
    functions(file)["g"].params[0].attributes.add("signext")
    assert "lacks its callee's signext" in refusal(file)
    functions(file)["f"].calls[0].params[0].attributes.add("signext")
    llvm.verify(file.to_bytes(), 22)
    functions(file)["g"].params[0].attributes.clear()
    assert "which its callee lacks" in refusal(file)


TOKENS = (
    TOKEN_DECLARATIONS
    + """
    declare void @wave() convergent
    declare void @plain()
    define internal void @idle() convergent { ret void }
    define void @f() convergent {
      %t = ENTRY; call void @wave() [%t]; call void @idle() [%t]; call void @plain(); ret void
    }"""
)


def test_the_reader_decides_whether_a_plain_call_may_keep_its_token():
    old, new = load(TOKENS, 19), load(TOKENS, 19, reader=21)
    for file in (old, new):
        functions(file)["wave"].attributes.discard("convergent")
    assert "--passes strip-tokens" in refusal(old, 19)
    llvm.verify(new.to_bytes(), 21)


def test_convergent_may_not_make_a_function_mix():
    file = load(TOKENS)
    functions(file)["plain"].attributes.add("convergent")
    assert "@plain (instruction 3) is convergent and has no token" in refusal(file, 22)


def test_convergent_may_not_come_before_a_loop_token():
    body = "%t = ENTRY; br label %b; b: call void @plain() [%t]; %l = LOOP [%t]; ret void"
    file = load(
        f"{TOKEN_DECLARATIONS} declare void @plain(); define void @f() convergent {{; {body}; }}"
    )
    functions(file)["plain"].attributes.add("convergent")
    assert "may not follow" in refusal(file, 22)


def test_undoing_a_passes_edit_is_checked_against_the_body_that_it_left():
    file = load(TOKENS, 19)
    run_passes(file, "drop-convergent")
    llvm.verify(file.to_bytes(), 19)
    functions(file)["idle"].attributes.add("convergent")
    assert "@idle" in refusal(file, 19)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "elementtype",
            'define void @f(ptr %p) {; call void asm "", "=*m"(ptr elementtype(i8) %p)',
        ),
        (
            "swifterror",
            "define void @f() {; %e = alloca swifterror ptr; call void @g(ptr swifterror %e)",
        ),
        (
            "align",
            "define void @f(ptr %p) {; call void @llvm.memset.element.unordered.atomic.p0.i32"
            "(ptr align 4 %p, i8 0, i32 4, i32 4)",
        ),
    ],
)
def test_what_a_body_needs_cannot_be_removed(name, text):
    file = load(f"declare void @g(ptr swifterror); {text}; ret void; }}")
    llvm.verify(file.data, 22)
    remove_everywhere(file, name)
    assert name in refusal(file, 22)


def test_what_a_body_forbids_cannot_be_added():
    text = "define void @f(ptr %p) {; musttail call void %p(ptr %p); ret void; }"
    for slot, name in ((None, "naked"), (0, "inreg"), (0, "swifterror")):
        file = load(text)
        function = functions(file)["f"]
        (function if slot is None else function.params[slot]).attributes.add(name)
        assert name in refusal(file, 22)


def test_a_variable_is_checked():
    file = load("@v = global i8 0")
    file.modules[0].variables["v"].attributes.add("nest")
    assert refusal(file).startswith("@v: nest")


FAULTY = (
    TOKEN_DECLARATIONS
    + """
    declare void @sink(i8 signext) optnone convergent
    declare void @other(i8)
    define void @inner(i8 %n) alwaysinline convergent {
      %dynamic = alloca i8, i8 %n; call void @sink(i8 1); ret void
    }
    define void @outer(i8 %n) convergent {
      call void @inner(i8 %n); call void @other(i8 1); ret void
    }
    define void @mixed() convergent {
      %unused = add i8 1, 2
      %t = ENTRY; call void @sink(i8 1); call void @sink(i8 signext 1) [%t]; ret void
    }"""
)


@pytest.mark.parametrize("passes", [(), ("dce",), ("inline", "dce")])
def test_only_new_faults_are_refused(passes):
    file = load(FAULTY)
    sink, other = functions(file)["sink"], functions(file)["other"]
    sink.params[0].attributes.add("inreg")
    for call in file.modules[0].calls():
        if call.callee is sink:
            call.params[0].attributes.add("inreg")
    run_passes(file, *passes)
    assert "inreg" in llvm.disassemble(file.to_bytes(), 22)
    other.params[0].attributes.add("signext")
    assert refusal(file).startswith("@outer: the call to @other")


def test_a_fault_in_one_call_does_not_excuse_the_same_in_another():
    body = "call void @g(i8 1); call void @g(i8 signext 1); ret void"
    file = load(f"declare void @g(i8 signext); define void @f() {{; {body}; }}")
    functions(file)["f"].calls[1].params[0].attributes.clear()
    assert "instruction 1" in refusal(file)


def test_an_opaque_body_stops_only_the_edits_that_depend_on_it():
    caller = "define void @f() {; call void @g(i8 signext 1); ret void; }"
    data = with_unknown_record(load(f"declare void @g(i8 signext) nounwind; {caller}").data, "f")
    file = bcpy.load(data)
    functions(file)["f"].attributes.add("cold")
    functions(file)["g"].attributes.add("convergent")
    remove_everywhere(file, "nounwind")
    remove_everywhere(file, "signext")
    assert file.to_bytes() != data
    for change in (
        lambda each: each["g"].params[0].attributes.clear(),
        lambda each: each["f"].attributes.add("naked"),
    ):
        file = bcpy.load(data)
        change(functions(file))
        assert "opaque" in refusal(file)


def test_an_approval_does_not_outlast_the_next_edit():
    file = load("declare void @f() noinline")
    function = functions(file)["f"]
    function.attributes.add("optnone")
    refuse_new_faults(file.modules[0])
    remove_everywhere(file, "noinline")
    assert refusal(file) == refusal(file)


def test_a_harmless_edit_scans_no_body_and_imports_no_body_code():
    script = """if True:
        import sys, bcpy
        file = bcpy.load(sys.stdin.buffer.read())
        for function in file.modules[0].function_list:
            function.attributes.add("cold")
        assert file.to_bytes() != file.data
        print(*sys.modules)"""
    data = corpus.case("leaf-with-token.ll")
    loaded = subprocess.check_output([sys.executable, "-c", script], input=data).split()
    assert b"bcpy.analysis.guard" in loaded
    assert {b"bcpy.ir.scanner", b"bcpy.ir.body", b"bcpy.analysis.checks.new_faults"}.isdisjoint(
        loaded
    )


STATEPOINT = """
declare void @g();declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
define void @f() gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
    i64 0, i32 0, ptr elementtype(void ()) @g, i32 0, i32 0, i32 0, i32 0)
  ret void
}"""
CHAIN = """
declare void @llvm.amdgcn.cs.chain.p0.i64.i32.i32(ptr, i64, i32, i32, i32, ...)
define amdgpu_cs_chain void @f(ptr %p) {
  call void (ptr, i64, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i64.i32.i32(
    ptr %p, i64 -1, i32 inreg 1, i32 2, i32 0)
  unreachable
}"""


@pytest.mark.parametrize(
    ("text", "parameter", "attribute"),
    [
        (STATEPOINT, None, "memory(read)"),
        (STATEPOINT, None, "memory(argmem: readwrite)"),
        (STATEPOINT, None, "preallocated(i32)"),
        (CHAIN, 3, "inreg"),
    ],
    ids=["reading", "argmem", "preallocated", "inreg"],
)
def test_what_an_intrinsic_bans_on_its_calls_is_refused(text, parameter, attribute):
    file = load(text)
    llvm.verify(file.data, 22)
    (call,) = functions(file)["f"].calls
    (call if parameter is None else call.params[parameter]).attributes.add(attribute)
    assert attribute.partition("(")[0] in refusal(file, 22)


@pytest.mark.parametrize("kind", ["byval", "byref", "inalloca", "preallocated"])
def test_an_argument_in_memory_must_stay_below_four_gigabytes(kind):
    file = load("declare void @f(ptr)")
    attributes = functions(file)["f"].params[0].attributes
    attributes.add(f"{kind}([{(1 << 29) - 1} x {{ float, <2 x i16> }}])")
    llvm.verify(file.to_bytes(), 22)
    attributes.add(f"{kind}([{1 << 29} x {{ float, <2 x i16> }}])")
    assert "4 GB" in refusal(file, 22)


@pytest.mark.parametrize("layout", ["", "e-p:32:32-p3:16:16-i64:64-v96:32-f80:32-a:64", "i128:128"])
@pytest.mark.parametrize(
    "element",
    [
        *("{ i8, i64 }", "<{ i8, i64 }>", "{ i8, ptr, i8 }", "ptr addrspace(3)", "<3 x float>"),
        *("x86_fp80", "i24", "{ i8, i128 }", "{ i8, [3 x i1], <5 x i1> }", "{ i8 }", "<2 x ptr>"),
    ],
)
def test_padding_counts_towards_the_four_gigabytes(layout, element):
    file = load(f'target datalayout = "{layout}";declare void @f(ptr)')
    module = file.modules[0]
    size = Sizes(module, 22).of(module.type_syntax.id_of(element)).bytes
    attributes = functions(file)["f"].params[0].attributes
    count = -(-(1 << 32) // size)
    attributes.add(f"byval([{count - 1} x {element}])")
    llvm.verify(file.to_bytes(), 22)
    attributes.add(f"byval([{count} x {element}])")
    assert "4 GB" in refusal(file, 22)


@pytest.mark.parametrize("release", [16, 19, 20, 22])
@pytest.mark.parametrize("kind", ["byval", "byref"])
@pytest.mark.parametrize(
    "held",
    [
        *('target("unknown")', 'target("spirv.Image")', 'target("spirv.Padding", 4)'),
        *('target("dx.Buffer")', '{ i8, target("amdgcn.named.barrier", 0) }'),
        *('{ i8, target("aarch64.svcount") }', "{ i8, <vscale x 1 x i8> }"),
        "{ <vscale x 1 x i8>, <vscale x 1 x i8> }",
    ],
)
def test_only_the_types_that_llvm_allows_are_passed_in_memory(release, kind, held):
    file = load(f"declare void @f(ptr);declare void @g(ptr sret({held}))", release)
    functions(file)["f"].params[0].attributes.add(f"{kind}({held})")
    functions(file)["g"].params[0].attributes.clear()
    if llvm.accepts(file.to_bytes(validate=False), release):
        assert file.to_bytes() == file.to_bytes(validate=False)
    else:
        assert kind in refusal(file)


REGISTERS = """
declare void @llvm.amdgcn.init.exec.from.input(i32, i32 immarg)
declare i32 @llvm.amdgcn.set.inactive.chain.arg.i32(i32, i32)
declare void @llvm.amdgcn.call.whole.wave.isVoid.p0(ptr, ...)
declare amdgpu_gfx_whole_wave void @wave(i1, i32 inreg, i32)
define amdgpu_cs_chain void @f(i32 inreg %scalar, i32 %vector) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %scalar, i32 0)
  call i32 @llvm.amdgcn.set.inactive.chain.arg.i32(i32 0, i32 %vector)
  call void (ptr, ...) @llvm.amdgcn.call.whole.wave.isVoid.p0(ptr @wave, i32 inreg 1, i32 2)
  ret void
}"""


@pytest.mark.parametrize(
    ("owner", "parameter"), [("f", 0), ("f", 1), ("wave", 1), ("wave", 2), (1, 1), (2, 1), (2, 2)]
)
def test_inreg_stays_as_an_amdgpu_intrinsic_needs_it(owner, parameter):
    file = load(REGISTERS)
    llvm.verify(file.data, 22)
    assert "invalid" not in {each.category for each in bcpy.check(file.modules[0])}
    named = functions(file)
    target = named[owner] if isinstance(owner, str) else named["f"].calls[owner]
    target.params[parameter].attributes ^= {"inreg"}
    assert "inreg" in refusal(file, 22)


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_void_call_with_an_attached_call_stays_noreturn(everywhere):
    file = load(
        "declare void @stop() noreturn;declare ptr @objc_retainAutoreleasedReturnValue(ptr);"
        "define void @f() {;call void @stop() "
        '[ "clang.arc.attachedcall"(ptr @objc_retainAutoreleasedReturnValue) ];unreachable;}'
    )
    llvm.verify(file.data, 22)
    if everywhere:
        remove_everywhere(file, "noreturn")
    else:
        functions(file)["stop"].attributes.remove("noreturn")
    assert "noreturn" in refusal(file, 22)


@pytest.mark.parametrize("features", ["avx", "+avx,", "+avx,,-sse", "+avx,sse"])
def test_each_target_feature_needs_its_sign_from_llvm_22(features):
    old, new = (load("define void @f() { ret void }", release) for release in (21, 22))
    for file in (old, new):
        functions(file)["f"].attributes.add(f"target-features={features}")
    llvm.verify(old.to_bytes(), 21)
    assert "+ or -" in refusal(new, 22)


def test_a_whole_wave_functions_mask_cannot_be_inreg():
    file = load("define amdgpu_gfx_whole_wave void @f(i1 %mask) { ret void }")
    functions(file)["f"].params[0].attributes.add("inreg")
    assert "inreg" in refusal(file, 22)
