import re

import pytest

from tests.support import corpus
from tests.support.passes import TOKEN_DECLARATIONS, bodies, checked
from tests.transforms.inlining.support import called

ENTRY, ANCHOR, LOOP = (f"llvm.experimental.convergence.{x}" for x in ("entry", "anchor", "loop"))
PRELUDE = TOKEN_DECLARATIONS + "declare void @wave() convergent\n"
CONTROLLED_CALLER = """
define void @f(i1 %c) convergent {
  %t = ENTRY
  call void @wave() [%t]
  call void @callee(i1 %c) [%t]
  ret void
}
"""
ANCHORED = """
define void @callee() convergent alwaysinline {
  %a = ANCHOR
  call void @wave() [%a]
  ret void
}
"""


def test_a_late_entry_token_is_replaced_by_the_calls():
    outcome = checked(corpus.case("late-entry-token.ll"), "inline")
    assert called(outcome.body("controlled")) == [ENTRY, "wave"]
    assert '[ "convergencectrl"(token %t) ]' in outcome.body("controlled")
    assert called(outcome.body("uncontrolled")) == ["helper"]
    assert "has no token" in outcome.notes("uncontrolled")


def test_a_shader_is_left_calling_only_intrinsics():
    (shade,) = (
        body
        for name, body in bodies(checked(corpus.case("wave.hlsl"), "inline").text).items()
        if "shade" in name
    )
    assert called(shade) == [ENTRY, LOOP, "llvm.spv.wave.reduce.sum.i32"]


@pytest.mark.parametrize("release", [19, 22])
def test_a_callers_tokens_stay_in_their_blocks(release):
    source = """
    define void @branchy(i1 %c) alwaysinline {
      %a = ANCHOR
      br i1 %c, label %yes, label %no
    yes:
      ret void
    no:
      ret void
    }
    define void @f(i1 %c) convergent {
      call void @branchy(i1 %c)
      %t = ENTRY
      br label %loop
    loop:
      call void @branchy(i1 %c)
      %heart = LOOP [%t]
      call void @wave() [%heart]
      br i1 %c, label %loop, label %done
    done:
      ret void
    }
    """
    body = checked(PRELUDE + source, "inline", release).body("f")
    assert called(body) == [ENTRY, ANCHOR, LOOP, ANCHOR, "wave"]


def test_an_uncontrolled_callee_gets_the_calls_token_and_a_heart_for_each_loop():
    source = """
    declare token @llvm.experimental.convergence.entry()
    declare void @wave() convergent
    define void @callee(i1 %c) convergent alwaysinline {
      br label %outer
    outer:
      br label %inner
    inner:
      call void @wave()
      br i1 %c, label %inner, label %latch
    latch:
      br i1 %c, label %outer, label %idle
    idle:
      br i1 %c, label %idle, label %done
    done:
      call void @wave()
      ret void
    }
    """
    body = checked(source + CONTROLLED_CALLER, "inline").body("f")
    outer, inner = re.findall(rf"(%\d+) = call token @{LOOP}", body)
    assert re.findall(r"\(token (%\w+)\)", body) == ["%t", "%t", outer, inner, "%t"]


def test_an_uncontrolled_operation_in_an_irreducible_cycle_keeps_the_call():
    source = """
    define void @callee(i1 %c) convergent alwaysinline {
      br i1 %c, label %a, label %b
    a:
      call void @wave()
      br label %b
    b:
      br label %a
    }
    """
    assert "irreducible" in checked(PRELUDE + source + CONTROLLED_CALLER, "inline").notes("f")


@pytest.mark.parametrize("release", [17, 18])
def test_a_loop_headed_by_a_landing_pad_keeps_the_call_in_llvm_17(release):
    source = """
    declare void @throw()
    define void @callee(i1 %c) convergent alwaysinline personality ptr @throw {
      invoke void @throw() to label %end unwind label %pad
    pad:
      landingpad i32 cleanup
      call void @wave()
      invoke void @throw() to label %end unwind label %pad
    end:
      ret void
    }
    """
    outcome = checked(PRELUDE + source + CONTROLLED_CALLER, "inline", release)
    assert ("no place for a heart" in outcome.notes("f")) == (release == 17)
    assert (LOOP in outcome.body("f")) == (release == 18)


def test_an_unmarked_wrapper_stays_out_of_a_controlled_caller():
    source = """
    define void @callee() alwaysinline {
      call void @wave()
      ret void
    }
    define void @f() convergent {
      %t = ENTRY
      call void @callee()
      ret void
    }
    """
    assert "has no token" in checked(PRELUDE + source, "inline").notes("f")


@pytest.mark.parametrize(
    ("other", "expected"),
    [("callee", [ANCHOR, "wave", ANCHOR, "wave"]), ("wave", ["callee", "wave"])],
)
def test_anchors_enter_an_uncontrolled_caller_only_if_nothing_uncontrolled_remains(other, expected):
    caller = f"""
    define void @f() convergent {{
      call void @callee()
      call void @{other}()
      ret void
    }}
    """
    assert called(checked(PRELUDE + ANCHORED + caller, "inline").body("f")) == expected
