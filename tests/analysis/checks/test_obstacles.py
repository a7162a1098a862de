import pytest

import bcpy
from bcpy.analysis.check import check
from tests.analysis.checks.support import module_of, rules
from tests.support import corpus, llvm


def test_newer_attributes_are_named_with_kind_release_and_place():
    module = bcpy.load(corpus.case("too-new.ll")).modules[0]
    found = {each.function: each.message for each in check(module, 19)}
    assert found.keys() == {"first", "llvm.sqrt.f32"}
    assert "captures (kind 102, from LLVM 21), on @first" in found["first"]
    assert "nocreateundeforpoison (kind 105, from LLVM 22)" in found["llvm.sqrt.f32"]
    assert check(module) == check(module, 22) == []


def test_one_finding_stands_for_every_place():
    text = "".join(f"declare void @f{i}(ptr) nodivergencesource\n" for i in range(50))
    text += "define void @g() {\ncall void @f0(ptr null) nodivergencesource\nret void\n}"
    (finding,) = check(module_of(text), 19)
    assert finding.message.endswith("on @f0, @f1, @f2 and 48 more")
    assert [finding.function, *finding.others] == [*(f"f{i}" for i in range(50)), "g"]


def test_a_group_that_nothing_uses_is_an_obstacle(monkeypatch):
    file = bcpy.load(llvm.assemble("declare void @f() nodivergencesource", 22))
    file.modules[0].functions["f"].attributes.clear()
    monkeypatch.setattr("bcpy.ir.changes.list_usage", lambda module: ({0}, set()))
    data = file.to_bytes()
    assert not llvm.accepts(data, 19)
    (finding,) = check(bcpy.load(data).modules[0], 19)
    assert finding.function is None
    assert finding.message.endswith("in an attribute group that nothing uses")


DEBUG_INFO = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(scope: !3)
"""


def function(body, rest=""):
    return f"define void @f(i32 %x, float %y, ptr %p) {{\n{body}\nret void\n}}\n{rest}"


# The rule, a word of the message, the last release that rejects it, the next, and the text.
OBSTACLES = [
    ("opaque-pointers", "opaque pointers", 14, 15, function("")),
    ("newer-record", "TARGET_TYPE", 15, 16, 'declare void @f(target("a"))'),
    ("newer-record", "SUBRANGE_TYPE", 20, 21, '!a = !{!0}\n!0 = !DISubrangeType(name: "a")'),
    (
        "newer-record",
        "DEBUG_RECORD_VALUE",
        16,
        19,
        function("#dbg_value(i32 %x, !4, !DIExpression(), !5)", DEBUG_INFO).replace(
            "%p) {", "%p) !dbg !3 {"
        ),
    ),
    *(
        ("newer-operation", word, old, new, function(body))
        for word, old, new, body in [
            ("cast", 16, 19, "zext nneg i32 %x to i64"),
            ("cast", 16, 19, "trunc nuw i32 %x to i8"),
            ("samesign", 19, 20, "icmp samesign ult i32 %x, 1"),
            ("ptrtoaddr", 21, 22, "ptrtoaddr ptr %p to i64"),
            ("uinc_wrap", 15, 16, "atomicrmw uinc_wrap ptr %p, i32 1 monotonic"),
            ("usub_sat", 19, 20, "atomicrmw usub_sat ptr %p, i32 1 monotonic"),
            ("fminimum", 20, 21, "atomicrmw fminimum ptr %p, float 1.0 monotonic"),
        ]
    ),
]


@pytest.mark.parametrize(("rule", "word", "old", "new", "text"), OBSTACLES)
def test_an_obstacle_ends_with_the_release_that_reads_the_file(rule, word, old, new, text):
    data = llvm.assemble(text, new)
    module = bcpy.load(data).modules[0]
    (finding,) = check(module, old)
    assert (finding.rule, finding.category) == (rule, "obstacle")
    assert word in finding.message
    assert not llvm.accepts(data, old)
    assert check(module, new) == []


@pytest.mark.parametrize(
    "body",
    [
        "or disjoint i32 %x, 1",
        "fcmp nnan oeq float %y, %y",
        "getelementptr inbounds i8, ptr %p, i32 1",
    ],
)
def test_flags_that_an_older_release_reads_are_no_obstacle(body):
    data = llvm.assemble(function(body), 22)
    assert llvm.accepts(data, 16)
    assert check(bcpy.load(data).modules[0], 16) == []


def test_a_flag_that_an_older_release_misreads_is_an_obstacle():
    data = llvm.assemble(function("getelementptr nuw i8, ptr %p, i32 1"), 22)
    assert "getelementptr inbounds" in llvm.disassemble(data, 16)
    assert rules(check(bcpy.load(data).modules[0], 16), "obstacle") == {"newer-operation"}


def test_a_constant_that_an_older_release_takes_for_undef_is_an_obstacle():
    data = llvm.assemble("@g = global ptr ptrauth (ptr @g, i32 0)", 19)
    assert "global ptr undef" in llvm.disassemble(data, 16)
    (finding,) = check(bcpy.load(data).modules[0], 16)
    assert "constant record 33, PTRAUTH (from LLVM 19)" in finding.message


def test_an_alloca_outside_the_stacks_address_space_needs_15():
    text = "define void @f() {\nalloca i8, addrspace(5)\nret void\n}"
    data = llvm.output_of(llvm.run("llvm-as", 15, "-opaque-pointers=0", input=text))
    assert not llvm.accepts(data, 14)
    assert rules(check(bcpy.load(data).modules[0], 14), "obstacle") == {"newer-operation"}


def test_an_intrinsic_is_reported_only_where_it_is_sure_to_be_missing():
    module = module_of("declare i8 @llvm.scmp.i8.i32(i32, i32)", 19)
    assert rules(check(module, 16), "obstacle") == {"newer-intrinsic"}
    assert check(module, 18) == []
