import re

from bcpy.testing import build_spec
from tests.support import llvm
from tools.llvm import CHECKOUT


def examples(page, language):
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def executed(source):
    namespace = {}
    exec(source, namespace)
    return namespace


def test_the_property_runs_and_takes_ten_lines():
    source = examples("testing.md", "python")[0]
    assert len(source.splitlines()) <= 10
    executed(source)["test_round_trip"]()


def test_the_builder_examples_are_valid_and_invalid_as_they_say():
    _, valid, invalid = examples("testing.md", "python")
    llvm.verify(executed(valid)["data"], 22)
    assert not llvm.accepts(executed(invalid)["data"], 19)


def test_the_spec_example_is_valid():
    (spec,) = examples("generate.md", "toml")
    llvm.verify(build_spec(spec), 19)
