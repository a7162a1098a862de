import pytest

import bcpy
from bcpy import limits
from bcpy.errors import RefusedError
from bcpy.transforms.passes import Log
from bcpy.transforms.passes.inline import run
from tests.support import llvm
from tests.support.passes import apply, checked, instruction_count
from tests.transforms.inlining.support import called

CHOOSE = """
define i32 @choose(i32 %x) alwaysinline {
  %low = icmp slt i32 %x, 3
  br i1 %low, label %left, label %right
left:
  ret i32 7
right:
  ret i32 %x
}
"""


def status(data, release=22):
    return llvm.run("lli", release, input=data).returncode


def chain(length, body):
    """Each function runs `body`, in which `@next` is the one after it."""
    text = f"define i32 @f{length}(i32 %x) alwaysinline {{\n ret i32 %x\n}}\n"
    for n in range(length):
        text += f"define i32 @f{n}(i32 %x) alwaysinline {{\n{body}\n}}\n".replace(
            "next", f"f{n + 1}"
        )
    return llvm.assemble(text, 22)


@pytest.mark.parametrize("release", [8, 14, 22])
def test_a_loop_of_one_block_keeps_its_phis_when_the_block_is_split(release):
    main = """
    define i32 @main() {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %sum = phi i32 [0, %entry], [%added, %loop]
      %value = call i32 @choose(i32 %i)
      %added = add i32 %sum, %value
      %next = add i32 %i, 1
      switch i32 %next, label %loop [i32 6, label %done  i32 9, label %done]
    done:
      %result = phi i32 [%added, %loop], [%added, %loop]
      ret i32 %result
    }
    """
    outcome = checked(CHOOSE + main, "inline", release)
    assert called(outcome.body("main")) == []
    assert status(outcome.data, release) == 7 * 3 + 3 + 4 + 5


def test_what_follows_a_callee_that_never_returns_is_unreachable():
    source = """
    declare void @abort()
    define i32 @stop() alwaysinline {
      call void @abort()
      unreachable
    }
    define i32 @f() {
      %r = call i32 @stop()
      ret i32 %r
    }
    """
    body = checked(source, "inline").body("f")
    assert called(body) == ["abort"]
    assert "No predecessors!\n  ret i32 poison" in body


def test_calls_that_feed_each_other_in_unreachable_code_give_poison():
    source = """
    define i32 @same(i32 %x) alwaysinline { ret i32 %x }
    define i32 @f() {
      ret i32 0
    dead:
      %a = call i32 @same(i32 %b)
      %b = call i32 @same(i32 %a)
      ret i32 %b
    }
    """
    assert "ret i32 poison" in checked(source, "inline").body("f")


def test_a_call_may_ask_for_inlining_or_forbid_it():
    source = """
    define i32 @plain() { ret i32 1 }
    define i32 @marked() alwaysinline { ret i32 2 }
    define i32 @f() {
      %a = call i32 @plain() alwaysinline
      %b = call i32 @marked() noinline
      ret i32 %a
    }
    """
    body = checked(source, "inline").body("f")
    assert called(body) == ["marked"]
    assert "ret i32 1" in body


def test_a_call_that_inlining_makes_direct_is_inlined_too():
    source = """
    define i32 @main() {
      %r = call i32 @apply(ptr @again, ptr @choose)
      ret i32 %r
    }
    define i32 @apply(ptr %f, ptr %g) alwaysinline {
      %r = call i32 %f(ptr %g)
      ret i32 %r
    }
    define i32 @again(ptr %g) alwaysinline {
      %r = call i32 %g(i32 1)
      ret i32 %r
    }
    """
    outcome = checked(CHOOSE + source, "inline")
    assert called(outcome.body("main")) == []
    assert status(outcome.data) == 7


def test_a_function_that_is_passed_itself_is_recursive():
    source = """
    declare void @work()
    define void @again(ptr %f) alwaysinline {
      call void @work()
      call void %f(ptr %f)
      ret void
    }
    define void @f() {
      call void @again(ptr @again)
      ret void
    }
    """
    outcome = checked(source, "inline")
    assert called(outcome.body("f")) == ["again"]
    assert "recursive" in outcome.notes("f")


@pytest.mark.parametrize(
    ("marker", "kept"), [("tail", ["tail", "notail"]), ("", ["notail"]), ("notail", ["notail"])]
)
def test_a_tail_marker_stays_only_through_a_tail_call(marker, kept):
    source = f"""
    declare void @use(ptr)
    define void @callee(ptr %p) alwaysinline {{
      tail call void @use(ptr %p)
      notail call void @use(ptr %p)
      ret void
    }}
    define void @f(ptr %p) {{
      {marker} call void @callee(ptr %p)
      ret void
    }}
    """
    assert [word for word in checked(source, "inline").body("f").split() if "tail" in word] == kept


def test_a_deopt_bundle_goes_before_those_of_the_inlined_calls():
    source = """
    declare void @use()
    define void @callee(i32 %x) alwaysinline {
      call void @use() [ "deopt"(i32 %x, i32 2), "other"(i32 3) ]
      ret void
    }
    define void @f(i32 %y) {
      call void @callee(i32 9) [ "deopt"(i32 %y) ]
      ret void
    }
    """
    body = checked(source, "inline").body("f")
    assert '@use() [ "deopt"(i32 %y, i32 9, i32 2), "other"(i32 3) ]' in body


def test_a_chain_of_wrappers_leaves_nothing_behind():
    data = chain(3000, "%r = call i32 @next(i32 %x)\n ret i32 %r")
    output, log = apply(data, "inline")
    assert log.counts == {"calls inlined": 3000}
    assert instruction_count(llvm.disassemble(output, 22)) == 3001


def test_doubling_at_each_level_is_refused_before_anything_changes():
    twice = "%a = call i32 @next(i32 %x)\n %b = call i32 @next(i32 %a)\n %r = add i32 %b, 1"
    data = chain(60, twice + "\n ret i32 %r")
    file = bcpy.load(data)
    with pytest.raises(RefusedError, match=f"than the limit, {limits.MAX_INLINED_INSTRUCTIONS:,}"):
        run(file.modules[0], Log())
    assert file.to_bytes() == data


def test_calls_that_will_stay_do_not_count_towards_the_limit():
    twice = "%a = call i32 @next(i32 %x)\n %b = call i32 @next(i32 %a)\n %r = add i32 %b, 1"
    text = llvm.disassemble(chain(60, twice + "\n ret i32 %r"), 22)
    _, log = apply(llvm.assemble(text.replace("define", "define weak"), 22), "inline")
    assert log.counts == {"calls not inlined": 120}
