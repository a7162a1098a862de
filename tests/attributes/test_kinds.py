import pytest

from bcpy.attributes.validity import faults
from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT
from bcpy_schemas.attribute_kinds import BY_NAME, FUNCTION, KINDS, PARAMETER, RETURN, Form
from tests.attributes.samples import attribute_set, rejected, sample, site, value_type
from tests.support import llvm
from tools import attribute_docs
from tools.check_attribute_kinds import definitions_path, differences


def require_headers(release):
    if not definitions_path(release).exists():
        llvm.missing(f"llvm-{release}-dev is not installed")


@pytest.mark.parametrize("release", [14, 16, 19, 22])
def test_the_table_agrees_with_the_headers(release):
    require_headers(release)
    assert differences(release) == []


@pytest.mark.parametrize(
    "change",
    [{"code": 200}, {"since": 23}, {"form": Form.INTEGER}, {"slots": frozenset({RETURN})}],
)
def test_the_header_check_notices_a_wrong_row(change):
    require_headers(22)
    cold = BY_NAME["cold"]
    assert differences(22, [cold._replace(**change) if kind is cold else kind for kind in KINDS])


def test_a_kind_is_faulted_in_the_slots_where_llvm_rejects_it():
    lines, faulted = [], set()
    for kind in KINDS:
        # Of the many plain function attributes, a few stand for the rest.
        if not kind.slots_written(22) or (kind.slots == {FUNCTION} and kind.code % 8):
            continue
        text, type_ = sample(kind, 22), value_type(kind, 22)
        places = {
            FUNCTION_SLOT: f"declare {type_} @NAME({type_}) {text}",
            RETURN_SLOT: f"declare {text} {type_} @NAME({type_})",
            1: f"declare {type_} @NAME({type_} {text})",
        }
        if kind.name == "align":
            del places[FUNCTION_SLOT]  # there the word is the function's own alignment
        for slot, line in places.items():
            if faults({slot: attribute_set(text)}, site(type_, type_), 22):
                faulted.add(line)
            lines.append(line)
    assert {lines[index] for index in rejected(lines, 22)} == faulted


def test_slots_follow_the_release():
    readonly = BY_NAME["readonly"]
    assert readonly.slots_written(3.2) == {FUNCTION}
    assert readonly.slots_written(15) == readonly.slots_read(22) == {FUNCTION, PARAMETER}
    assert readonly.slots_written(16) == {PARAMETER}


def test_the_documentation_is_current():
    assert attribute_docs.PAGE.read_text(encoding="utf-8") == attribute_docs.page()
