"""Real bitcode to test on, from `../shared` and from what `python -m tools.corpus` collected.

Inside a test, call `files`, `sample`, `archives` or `case`. To make one test of each file, give
`parameters(...)` to `pytest.mark.parametrize`: an absent group then affects only those tests.
"""

import functools
import re
import shlex

import pytest

from tests.support import llvm
from tools import corpus
from tools.llvm import SHARED

GROUPS = corpus.GROUPS


def files(group):
    """Every bitcode file of a group, in order of path."""
    return corpus.files(group) or llvm.missing(_describe_absent(group))


def sample(group, count):
    """At most `count` files spread evenly over a group, the same ones each time."""
    return _spread(files(group), count)


def archives():
    """The `.rlib` archives that the `rust` group was taken from."""
    return corpus.rust_archives() or llvm.missing(_describe_absent("rust"))


def parameters(*groups, count=None):
    """The paths of the groups' files, or of `count` from each, for `pytest.mark.parametrize`."""
    return [parameter for group in groups for parameter in _parameters(group, count)]


@functools.cache
def case(name):
    """The bitcode of a file in `../shared/cases`, built as its first line says."""
    path = SHARED / "cases" / name
    if not path.parent.is_dir():
        llvm.missing("../shared/cases is absent")
    text = path.read_text()
    header = text.partition("\n")[0]
    if path.suffix == ".ll":
        return llvm.assemble(text, int(re.fullmatch(r"; LLVM (\d+)", header)[1]))
    program, *flags = shlex.split(header.removeprefix("//"))
    compiler, _, release = program.rpartition("-")
    return llvm.output_of(llvm.run(compiler, int(release), *flags, "-o", "-", path))


def _parameters(group, count):
    paths = corpus.files(group)
    if not paths:
        mark = pytest.mark.absent(_describe_absent(group))
        return [pytest.param(None, id=group, marks=mark)]
    return [
        pytest.param(path, id=f"{group}/{path.relative_to(corpus.directory(group))}")
        for path in _spread(paths, count or len(paths))
    ]


def _spread(paths, count):
    count = min(count, len(paths))
    return [paths[index * len(paths) // count] for index in range(count)]


def _describe_absent(group):
    if group in corpus.SHARED_GROUPS:
        return f"../shared/corpus/{group} is absent"
    return f"the corpus lacks {group}: run `python -m tools.corpus`"
