import pytest

from tests.support import llvm
from tests.support.passes import checked
from tests.transforms.inlining.support import called

RELEASES = [8, 14, 16, 22]


@pytest.mark.parametrize("release", RELEASES)
def test_a_dynamic_alloca_is_given_back_on_each_trip(release):
    source = """
    define i8 @callee(i32 %size) alwaysinline {
      %room = alloca i8, i32 %size
      store volatile i8 9, i8* %room
      %v = load volatile i8, i8* %room
      ret i8 %v
    }
    define i32 @main() {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %v = call i8 @callee(i32 100000)
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, 100000
      br i1 %more, label %loop, label %done
    done:
      %r = zext i8 %v to i32
      ret i32 %r
    }
    """
    outcome = checked(source, "inline", release)
    names = [name.removesuffix(".p0") for name in called(outcome.body("main"))]
    assert names == ["llvm.stacksave", "llvm.stackrestore"]
    assert llvm.run("lli", release, input=outcome.data).returncode == 9


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("members", "needs_memcpy"), [("i32, i32", False), ("i32, i8", True), ("i32, [99 x i32]", True)]
)
def test_byval_is_copied_with_memcpy_only_where_a_load_would_not_do(members, needs_memcpy, release):
    byval = "byval(%T) align 32" if release > 8 else "byval align 32"
    source = f"""
    %T = type {{ {members} }}
    @original = global %T zeroinitializer, align 32
    define i32 @callee(%T* {byval} %p) alwaysinline {{
      %first = getelementptr %T, %T* %p, i32 0, i32 0
      %v = load i32, i32* %first
      store i32 100, i32* %first
      ret i32 %v
    }}
    define i32 @main() {{
      store i32 4, i32* getelementptr (%T, %T* @original, i32 0, i32 0)
      %a = call i32 @callee(%T* {byval} @original)
      %b = call i32 @callee(%T* {byval} @original)
      %r = add i32 %a, %b
      ret i32 %r
    }}
    """
    outcome = checked(source, "inline", release)
    assert outcome.body("main").count("alloca %T, align 32") == 2
    assert ("memcpy" in outcome.text) == needs_memcpy
    assert llvm.run("lli", release, input=outcome.data).returncode == 8


def test_the_stack_may_be_in_another_address_space():
    source = """
    target datalayout = "A5"
    target triple = "amdgcn-amd-amdhsa"
    define void @callee(ptr byval({i64, i8}) %p, i32 %size) alwaysinline {
      %room = alloca i8, i32 %size, addrspace(5)
      store i8 0, ptr %p
      ret void
    }
    define void @f(ptr %p) {
      call void @callee(ptr byval({i64, i8}) %p, i32 4)
      ret void
    }
    """
    assert called(checked(source, "inline").body("f")) == [
        *("llvm.memcpy.p5.p0.i64", "llvm.stacksave.p5", "llvm.stackrestore.p5")
    ]


def test_static_allocas_of_both_functions_end_up_in_the_entry_block():
    source = """
    define void @callee(i1 %c) alwaysinline {
      %theirs = alloca i16
      br i1 %c, label %yes, label %no
    yes:
      ret void
    no:
      ret void
    }
    define void @f(i1 %c) {
      call void @callee(i1 %c)
      %ours = alloca i64
      call void @callee(i1 %c)
      ret void
    }
    """
    assert checked(source, "inline").body("f").partition("\n\n")[0].count("alloca") == 3
