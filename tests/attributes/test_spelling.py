from itertools import product

import pytest

from bcpy.attributes.memory import Effects
from bcpy.attributes.spelling import (
    added,
    companions,
    first_release,
    has,
    is_abi,
    kind_codes,
    may_read_memory,
    may_write_memory,
    memory_effects,
    removed,
    with_feature,
    without_feature,
)
from bcpy.attributes.syntax import parse_attribute, parse_pattern
from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT, Attribute
from bcpy.errors import RefusedError, UsageError
from bcpy_schemas.attribute_kinds import KINDS
from tests.attributes.samples import attribute_set, texts

FUNCTION, PARAMETER = FUNCTION_SLOT, 1


def stored(text):
    return attribute_set(*filter(None, text.split(";")))


def shown(attributes):
    return ";".join(texts(attributes))


@pytest.mark.parametrize(
    ("before", "text", "slot", "producer", "reader", "after"),
    [
        ("nounwind;readonly", "memory(none)", FUNCTION, 14, 14, "nounwind;readnone"),
        ("readnone", "memory(argmem: read)", FUNCTION, 14, 22, "argmemonly;readonly"),
        ("argmemonly;readonly", "memory(readwrite)", FUNCTION, 14, 14, ""),
        ("readonly", "memory(read, argmem: none)", FUNCTION, 14, 16, "memory(read, argmem: none)"),
        ("memory(argmem: readwrite)", "readonly", FUNCTION, 22, 22, "memory(argmem: read)"),
        ("memory(write)", "readnone", FUNCTION, 22, 22, "memory(none)"),
        ("readnone", "readonly", FUNCTION, 14, 14, "readnone;readonly"),
        ("", "readonly", PARAMETER, 22, 22, "readonly"),
        ("captures(address)", "nocapture", PARAMETER, 22, 22, "captures(none)"),
        ("", "captures(none)", PARAMETER, 20, 22, "nocapture"),
        ("nocapture", "captures(address)", PARAMETER, 19, 21, "captures(address)"),
        ("uwtable(sync)", "uwtable", FUNCTION, 15, 15, "uwtable"),
        ("align 4;dereferenceable(8)", "align 8", PARAMETER, 14, 14, "align 8;dereferenceable(8)"),
        ('"cold";"k"="1"', "k=2", FUNCTION, 14, 14, '"cold";"k"="2"'),
        ('"cold"', "cold", FUNCTION, 14, 14, 'cold;"cold"'),
        ("", "null_pointer_is_valid", FUNCTION, 8, 8, '"null-pointer-is-valid"="true"'),
        ("byval", "byval(i32)", PARAMETER, 8, 9, "byval(i32)"),
        ("", "nodivergencesource", FUNCTION, 16, 20, "nodivergencesource"),
    ],
)
def test_an_attribute_is_stored_the_producers_way(before, text, slot, producer, reader, after):
    assert shown(added(stored(before), parse_attribute(text), slot, producer, reader)) == after


@pytest.mark.parametrize(
    ("before", "text", "slot", "release"),
    [
        ("cold", "cold", FUNCTION, 14),
        ("argmemonly;readonly", "memory(argmem: read)", FUNCTION, 14),
        ("memory(none)", "readonly", FUNCTION, 22),
        ("nocapture", "captures(none)", PARAMETER, 22),
        ("byval(i8)", "byval", PARAMETER, 22),
    ],
)
def test_adding_what_already_holds_returns_the_same_tuple(before, text, slot, release):
    attributes = stored(before)
    assert added(attributes, parse_attribute(text), slot, release, release) is attributes


@pytest.mark.parametrize(
    ("text", "slot", "release", "needed"),
    [
        ("nodivergencesource", FUNCTION, 16, "20"),
        ("memory(argmem: read, inaccessiblemem: write)", FUNCTION, 14, "16"),
        ("memory(errnomem: write)", FUNCTION, 19, "21"),
        ("memory(read, target_mem0: none)", FUNCTION, 21, "22"),
        ("memory(write)", FUNCTION, 3.8, "3.9"),
        ("uwtable(sync)", FUNCTION, 14, "15"),
        ("captures(address)", PARAMETER, 19, "21"),
        ("sret(i32)", PARAMETER, 8, "12"),
        ("alignstack(8)", RETURN_SLOT, 19, "21"),
        ("k=v", FUNCTION, 3.2, "3.3"),
    ],
)
def test_what_the_reader_cannot_read_is_refused_with_the_release(text, slot, release, needed):
    with pytest.raises(RefusedError, match=f"--llvm {needed} "):
        added((), parse_attribute(text), slot, release, release)


@pytest.mark.parametrize("release", [14, 16, 21, 22])
def test_memory_is_stored_exactly_or_refused(release):
    for accesses in product(range(4), repeat=5):
        effects = Effects(*accesses, accesses[3])
        try:
            result = added((), Attribute.memory(effects, 22), FUNCTION, release, release)
        except RefusedError:
            assert effects.since > release
        else:
            assert memory_effects(result) == effects


def test_a_word_that_contradicts_memory_is_refused():
    with pytest.raises(RefusedError, match="--remove memory"):
        added(stored("memory(write)"), Attribute.of("readonly"), FUNCTION, 22, 22)


def test_a_typed_pointer_supplies_or_implies_the_type():
    assert shown(added((), parse_attribute("byval"), PARAMETER, 14, 14, "%S")) == "byval(%S)"
    assert shown(added((), parse_attribute("byval(%S)"), PARAMETER, 8, 8, "%S")) == "byval"
    with pytest.raises(RefusedError, match="needs a type"):
        added((), parse_attribute("byval"), PARAMETER, 22, 22)


@pytest.mark.parametrize(
    ("before", "pattern", "slot", "after"),
    [
        ("noundef;captures(none)", "nocapture", PARAMETER, "noundef"),
        ("captures(address)", "nocapture", PARAMETER, "captures(address)"),
        ("nocapture", "captures", PARAMETER, ""),
        ("nocapture", "captures(address)", PARAMETER, "nocapture"),
        ("argmemonly;nounwind;readonly", "memory", FUNCTION, "nounwind"),
        ("argmemonly;readonly", "memory(argmem: read)", FUNCTION, ""),
        ("argmemonly;readonly", "memory(read)", FUNCTION, "argmemonly;readonly"),
        ("argmemonly;readonly", "readonly", FUNCTION, "argmemonly"),
        ("readonly", "memory", PARAMETER, "readonly"),
        ("memory(none)", "readnone", FUNCTION, ""),
        ("memory(none)", "readonly", FUNCTION, "memory(none)"),
        ("memory(read)", "readonly", FUNCTION, ""),
        ("memory(argmem: read)", "readonly", FUNCTION, "memory(argmem: readwrite)"),
        ("memory(argmem: read)", "argmemonly", FUNCTION, "memory(read)"),
        ("uwtable(sync)", "uwtable", FUNCTION, ""),
        ("cold", "hot", FUNCTION, "cold"),
    ],
)
def test_either_spelling_finds_and_removes_the_other(before, pattern, slot, after):
    assert shown(removed(stored(before), parse_pattern(pattern), slot)) == after
    assert has(stored(before), parse_pattern(pattern), slot) == (before != after)


def test_lifting_a_limit_keeps_the_old_encoding():
    before = added((), parse_attribute("memory(argmem: read)"), FUNCTION, 19, 19)
    (memory,) = removed(before, parse_pattern("argmemonly"), FUNCTION)
    assert memory.value == 21


def test_a_string_behind_an_unknown_form_is_not_edited():
    attributes = (Attribute("form#9", None, 9, (700, 3, *b"key\0")),)
    assert added(attributes, Attribute.of("cold"), FUNCTION, 23, 23)[1:] == attributes
    with pytest.raises(RefusedError, match="cannot reach"):
        added(attributes, parse_attribute("key=v"), FUNCTION, 23, 23)
    with pytest.raises(RefusedError, match="cannot reach"):
        removed(attributes, parse_pattern("key"), FUNCTION)


@pytest.mark.parametrize(
    ("attribute", "release"),
    [
        (Attribute.of("uwtable"), 3.0),
        (Attribute.of("uwtable", 2), 15),
        (parse_attribute("memory(errnomem: read)"), 21),
        (parse_attribute("memory(target_mem1: read)"), 22),
        (Attribute.of("memory", 2 << 56), 23),
        (Attribute("kind#120", 120, 0), 23),
    ],
)
def test_the_first_release_depends_on_the_stored_form(attribute, release):
    assert first_release(attribute, FUNCTION) == release


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("", True, True),
        ("readnone", False, False),
        ('"readnone"', True, True),
        ("argmemonly;readonly", True, False),
        ("writeonly", False, True),
        ("memory(read)", True, False),
        ("memory(target_mem1: write)", False, True),
    ],
)
def test_memory_questions_understand_both_spellings(text, reads, writes):
    assert (may_read_memory(stored(text)), may_write_memory(stored(text))) == (reads, writes)


def test_an_unknown_memory_encoding_may_do_anything():
    assert may_write_memory((Attribute.of("memory", 2 << 56),))


def test_optnone_brings_noinline():
    assert shown(companions(Attribute.of("optnone"))) == "noinline"


def test_alignment_is_abi_only_beside_a_copied_argument():
    byval, align, stack = stored("byval(i8);align 4;alignstack(8)")
    assert is_abi(align, (byval, align)) and not is_abi(align, (align,))
    assert is_abi(stack, (stack,), PARAMETER) and not is_abi(stack, (stack,), FUNCTION)


@pytest.mark.parametrize(
    ("edit", "before", "feature", "after"),
    [
        (with_feature, None, "avx", "+avx"),
        (with_feature, "+a,+b", "-a", "+b,-a"),
        (with_feature, "+a,+b", "+a", "+a,+b"),
        (without_feature, "+avx,+avx2,-avx", "avx", "+avx2"),
        (without_feature, "-a,+b", "+a", "-a,+b"),
        (without_feature, "+a", "a", None),
        (without_feature, None, "a", None),
    ],
)
def test_one_feature_is_edited_and_the_rest_stay(edit, before, feature, after):
    def features(value):
        return (Attribute.string("target-features", value),) if value else ()

    assert edit(features(before), feature) == features(after)


@pytest.mark.parametrize("feature", ["", "+", "+a,+b", "+a b"])
def test_a_feature_is_one_word(feature):
    with pytest.raises(UsageError):
        with_feature((), feature)


def test_a_removal_changes_only_sets_with_the_kinds_that_it_names():
    spelt = ("captures(none)", "uwtable(async)", "memory(read)", '"null-pointer-is-valid"="true"')
    samples = [Attribute.of(kind.name) for kind in KINDS] + list(map(parse_attribute, spelt))
    patterns = [parse_pattern(text) for text in ("no*", *spelt, *(kind.name for kind in KINDS))]
    for pattern, sample, slot in product(patterns, samples, (FUNCTION, PARAMETER)):
        if (codes := kind_codes(pattern)) is not None and sample.code not in codes:
            assert removed((sample,), pattern, slot) == (sample,)
    assert kind_codes(parse_pattern("nounwind")) == {Attribute.of("nounwind").code}
