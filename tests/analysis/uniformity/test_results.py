import pytest

import bcpy
from bcpy.analysis.uniformity.results import uniformity
from bcpy.ir.symbols import Survey
from tests.support import corpus, llvm
from tests.support.uniformity import ORACLE, compare


def module():
    return bcpy.load(corpus.case("divergence-sources.ll")).modules[0]


def test_a_nodivergencesource_call_diverges_only_with_its_arguments():
    (result,) = uniformity(module())
    assert (result.name, result.divergent_args) == ("kernel", [])
    assert result.divergent_instructions == [0, 2, 3]
    assert [(step.instruction, step.kind) for step in result.why("%b")] == [
        (2, "operand"),
        (0, "source"),
    ]
    assert [step.kind for step in result.why("a")] == ["uniform"]


def test_an_open_body_stays_open_and_its_edits_count():
    edited = module()
    body = edited.functions["kernel"].body
    body.insert(body.blocks[0], 0, body.call(edited.functions["ordinary"], body.arguments))
    assert uniformity(edited)[0].divergent_instructions == [0, 1, 3, 4]
    assert edited.functions["kernel"].open_body is body


def test_all_of_an_opaque_body_is_assumed_divergent():
    opaque = module()
    survey = opaque.functions["kernel"].surveyed = Survey()
    survey.opaque_reason = "it holds record 99"
    (result,) = uniformity(opaque)
    assert result.divergent_args == [0] and result.divergent_instructions[:5] == [0, 1, 2, 3, 4]
    assert "assumed divergent: it holds record 99" in result.note
    with pytest.raises(bcpy.RefusedError, match="cannot be read"):
        result.why(0)


@pytest.mark.parametrize(
    ("group", "name", "functions", "release"),
    [
        ("rocm", "ockl.bc", "__ockl_(wf|get|hsa|dm_t|lane)", ORACLE),
        ("rocm", "ocml.bc", "__ocml_(l|s)", ORACLE),
        (
            "openmp",
            "libomptarget-amdgpu-gfx90a.bc",
            "__kmpc_(barrier|warp|shuffle|parallel_l|get_)",
            ORACLE,
        ),
        (
            "openmp",
            "libomptarget-nvptx-sm_80.bc",
            "__kmpc_(barrier|warp|shuffle|parallel_l|get_)",
            ORACLE,
        ),
        ("libclc-14", "nvptx64--nvidiacl.bc", "_Z3(sin|pow|max)[fi]|get_", ORACLE),
        ("libclc-22", "amdgcn-amd-amdhsa.bc", "_Z3(sin|pow)f|get_", 22),
    ],
)
def test_real_libraries_agree_with_llvm(group, name, functions, release):
    (path,) = [each for each in corpus.files(group) if each.name == name]
    part = llvm.output_of(llvm.run("llvm-extract", release, f"-rfunc={functions}", path, "-o", "-"))
    comparison = compare(part, release)
    assert comparison.count > 100 and not comparison.missed
    assert len(comparison.extra) <= comparison.count // 100
