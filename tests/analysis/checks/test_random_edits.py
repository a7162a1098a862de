"""Whatever the library is asked to do, it refuses or LLVM accepts the result."""

import random
from collections import Counter

import pytest

import bcpy
from bcpy.attributes.value import FUNCTION_SLOT
from bcpy.ir.attribute_view import AttributeView
from bcpy_schemas.attribute_kinds import FUNCTION, KINDS, Form
from tests.analysis.checks.test_operand_rules import PROGRAMS, function
from tests.support import corpus, llvm

ON_FUNCTIONS = [
    *(kind.name for kind in KINDS if kind.form == Form.ENUM and FUNCTION in kind.slots),
    *["convergent", "speculatable", "naked", "noinline", "optnone", "alwaysinline"] * 3,
    *("memory(read)", "memory(none)", "allocsize(0)", "allocsize(1,0)", "alignstack(8)"),
    *('allockind("free")', "uwtable", "preallocated(i8)", '"frame-pointer"="x"'),
]
ON_VALUES = [
    *(kind.name for kind in KINDS if kind.form == Form.ENUM and kind.slots != {FUNCTION}),
    *(f"{kind.name}(i8)" for kind in KINDS if kind.form == Form.TYPE),
    *("align 1", "align 16", "dereferenceable(8)", "range(i32 2, 9)", "nofpclass(nan)"),
    *("range(i1 0, 1)", "captures(none)", "initializes((0, 4))", "alignstack(8)"),
]


def edit(module, generator):
    """Adds or removes one attribute: in one place, on a function and its calls, or everywhere."""
    owner = generator.choice(module.function_list + module.calls())
    slots = range(len(owner.parameter_types) + 1)
    slot = FUNCTION_SLOT if generator.random() < 0.4 else generator.choice(slots)
    owners = [owner]
    if generator.random() < 0.5:
        owners += [call for call in module.calls() if call.callee is owner]
    present = owner.attribute_list.get(slot)
    if not present or generator.random() < 0.5:
        text = generator.choice(ON_FUNCTIONS if slot == FUNCTION_SLOT else ON_VALUES)
        for each in owners:
            AttributeView(each, slot).add(text)
        return f"add {text} to {slot} of {owners}"
    doomed = generator.choice(present)

    def without(attributes, slot):
        return tuple(each for each in attributes if each.name != doomed.name)

    if generator.random() < 0.5:
        table = module.attribute_table
        table.replace_everywhere({each: each.mapped(without) for each in table.lists})
        return f"remove {doomed} everywhere"
    for each in owners:
        each.attribute_list = each.attribute_list.mapped(without)
    return f"remove {doomed} from {owners}"


def try_edits(data, count, seed=0):
    """How many were written, and how many refused."""
    generator = random.Random(seed)
    outcomes = Counter()
    for _ in range(count):
        file = bcpy.load(data)
        module = file.modules[0]
        try:
            edits = [edit(module, generator) for _ in range(generator.randint(1, 2))]
            output = file.to_bytes()
        except bcpy.RefusedError:
            outcomes["refused"] += 1
            continue
        outcomes["written"] += 1
        assert llvm.accepts(output, llvm.nearest_release(module.release)), edits
    return outcomes


@pytest.mark.parametrize("group", ["rocm", "postgres", "rust"])
def test_random_edits_of_real_files(group):
    path = min(corpus.files(group), key=lambda each: abs(each.stat().st_size - 12_000))
    outcomes = try_edits(path.read_bytes(), 30)
    assert min(outcomes["written"], outcomes["refused"]) > 2


@pytest.mark.parametrize("case", ["wave.hlsl", "leaf-with-token.ll"])
def test_random_edits_of_token_programs(case):
    outcomes = try_edits(corpus.case(case), 40)
    assert min(outcomes["written"], outcomes["refused"]) > 2


def test_random_edits_of_bodies_that_depend_on_attributes():
    outcomes = Counter()
    for seed, (broken, signature, body) in enumerate(PROGRAMS):
        if not broken:
            outcomes += try_edits(llvm.assemble(function(signature, body), 22), 5, seed)
    assert min(outcomes["written"], outcomes["refused"]) > 10
