import re

import pytest

import bcpy
from bcpy.transforms.passes import Log, dce
from tests.support import corpus, llvm
from tests.support.passes import TOKEN_DECLARATIONS, apply, checked, instruction_count

DECLARATIONS = """
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @reads(ptr) memory(read) nounwind willreturn
declare i32 @writes(ptr) memory(argmem: write) nounwind willreturn
declare i32 @throws(i32) memory(none) willreturn
declare i32 @spins(i32) memory(none) nounwind
declare void @idle() memory(none) nounwind willreturn
declare i32 @bare(i32)
declare i32 @personality(...)
define weak i32 @replaceable(i32 %x) { ret i32 %x }
@alias = alias i32 (i32), ptr @replaceable
"""
PURE = "memory(none) nounwind willreturn"


def function(code, attributes=""):
    return f"{DECLARATIONS}define void @f(i32 %x, ptr %p) {attributes} {{\n{code}\nret void\n}}"


@pytest.mark.parametrize(
    "code",
    [
        "%a = add i32 %x, 7\n%b = mul i32 %a, %a\n%c = sdiv i32 %b, %x",
        "%a = load i32, ptr %p",
        "%a = load atomic i32, ptr %p unordered, align 4",
        "%a = alloca i32, i32 %x\n%b = getelementptr i32, ptr %a, i32 1",
        "%a = alloca inalloca i32",
        "%a = alloca swifterror ptr\n%b = load ptr, ptr %a",
        "%a = call i32 @pure(i32 %x)\n%b = call i32 @pure(i32 %a)",
        "%a = call i32 @reads(ptr %p)",
        "call void @idle()",
        "%a = call i32 @spins(i32 %x) willreturn",
        f"%a = call i32 %p(i32 %x) {PURE}",
        f'%a = call i32 asm "", "=r"() {PURE}',
        "%a = call i32 @llvm.ctpop.i32(i32 %x)",
    ],
)
def test_unused_code_without_side_effects_goes(code):
    outcome = checked(function(code), "dce")
    assert outcome.body("f").strip() == "ret void"
    assert outcome.log.counts == {"instructions removed": code.count("\n") + 1}


@pytest.mark.parametrize(
    "code",
    [
        "%a = load volatile i32, ptr %p",
        "%a = load atomic i32, ptr %p monotonic, align 4",
        "%a = load atomic volatile i32, ptr %p unordered, align 4",
        "%a = atomicrmw add ptr %p, i32 0 monotonic",
        "%a = cmpxchg ptr %p, i32 0, i32 0 monotonic monotonic",
        "%a = va_arg ptr %p, i32",
        "%a = add i32 %x, 1\nstore i32 %a, ptr %p",
        '%a = add i32 %x, 1\ncall i32 @bare(i32 0) [ "deopt"(i32 %a) ]',
        "%a = icmp eq i32 %x, 0\ncall void @llvm.assume(i1 %a)",
        "%a = alloca i32\ncall void @llvm.lifetime.start.p0(ptr %a)",
        "call void @llvm.sideeffect()",
        "call void @llvm.pseudoprobe(i64 1, i64 1, i32 0, i64 -1)",
        "call void (...) @llvm.fake.use(i32 %x)",
        "call void @llvm.experimental.noalias.scope.decl(metadata !{!0})",
        "call float @llvm.experimental.constrained.sqrt.f32(float 2.0, "
        'metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp',
        "br label %l\nl:\n%a = phi i32 [0, %0], [%b, %l]\n%b = add i32 %a, 1\n"
        "br i1 poison, label %l, label %e\ne:",
    ],
)
def test_code_with_side_effects_or_uses_stays(code):
    data = llvm.assemble(function(code) + "\n!0 = distinct !{!0, !1}\n!1 = distinct !{!1}", 22)
    assert apply(data, "dce")[0] == data


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("call i32 @writes(ptr %p)", "@writes: it may write memory"),
        ("call i32 @throws(i32 %x)", "@throws: it lacks nounwind"),
        ("call i32 @spins(i32 %x)", "@spins: it lacks willreturn"),
        ('call i32 @pure(i32 %x) [ "unknown"() ]', "@pure: it may write memory"),
        ("call i64 @pure(i32 %x)", "@pure: it may write memory and lacks nounwind"),
        ("call i32 @alias(i32 %x)", "@replaceable: it may write memory"),
        ("call i32 @replaceable(i32 %x)", "@replaceable: it may write memory"),
        ("call i32 %p()", "a function pointer: it may write memory"),
        (f'call i32 asm sideeffect "", "=r"() {PURE}', "inline assembly: it is marked sideeffect"),
        (f"musttail call void @f(i32 %x, ptr %p) {PURE}", "@f: it is musttail"),
        (
            "invoke i32 @pure(i32 %x) to label %ok unwind label %pad\n"
            "pad:\nlandingpad i32 cleanup\nunreachable\nok:",
            "@pure: the invoke ends its block",
        ),
    ],
)
def test_an_unused_call_stays_with_a_reason(code, reason):
    data = llvm.assemble(function(code, "personality ptr @personality"), 22)
    outcome = checked(data, "dce")
    assert outcome.data == data
    assert f"kept an unused call to {reason}" in outcome.notes("f")


def test_pads_stay_while_the_code_in_their_funclets_goes():
    code = """
        invoke i32 @bare(i32 %x) to label %ok unwind label %pad
        pad:
        %c = cleanuppad within none []
        %a = add i32 %x, 1
        unreachable
        ok:"""
    body = checked(function(code, "personality ptr @personality"), "dce").body("f")
    assert "cleanuppad" in body
    assert "add" not in body


def test_optnone_functions_are_left_as_opt_leaves_them():
    outcome = checked(function("%a = add i32 %x, 1", "noinline optnone"), "dce")
    assert "add" in outcome.body("f")
    assert "optnone" in outcome.notes("f")


def test_the_memory_words_of_older_releases_count():
    source = """
        declare i32 @reads() readonly nounwind willreturn
        declare i32 @writes() argmemonly nounwind willreturn
        define void @f() { call i32 @reads() call i32 @writes() ret void }"""
    assert re.findall(r"@\w+", checked(source, "dce", 14).body("f")) == ["@writes"]


@pytest.mark.parametrize("release", [19, 22])
def test_a_dead_call_takes_its_chain_of_tokens_along(release):
    source = f"""{TOKEN_DECLARATIONS}
        declare i32 @wave() convergent {PURE}
        define void @f(i1 %c) convergent {{
          %entry = ENTRY
          %anchor = ANCHOR
          br label %l
        l:
          %heart = LOOP [%entry]
          %sum = call i32 @wave() [%heart]
          br i1 %c, label %l, label %e
        e:
          ret void
        }}"""
    assert "call" not in checked(source, "dce", release).body("f")


def test_an_intrinsic_is_judged_by_llvms_facts_and_not_its_stored_attributes():
    file = bcpy.load(corpus.case("dead-loads.ll"))
    for name, declaration in file.modules[0].functions.items():
        if name.startswith("llvm."):
            declaration.attributes.add("willreturn")
    assert "ldu" in checked(file.to_bytes(), "dce", 19).body("fetch")


@pytest.mark.parametrize("code", ["call i32 @bare(i32 %x)", "%a = add i32 %x, 1"])
def test_plain_bodies_are_not_opened(monkeypatch, code):
    module = bcpy.load(llvm.assemble(function(code), 22)).modules[0]
    opened = []
    monkeypatch.setattr(module.bodies, "open", opened.append)
    dce.run(module, Log(is_verbose=True))
    assert not opened


def test_a_long_dead_chain_across_many_blocks_goes():
    steps = (f"%v{i + 1} = add i32 %v{i}, 1\nbr label %b{i}\nb{i}:\n" for i in range(5000))
    source = f"define void @f(i32 %v0) {{\n{''.join(steps)}ret void\n}}"
    assert instruction_count(checked(source, "dce").text) == 5001
