import pytest

import bcpy
from tests.support import corpus, llvm
from tests.support.passes import checked
from tests.transforms.inlining.support import mark_everything

LARGEST = 150_000


@pytest.mark.parametrize("group", ["rocm", "postgres", "rust", "zig"])
def test_real_code_verifies_with_everything_inlined(group):
    paths = [path for path in corpus.sample(group, 12) if path.stat().st_size < LARGEST]
    requests = 0
    for path in sorted(paths, key=lambda each: each.stat().st_size)[-3:]:
        release = llvm.nearest_release(bcpy.load(path).modules[0].release)
        requests += sum(
            checked(mark_everything(path.read_bytes()), "inline", release).log.counts.values()
        )
    assert requests
