import re

import pytest

import bcpy
from bcpy.testing import build_spec
from tests.support import llvm

SPEC = """\
version = 1

[[struct]]
name = "pair"
body = "{ i32, ptr }"

[[variable]]
name = "g"
type = "%pair"
initializer = [1, "@log"]
attributes = ["bss-section=small"]

[[function]]
name = "log"
type = "i8 (i8, ...)"
return = ["zeroext"]
body = []

[[function]]
name = "f"
type = "i64 (i32, ptr)"
arguments = ["x"]
attributes = ["memory(none)"]
params = [[], ["byval(i8)"]]
body = [
  { name = "slot", op = "alloca", type = "i64", align = 8 },
  { op = "store", args = ["i64 -5", "%slot"], volatile = true },
  { op = "call", callee = "@log", args = [1, "float 0.5", "i1 true"], params = [["noundef"]] },
  { op = "call", callee = "%1", type = "void ()", attributes = ["cold"], bundles = { a = ["%x"] } },
  { op = "call", asm = "nop" },
  { op = "switch", args = ["%x"], default = "never", cases = { 1 = "done", -2 = "done" } },
  { label = "never" },
  { op = "unreachable" },
  { label = "done" },
  { name = "y", op = "phi", type = "i32", incoming = { entry = "%x" } },
  { name = "z", op = "select", args = [false, "%y", "undef"] },
  { name = "wide", op = "sext", type = "i64", args = ["%z"] },
  { op = "ret", args = ["%wide"] },
]
"""
LINES = [
    "define zeroext i8 @log(i8 %0, ...) {\nentry:\n  ret i8 0",
    "byval(i8) %0) #",
    "store volatile i64 -5, ",
    "call zeroext i8 (i8, ...) @log(i8 noundef 1, float 5.000000e-01, i1 true)",
    '[ "a"(i32 %x) ]',
    'call void asm sideeffect "nop", ""()',
    "i32 -2, label %done",
    "%y = phi i32 [ %x, %entry ], [ %x, %entry ]",
    "%z = select i1 false, i32 %y, i32 undef",
    '"bss-section"="small"',
]


@pytest.mark.parametrize(("release", "memory"), [(14, "{ readnone }"), (22, "{ memory(none) }")])
def test_one_spec_serves_any_release(release, memory):
    data = build_spec(SPEC, llvm=release)
    llvm.verify(data, release)
    text = llvm.disassemble(data, release)
    assert [line for line in [*LINES, memory] if line not in text] == []


def test_a_byte_order_mark_and_crlf_change_nothing():
    assert build_spec(SPEC.replace("\n", "\r\n").encode("utf-8-sig")) == build_spec(SPEC)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "", "must begin with the line: version = 1"),
        ("version = 1", "version = 2", "upgrade bcpy"),
        ("version = 1", "version = 1\nlvm = 14", "line 2: unknown key lvm; did you mean llvm?"),
        ("version = 1", "version = 1\nllvm = 13", "14 to 22, not 13"),
        ("return =", "retrun =", "line 16, function 1: unknown key retrun; did you mean return?"),
        ('["zeroext"]', '"zeroext"', "line 16, function 1: return takes a list of text"),
        ('["zeroext"]', '["zerext"]', "line 13, function 1: zerext is not an attribute kind"),
        ('name = "log"\n', "", "line 13, function 1: the key name is missing"),
        ("volatile", "volatil", "line 27, function 2, body 2: unknown key volatil; did you mean"),
        ("align = 8", "tail = true", "line 26, function 2, body 1: unknown key tail"),
        ('"sext"', '"sxt"', "no op sxt; did you mean sext"),
        ('"sext"', '"fcmp"', "unknown key type"),
        ('["%z"]', '["%z", 1]', "sext cannot take 2 args"),
        ('["%z"]', '["%wide"]', "no earlier value %wide"),
        ('["%z"]', '["z"]', 'cannot read the value "z"'),
        ('["%z"]', "[" * 99 + "]" * 99, "nests deeper than the limit"),
        ('["%z"]', "[[1979-05-27]]", "is not a value"),
        ('"@log", args', '"@lg", args', "no global lg; did you mean log"),
        ('default = "never"', 'default = "nver"', "no label nver; did you mean never?"),
        ("-2 =", "two =", "the case two is not a plain whole number"),
        ('name = "z"', 'name = "y"', "%y is taken"),
        ('{ op = "call", asm', '{ name = "n", op = "call", asm', "no value to name"),
        ('label = "never"', 'label = ""', "a label needs a name"),
    ],
)
def test_a_mistake_is_reported_with_its_place(old, new, message):
    assert old in SPEC
    with pytest.raises(bcpy.UsageError, match=f"^my.toml: .*{re.escape(message)}"):
        build_spec(SPEC.replace(old, new), name="my.toml")


def test_invalid_ir_needs_asking_for():
    spec = SPEC.replace('"memory(none)"', '"noinline", "alwaysinline"')
    with pytest.raises(bcpy.RefusedError, match=r"@f: alwaysinline .* conflicts with noinline"):
        build_spec(spec)
    assert not llvm.accepts(build_spec("validate = false\n" + spec), 22)
