import re

import pytest

from tests.support.passes import checked, opt

SCOPED = """
declare void @llvm.experimental.noalias.scope.decl(metadata)
define i32 @swap(i32* %from, i32* %to) alwaysinline {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %old = load i32, i32* %from, !alias.scope !0
  store i32 5, i32* %to, !noalias !0
  ret i32 %old
}
define i32 @f(i32* %a, i32* %b) {
  %first = call i32 @swap(i32* %a, i32* %b)
  %second = call i32 @swap(i32* %b, i32* %a)
  ret i32 %second
}
!0 = !{!1}
!1 = distinct !{!1, !2, !"a scope with a name of more than thirty-two letters"}
!2 = distinct !{!2, !"domain"}
"""
# A second user makes LLVM store the nodes with the module, and not with the function.
SECOND_USER = """
define void @other(i32* %p) {
  store i32 0, i32* %p, !noalias !0
  ret void
}
"""


def definition(text, node):
    return re.search(rf"^{node} = (.*)", text, re.MULTILINE)[1]


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize("more", ["", SECOND_USER], ids=["local", "shared"])
def test_each_inlined_call_has_alias_scopes_of_its_own(more, release):
    outcome = checked(SCOPED + more, "inline", release)
    original = re.findall(r"!\d+", outcome.body("swap"))[0]
    used = re.findall(r"!\d+", outcome.body("f"))
    assert used == [used[0]] * 3 + [used[3]] * 3
    assert len({original, used[0], used[3]}) == 3
    assert outcome.text.count("more than thirty-two letters") == 3
    # With shared scopes, LLVM would think that the first store cannot reach the second load.
    assert "ret i32 5" in opt(outcome.data, "gvn", release)


@pytest.mark.parametrize("release", [8, 14, 22])
def test_loop_ids_are_cloned_and_other_nodes_are_kept(release):
    source = """
    define void @spin(i8* %p) alwaysinline {
      br label %loop
    loop:
      %v = load volatile i8, i8* %p, !range !2, !custom !3
      %again = icmp eq i8 %v, 1
      br i1 %again, label %loop, label %done, !llvm.loop !0
    done:
      ret void
    }
    define void @f(i8* %p) {
      store i8 0, i8* %p, !custom !4
      call void @spin(i8* %p)
      call void @spin(i8* %p)
      ret void
    }
    !0 = distinct !{!0, !1}
    !1 = !{!"llvm.loop.unroll.count", i32 4}
    !2 = !{i8 0, i8 2}
    !3 = !{!"theirs", null, !{}}
    !4 = !{!"ours"}
    """
    outcome = checked(source, "inline", release)
    loops = set(re.findall(r"!llvm.loop (!\d+)", outcome.text))
    assert len(loops) == 3
    assert all(definition(outcome.text, x).startswith(f"distinct !{{{x}, ") for x in loops)
    assert len(set(re.findall(r"!range !\d+, !custom !\d+", outcome.text))) == 1
    ours = re.search(r"store .*!custom (!\d+)", outcome.body("f"))[1]
    assert definition(outcome.text, ours) == '!{!"ours"}'


def test_metadata_arguments_follow_their_call():
    source = """
    declare i64 @llvm.read_register.i64(metadata)
    declare float @llvm.fptrunc.round.f32.f64(double, metadata)
    define i64 @callee(double %x) alwaysinline {
      %near = call float @llvm.fptrunc.round.f32.f64(double %x, metadata !"round.upward")
      %r = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
      ret i64 %r
    }
    define i64 @f() {
      %r = call i64 @callee(double 1.0), !custom !{!"ours"}
      ret i64 %r
    }
    """
    outcome = checked(source, "inline")
    assert 'metadata !"round.upward"' in outcome.body("f")
    register = re.search(r"register.i64\(metadata (!\d+)", outcome.body("f"))[1]
    assert definition(outcome.text, register) == '!{!"rsp"}'


def test_a_call_with_no_location_gives_line_zero_to_what_is_inlined():
    source = """
    define void @described() !dbg !4 { ret void, !dbg !DILocation(line: 1, scope: !4) }
    define void @callee() alwaysinline {
      call void @described()
      ret void
    }
    define void @f() !dbg !3 {
      call void @callee()
      ret void
    }
    !llvm.dbg.cu = !{!1}
    !llvm.module.flags = !{!0}
    !0 = !{i32 2, !"Debug Info Version", i32 3}
    !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a", directory: ""))
    !3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
    !4 = distinct !DISubprogram(name: "described", unit: !1, spFlags: DISPFlagDefinition)
    """
    outcome = checked(source, "inline")
    location = re.search(r"@described\(\), !dbg (!\d+)", outcome.body("f"))[1]
    assert definition(outcome.text, location).startswith("!DILocation(line: 0")
