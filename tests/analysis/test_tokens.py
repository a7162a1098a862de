import bcpy
from bcpy.analysis import tokens
from tests.support import corpus, llvm
from tests.support.passes import TOKEN_DECLARATIONS


def test_a_shaders_calls_lead_to_their_tokens():
    module = bcpy.load(corpus.case("wave.hlsl")).modules[0]
    calls = [each for each in module.functions["_Z5totalj"].body.instructions() if each.site]
    entry, heart = calls[:2]
    assert [tokens.token_kind(each.site) for each in calls] == [
        tokens.ENTRY,
        tokens.LOOP,
        None,
        None,
    ]
    assert [tokens.token_of(each) for each in calls] == [None, entry, heart, heart]
    assert tokens.module_uses_tokens(module)


def test_declaring_the_intrinsics_is_not_using_them():
    source = TOKEN_DECLARATIONS + "define void @f() { ret void }"
    assert not tokens.module_uses_tokens(bcpy.load(llvm.assemble(source, 22)).modules[0])


def test_no_body_is_scanned_where_no_token_intrinsic_is_declared():
    module = bcpy.load(corpus.case("unmarked-wrapper.ll")).modules[0]
    assert not tokens.module_uses_tokens(module)
    assert not module.has_scanned_bodies
