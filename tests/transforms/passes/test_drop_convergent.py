import random

import pytest

from tests.support import corpus, llvm
from tests.support.passes import TOKEN_DECLARATIONS, checked, convergent_definitions, opt

LEAF = "define void @leaf() convergent { ret void }\n"


def caller(call, attributes="convergent"):
    return f"define void @f(ptr %p) {attributes} {{\n{call}\nret void\n}}\n"


def test_a_leaf_loses_its_token_and_its_call_the_bundle():
    outcome = checked(corpus.case("leaf-with-token.ll"), "dce,drop-convergent", 19)
    assert outcome.convergent == {"shader"}
    assert "call" not in outcome.body("twice")
    assert "@twice(i32 %x)\n" in outcome.body("shader")
    assert '@wave(i32 %y) [ "convergencectrl"(token %t) ]' in outcome.body("shader")


def test_only_the_shader_function_without_wave_operations_loses_it():
    outcome = checked(corpus.case("wave.hlsl"), "dce,drop-convergent")
    assert outcome.convergent == {"_Z5totalj", "_Z5shadej"}


def test_recursion_and_marked_calls_do_not_keep_it():
    source = """
        define void @a() convergent { call void @b() convergent ret void }
        define linkonce_odr void @b() convergent { call void @a() convergent ret void }"""
    assert "convergent" not in checked(source, "drop-convergent").text


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (caller("call void %p() convergent"), "convergent call to a function pointer"),
        (caller('call void asm "", ""() convergent'), "convergent call to inline assembly"),
        (caller("call void @llvm.amdgcn.s.barrier()"), "call to @llvm.amdgcn.s.barrier"),
        (caller("", "convergent noinline optnone"), "optnone"),
        ("define weak void @f() convergent { ret void }", "interposable"),
        ("define linkonce void @f() convergent { ret void }", "interposable"),
        (
            "define weak void @g() { ret void }\n" + caller("call void @g() convergent"),
            "convergent call to @g",
        ),
        (
            f"{LEAF}@a = weak alias void (), ptr @leaf\n" + caller("call void @a() convergent"),
            "convergent call to @leaf",
        ),
        (
            "define void @g() { call void @llvm.amdgcn.s.barrier() ret void }\n"
            + caller("call void @g()"),
            "call to @g may reach a convergent operation",
        ),
        (
            "define weak void @g() convergent { ret void }\n@a = alias void (), ptr @g\n"
            + caller("call void @a()"),
            "call to @g may reach a convergent operation",
        ),
    ],
)
def test_it_stays_with_a_reason(source, reason):
    outcome = checked(source, "drop-convergent")
    assert "f" in outcome.convergent
    assert reason in outcome.notes("f")


@pytest.mark.parametrize("call", ["call void %p()", 'call void asm "", ""()', "call i8 @leaf()"])
def test_calls_that_are_not_convergent_do_not_keep_it(call):
    assert not checked(LEAF + caller(call), "drop-convergent").convergent


@pytest.mark.parametrize(("flag", "kept"), [(0, set()), (1, {"leaf"})])
def test_semantic_interposition_keeps_it_on_what_is_not_dso_local(flag, kept):
    source = f"""{LEAF}
        define dso_local void @local() convergent {{ ret void }}
        !llvm.module.flags = !{{!0}}
        !0 = !{{i32 1, !"SemanticInterposition", i32 {flag}}}"""
    assert checked(source, "drop-convergent").convergent == kept


TOKEN_CHAIN = f"""{TOKEN_DECLARATIONS}
@table = global ptr @taken
define internal void @leaf() convergent {{ %t = ENTRY ret void }}
define internal void @taken() convergent {{ ret void }}
define internal void @middle(i1 %c) convergent {{
  %t = ENTRY
  br label %l
l:
  %h = LOOP [%t]
  call void @leaf() convergent [%h]
  br i1 %c, label %l, label %e
e:
  ret void
}}
define void @visible() convergent {{ %t = ENTRY call void @middle(i1 0) [%t] ret void }}
"""


@pytest.mark.parametrize("passes", ["drop-convergent", "dce,drop-convergent"])
def test_up_to_llvm_20_unseen_callers_may_pass_a_token(passes):
    outcome = checked(TOKEN_CHAIN, passes, 19)
    assert outcome.convergent == {"visible", "taken"}
    assert "call token" not in outcome.text
    assert "externally visible" in outcome.notes("visible")
    assert "address taken" in outcome.notes("taken")


def test_a_newer_reader_lets_visible_functions_lose_it():
    assert not checked(TOKEN_CHAIN, "drop-convergent", 19, reader=22).convergent


def test_a_module_stripped_of_tokens_lets_visible_functions_lose_it():
    assert not checked(TOKEN_CHAIN, "strip-tokens,drop-convergent", 19).convergent


def random_module(seed):
    """Its text, and the functions that reach a barrier."""
    choose = random.Random(seed)
    names = [f"f{number}" for number in range(60)]
    calls = {name: choose.sample(names, choose.choice([0, 1, 1, 2])) for name in names}
    reaching = set(choose.sample(names, 4))
    text = "declare void @barrier() convergent\n"
    for name in names:
        linkage = choose.choice(["", "internal", "linkonce_odr", "weak_odr"])
        callees = calls[name] + ["barrier"] * (name in reaching)
        code = "".join(f"call void @{callee}()\n" for callee in callees)
        text += f"define {linkage} void @{name}() convergent {{\n{code}ret void\n}}\n"
        text += f"@use.{name} = global ptr @{name}\n"
    for _ in names:
        reaching |= {name for name in names if reaching.intersection(calls[name])}
    return text, reaching


@pytest.mark.parametrize("seed", range(5))
def test_it_drops_what_function_attrs_does_and_never_above_a_barrier(seed):
    text, reaching = random_module(seed)
    data = llvm.assemble(text, 22)
    kept = checked(data, "drop-convergent").convergent
    assert kept == convergent_definitions(opt(data, "function-attrs")) == reaching
    assert len(kept) < 60


def test_a_long_chain_of_calls_loses_it():
    links = (
        f"define void @f{i}() convergent {{ call void @f{i + 1}() ret void }}\n"
        for i in range(3000)
    )
    assert not checked("".join(links) + "declare void @f3000()", "drop-convergent").convergent
