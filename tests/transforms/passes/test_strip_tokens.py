from tests.support import corpus, llvm
from tests.support.passes import TOKEN_DECLARATIONS, checked


def test_no_token_is_left_and_the_operations_stay_convergent():
    outcome = checked(corpus.case("leaf-with-token.ll"), "strip-tokens", 19)
    assert "call token" not in outcome.text
    assert "convergencectrl" not in outcome.text
    assert "; Function Attrs: convergent\ndeclare i32 @wave" in outcome.text
    assert "call i32 @wave" in outcome.body("shader")
    assert outcome.convergent == {"twice", "shader"}


def test_the_loop_tokens_of_a_real_shader_go():
    outcome = checked(corpus.case("wave.hlsl"), "strip-tokens")
    assert "call token" not in outcome.text
    assert outcome.log.counts == {"tokens removed": 4, "token bundles removed": 5}


def test_other_bundles_stay_and_optnone_is_no_obstacle():
    source = f"""{TOKEN_DECLARATIONS}
        declare void @op() convergent
        define void @f() noinline optnone {{
          %t = ANCHOR
          call void @op() [ "deopt"(i32 1), "convergencectrl"(token %t) ]
          ret void
        }}"""
    body = checked(source, "strip-tokens").body("f")
    assert body == '  call void @op() [ "deopt"(i32 1) ]\n  ret void\n'


def test_a_poison_token_that_llvm_rejects_is_stripped():
    source = """
        declare void @op() convergent
        define void @f() convergent {
          call void @op() [ "convergencectrl"(token poison) ]
          ret void
        }"""
    data = llvm.assemble(source, 22, verify=False)
    assert not llvm.accepts(data, 22)
    assert "token" not in checked(data, "strip-tokens").body("f")
