import re

import pytest

import bcpy
from bcpy.ir.symbols import Survey
from bcpy.transforms.reduce import NotInterestingError, reduce
from bcpy.transforms.reduction.constraints import Constraints
from bcpy.transforms.reduction.items import Items
from tests.support import corpus, llvm


def functions(count, special):
    lines = [
        f"declare void @f{n}(ptr noundef) nounwind {'cold' * (n == special)}" for n in range(count)
    ]
    return llvm.assemble("\n".join(lines), 22)


def has_cold(data):
    return any("cold" in each.attributes for each in bcpy.load(data).modules[0].function_list)


def test_one_attribute_among_30000_functions_takes_fewer_than_60_runs():
    seen = []

    def is_interesting(data):
        seen.append(hash(data))
        return "cold" in llvm.output_of(llvm.run("llvm-dis", 22, input=data)).decode()

    result = reduce(functions(30_000, 12_345), is_interesting)
    assert result.attributes == [(0, "function", "f12345", None, None, "function", "cold")]
    assert result.runs == len(seen) == len(set(seen)) < 60


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_real_library_loses_nothing_but_attributes(jobs):
    (path,) = [each for each in corpus.files("rocm") if each.name == "hip.bc"]

    def is_interesting(data):
        llvm.verify(data, 22)
        return '"target-features"' in (text := llvm.disassemble(data, 22)) or "noundef" in text

    def skeleton(data):
        text = llvm.output_of(llvm.run("opt", 22, "-S", "-passes=instnamer", input=data)).decode()
        return re.findall(r"[%@][\w.]+", text)

    result = reduce(path.read_bytes(), is_interesting, jobs=jobs)
    assert result.count == 1 < result.initial_count and is_interesting(result.data)
    assert skeleton(result.data) == skeleton(path.read_bytes())


def test_a_loaded_file_is_reduced_with_its_edits_and_left_as_it_is():
    file = bcpy.load(functions(5, None))
    file.modules[0].functions["f2"].attributes.add("cold")
    before = file.to_bytes()
    assert [each.name for each in reduce(file, has_cold).attributes] == ["f2"]
    assert file.to_bytes() == before


def test_progress_sees_only_interesting_files_that_shrink():
    seen = []
    reduce(functions(20, 7), has_cold, progress=seen.append)
    counts = [each.count for each in seen]
    assert counts == sorted(counts, reverse=True) and (counts[0], counts[-1]) == (41, 1)
    assert all(has_cold(each.data) for each in seen)


def test_an_input_that_is_not_interesting_is_refused():
    with pytest.raises(NotInterestingError):
        reduce(functions(3, None), has_cold)


def test_abi_attributes_stay_where_a_body_cannot_be_read():
    text = "declare void @f(i8 signext) cold\ndefine void @g() { ret void }"
    modules = bcpy.load(llvm.assemble(text, 22)).modules
    survey = modules[0].functions["g"].surveyed = Survey()
    survey.opaque_reason = "it holds record 99"
    items = Items(modules)
    searched = bytes(item in Constraints(items).plain for item in range(len(items)))
    assert [each.attribute for each in items.describe(searched)] == ["cold"]
