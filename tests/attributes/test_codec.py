import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcpy.attributes.codec import decode_group, decode_packed, encode_group, encode_packed
from bcpy.attributes.value import FUNCTION_SLOT, Attribute, Ranges, find, find_string, slot_name
from bcpy.errors import BitcodeError
from bcpy_schemas.attributes import GROUP, LIST, PACKED_LIST
from tests.attributes.samples import attribute_set, texts

numbers = st.integers(0, 2**64 - 1)
codes = st.integers(0, 120)
strings = st.lists(st.integers(1, 255), max_size=5).map(lambda text: [*text, 0])


@st.composite
def ranges(draw, width):
    if width <= 64:
        return [draw(numbers), draw(numbers)]
    lower, upper = (draw(st.lists(numbers, max_size=3)) for _ in range(2))
    return [len(lower) | len(upper) << 32, *lower, *upper]


@st.composite
def stored_attributes(draw):
    form, code, width = (
        draw(st.sampled_from([0, 1, 3, 4, 5, 6, 7, 8])),
        draw(codes),
        draw(st.integers(1, 130)),
    )
    if form in (3, 4):
        return [form, *draw(strings), *(draw(strings) if form == 4 else ())]
    if form == 7:
        return [form, code, width, *draw(ranges(width))]
    if form == 8:
        pairs = draw(st.lists(ranges(width), max_size=3))
        return [form, code, len(pairs), width, *(word for pair in pairs for word in pair)]
    return [form, code, draw(numbers)] if form in (1, 6) else [form, code]


@st.composite
def groups(draw):
    parts = draw(st.lists(stored_attributes(), max_size=6))
    unknown = draw(st.just([]) | st.lists(numbers, max_size=3).map(lambda rest: [9, *rest]))
    return [7, FUNCTION_SLOT, *(operand for part in parts for operand in part), *unknown]


@given(groups())
def test_the_schema_builds_exactly_what_it_parsed(operands):
    assert GROUP.build(GROUP.parse(operands)) == operands


@given(groups())
def test_any_set_survives_encoding_printing_and_pickling(operands):
    attributes = decode_group(operands, str)
    assert decode_group(encode_group(7, 1, attributes, int), str) == attributes
    assert pickle.loads(pickle.dumps(attributes)) == attributes
    assert all(text.isprintable() for text in texts(attributes))


@pytest.mark.parametrize("high", [0xE9, 2**64 - 0x100 + 0xE9])
def test_a_high_byte_is_read_whether_or_not_it_is_sign_extended(high):
    operands = [1, 0, 4, 97, 0, 98, high, 0]
    assert GROUP.build(GROUP.parse(operands)) == operands
    assert texts(decode_group(operands, str)) == [r'"a"="b\E9"']


def test_list_records_have_named_fields():
    assert LIST.parse([3, 1]).groups == [3, 1]
    (entry,) = PACKED_LIST.parse([FUNCTION_SLOT, 32]).entries
    assert (entry.slot, entry.bits) == (FUNCTION_SLOT, 32)


def test_unknown_kinds_and_forms_are_kept_and_the_unknown_form_stays_last():
    operands = [1, 0, 0, 120, 1, 121, 5, 9, 0, 36]
    attributes = decode_group(operands, str)
    assert texts(attributes) == ["kind#120", "kind#121(5)", "form#9(0, 36)"]
    assert encode_group(1, 0, (attributes[2], *attributes[:2]), int) == operands


def test_each_module_names_the_types_of_a_repeated_group():
    operands = [1, 1, 6, 3, 0]
    assert texts(decode_group(operands, lambda _: "i8")) == ["byval(i8)"]
    assert texts(decode_group(operands, lambda _: "%S")) == ["byval(%S)"]


def test_the_producer_decides_what_an_ambiguous_memory_value_means():
    operands = [1, FUNCTION_SLOT, 1, 86, 1 << 56 | 85]
    assert texts(decode_group(operands, str, 21)) == ["memory(read)"]
    assert texts(decode_group(operands, str, 22)) == [
        "memory(read, target_mem0: none, target_mem1: none)"
    ]


def test_a_very_long_string_and_a_very_wide_range_survive():
    wide = Attribute.of("range", Ranges(20_000, ((-(2**19_000), 1),)))
    attributes = (wide, Attribute.string("k", "v" * 10_000))
    assert decode_group(encode_group(1, 1, attributes, int), str) == attributes
    assert str(wide).startswith("range(i20000 -0x1000")


@pytest.mark.parametrize(
    "operands",
    [
        [1],
        [1, 0, 0],
        [1, 0, 1, 1],
        [1, 0, 3, 97],
        [1, 0, 3, 300, 0],
        [1, 0, 4, 97, 0, 98],
        [1, 0, 6, 3],
        [1, 0, 7, 92, 0, 0, 2],
        [1, 0, 7, 92, 2**60, 0],
        [1, 0, 7, 92, 128, 5 << 32 | 1, 0],
        [1, 0, 8, 94, 2**60, 64, 0, 2],
    ],
)
def test_damaged_groups_are_refused_in_one_line(operands):
    with pytest.raises(BitcodeError, match=r"\Aan attribute group [^\n]*\Z"):
        decode_group(operands, str)


@given(st.integers(0, 2**52 - 1))
def test_packed_bits_survive(bits):
    assert encode_packed(decode_packed(bits)) == bits


@pytest.mark.parametrize(
    "text",
    ["convergent", '"cold"', "align 65536", "alignstack(128)", "byval(i32)", "uwtable(sync)"],
)
def test_the_packed_form_declines_what_it_cannot_hold(text):
    assert encode_packed(attribute_set("nounwind", text)) is None


def test_a_kind_and_a_string_of_the_same_name_are_found_apart():
    string, kind = attributes = attribute_set('"cold"', "cold")
    assert (find(attributes, "cold"), find_string(attributes, "cold")) == (kind, string)
    assert find((string,), "cold") is find_string((kind,), "cold") is None


def test_parameters_are_named_from_zero():
    assert [slot_name(slot) for slot in (FUNCTION_SLOT, 0, 1)] == [
        "function",
        "return",
        "parameter 0",
    ]


def test_an_attribute_seen_before_is_not_taken_for_one_that_starts_alike():
    for value in (b"", b"b", b"bc", b"b", b""):
        for after in ([], [0, 18]):
            operands = [1, 0, 4, *b"key", 0, *value, 0, *after]
            attributes = decode_group(operands, str)
            assert [each.value for each in attributes] == [value.decode(), *[None] * bool(after)]
    with pytest.raises(BitcodeError):
        decode_group([1, 0, 4, *b"key", 0, *b"b"], str)
