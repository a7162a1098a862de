import random

import pytest

from bcpy.transforms.reduction.search import Search


def search(size, is_interesting, width=1):
    """The items that remain, and how many trials it took."""
    best, trials = [b"\1" * size], []

    def without(kept, doomed):
        flags = bytearray(kept)
        for item in doomed:
            flags[item] = 0
        return bytes(flags), doomed

    def judge(batch):
        trials.extend(batch)
        return [is_interesting(kept) for kept, _ in batch]

    Search(best[0], without, judge, lambda trial: best.append(trial[0]), width).run(
        list(range(size)), []
    )
    return {item for item in range(size) if best[-1][item]}, len(trials)


@pytest.mark.parametrize("needed", [0, 1, 77_777, 149_999])
def test_one_item_among_many_takes_little_more_than_a_run_a_halving(needed):
    remaining, runs = search(150_000, lambda kept: kept[needed])
    assert remaining == {needed} and runs <= 24


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("seed", range(20))
def test_no_single_item_can_go_even_when_the_test_is_erratic(seed, width):
    rng = random.Random(seed)
    needed = rng.sample(range(60), 3)

    def is_interesting(kept):
        is_lucky = all(kept) or random.Random(kept).random() < 0.6
        return is_lucky and all(kept[item] for item in needed)

    def subset(items):
        return bytes(item in items for item in range(60))

    remaining, _ = search(60, is_interesting, width)
    assert is_interesting(subset(remaining))
    assert not any(is_interesting(subset(remaining - {item})) for item in remaining)


def test_parts_that_can_each_go_alone_do_not_go_together():
    remaining, _ = search(64, lambda kept: kept[3] or kept[60], width=4)
    assert remaining in ({3}, {60})
