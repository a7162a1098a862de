import pytest

import bcpy
from bcpy.analysis.check import check
from tests.support import llvm
from tools.generate_fixtures import FIXTURES, fixtures


def test_the_fixtures_are_current():
    stored = {path: path.read_bytes() for path in FIXTURES.glob("*.bc")}
    assert stored == fixtures(), "run: python -m tools.generate_fixtures"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.bc")), ids=lambda path: path.name)
def test_its_own_release_verifies_each(path):
    llvm.verify(path.read_bytes(), bcpy.load(path).modules[0].release)


def test_the_kernel_has_the_unmarked_wrapper_that_the_manual_fixes():
    findings = check(bcpy.load(FIXTURES / "kernel.bc").modules[0])
    assert {(each.function, each.rule) for each in findings} == {
        ("barrier", "missing-convergent"),
        ("publish", "missing-convergent"),
    }
