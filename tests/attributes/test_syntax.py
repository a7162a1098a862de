from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcpy.attributes.arguments import example
from bcpy.attributes.syntax import parse_attribute, parse_pattern
from bcpy.attributes.value import Attribute
from bcpy.errors import UsageError
from bcpy.text import decode
from bcpy_schemas.attribute_kinds import KINDS
from tests.attributes.samples import attribute_set, texts


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("align=16", "align 16"),
        ("align ( 16 )", "align 16"),
        ("alignstack=8", "alignstack(8)"),
        ("\ufeff cold\r\n", "cold"),
        ("memory=argmem:read", "memory(argmem: read)"),
        ("allockind(zeroed, alloc)", 'allockind("alloc,zeroed")'),
        ("nofpclass(inf,nan)", "nofpclass(nan inf)"),
        ("uwtable(async)", "uwtable"),
        ("byval", "byval"),
        ("byval( { i32, [2 x i8] } )", "byval({ i32, [2 x i8] })"),
        ("target-cpu=gfx90a", '"target-cpu"="gfx90a"'),
        ('target-cpu = "gfx90a"', '"target-cpu"="gfx90a"'),
        ("target-features=+a,-b", '"target-features"="+a,-b"'),
        ("key=a=b", '"key"="a=b"'),
        ("key=", '"key"'),
        ('"align"=16', '"align"="16"'),
        ("denormal_fpenv(ieee, float: dynamic|ieee)", "denormal_fpenv(float: dynamic|ieee)"),
    ],
)
def test_shell_forms_mean_the_same_as_llvms(typed, printed):
    assert str(parse_attribute(typed)) == printed


def test_every_kinds_example_prints_as_it_is_written():
    examples = [example(kind) for kind in KINDS]
    assert texts(attribute_set(*examples)) == examples


names = st.binary(min_size=1).filter(lambda name: 0 not in name).map(decode)


@given(names, names)
def test_any_string_parses_back_from_its_text(key, value):
    attribute = Attribute.string(key, value)
    assert parse_attribute(str(attribute)) == attribute


@given(st.sampled_from(KINDS), st.text('()0189-, :"=iret|\n²'))
def test_any_argument_parses_or_is_a_usage_error(kind, argument):
    for text in (kind.name + argument, f"{kind.name}({argument})", argument):
        with suppress(UsageError):
            assert parse_pattern(text).matches(parse_attribute(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("noinlin", "did you mean noinline"),
        ("algin=16", "did you mean align"),
        ("use-sample-profile", "'\"use-sample-profile\"'"),
        ("", "one attribute"),
        ("cold,noinline", "one attribute"),
        ('"a"="b" "c"', "one attribute"),
        ('"open', "one attribute"),
        ('""', "needs a key"),
        (r'"a"="\00"', "zero byte"),
        ("cold noinline", "takes no value"),
        ("align", "like align 16"),
        ("align 3", "power of two"),
        ("dereferenceable(0)", "out of range"),
        ("byref", "needs a value"),
        ("byval()", "needs a type"),
        ("memory(stack: read)", "argmem, inaccessiblemem"),
        ("memory(argmem: read, none)", "must come first"),
        ("captures(none, address)", "not one of"),
        ("allocsize(1,1)", "different parameters"),
        ("range(i8 0, 256)", "out of range"),
        ("range(i8 3, 3)", "empty range"),
        ("initializes((0,4),(4,8))", "may not touch"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        parse_attribute(text)


@pytest.mark.parametrize(
    "word", ["nounwnd", "nounwinds", "nounwimd", "nounwidn", "NoUnwind", "no-unwind"]
)
def test_a_pattern_one_typo_from_a_kind_needs_quotes(word):
    with pytest.raises(UsageError, match="did you mean nounwind"):
        parse_pattern(word)
    assert parse_pattern(f'"{word}"').matches(Attribute.string(word))


STORED = (
    *attribute_set("cold", "noinline", "align 16", "byval([2 x i8])"),
    *attribute_set('"cold"', '"no-builtins"', "target-cpu=gfx90a"),
    Attribute("kind#120", 120, 0),
)


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("cold", ["cold"]),
        ('"cold"', ['"cold"']),
        ("no-builtins", ['"no-builtins"']),
        ("no*", ["noinline", '"no-builtins"']),
        ('"no*"', ['"no-builtins"']),
        ("align", ["align 16"]),
        ("align=16", ["align 16"]),
        ("align 8", []),
        ("byval([2  x i8 ])", ["byval([2 x i8])"]),
        ("byval(i8)", []),
        ("target-cpu=gfx*", ['"target-cpu"="gfx90a"']),
        ('"target-cpu"="gfx90"', []),
        ('"target-cpu"=""', []),
        ("kind#120", ["kind#120"]),
        ("kind#36", ["cold"]),
    ],
)
def test_a_pattern_matches_what_it_names(pattern, matched):
    assert texts(filter(parse_pattern(pattern).matches, STORED)) == matched
