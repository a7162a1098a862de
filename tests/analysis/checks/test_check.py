import shlex

import pytest

import bcpy
from bcpy.analysis.check import check
from bcpy.analysis.findings import CATEGORIES
from bcpy.attributes.value import FUNCTION_SLOT, Attribute
from bcpy_schemas.attribute_kinds import Form
from tests.analysis.checks.support import assert_agrees, module_of, rules, with_unknown_record
from tests.support import cli, corpus, llvm
from tests.support.graphs import HUGE
from tools.llvm import CHECKOUT

KERNEL = 'target datalayout = "A5"\ndeclare amdgpu_kernel void @k(ptr addrspace({}) byref(i8))'


def check_bytes(data, release=None):
    return check(bcpy.load(data).modules[0], release)


def with_raw(data, name, slot, attribute):
    file = bcpy.load(data)
    module = file.modules[0]
    owner = module.functions.get(name) or module.variables[name]
    owner.attribute_list = owner.attribute_list.with_slot(slot, (attribute,))
    return file.to_bytes(validate=False)


def test_a_call_that_lacks_its_callees_signext_is_the_one_finding():
    (finding,) = check_bytes(corpus.case("abi-mismatch.ll"))
    assert finding[:2] == ("abi-mismatch", "source")
    assert (finding.category, finding.slot, finding.instruction) == ("advice", 0, 0)
    assert "@sink" in finding.message
    assert "lacks its callee's signext" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "declare void @s(i8 signext)\ndefine void @f() {\ncall void @s(i8 1)\nret void\n}",
        'declare void @"a *"() noinline alwaysinline\ndeclare void @"a b"() alwaysinline',
        "declare void @s()\ndefine void @f() {\ncall void @s() speculatable\nret void\n}",
    ],
)
def test_a_remedy_can_be_pasted_and_resolves_the_finding(text):
    data = llvm.assemble(text, 22, verify=False)
    (finding,) = check_bytes(data)
    fixed = cli.run("rewrite", "-", *shlex.split(finding.remedy), "-o", "-", stdin=data).data
    assert check_bytes(fixed) == []
    assert ("alwaysinline" in text) == ("alwaysinline" in llvm.disassemble(fixed, 22))


def test_an_abi_mismatch_is_seen_through_an_alias_but_not_on_variable_arguments():
    text = """
        define void @sink(i8 zeroext, ...) { ret void }
        @other = alias void (i8, ...), ptr @sink
        define void @f() {
          call void (i8, ...) @sink(i8 zeroext 1, i8 signext 2)
          call void (i8, ...) @other(i8 1)
          ret void
        }"""
    assert [(each.rule, each.instruction) for each in check(module_of(text))] == [
        ("abi-mismatch", 1)
    ]


def test_an_unmarked_wrapper_is_shown_with_its_chain():
    findings = check_bytes(corpus.case("unmarked-wrapper.ll"))
    assert [each[:2] for each in findings] == [("missing-convergent", n) for n in ("sync", "step")]
    assert findings[1].message.endswith("step -> sync -> llvm.amdgcn.s.barrier")


def test_a_long_chain_is_cut_short_and_keeps_its_end():
    text = f"declare void @f{HUGE}() convergent\n" + "".join(
        f"define void @f{i}() {{\ncall void @f{i + 1}()\nret void\n}}\n" for i in range(HUGE)
    )
    findings = check(module_of(text))
    chains = [each.message.partition(": ")[2] for each in findings]
    assert len(chains) == HUGE
    assert chains[0] == f"f0 -> f1 -> f2 -> f3 -> f4 -> ({HUGE - 5:,} more) -> f{HUGE}"
    assert chains[-6] == " -> ".join(f"f{i}" for i in range(HUGE - 6, HUGE + 1))
    assert chains[-7].endswith(f"f{HUGE - 3} -> (2 more) -> f{HUGE}")


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("attribute-companion", "declare void @f() optnone"),
        ("attribute-conflict", "declare void @f(i8 signext zeroext)"),
        ("attribute-conflict", "declare void @f(ptr writable) memory(read)"),
        ("attribute-conflict", "declare void @f(ptr nest, ptr nest)"),
        ("attribute-value", 'declare void @f() "frame-pointer"="some"'),
        ("attribute-site", "declare void @f(i32, i32, ptr sret(i32))"),
        ("attribute-site", "declare void @f(i32 immarg)"),
        ("attribute-site", "declare void @g() unnamed_addr jumptable\ndeclare void @f() jumptable"),
        ("attribute-site", "define x86_intrcc void @f(ptr %p) { ret void }"),
        ("attribute-site", "define void @f(ptr %p) {\ncall void %p() allocsize(0)\nret void\n}"),
        ("attribute-site", KERNEL.format(5)),
        ("", KERNEL.format(4)),
        ("", "declare void @f()\ndefine void @g() {\ncall void @f() builtin\nret void\n}"),
    ],
)
def test_attribute_rules_agree_with_the_verifier(expected, text):
    assert_agrees(text, 22, expected)


def test_an_attribute_on_the_wrong_type_is_found_in_each_function_that_shares_the_list():
    text = "declare void @a(i8 nonnull)\ndeclare void @b(ptr nonnull)\ndeclare void @c(i8 nonnull)"
    assert [each[:2] for each in check(module_of(text))] == [("attribute-type", n) for n in "ac"]


def test_a_variable_takes_no_parameter_attribute():
    data = with_raw(llvm.assemble("@v = global i8 0", 22), "v", FUNCTION_SLOT, Attribute.of("nest"))
    (finding,) = check_bytes(data)
    assert finding[:3] == ("attribute-slot", None, "@v: nest is not valid on a global variable")


@pytest.mark.parametrize(("name", "is_valid"), [("llvm.trap", True), ("llvm.unheard.of", False)])
def test_only_a_known_intrinsics_declaration_is_reset(name, is_valid):
    data = llvm.assemble(f"declare void @{name}()", 22)
    data = with_raw(data, name, FUNCTION_SLOT, Attribute.of("optnone"))
    assert llvm.accepts(data, 22) == is_valid == (not check_bytes(data))


def test_an_unknown_kind_is_invalid_unless_the_reader_is_newer_than_bcpy():
    unknown = Attribute("kind#222", 222, Form.ENUM)
    data = with_raw(llvm.assemble("declare void @f()", 22), "f", FUNCTION_SLOT, unknown)
    assert not llvm.accepts(data, 22)
    (finding,) = check_bytes(data)
    assert finding[:2] == ("unknown-attribute", "f")
    assert "kind 222" in finding.message
    assert [each.category for each in check_bytes(data, 30)] == ["unchecked"]


def test_an_opaque_body_is_reported_as_unchecked():
    data = with_unknown_record(llvm.assemble("define void @f() { ret void }", 22), "f")
    (finding,) = check_bytes(data, 22)
    assert (finding.rule, finding.function, finding.category) == ("opaque-body", "f", "unchecked")
    assert "record 250" in finding.message


def test_names_stay_text_in_messages():
    text = 'declare void @"\\1B[2J"(i8 signext) convergent\n'
    findings = check(
        module_of(text + 'define void @f() {\ncall void @"\\1B[2J"(i8 1)\nret void\n}')
    )
    assert len(findings) == 2
    assert all((each.message + each.remedy).isprintable() for each in findings)


@pytest.mark.parametrize(
    "path",
    corpus.parameters("llvm-3-to-8", "other-producers")
    + corpus.parameters("rocm", "postgres", "rust", count=5),
)
def test_real_files_break_no_rule_and_have_no_obstacle_for_their_own_release(path):
    for module in bcpy.load(path).modules:
        findings = check(module, None if module.is_release_inferred else module.release)
        assert rules(findings) | rules(findings, "obstacle") == set()


def test_the_manual_names_every_rule():
    manual = (CHECKOUT / "docs" / "checks.md").read_text()
    assert [rule for rule in CATEGORIES if f"`{rule}`" not in manual] == []
