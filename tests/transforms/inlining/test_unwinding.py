import re

import pytest

from tests.support.passes import checked

PRELUDE = """
declare i32 @personality(...)
declare i32 @risky()
declare void @safe() nounwind
declare void @llvm.trap()
@theirs = external constant i8
@ours = external constant i8
define i32 @f(i1 %c) personality i32 (...)* @personality {
entry:
  br i1 %c, label %first, label %second
first:
  %a = invoke i32 @callee() to label %done unwind label %pad
second:
  %b = invoke i32 @callee() to label %done unwind label %pad
done:
  %r = phi i32 [%a, %first], [%b, %second]
  ret i32 %r
pad:
  %from = phi i32 [1, %first], [2, %second]
  %e = landingpad {i8*, i32} catch i8* @ours
  ret i32 %from
}
"""
RELEASES = pytest.mark.parametrize("release", [8, 14, 22])


@RELEASES
def test_only_calls_that_may_unwind_become_invokes(release):
    callee = """
    define i32 @callee() alwaysinline {
      call void @safe()
      call void @llvm.trap()
      call void asm "", ""()
      %x = tail call i32 @risky()
      %y = call i32 @risky()
      ret i32 %y
    }
    """
    body = checked(PRELUDE + callee, "inline", release).body("f")
    assert re.findall(r"invoke \w+ (\S+)", body) == ["@risky()"] * 4
    assert re.findall(r"\[ (\d), ", body) == ["1", "1", "2", "2"]


@RELEASES
def test_an_inner_pad_takes_the_outer_clauses_and_resumes_after_the_outer_pad(release):
    callee = """
    define i32 @callee() alwaysinline personality i32 (...)* @personality {
      %x = invoke i32 @risky() to label %done unwind label %pad
    done:
      ret i32 %x
    pad:
      %e = landingpad {i8*, i32} cleanup catch i8* @theirs
      resume {i8*, i32} %e
    }
    """
    body = checked(PRELUDE + callee, "inline", release).body("f")
    assert len(re.findall(r"cleanup\s+catch \S+ @theirs\s+catch \S+ @ours", body)) == 2
    assert "resume" not in body
    assert re.search(r"%from = phi i32 \[ \w+, %pad \], \[ 1, %\d+ \], \[ 2, %\d+ \]", body)


@RELEASES
def test_a_pad_that_nothing_unwinds_to_any_more_loses_its_phis(release):
    body = checked(PRELUDE + "define i32 @callee() alwaysinline { ret i32 3 }", "inline", release)
    assert "%from" not in body.body("f")
    assert "phi i32 [ 3, " in body.body("f")
