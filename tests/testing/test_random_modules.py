import functools
import re

import pytest

import bcpy
from bcpy.analysis.call_graph import CallGraph
from bcpy.testing import generate_module
from bcpy.testing.choices import SeededChoices
from bcpy.transforms.rewrite import rewrite
from bcpy_schemas.attribute_kinds import BY_NAME
from tests.support import cli, llvm

SAMPLE = 40


@functools.cache
def default_modules():
    return [generate_module(0, index) for index in range(SAMPLE)]


@functools.cache
def default_text():
    return "".join(llvm.disassemble(data, 22) for data in default_modules())


@pytest.mark.parametrize("release", range(14, 23))
def test_the_release_verifies_its_modules(release):
    for index in range(8):
        data = generate_module(release, index, llvm=release)
        assert bcpy.load(data).modules[0].release == release
        llvm.verify(data, release)


def test_a_few_modules_use_most_attribute_kinds():
    words = set(re.findall(r"\w+", re.sub(r'"[^"]*"', "", default_text())))
    assert len(words & BY_NAME.keys()) >= 80


@pytest.mark.parametrize(
    "wanted", ["convergence.loop() [", "amdgpu_kernel", "ptx_kernel", " phi ", "switch ", " asm "]
)
def test_they_vary(wanted):
    assert wanted in default_text()


def test_some_call_graphs_have_mutual_recursion():
    graphs = [CallGraph(bcpy.load(data).modules[0]) for data in default_modules()]
    assert any(len(component) > 1 for graph in graphs for component in graph.components())


@pytest.mark.parametrize(
    "name", ["dce", "drop-convergent", "propagate-convergent", "strip-tokens", "inline"]
)
def test_each_pass_finds_work(name):
    def changes(data):
        file = bcpy.load(data)
        rewrite(file, passes=name)
        return file.to_bytes() != data

    assert any(map(changes, default_modules()))


def test_a_seed_gives_the_same_decisions_on_any_python():
    choices = SeededChoices("1/2")
    assert [choices.below(limit) for limit in (1, 10, 1000, 2**64)] == [
        0,
        8,
        553,
        7957313231812491513,
    ]


def test_the_bytes_do_not_depend_on_the_hash_seed_or_the_count(tmp_path):
    for hash_seed, count in (("1", 6), ("2", 8)):
        environment = cli.ENVIRONMENT | {"PYTHONHASHSEED": hash_seed}
        cli.run("generate", "--seed", 0, "--count", count, "-o", tmp_path, env=environment)
        written = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
        assert written == default_modules()[:count]


def test_modules_differ_from_each_other():
    assert len({*default_modules(), generate_module(1)}) == SAMPLE + 1
