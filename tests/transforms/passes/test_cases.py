"""The commands in the headers of `../shared/cases` that combine an edit with a pass."""

from tests.support import cli, corpus, llvm
from tests.support.passes import bodies, convergent_definitions, opt

ADD_WILLRETURN = ("--function", "llvm.nvvm.ld[ug].*", "--add", "willreturn")


def rewrite(case, *options):
    return cli.run("rewrite", "-", "-o", "-", *options, stdin=corpus.case(case))


def test_verbose_dce_names_the_missing_willreturn():
    result = rewrite("dead-loads.ll", "--passes", "dce", "-v")
    assert result.data == corpus.case("dead-loads.ll")
    assert "lacks willreturn" in result.err


def test_adding_willreturn_lets_both_dce_passes_remove_the_unused_load():
    ours = opt(rewrite("dead-loads.ll", *ADD_WILLRETURN, "--passes", "dce").data, "verify", 19)
    theirs = opt(rewrite("dead-loads.ll", *ADD_WILLRETURN).data, "dce", 19)
    assert bodies(ours) == bodies(theirs)
    assert "%unused" not in ours
    assert "%used" in ours


def test_a_marked_assembly_barrier_makes_its_function_convergent():
    options = ("--asm", r"bar\.sync", "--add", "convergent", "--passes", "propagate-convergent")
    text = opt(rewrite("asm-barrier.ll", *options).data, "verify", 19)
    assert convergent_definitions(text) == {"stage"}
    assert ["#" in line for line in bodies(text)["stage"].splitlines()] == [True, False, False]


def test_marking_a_callee_and_propagating_gives_its_call_a_token():
    stripped = rewrite("wave.hlsl", "--passes", "dce,drop-convergent").data
    options = ("--function", "*triple*", "--add", "convergent", "--passes", "propagate-convergent")
    output = cli.run("rewrite", "-", "-o", "-", *options, stdin=stripped).data
    llvm.verify(output, 22)
    before = llvm.disassemble(corpus.case("wave.hlsl"), 22)
    assert llvm.disassemble(output, 22).count("convergencectrl") == before.count("convergencectrl")
