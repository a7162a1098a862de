"""Each kind and form, through whole files: bcpy's are read by LLVM, and LLVM's by bcpy."""

import pytest

import bcpy
from bcpy.transforms.rewrite import rewrite
from bcpy.transforms.rule import Rule
from bcpy_schemas.attribute_kinds import FUNCTION, PARAMETER, RETURN
from tests.attributes.samples import RELEASES, kinds_written, sample, value_type
from tests.attributes.test_against_llvm import function_samples, parameter_samples, parameter_type
from tests.support import llvm
from tests.transforms.editing import shown

SLOTS = {FUNCTION: "function", RETURN: "return", PARAMETER: 0}
# Each of these is valid in only one setting, which a line below gives it.
SETTINGS = {
    "builtin": "define void @NAME() {\n call void @NAME() ATTRIBUTE\n ret void\n}",
    "jumptable": "declare void @NAME() unnamed_addr ATTRIBUTE",
    "returned": "declare i32 @NAME(i32 ATTRIBUTE)",
    "immarg": "declare void @llvm.NAME(i32 ATTRIBUTE)",
    "elementtype": "declare void @llvm.NAME(TYPE)\n"
    "define void @caller() {\n call void @llvm.NAME(TYPE ATTRIBUTE null)\n ret void\n}",
}
ON_CALLS = ("builtin", "elementtype")
LINES = {
    FUNCTION: "declare void @NAME(i32, i32) ATTRIBUTE",
    RETURN: "declare ATTRIBUTE TYPE @NAME()",
    PARAMETER: "declare void @NAME(TYPE ATTRIBUTE)",
}


def samples(place, release):
    """Each attribute's text, and a type that it suits."""
    kinds = kinds_written(release, place)
    found = {sample(kind, release): value_type(kind, release) for kind in kinds}
    if release < RELEASES[0]:
        return found
    if place == FUNCTION:
        return dict.fromkeys(function_samples(release), "")
    if place == PARAMETER:
        return {text: parameter_type(text, release) for text in parameter_samples(release)}
    return found


def program(place, release):
    """The module without the attributes, the module with them, and rules that add them."""
    bare, full, rules = [], [], []
    for index, (text, type_) in enumerate(samples(place, release).items()):
        word = text.partition("(")[0]
        line = SETTINGS.get(word, LINES[place]).replace("NAME", f"f{index}")
        line = line.replace("TYPE", type_.replace("*", "**") if word == "swifterror" else type_)
        bare.append(line.replace("ATTRIBUTE", ""))
        full.append(line.replace("ATTRIBUTE", text + " noinline" * (word == "optnone")))
        sites = "calls" if word in ON_CALLS else None
        rules.append(Rule(functions=f"*f{index}", slot=SLOTS[place], sites=sites, add=text))
    return "\n".join(bare), "\n".join(full), rules


def listed(file):
    (module,) = file.modules
    return [
        [list(view) for view in (owner.attributes, owner.return_attributes)]
        + [list(each.attributes) for each in owner.params]
        for owner in (*module.function_list, *module.calls())
    ]


@pytest.mark.parametrize("release", [8, *RELEASES])
@pytest.mark.parametrize("place", SLOTS)
def test_every_attribute_is_written_read_and_removed_as_llvm_has_it(place, release):
    bare_text, full_text, rules = program(place, release)
    bare, full = (llvm.assemble(text, release) for text in (bare_text, full_text))
    ours = bcpy.load(bare)
    rewrite(ours, rules)
    llvm.verify(ours.to_bytes(), release)
    assert shown(ours.to_bytes(), release) == shown(full, release) != shown(bare, release)

    theirs = bcpy.load(full)
    assert listed(theirs) == listed(ours)
    printed = llvm.disassemble(full, release).replace("alignstack=16", "alignstack(16)")
    assert [a for owner in listed(theirs) for slot in owner for a in slot if a not in printed] == []
    rewrite(theirs, remove=[*(rule.add[0] for rule in rules), "noinline"])
    assert shown(theirs.to_bytes(), release) == shown(bare, release)
