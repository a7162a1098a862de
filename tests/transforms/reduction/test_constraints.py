"""Each candidate must satisfy LLVM, and none may need the guard to stop it."""

import re

import pytest

import bcpy
from bcpy.analysis.check import check
from bcpy.transforms import reduce as reducer
from tests.support import llvm

TOKENS = """
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.anchor()
declare void @llvm.amdgcn.s.barrier()
declare void @both() convergent nounwind
declare void @plain()
declare void @elsewhere() convergent
define void @entered(ptr noundef %p) convergent cold {
  %t = call token @llvm.experimental.convergence.entry()
  call void @both() convergent [ "convergencectrl"(token %t) ]
  call void @plain() convergent [ "convergencectrl"(token %t) ]
  call void %p() convergent [ "convergencectrl"(token %t) ]
  call void @llvm.amdgcn.s.barrier() convergent [ "convergencectrl"(token %t) ]
  ret void
}
define void @anchored() convergent {
  %t = call token @llvm.experimental.convergence.anchor()
  call void @both() convergent [ "convergencectrl"(token %t) ]
  ret void
}
define void @untouched() convergent {
  call void @elsewhere() convergent
  ret void
}
"""
MIXED = """
@g = global i32 0 #0
declare signext i8 @narrow(i8 zeroext, ptr byval(i64) align 8) speculatable nounwind
declare void @llvm.memset.element.unordered.atomic.p0.i32(ptr, i8, i32, i32)
declare void @next(i32 inreg)
define void @slow(ptr %p) noinline optnone "sign-return-address"="all"
    "sign-return-address-key"="a_key" {
  %a = call signext i8 @narrow(i8 zeroext 1, ptr byval(i64) align 8 %p) speculatable
  %b = call signext i8 @narrow(i8 zeroext 2, ptr byval(i64) align 8 %p) cold
  call void asm "", "=*m"(ptr elementtype(i32) nonnull %p)
  call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 4 %p, i8 0, i32 4, i32 4)
  ret void
}
define void @jump(i32 inreg %x) {
  musttail call void @next(i32 inreg %x)
  ret void
}
attributes #0 = { "bss-section"="b" }
"""
SWIFT = """
declare void @throws(ptr swifterror)
declare void @unused(ptr swifterror)
define void @f() nounwind {
  %e = alloca swifterror ptr
  call void @throws(ptr swifterror %e)
  ret void
}
"""
PINNED = {"slow:2 elementtype(i32)", "slow:3 align 4"}


def remaining(text, pattern, releases=(22,)):
    def is_interesting(data):
        for release in releases:
            llvm.verify(data, release)
        findings = check(bcpy.load(data).modules[0])
        assert not [each for each in findings if each.rule == "abi-mismatch"]
        return re.search(pattern, llvm.disassemble(data, releases[0]))

    result = reducer.reduce(llvm.assemble(text, releases[0]), is_interesting)
    return {
        f"{each.name}{f':{each.instruction}' * (each.place == 'call')} {each.attribute}"
        for each in result.attributes
    }


@pytest.fixture
def no_refusals(monkeypatch):
    guard = reducer.refuse_new_faults

    def strict(module):
        try:
            guard(module)
        except bcpy.RefusedError as error:
            pytest.fail(str(error))

    monkeypatch.setattr(reducer, "refuse_new_faults", strict)


@pytest.mark.parametrize("releases", [(19, 22), (22,)])
def test_convergent_stays_exactly_where_tokens_need_it(no_refusals, releases):
    assert remaining(TOKENS, r"Attrs: cold.*\ndefine", releases) == {
        "both convergent",
        "entered cold",
        "entered convergent",
        "entered:2 convergent",
        "entered:3 convergent",
    }


def test_a_calls_convergent_can_stand_in_for_its_callees(no_refusals):
    found = remaining(TOKENS, r"(?s)(call void @both\(\) #.*){2}", (19, 22))
    assert {"entered:1 convergent", "anchored:1 convergent"} <= found
    assert "both convergent" not in found


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("", set()),
        ("optnone", {"slow optnone", "slow noinline"}),
        ("noinline", {"slow noinline"}),
        ("a_key", {'slow "sign-return-address"="all"', 'slow "sign-return-address-key"="a_key"'}),
        ("i8 zeroext 2", {"narrow zeroext", "slow:0 zeroext", "slow:1 zeroext"}),
        (r"%a = .*\) #", {"narrow speculatable", "slow:0 speculatable"}),
        (r"@next\(i32 inreg\)", {"next inreg", "jump inreg", "jump:0 inreg"}),
        ("bss-section", {'g "bss-section"="b"'}),
    ],
)
def test_an_attribute_keeps_what_it_needs_and_no_more(no_refusals, pattern, expected):
    assert remaining(MIXED, pattern) == expected | PINNED


def test_what_depends_on_a_body_goes_where_the_body_allows():
    assert remaining(SWIFT, "") == {"throws swifterror", "f:1 swifterror"}
