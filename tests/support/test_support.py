"""An oracle that accepted everything, or skipped in CI, would hide every other failure."""

import pytest

from tests.support import corpus, llvm
from tools.llvm import RELEASES

VALID = "define i32 @f(i32 %x) cold {\n  ret i32 %x\n}\n"
USE_BEFORE_DEFINITION = """
define i32 @f() {
  %a = add i32 %b, 1
  %b = add i32 1, 1
  ret i32 %a
}
"""
BROKEN_DEBUG_INFO = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = !{}
!1 = !{i32 2, !"Debug Info Version", i32 3}
"""


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    """No LLVM and no collected corpus. The value is a function that takes them away."""

    def strip():
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setenv("BCPY_CORPUS", str(tmp_path))

    return strip


def assert_tells_valid_from_invalid(release):
    data = llvm.assemble(VALID, release)
    llvm.verify(data, release)
    assert "cold" in llvm.disassemble(data, release)
    assert not llvm.accepts(data[:40], release)
    with pytest.raises(AssertionError, match="does not dominate"):
        llvm.assemble(USE_BEFORE_DEFINITION, release)
    with pytest.raises(AssertionError, match="does not dominate"):
        llvm.verify(llvm.assemble(USE_BEFORE_DEFINITION, release, verify=False), release)


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_tells_valid_modules_from_invalid(release):
    assert_tells_valid_from_invalid(release)


def test_llvmlite_stands_in_for_a_missing_llvm_22(bare_machine):
    bare_machine()
    assert llvm.nearest_release(3.8) == 22
    assert_tells_valid_from_invalid(22)


def test_broken_debug_info_is_not_accepted(bare_machine):
    flags = ("-disable-verify", "-disable-auto-upgrade-debug-info")
    data = llvm.output_of(llvm.run("llvm-as", 22, *flags, input=BROKEN_DEBUG_INFO))
    assert not llvm.accepts(data, 22)
    bare_machine()
    assert not llvm.accepts(data, 22)


@pytest.mark.parametrize(
    ("required", "outcome"), [("0", pytest.skip.Exception), ("1", pytest.fail.Exception)]
)
def test_what_is_missing_skips_unless_it_is_required(bare_machine, monkeypatch, required, outcome):
    bare_machine()
    monkeypatch.setenv("BCPY_REQUIRE_ORACLES", required)
    for need in (lambda: llvm.tool("opt", 19), lambda: corpus.files("rocm")):
        with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
            need()
        assert raised.type is outcome


@pytest.mark.parametrize("path", corpus.parameters(*corpus.GROUPS, count=1))
def test_each_group_holds_bitcode(path):
    with path.open("rb") as file:
        assert file.read(4) in (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def test_a_case_is_built_as_its_header_says():
    assert "i8*" in llvm.disassemble(corpus.case("no-attribute-blocks.ll"), 14)
    assert "convergence.loop" in llvm.disassemble(corpus.case("wave.hlsl"), 22)


def test_clang_compiles_the_language_asked_for():
    data = llvm.compile_c("int twice(int x) { return 2 * x; }", "-O1", language="c++")
    assert "@_Z5twicei" in llvm.disassemble(data, 22)
