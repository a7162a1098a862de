"""A seeded sample of what `python -m tools.robustness.damage` runs at length."""

from collections import Counter

import pytest

import bcpy
from tools.llvm import CHECKOUT
from tools.robustness import targets
from tools.robustness.damage import damaged


def test_the_exercise_does_real_work_on_a_sound_file():
    data = (CHECKOUT / "fixtures/kernel.bc").read_bytes()
    for edit in targets.EDITS:
        file = bcpy.load(data)
        bcpy.rewrite(file, **edit)
        assert file.to_bytes() != data
    assert all(question(bcpy.load(data).modules[0]) for question in targets.QUESTIONS)
    assert all(targets.exercise(each, data) for each in ("module", "schemas", "bitstream"))


@pytest.mark.parametrize("target", ["module", "schemas", "bitstream"])
@pytest.mark.parametrize("mutation", ["flip", "records"])
def test_a_damaged_file_gives_a_result_or_one_of_our_errors(target, mutation):
    outcomes = Counter(targets.exercise(target, damaged(case, [mutation])) for case in range(120))
    assert outcomes[True] > 0
    assert outcomes[False] > 0 or (target, mutation) == ("bitstream", "records")


def test_a_cut_file_gives_a_result_or_one_of_our_errors():
    outcomes = Counter(targets.exercise("module", damaged(case, ["cut"])) for case in range(200))
    assert outcomes[False] > 190  # a cut in the padding or the linker's table loses nothing
