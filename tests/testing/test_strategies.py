import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import bcpy
from bcpy.analysis.tokens import LOOP, module_uses_tokens
from bcpy.bitstream.tree import Block, Record
from bcpy.testing import strategies
from tests.support import llvm

SEARCH = settings(max_examples=2000, phases=(Phase.generate, Phase.shrink))


def smallest(strategy, condition):
    return find(strategy, condition, settings=SEARCH)


def loaded(data):
    return bcpy.load(data).modules[0]


def test_an_attribute_shrinks_to_the_least_value():
    found = smallest(
        strategies.attributes(slot="parameter"),
        lambda each: each.name == "align" and each.value > 4,
    )
    assert str(found) == "align 8"


def test_an_attribute_list_shrinks_to_one_parameter_with_one_attribute():
    def has_nonnull(drawn):
        return any(each.name == "nonnull" for slot in drawn.params for each in slot)

    found = smallest(strategies.attribute_lists(), has_nonnull)
    assert (found.type, found.attributes, list(map(len, found.params))) == ("void (ptr)", (), [1])


def test_a_tree_shrinks_to_one_empty_blob():
    def records(tree):
        return [record for block in tree.blocks for record in block.records()]

    found = smallest(
        strategies.block_trees(), lambda t: any(r.blob is not None for r in records(t))
    )
    assert [type(each) for each in found.blocks] == [Block]
    assert (records(found), found.trailer) == ([Record(0, [], 4, b"")], b"")


def test_a_module_shrinks_to_one_bare_function():
    def has_a_body(data):
        return any(each.is_defined for each in loaded(data).function_list)

    (function,) = loaded(smallest(strategies.modules(), has_a_body)).globals
    assert [each.opcode for each in function.body.instructions()] == ["ret"]
    assert function.params == [] and set(function.attributes) <= {"convergent"}


def test_a_token_program_shrinks_to_one_empty_loop():
    found = smallest(strategies.token_programs(), lambda data: LOOP in loaded(data).functions)
    (function,) = [each for each in loaded(found).function_list if each.is_defined]
    assert len(function.body.blocks) == 4 and len(function.calls) == 2


@settings(max_examples=10)
@given(strategies.token_programs(st.sampled_from([19, 22])))
def test_token_programs_use_tokens_rightly(data):
    assert module_uses_tokens(loaded(data))
    llvm.verify(data, loaded(data).release)


def test_a_release_that_cannot_serve_is_refused():
    with pytest.raises(bcpy.UsageError, match="needs LLVM 17"):
        strategies.token_programs(16)
    with pytest.raises(bcpy.UsageError, match="14 to 22"):
        strategies.modules(23)
