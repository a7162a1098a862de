"""How far each edit reaches."""

import re

import pytest

import bcpy
from bcpy.transforms.rewrite import rewrite
from tests.transforms.editing import bitcode, edited, expected, refusal, with_opaque_body

PLACES = {"f", "main", "direct", "aliased", "retyped", "indirect", "assembly", "intrinsic"}
TO_F = {"direct", "aliased", "retyped"}
SOURCE = """
@alias = alias void (i8), ptr @f
declare void @llvm.donothing()
define void @f(i8 [f] %x) {f} { ret void }
define void @main(i8 [main] %x, ptr %p) {main} {
  call void @f(i8 [direct] 1) {direct}
  call void @alias(i8 [aliased] 1) {aliased}
  call i32 @f(i8 [retyped] 1) {retyped}
  call i64 %p(i8 [indirect] 1) {indirect}
  call void asm "", "r"(i8 [assembly] 1) {assembly}
  call void @llvm.donothing() {intrinsic}
  ret void
}
"""
TAKEN = """
@table = global ptr @f
define void @f(ptr byval(i32) %x) { ret void }
define void @g(ptr byval(i32) %x) { ret void }
define void @main(ptr %p) {
  call void %p(ptr byval(i32) %p)
  ret void
}
"""


def module(function=(), parameter=(), word="signext"):
    """`cold` in the function slot of some places, and a word on the parameter of others."""
    text = re.sub(r"\{(\w+)\}", lambda match: "cold" * (match[1] in function), SOURCE)
    return re.sub(r"\[(\w+)\]", lambda match: word * (match[1] in parameter), text)


@pytest.mark.parametrize(
    ("selectors", "reached"),
    [
        ({}, PLACES),
        ({"sites": "both"}, PLACES),
        ({"sites": "functions"}, {"f", "main"}),
        ({"sites": "calls"}, PLACES - {"f", "main"}),
        ({"functions": "f"}, {"f", *TO_F}),
        ({"functions": "f", "sites": "calls"}, TO_F),
        ({"excluding": "main"}, {"f", "intrinsic", *TO_F}),
        ({"having": "cold"}, {"f", "main", *TO_F}),
        ({"asm": ""}, {"assembly"}),
    ],
)
def test_a_removal_reaches_every_slot_of_functions_and_calls(selectors, reached):
    text = edited(module(PLACES, PLACES, "noundef"), remove=["cold", "noundef"], **selectors)
    assert text == expected(module(PLACES - reached, PLACES - reached, "noundef"))


@pytest.mark.parametrize(
    ("selectors", "reached"),
    [
        ({}, {"f", "main"}),
        ({"functions": "f"}, {"f"}),
        ({"functions": "f", "sites": "both"}, {"f", *TO_F}),
        ({"sites": "calls"}, {"indirect", "assembly", *TO_F}),
        ({"functions": "llvm.*"}, {"intrinsic"}),
    ],
)
def test_an_addition_reaches_calls_only_when_asked_or_needed(selectors, reached):
    assert edited(module(), add="cold", **selectors) == expected(module(reached))


@pytest.mark.parametrize(
    ("selectors", "reached"),
    [({"functions": "f"}, {"f", *TO_F}), ({}, {"f", "main", "indirect", *TO_F})],
)
def test_an_abi_attribute_is_added_to_the_calls_too(selectors, reached):
    text = edited(module(), add="signext", slot=0, **selectors)
    assert text == expected(module(parameter=reached))


def test_only_the_abi_part_of_an_addition_reaches_the_calls():
    text = edited(module(), functions="f", slot=0, add=["signext", "noundef"])
    assert "@f(i8 noundef signext %x)" in text
    assert "call void @f(i8 signext 1)" in text


def test_an_abi_attribute_is_removed_from_every_call():
    assert edited(module(parameter=PLACES), remove="signext") == expected(module())


def test_an_abi_edit_that_leaves_the_calls_behind_is_refused():
    assert "signext" in refusal(module(parameter=PLACES), remove="signext", sites="functions")


def test_a_call_through_a_cast_follows_its_target():
    source = """declare void @f(i8 WORD, i8*)
    define void @g() {
      call void bitcast (void (i8, i8*)* @f to void (i8, i32*)*)(i8 WORD 1, i32* null)
      ret void
    }"""
    text = edited(source.replace("WORD", ""), release=14, functions="f", slot=0, add="zeroext")
    assert text == expected(source.replace("WORD", "zeroext"), 14)


def test_an_abi_change_that_an_indirect_call_cannot_follow_is_refused():
    for edit in ({"remove": "byval"}, {"slot": 0, "add": "byval(i64)"}):
        message = refusal(TAKEN, functions="f", **edit)
        assert "@f: its ABI would change" in message
        assert "an indirect call in @main" in message
    assert "@g(ptr %x)" in edited(TAKEN, functions="g", remove="byval")
    assert "@f(ptr %x)" in edited(TAKEN, functions="f", remove="byval", sites="both")
    assert "byval" not in edited(TAKEN, remove="byval")


def test_the_alignment_of_a_copied_argument_is_abi():
    text = edited(TAKEN, slot="params", add="align 16")
    assert "call void %p(ptr byval(i32) align 16 %p)" in text


@pytest.mark.parametrize(
    ("edits", "after"),
    [
        ({"slot": "params", "add": "nonnull"}, "ptr @f(ptr nonnull, i8, i32, float)"),
        (
            {"slot": "params", "add": ["align 4", "range(i8 0, 2)", "nofpclass(nan)"]},
            "ptr @f(ptr align 4, i8 range(i8 0, 2), i32, float nofpclass(nan))",
        ),
        ({"slot": 2, "add": "zeroext"}, "ptr @f(ptr, i8, i32 zeroext, float)"),
        ({"slot": "return", "add": "noundef"}, "noundef ptr @f(ptr, i8, i32, float)"),
    ],
)
def test_an_addition_passes_over_slots_that_do_not_suit_it(edits, after):
    source = "declare void @g()\ndeclare "
    assert edited(source + "ptr @f(ptr, i8, i32, float)", **edits) == expected(source + after)


def test_an_addition_that_suits_nothing_or_not_a_named_function_is_refused():
    source = "declare void @f(i32)\ndeclare void @g(ptr)"
    named = {"functions": ["f", "g"], "add": "nonnull"}
    assert "@f: nonnull on parameter 0 needs a pointer" in refusal(source, slot=0, **named)
    assert "@f: --slot 1 selects nothing" in refusal(source, slot=1, **named)
    assert "suits nofpclass(nan)" in refusal(source, slot="params", add="nofpclass(nan)")
    assert "byval(TYPE)" in refusal(source, slot="params", add="byval")


def test_params_passes_over_immarg_and_the_abi_of_variable_arguments():
    source = """declare void @f(i8, ...)
    declare i32 @llvm.ctlz.i32(i32, i1)
    define void @g() {
      call void (i8, ...) @f(i8 1, i8 2)
      call i32 @llvm.ctlz.i32(i32 1, i1 false)
      ret void
    }"""
    assert "@f(i8 signext 1, i8 2)" in edited(source, slot="params", add="signext")
    text = edited(source, functions="llvm.*", slot="params", add="noundef")
    assert "@llvm.ctlz.i32(i32 noundef 1" in text


def test_a_typed_pointer_supplies_an_attributes_type():
    text = edited("declare void @f(i32*, i8, i64*)", release=14, slot="params", add="byval")
    assert "@f(i32* byval(i32), i8, i64* byval(i64))" in text


def test_a_slot_narrows_a_removal():
    source = "declare noundef i8 @f(i8 noundef, i8 noundef)"
    assert "declare noundef i8 @f(i8, i8)" in edited(source, remove="noundef", slot="params")
    assert "declare noundef i8 @f(i8 noundef, i8)" in edited(source, remove="noundef", slot=1)
    assert "declare i8 @f(i8 noundef, i8 noundef)" in edited(source, remove="*", slot="return")


def test_a_removal_leaves_global_variables_alone():
    source = '@v = global i8 0 "key"\ndeclare void @f() '
    assert edited(source + '"key"', remove="key") == expected(source)


def test_calls_that_an_opaque_body_hides_refuse_the_edits_that_need_them():
    data = with_opaque_body(bitcode(module(PLACES)))
    for edits in ({"remove": "cold"}, {"slot": 0, "add": "signext"}):
        assert "@main: its calls cannot be edited" in refusal(data, functions="f", **edits)
    assert "@main: its calls" in refusal(data, asm="", add="convergent")
    assert rewrite(bcpy.load(data), remove="cold").functions_changed == 2
    assert rewrite(bcpy.load(data), add="hot", functions="f").functions_changed == 1
    assert rewrite(bcpy.load(data), remove="hot", functions="f").functions_changed == 0


@pytest.mark.parametrize("edits", [{"remove": "cold"}, {"add": "nounwind", "functions": "f"}])
def test_the_commonest_edits_scan_no_body(edits):
    file = bcpy.load(bitcode(module(PLACES)))
    assert rewrite(file, **edits).functions_changed
    assert not file.modules[0].has_scanned_bodies


def test_an_edit_that_llvm_will_undo_on_an_intrinsic_warns():
    file = bcpy.load(bitcode(module()))
    (warning,) = rewrite(file, functions="llvm.*", remove="nounwind").warnings
    assert warning.function == "llvm.donothing"
    assert "nounwind" in edited(module(), functions="llvm.*", remove="nounwind")
    assert rewrite(file, functions="llvm.*", add="cold").warnings == []
