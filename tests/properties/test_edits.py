from hypothesis import assume, given, settings
from hypothesis import strategies as st

import bcpy
from bcpy.attributes.spelling import companions
from bcpy.testing import strategies
from bcpy.transforms.passes import NAMES
from bcpy.transforms.rewrite import rewrite
from tests.properties.oracle import RELEASES, verified_text

SLOTS = {"function": ["function"], "return": ["return"], "parameter": ["params", 0, 1]}
PROGRAMS = strategies.modules(RELEASES) | strategies.token_programs(st.sampled_from([22, 19, 17]))


def rewritten(data, **rule):
    file = bcpy.load(data)
    rewrite(file, require_match=False, **rule)
    return file.to_bytes()


def everything_stored(data):
    module = bcpy.load(data).modules[0]
    return [owner.attribute_list.slots() for owner in (*module.globals, *module.calls())]


def names_in(data):
    slots = [attributes for owner in everything_stored(data) for attributes in owner.values()]
    return sorted({each.name for attributes in slots for each in attributes if each.kind})


@st.composite
def additions(draw, data):
    """An attribute, and a rule that adds it somewhere."""
    module = bcpy.load(data).modules[0]
    place = draw(st.sampled_from(list(SLOTS)))
    attribute = draw(strategies.attributes(module.release, place))
    names = [each.name for each in module.function_list]
    rule = {
        "add": str(attribute),
        "slot": draw(st.sampled_from(SLOTS[place])),
        "sites": draw(st.sampled_from([None, "functions", "calls", "both"])),
        "functions": draw(st.lists(st.sampled_from(names), max_size=1)) if names else [],
    }
    return attribute, rule


@settings(max_examples=20)
@given(strategies.modules(RELEASES), st.data())
def test_an_addition_gives_valid_ir_or_a_refusal(data, source):
    for _ in range(4):
        _, rule = source.draw(additions(data))
        try:
            data = rewritten(data, **rule)
        except bcpy.RefusedError:
            continue
        verified_text(data)


@settings(max_examples=15)
@given(PROGRAMS, st.data())
def test_a_removal_gives_valid_ir_or_a_refusal(data, source):
    names = st.lists(st.sampled_from(["*", *names_in(data)]), min_size=1, max_size=3)
    for option in ("remove", "remove", "keep_only"):
        sites = source.draw(st.sampled_from([None, "functions", "calls"]))
        try:
            output = rewritten(data, sites=sites, **{option: source.draw(names)})
        except bcpy.RefusedError:
            continue
        verified_text(output)


@settings(max_examples=12)
@given(strategies.modules(RELEASES), st.data())
def test_an_add_then_a_remove_restores_the_attributes(data, source):
    attribute, rule = source.draw(additions(data))
    added = [
        str(each) if each.is_string else each.name for each in (attribute, *companions(attribute))
    ]
    keys = [text.partition("=")[0] for text in added]
    try:
        without = rewritten(data, remove=keys)
        edited = rewritten(without, **rule)
    except bcpy.RefusedError:
        assume(False)
    assume(edited != without)
    restored = rewritten(edited, remove=keys)
    assert everything_stored(restored) == everything_stored(without)
    assert verified_text(restored) == verified_text(without)


@settings(max_examples=15)
@given(PROGRAMS)
def test_each_pass_gives_valid_ir_and_is_idempotent(data):
    for name in NAMES:
        once = rewritten(data, passes=name)
        if once != data:
            verified_text(once)
            assert rewritten(once, passes=name) == once, name


@settings(max_examples=15)
@given(PROGRAMS, st.lists(st.sampled_from(NAMES), min_size=2, max_size=5))
def test_passes_in_one_run_do_what_they_do_one_by_one(data, names):
    together = rewritten(data, passes=names)
    for name in names:
        data = rewritten(data, passes=name)
    assert verified_text(together) == verified_text(data)
