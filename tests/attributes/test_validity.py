"""What `llvm-as` cannot show: the reports, and what only bitcode can hold."""

import pytest

from bcpy.attributes.validity import (
    SITE_DEPENDENT,
    abi_mismatches,
    faults,
    function_slot_faults,
    global_variable_faults,
)
from bcpy.attributes.value import FUNCTION_SLOT, Attribute, Ranges
from bcpy_schemas.attribute_kinds import FUNCTION, KINDS, Form
from tests.attributes.samples import attribute_set, sample, site


def test_a_missing_companion_names_the_option_that_resolves_it():
    (fault,) = function_slot_faults(attribute_set("optnone"), False, 16)
    assert (fault.names, fault.remedy) == (("optnone", "noinline"), "--remove optnone")


def test_a_conflict_is_reported_once_with_both_names():
    (fault,) = function_slot_faults(attribute_set("alwaysinline", "noinline"), False, 22)
    assert (fault.names, fault.remedy) == (("alwaysinline", "noinline"), "--remove alwaysinline")


def test_a_key_from_the_file_stays_one_shell_word():
    (fault,) = faults({1: (Attribute.string("a b;\x1b"),)}, site("void"), 22)
    assert fault.remedy == "--remove '\"a b;\\1B\"'"
    assert "past the last" in fault.message


def test_what_a_release_upgrades_on_load_is_accepted():
    slots = {
        FUNCTION_SLOT: attribute_set("readnone", "readonly"),
        1: attribute_set("nocapture", "byval"),
    }
    assert faults(slots, site("void", "i32*"), 22) == []
    assert [fault.names for fault in faults(slots, site("void", "i32*"), 14)] == [
        ("readnone", "readonly")
    ]
    assert [fault.names for fault in faults(slots, site("void", "ptr"), 22)] == [("byval",)]


@pytest.mark.parametrize(
    ("attribute", "type_"),
    [
        (Attribute.of("align", 3), "ptr"),
        (Attribute.of("align"), "ptr"),
        (Attribute("nonnull", 39, Form.INTEGER, 1), "ptr"),
        (Attribute.of("nofpclass", 0), "float"),
        (Attribute.of("nofpclass", 1024), "float"),
        (Attribute.of("initializes", Ranges(64, ())), "ptr"),
        (Attribute.of("initializes", Ranges(64, ((8, 12), (0, 4)))), "ptr"),
    ],
)
def test_a_value_that_text_cannot_hold_is_faulted(attribute, type_):
    assert [fault.rule for fault in faults({1: (attribute,)}, site("void", type_), 22)] == [
        "attribute-value"
    ]


def test_unknown_kinds_are_not_faulted():
    assert faults({1: (Attribute("kind#120", 120, 0),)}, site("void", "i32"), 23) == []


def test_builtin_is_only_for_calls():
    assert function_slot_faults(attribute_set("builtin"), False, 22)
    assert not function_slot_faults(attribute_set("builtin"), True, 22)


def test_a_call_may_repeat_its_callees_speculatable():
    call = site("void", is_call=True, callee_speculatable=True)
    assert faults({FUNCTION_SLOT: attribute_set("speculatable")}, call, 22) == []


def test_only_the_listed_function_kinds_depend_on_the_site():
    for kind in KINDS:
        if FUNCTION in kind.slots and kind.name not in SITE_DEPENDENT:
            function = attribute_set(sample(kind, 22))
            slots = {FUNCTION_SLOT: function, 1: attribute_set("writable")}
            found = faults(slots, site("void", "ptr", is_call=True), 22)
            assert found == function_slot_faults(function, True, 22)


@pytest.mark.parametrize(
    ("callee", "call", "names"),
    [
        (["signext", "noundef"], [], ["signext"]),
        ([], ["inreg"], ["inreg"]),
        (["byval(i8)", "align 4"], ["byval(i32)", "align 8"], ["align", "byval"]),
        (["byval(i8)"], ["byval"], []),
        (["align 4"], ["align 8"], []),
    ],
)
def test_abi_attributes_must_agree(callee, call, names):
    found = abi_mismatches({1: attribute_set(*callee)}, {1: attribute_set(*call)})
    assert [fault.names[0] for fault in found] == names


def test_variable_arguments_have_nothing_to_agree_with():
    assert abi_mismatches({}, {2: attribute_set("signext")}, declared=1) == []


def test_a_global_variable_takes_no_parameter_attribute():
    found = global_variable_faults(attribute_set("cold", "nonnull", "bss-section=x"))
    assert [fault.names for fault in found] == [("nonnull",)]
