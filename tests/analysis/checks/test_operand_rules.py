import pytest

from tests.analysis.checks.support import assert_agrees

DECLARATIONS = """
declare void @fails(ptr swifterror)
declare void @takes(ptr)
declare void @placed(ptr inalloca(i32))
declare void @prepared(ptr preallocated(i32))
declare token @llvm.call.preallocated.setup(i32)
declare ptr @llvm.call.preallocated.arg(token, i32)
declare i32 @llvm.ctlz.i32(i32, i1)
declare void @llvm.trap()
declare i64 @llvm.aarch64.ldxr.p0(ptr)
declare void @llvm.memset.element.unordered.atomic.p0.i32(ptr, i8, i32, i32)
"""
PREPARE = (
    "%s = call token @llvm.call.preallocated.setup(i32 {});"
    "%a = call ptr @llvm.call.preallocated.arg(token %s, i32 0) {};"
)
BUNDLE = '["preallocated"(token %s)]'
PREPARED = "call void @prepared(ptr preallocated(i32) %a)"
MEMSET = "call void @llvm.memset.element.unordered.atomic.p0.i32(ptr {} %p, i8 0, i32 4, i32 4)"

# The rules broken, the function's signature, and its body.
PROGRAMS = [
    ("", "(ptr %p)", 'call void asm "", "=*m,r,~{memory}"(ptr elementtype(i32) %p, ptr %p)'),
    ("", "(ptr %p)", 'call i32 asm "", "=r,*m"(ptr elementtype(i32) %p)'),
    ("elementtype", "(ptr %p)", 'call void asm "", "r"(ptr elementtype(i32) %p)'),
    ("elementtype", "(ptr %p)", 'call i32 asm "", "=r,*m"(ptr %p)'),
    ("", "(ptr %p)", "call i64 @llvm.aarch64.ldxr.p0(ptr elementtype(i64) %p)"),
    ("intrinsic-attribute", "(ptr %p)", "call i64 @llvm.aarch64.ldxr.p0(ptr %p)"),
    ("", "(ptr %p)", MEMSET.format("align 4")),
    ("intrinsic-attribute", "(ptr %p)", MEMSET.format("")),
    ("intrinsic-attribute", "(ptr %p)", MEMSET.format("align 2")),
    ("", "(i32 %x)", "call i32 @llvm.ctlz.i32(i32 %x, i1 immarg true)"),
    ("immarg", "(i1 %c)", "call i32 @llvm.ctlz.i32(i32 1, i1 %c)"),
    ("immarg", "()", "call i32 @llvm.ctlz.i32(i32 1, i1 undef)"),
    ("immarg", "()", "call i32 @llvm.ctlz.i32(i32 immarg 1, i1 true)"),
    ("", "()", "call i32 @llvm.ctlz.i32(i32 1, i1 true) speculatable"),
    ("attribute-site", "()", "call void @llvm.trap() speculatable"),
    ("attribute-site", "()", "call void @takes(ptr null) speculatable"),
    (
        "",
        "(ptr swifterror %e)",
        "load ptr, ptr %e; store ptr null, ptr %e; call void @fails(ptr %e)",
    ),
    ("", "()", "%e = alloca swifterror ptr; call void @takes(ptr swifterror %e)"),
    ("swifterror", "()", "%e = alloca swifterror ptr; call void @takes(ptr %e)"),
    ("swifterror", "()", "%e = alloca ptr; call void @fails(ptr swifterror %e)"),
    ("swifterror", "(ptr %p)", "call void @fails(ptr %p)"),
    ("swifterror", "()", "call void @fails(ptr null)"),
    ("swifterror", "(ptr swifterror %e, ptr %p)", "store ptr %e, ptr %p"),
    ("swifterror", "(ptr swifterror %e)", "getelementptr i8, ptr %e, i32 1"),
    ("", "()", "%a = alloca inalloca i32; call void @placed(ptr inalloca(i32) %a)"),
    ("", "(ptr %p)", "call void @placed(ptr inalloca(i32) %p)"),
    ("inalloca", "()", "%a = alloca i32; call void @placed(ptr inalloca(i32) %a)"),
    (
        "inalloca",
        "()",
        "%a = alloca i64; %b = getelementptr inbounds i8, ptr %a, i32 4; call void @placed(ptr %b)",
    ),
    ("", "()", PREPARE.format(1, "preallocated(i32)") + PREPARED + BUNDLE),
    ("intrinsic-attribute", "()", PREPARE.format(1, "") + PREPARED + BUNDLE),
    ("preallocated", "()", PREPARE.format(2, "preallocated(i32)") + PREPARED + BUNDLE),
    ("preallocated", "(ptr %a)", PREPARED),
    (
        "preallocated",
        "()",
        PREPARE.format(1, "preallocated(i32)") + "call void @takes(ptr %a)" + BUNDLE,
    ),
    ("", "(ptr preallocated(i32) %a)", "musttail " + PREPARED),
    ("", "(ptr inreg align 8 %p)", "musttail call void @takes(ptr inreg %p)"),
    ("", "(ptr nest %p)", "musttail call void @takes(ptr %p)"),
    ("musttail", "(ptr inreg %p)", "musttail call void @takes(ptr %p)"),
    ("musttail", "(ptr %p)", "musttail call void @takes(ptr sret(i32) %p)"),
    ("musttail", "(ptr byval(i8) %p)", "musttail call void @takes(ptr byval(i32) %p)"),
    ("musttail", "(ptr byval(i8) align 8 %p)", "musttail call void @takes(ptr byval(i8) %p)"),
]


def function(signature, body, convention=""):
    body = body.replace(";", "\n")
    return f"{DECLARATIONS} define {convention} void @f{signature} {{\n{body}\nret void\n}}"


@pytest.mark.parametrize("release", [19, 22])
@pytest.mark.parametrize(("expected", "signature", "body"), PROGRAMS)
def test_each_rule_agrees_with_the_verifier(expected, signature, body, release):
    assert_agrees(function(signature, body), release, expected)


@pytest.mark.parametrize(
    ("expected", "own", "passed"),
    [("", "swiftself", ""), ("musttail", "inreg", ""), ("musttail", "", "byref(i8)")],
)
def test_tailcc_bans_some_attributes_and_needs_none_to_match(expected, own, passed):
    body = f"musttail call tailcc void @takes(ptr {passed} %p)"
    assert_agrees(function(f"(ptr {own} %p)", body, "tailcc"), 22, expected)


@pytest.mark.parametrize(("release", "expected"), [(8, "musttail"), (14, "")])
def test_only_an_old_musttail_call_must_match_in_alignment(release, expected):
    text = "define void @f(i8* align 8 %p) {\nmusttail call void @f(i8* %p)\nret void\n}"
    assert_agrees(text, release, expected)


@pytest.mark.parametrize("release", [19, 20, 22])
def test_a_naked_function_may_not_use_its_parameters_from_20(release):
    assert_agrees(function("(ptr %p) naked", ""), release, "")
    used = function("(ptr %p) naked", "call void @takes(ptr %p)")
    assert_agrees(used, release, "naked" if release >= 20 else "")


@pytest.mark.parametrize("release", [20, 21, 22])
@pytest.mark.parametrize(("bounds", "fits"), [("0, 1", False), ("1, 0", True)])
def test_an_immediate_must_lie_in_its_range_from_21(bounds, fits, release):
    text = function("()", f"call i32 @llvm.ctlz.i32(i32 1, i1 range(i1 {bounds}) true)")
    assert_agrees(text, release, "" if fits or release < 21 else "immarg")


def test_the_reader_supplies_the_element_type_of_a_typed_pointer():
    text = 'define void @f(i32* %p) {\ncall void asm "", "=*m"(i32* %p)\nret void\n}'
    assert_agrees(text, 14, "")


@pytest.mark.parametrize("release", [20, 21, 22])
@pytest.mark.parametrize(
    ("since", "variant"),
    [
        (99, 'ptr @z(i64) allockind("alloc,zeroed") "alloc-family"="a"'),
        (99, "ptr @other()"),
        (21, 'ptr @z(i64) allockind("alloc,zeroed")'),
        (21, 'ptr @z(i64) allockind("alloc") "alloc-family"="a"'),
        (21, 'ptr @z(i32) allockind("alloc,zeroed") "alloc-family"="a"'),
        (99, 'fastcc ptr @z(i64) allockind("alloc,zeroed") "alloc-family"="a"'),
    ],
)
def test_an_allocators_zeroing_variant_must_be_like_it(since, variant, release):
    text = f'declare ptr @a(i64) "alloc-variant-zeroed"="z" "alloc-family"="a"\ndeclare {variant}'
    assert_agrees(text, release, "zeroed-variant" if release >= since else "")
