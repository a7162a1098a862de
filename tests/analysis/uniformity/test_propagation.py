import pytest

import bcpy
from bcpy import limits
from bcpy.analysis.uniformity.results import uniformity
from bcpy.ir.instruction_text import BodyText
from tests.support import llvm
from tests.support.uniformity import AMDGPU, ORACLE, compare, divergent_names, random_kernels

START = """define amdgpu_kernel void @k(i32 %n, i1 %same) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
"""


def kernel(blocks):
    return f"{AMDGPU}{START}{blocks}\n}}"


def spread(blocks):
    return divergent_names(kernel(blocks)) - {"lane", "odd"}


@pytest.mark.parametrize(("condition", "expected"), [("%odd", {"choice"}), ("%same", set())])
def test_a_phi_with_a_choice_diverges_where_divergent_paths_meet(condition, expected):
    assert expected == spread(f"""
          br i1 {condition}, label %then, label %join
        then:
          %inside = add i32 %n, 1
          br label %join
        join:
          %choice = phi i32 [%inside, %then], [0, %entry]
          %equal = phi i32 [%n, %then], [%n, %entry]
          %lone = phi i32 [%n, %then], [poison, %entry]
          ret void""")


def test_a_counter_is_uniform_in_its_loop_and_divergent_after_a_divergent_exit():
    assert {"more", "after"} == spread("""
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, %lane
          br i1 %more, label %loop, label %exit
        exit:
          %after = add i32 %next, 1
          %other = add i32 %n, 1
          ret void""")


def test_all_of_an_irreducible_cycle_diverges_when_threads_enter_it_apart():
    assert {"x", "y"} == spread("""
          br i1 %odd, label %a, label %b
        a:
          %x = add i32 %n, 1
          br label %b
        b:
          %y = add i32 %n, 2
          br i1 %same, label %a, label %exit
        exit:
          %after = add i32 %n, 3
          ret void""")


def test_an_unreachable_branch_makes_no_join():
    assert not spread("""
          br label %join
        dead:
          br i1 %odd, label %side, label %join
        side:
          br label %join
        join:
          %choice = phi i32 [0, %entry], [1, %dead], [2, %side]
          ret void""")


@pytest.mark.parametrize("irreducible", [False, True])
def test_random_kernels_agree_with_llvm(irreducible):
    comparison = compare(llvm.assemble(random_kernels(range(250), irreducible), ORACLE))
    assert not comparison.missed
    assert len(comparison.extra) <= comparison.count // 1000
    assert 0.05 < comparison.divergent / comparison.count < 0.5


def test_past_the_limit_on_work_nothing_divergent_is_missed(monkeypatch):
    monkeypatch.setattr(limits, "JOIN_STEP_ALLOWANCE", -1)
    monkeypatch.setattr(limits, "MAX_JOIN_STEPS_PER_EDGE", 0)
    data = llvm.assemble(random_kernels(range(60), irreducible=True), ORACLE)
    comparison = compare(data)
    assert comparison.extra and not comparison.missed
    assert any("past the limit" in (r.note or "") for r in uniformity(bcpy.load(data).modules[0]))


def test_50000_blocks_of_early_exits_are_analysed_exactly():
    count = 25_000
    steps = "".join(
        f"s{i}: br i1 %odd, label %e{i}, label %s{i + 1}\ne{i}: br label %end\n"
        for i in range(count)
    )
    edges = "".join(f"[{i % 2}, %e{i}], " for i in range(count))
    text = kernel(f"""br i1 %same, label %t, label %first
        t: br label %first
        first: %early = phi i32 [0, %entry], [1, %t]
        br label %s0
        {steps}s{count}: br label %end
        end: %late = phi i32 {edges}[0, %s{count}]
        ret void""")
    (result,) = uniformity(bcpy.load(llvm.assemble(text, ORACLE)).modules[0])
    body = result.function.body
    instructions, names = body.instructions(), BodyText(body).local_names
    found = {names.get(instructions[index]) for index in result.divergent_instructions}
    assert (found, result.note) == ({"%lane", "%odd", "%late", None}, None)
