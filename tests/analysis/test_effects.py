import pytest

import bcpy
from bcpy.analysis.effects import CallEffects
from tests.support import llvm
from tests.support.passes import TOKEN_DECLARATIONS, spelt_out

CALLS = """
define void @op() convergent { ret void }
@alias = alias void (), ptr @op
declare void @plain()
define void @f(ptr %p) convergent {
  %t = ENTRY
  CALL
  ret void
}"""


def load(text, release=22):
    return bcpy.load(llvm.assemble(spelt_out(text), release, verify=False)).modules[0]


def held(facts):
    names = ("is_convergent", "may_write", "is_nounwind", "will_return")
    return frozenset(name for name in names if getattr(facts, name))


@pytest.mark.parametrize(
    "call",
    [
        *("void @op()", "i32 @op()", "void @alias()", "void @alias() convergent"),
        *("void @plain()", "void @plain() convergent", "void %p()", "void %p() convergent"),
        *("void @llvm.amdgcn.s.barrier()", 'void asm sideeffect "", ""()'),
    ],
)
def test_a_call_is_convergent_exactly_where_llvm_demands_a_token(call):
    module = load(TOKEN_DECLARATIONS + CALLS.replace("CALL", f"call {call}"))
    is_mixed = not llvm.accepts(bytes(module.reader.data), 22)
    assert CallEffects(module).is_convergent(module.functions["f"].calls[1]) == is_mixed


def test_a_calls_attributes_combine_with_its_callees_and_follow_edits():
    module = load(
        "declare void @g() nounwind define void @f() { call void @g() willreturn ret void }"
    )
    effects, (call,) = CallEffects(module), module.calls()
    assert held(effects.of_call(call)) == {"may_write", "is_nounwind", "will_return"}
    assert effects.has_side_effects(call)
    module.functions["g"].attributes.add("memory(read)")
    assert not effects.has_side_effects(call)


@pytest.mark.parametrize("release", [17, 18])
def test_token_intrinsics_are_known_in_releases_between_the_tables(release):
    module = load(TOKEN_DECLARATIONS)
    facts = {held(CallEffects(module, release).of_function(f)) for f in module.function_list}
    assert facts == {frozenset({"is_convergent", "is_nounwind", "will_return"})}
