import pytest

import bcpy
from bcpy.analysis.check import check
from bcpy.transforms.rewrite import rewrite
from bcpy.transforms.rule import Rule
from tests.support import corpus, llvm
from tests.transforms.editing import bitcode, edited, expected, refusal, rewritten

SOURCE = """
@v = global i8 0 "section"="a"
define void @f() noinline optnone "cpu"="a" { ret void }
define void @g() "cpu"="a" {
  call void @f() noinline
  ret void
}
"""


def test_the_string_attributes_case():
    text = edited(
        corpus.case("string-attributes.ll"),
        release=19,
        remove="target-cpu",
        remove_features="avx2",
        rename="lanes=simd-lanes",
        add='"profiled"',
    )
    assert '@tile() #{"profiled" "simd-lanes"="8" "target-features"="+fma,+avx512vl"} {' in text
    assert 'c"lanes"' in text


def test_the_case_with_no_attribute_blocks():
    data = corpus.case("no-attribute-blocks.ll")
    text = edited(data, release=14, definitions=True, add="sanitize_address")
    assert text == expected(data, 14).replace("%p) {", "%p) #{sanitize_address} {")
    text = edited(data, release=14, functions="peek", add="memory(argmem: read)")
    assert "@peek(i8*) #{argmemonly readonly}" in text


def test_the_optnone_to_inline_case():
    data = corpus.case("optnone-to-inline.ll")
    removals = ["optnone", "noinline"]
    text = edited(data, release=16, excluding="main", remove=removals, add="alwaysinline")
    assert "@scale(i32 %x) #{alwaysinline} {" in text
    assert "@scale(i32 4)\n" in text
    assert "@main() #{noinline optnone} {" in text
    assert "--remove optnone" in refusal(data, remove="noinline")
    assert "needs LLVM 20" in refusal(data, add="nodivergencesource")
    assert "nodivergencesource" in edited(data, reader=20, add="nodivergencesource")
    with pytest.raises(bcpy.UsageError, match="noinline"):
        rewritten(data, add="noinlin")


def test_the_abi_mismatch_case():
    output = rewritten(corpus.case("abi-mismatch.ll"), functions="sink", slot=0, add="signext")
    assert "call void @sink(i8 signext -1)" in llvm.disassemble(output, 22)
    assert check(bcpy.load(output).modules[0]) == []


def test_edits_and_passes_need_be_valid_only_together():
    data = corpus.case("leaf-with-token.ll")
    edits = {"functions": "shader", "remove": "convergent"}
    assert "strip-tokens" in refusal(data, **edits)
    assert "@shader(i32 %x) {" in edited(data, release=19, passes="strip-tokens", **edits)


def test_rules_apply_in_order_and_only_their_result_must_be_valid():
    rules = Rule(remove="noinline"), Rule(having="optnone", remove="optnone", add="cold")
    after = SOURCE.replace("noinline optnone", "cold").replace("noinline", "")
    assert edited(SOURCE, *rules) == expected(after)


@pytest.mark.parametrize(
    "rules",
    [
        [Rule(remove=["cpu", "section"]), Rule(add="alwaysinline")],
        [Rule(sites="calls", add="cold"), Rule(remove="noinline")],
        [Rule(add="cold"), Rule(functions="absent", add="hot", passes="dce")],
        [Rule(remove="noinline", passes="dce")],
    ],
)
def test_a_module_can_be_edited_again_after_a_refusal(rules):
    data = bitcode(SOURCE)
    file = bcpy.load(data)
    rewrite(file, functions="g", add="hot")
    with pytest.raises(bcpy.RefusedError):
        rewrite(file, rules)
    rewrite(file, sites="both", add="nounwind")
    both = rewritten(data, Rule(functions="g", add="hot"), Rule(sites="both", add="nounwind"))
    assert file.to_bytes() == both


@pytest.mark.parametrize(
    "rules",
    [
        [],
        [Rule(remove="cold")],
        [Rule(remove="section")],
        [Rule(remove="cpu", add="cpu=a")],
        [Rule(rename="cpu=other"), Rule(rename="other=cpu")],
        [Rule(remove="optnone"), Rule(functions="f", add="optnone")],
    ],
)
def test_edits_that_change_nothing_in_the_end_change_no_byte(rules):
    data = bitcode(SOURCE)
    assert rewritten(data, *rules) == data


def test_a_removal_that_only_calls_feel_is_kept():
    source = SOURCE.replace("@f() noinline\n", "@f() cold\n")
    assert "cold" not in edited(source, remove="cold")


def test_the_report_counts_what_changed_where_it_is_known():
    def counts(**edits):
        report = rewrite(bcpy.load(bitcode(SOURCE)).modules[0], **edits)
        return report.functions_changed, report.calls_changed

    assert counts(add="noinline") == (1, 0)
    assert counts(functions="f", remove=["optnone", "noinline"]) == (1, 1)
    assert counts(remove="cpu") == (2, None)


@pytest.mark.parametrize("verbose", [False, True])
def test_a_pass_of_your_own_sees_the_edits_and_writes_to_the_report(verbose):
    def count_cold(module, log):
        for function in module.function_list:
            log.count("cold", "cold" in function.attributes)
            log.did(function, "seen")

    report = rewrite(bcpy.load(bitcode(SOURCE)), add="cold", passes=count_cold, verbose=verbose)
    assert report.counts == {"cold": 2}
    assert [note.pass_name for note in report.notes] == ["count_cold"] * 2 * verbose


def test_a_refusal_in_one_module_takes_back_the_edits_of_the_others(tmp_path):
    paths = [tmp_path / "a.bc", tmp_path / "b.bc"]
    paths[0].write_bytes(bitcode("define void @a() { ret void }"))
    paths[1].write_bytes(bitcode(SOURCE))
    joined = llvm.output_of(llvm.run("llvm-cat", 22, "-b", *paths, "-o", "-"))
    assert "@f" in refusal(joined, add="alwaysinline")


def test_removing_what_inline_assembly_needs_is_refused():
    source = """define void @f(ptr %p) {
      call void asm "", "=*m"(ptr elementtype(i32) %p)
      ret void
    }"""
    assert "elementtype" in refusal(source, remove="elementtype")
