import pickle
import re

import pytest

import bcpy
from bcpy.transforms.rewrite import rewrite, unmatched_error
from bcpy.transforms.rule import Rule
from tests.transforms.editing import bitcode, edited, refusal

SOURCE = r"""
@variable = global i32 0
@0 = global i32 0
declare void @sink(ptr noalias)
define void @main() noinline { ret void }
define void @kernel_a() noinline "k"="1" { ret void }
define void @kernel_b() "k"="2" { ret void }
define void @"-[View draw]"() { ret void }
define void @"\01raw"() { ret void }
define void @1() { ret void }
"""
ASSEMBLY = """
define void @f() {
  call void asm sideeffect "bar.sync 1;", ""()
  call void asm sideeffect "nop;", ""()
  ret void
}
define void @g() {
  call void asm sideeffect "bar.sync 2;", ""()
  ret void
}
"""


@pytest.mark.parametrize(
    ("selectors", "names"),
    [
        ({"functions": "kernel_*"}, ["kernel_a", "kernel_b"]),
        ({"functions": ["main", "kernel_[b]"]}, ["main", "kernel_b"]),
        ({"functions": "kernel_?", "excluding": "*a"}, ["kernel_b"]),
        ({"functions": "-[View draw]"}, ['"-[View draw]"']),
        ({"functions": r"\01raw"}, [r'"\01raw"']),
        ({"functions": "1"}, ["1"]),
        ({"declarations": True}, ["sink"]),
        ({"definitions": True, "functions": "*in*"}, ["main"]),
        ({"having": "noinline"}, ["main", "kernel_a"]),
        ({"having": ["noinline", "k"]}, ["kernel_a"]),
        ({"having": "k=2"}, ["kernel_b"]),
        ({"having": "noalias"}, ["sink"]),
    ],
)
def test_selectors_choose_functions(selectors, names):
    text = edited(SOURCE, add="cold", **selectors)
    assert re.findall(r"@(.*)\(.*#\{cold", text) == names


@pytest.mark.parametrize(
    ("selectors", "marked"),
    [({}, ["1", "2"]), ({"functions": "g"}, ["2"]), ({"excluding": "g"}, ["1"])],
)
def test_asm_selects_only_calls_within_the_chosen_functions(selectors, marked):
    text = edited(ASSEMBLY, asm=r"bar\.sync", add="convergent", **selectors)
    assert re.findall(r'sync (\d);", ""\(\) #\{convergent\}', text) == marked
    assert text.count("convergent") == len(marked)


@pytest.mark.parametrize(
    ("selectors", "message"),
    [
        ({"functions": "mian"}, "--function mian matches no function; did you mean main?"),
        ({"functions": ["main", "Sink"]}, "--function Sink matches no function; did you mean sink"),
        ({"functions": "kernl_*"}, "did you mean kernel_"),
        ({"functions": "@main"}, "did you mean main"),
        ({"functions": "draw"}, "did you mean -[View draw]"),
        ({"excluding": "mian"}, "--except mian matches no function; did you mean main?"),
        ({"having": "optnone"}, "--having optnone matches no function"),
        ({"having": "k=3"}, "--having k=3 matches no function"),
        ({"asm": "bar"}, "--asm bar matches no inline assembly"),
        ({"functions": "sink", "definitions": True}, "--function together with --definitions"),
        ({"functions": "\x1b[0m"}, "\\1B"),
    ],
)
def test_a_selector_that_matches_nothing_is_refused_with_near_names(selectors, message):
    assert message in refusal(SOURCE, add="cold", **selectors)


def test_a_parameter_that_nothing_has_is_refused():
    assert "--slot 1 matches no parameter" in refusal(SOURCE, slot=1, remove="noalias")


def test_a_selector_need_match_in_only_one_input():
    files = [bcpy.load(bitcode(source)) for source in (SOURCE, ASSEMBLY)]

    def error(*rules):
        reports = [rewrite(file, rules, require_match=False) for file in files]
        return unmatched_error(rules, pickle.loads(pickle.dumps(reports)))

    assert error(Rule(functions=["main", "g"])) is None
    message = str(error(Rule(functions="g"), Rule(functions="snik")))
    assert message == "rule 2: --function snik matches no function; did you mean sink?"


def test_a_report_keeps_few_near_names_and_only_for_a_miss():
    names = [f"_ZN4core3fmt{number}" for number in range(500)] + ["_ZN4core3fmt5write"]
    file = bcpy.load(bitcode("\n".join(f"declare void @{name}()" for name in names)))
    assert rewrite(file, functions="*write").candidates == {}
    rule = Rule(functions="_ZN4core3fmt5wirte")
    report = rewrite(file, rule, require_match=False)
    assert len(pickle.dumps(report)) < 1000
    assert "did you mean _ZN4core3fmt5write" in str(unmatched_error(rule, [report]))
