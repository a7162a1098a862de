import random
import re

import pytest

import bcpy
from tests.support import corpus
from tests.support.passes import TOKEN_DECLARATIONS, checked

WRAPPER = """
declare void @op() convergent
define void @wrapper(i32 %n) { call void @op() ret void }
"""


def controlled(code, declarations=TOKEN_DECLARATIONS, release=22):
    source = f"{declarations}{WRAPPER}define void @f(i1 %c) convergent {{\n{code}\nret void\n}}"
    return checked(source, "propagate-convergent", release)


def wrapper_tokens(outcome):
    return re.findall(r"@wrapper\(i32 \d+\).*token %(\w+)", outcome.body("f"))


def test_wrappers_of_a_barrier_become_convergent():
    outcome = checked(corpus.case("unmarked-wrapper.ll"), "propagate-convergent")
    assert outcome.convergent == {"sync", "step"}
    assert outcome.notes("step") == "added convergent for its call to @sync"


def test_a_bare_declaration_of_a_convergent_intrinsic_counts():
    file = bcpy.load(corpus.case("unmarked-wrapper.ll"))
    file.modules[0].functions["llvm.amdgcn.s.barrier"].attributes.clear()
    assert checked(file.to_bytes(), "propagate-convergent").convergent == {"sync", "step"}


def test_unmarked_inline_assembly_does_not_count():
    assert not checked(corpus.case("asm-barrier.ll"), "propagate-convergent", 19).convergent


def test_a_call_through_an_alias_is_marked_itself():
    source = f"""{WRAPPER}
        @other = alias void (i32), ptr @wrapper
        define void @f() {{ call void @other(i32 0) ret void }}"""
    outcome = checked(source, "propagate-convergent")
    assert outcome.convergent == {"wrapper", "f"}
    assert "@other(i32 0) #0" in outcome.body("f")
    assert "attributes #0 = { convergent }" in outcome.text


def test_a_long_chain_of_calls_gains_it():
    links = (f"define void @f{i}() {{ call void @f{i + 1}() ret void }}\n" for i in range(3000))
    source = "".join(links) + "declare void @f3000() convergent"
    assert len(checked(source, "propagate-convergent").convergent) == 3000


@pytest.mark.parametrize("release", [19, 22])
def test_a_call_gets_the_token_of_the_region_or_loop_around_it(release):
    code = """
          call void @wrapper(i32 0)
          %entry = ENTRY
          %anchor = ANCHOR
          call void @wrapper(i32 1)
          call void @op() [%anchor]
          br label %loop
        loop:
          call void @wrapper(i32 2)
          %heart = LOOP [%entry]
          br i1 %c, label %break, label %latch
        latch:
          br i1 %c, label %loop, label %end
        break:
          call void @wrapper(i32 3)
          call void @op() [%heart]
          br label %end
        end:
          call void @wrapper(i32 4)"""
    outcome = controlled(code, release=release)
    assert wrapper_tokens(outcome) == ["entry", "anchor", "heart", "heart", "entry"]
    assert not outcome.log.warnings


NESTED_LOOPS = """
      %anchor = ANCHOR
      br label %outer
    outer:
      br label %inner
    inner:
      %i = phi i32 [0, %outer], [1, %inner]
      call void @wrapper(i32 0)
      br i1 %c, label %inner, label %latch
    latch:
      br i1 %c, label %outer, label %end
    end:"""


def test_missing_hearts_and_the_entry_token_are_made():
    body = controlled(NESTED_LOOPS).body("f")
    assert re.findall(r"convergence\.(\w+)", body) == ["entry", "anchor", "loop", "loop"]


def test_tokens_are_stripped_with_a_warning_where_no_heart_can_be_made():
    outcome = controlled(NESTED_LOOPS, "declare token @llvm.experimental.convergence.anchor()")
    assert "token" not in outcome.body("f")
    assert "does not declare llvm.experimental.convergence.loop" in outcome.log.warnings[0].message


@pytest.mark.parametrize("release", [17, 18])
def test_a_heart_follows_a_landing_pad_except_in_llvm_17(release):
    source = f"""{TOKEN_DECLARATIONS}{WRAPPER}
        declare void @throw()
        define void @f() convergent personality ptr @throw {{
          %entry = ENTRY
          invoke void @throw() to label %end unwind label %pad
        pad:
          landingpad i32 cleanup
          call void @wrapper(i32 0)
          invoke void @throw() to label %end unwind label %pad
        end:
          ret void
        }}"""
    outcome = checked(source, "propagate-convergent", release)
    assert len(wrapper_tokens(outcome)) == (release != 17)
    assert bool(outcome.log.warnings) == (release == 17)


def test_an_irreducible_cycle_has_no_place_for_a_heart():
    code = """
          %entry = ENTRY
          br i1 %c, label %a, label %b
        a:
          call void @wrapper(i32 0)
          br label %b
        b:
          br i1 %c, label %a, label %end
        end:"""
    assert "no place for a heart" in controlled(code).log.warnings[0].message


def random_region(choose, tokens, names, depth):
    """Structured code in which `tokens` may be used, the innermost last."""
    code = ""
    for _ in range(choose.randint(1, 3)):
        kind = choose.choice(
            ["op", "wrapper", *["if", "loop", "heartless", "anchor"] * (depth > 0)]
        )
        name = f"n{next(names)}"
        if kind == "wrapper" or not (tokens or kind in ("anchor", "heartless")):
            code += "call void @wrapper(i32 0)\n"
        elif kind == "op":
            code += f"call void @op() [%{tokens[-1]}]\n"
        elif kind == "anchor":
            code += f"%{name} = ANCHOR\n{random_region(choose, [name], names, depth - 1)}"
        elif kind == "if":
            code += f"br i1 %c, label %{name}, label %{name}.end\n{name}:\n"
            code += f"{random_region(choose, tokens, names, depth - 1)}br label %{name}.end\n"
            code += f"{name}.end:\n"
        else:
            inner = [name] * (kind == "loop")
            code += f"br label %{name}.head\n{name}.head:\n"
            code += f"%{name} = LOOP [%{tokens[-1]}]\n" if inner else ""
            code += random_region(choose, inner, names, depth - 1)
            code += f"br i1 %c, label %{name}.head, label %{name}.end\n{name}.end:\n"
            code += random_region(choose, inner, names, 0)
    return code


@pytest.mark.parametrize("release", [17, 19, 22])
def test_random_token_programs_keep_their_tokens_and_verify(release):
    choose, names = random.Random(release), iter(range(10**6))
    source = TOKEN_DECLARATIONS + WRAPPER
    for number in range(100):
        code = random_region(choose, ["entry"], names, 3)
        source += (
            f"define void @f{number}(i1 %c) convergent {{\n%entry = ENTRY\n{code}ret void\n}}\n"
        )
    for passes in ("propagate-convergent", "propagate-convergent,dce,drop-convergent"):
        outcome = checked(source, passes, release)
        assert outcome.log.counts["calls given a token"] == source.count("call void @wrapper")
        assert not outcome.log.warnings
