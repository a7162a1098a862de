import gc

import pytest

import bcpy
from bcpy.collector import collecting_rarely
from tools.llvm import CHECKOUT


@pytest.fixture(params=[(0, 10, 10), (700, 11, 12), (5_000_000, 10, 10)])
def thresholds(request):
    before = gc.get_threshold()
    gc.set_threshold(*request.param)
    yield gc.get_threshold()
    gc.set_threshold(*before)


def test_a_programs_own_thresholds_come_back_even_after_an_error(thresholds):
    with pytest.raises(bcpy.UsageError):
        bcpy.rewrite(bcpy.load(CHECKOUT / "fixtures" / "kernel.bc"), add="no such attribute")
    assert gc.get_threshold() == thresholds


def test_the_collector_never_runs_more_often_for_it(thresholds):
    with collecting_rarely():
        inside = gc.get_threshold()[0]
    assert inside == 0 if thresholds[0] == 0 else inside >= max(thresholds[0], 100_000)
