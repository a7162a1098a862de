import pytest

from tests.support import llvm
from tests.support.passes import checked

DECLARATIONS = """
declare i32 @setjmp() returns_twice
declare void @llvm.va_start.p0(ptr)
declare void @other()
declare void @takes_vector(<8 x float>)
declare i32 @personality(...)
declare i32 @another(...)
declare i32 @__CxxFrameHandler3(...)
"""
CALL = "call void @callee()\n ret void"
INVOKE = "invoke void @other() to label %done unwind label %pad\ndone:\n ret void\npad:\n"
LANDS = INVOKE + "%e = landingpad {ptr, i32} cleanup\n ret void"
FUNCLET = INVOKE + "%e = cleanuppad within none []\n {} cleanupret from %e unwind to caller"
WINDOWS = "personality ptr @__CxxFrameHandler3"


def module(body="ret void", callee="", caller="", call=CALL, linkage="", parameters=""):
    return f"""{DECLARATIONS}
    define {linkage} void @callee({parameters}) alwaysinline {callee} {{\n{body}\n}}
    define void @f() {caller} {{\n{call}\n}}
    """


CASES = [
    ("recursive", module(CALL)),
    (
        "variable arguments",
        module(
            "%l = alloca ptr\n call void @llvm.va_start.p0(ptr %l)\n ret void",
            call="call void (...) @callee()\n ret void",
            parameters="...",
        ),
    ),
    ("blockaddress", module("indirectbr ptr blockaddress(@callee, %b), [label %b]\nb: ret void")),
    ("callbr", module('callbr void asm "", ""() to label %b []\nb: ret void')),
    ("returns_twice", module("call i32 @setjmp()\n ret void")),
    ("makes a musttail", module("musttail call void @other()\n ret void")),
    ("is musttail", module(call="musttail " + CALL)),
    ("uses funclets", module(FUNCLET.format(""), WINDOWS)),
    (
        "in a funclet",
        module(caller=WINDOWS, call=FUNCLET.format('call void @callee() ["funclet"(token %e)]\n')),
    ),
    (
        "different personality",
        module(LANDS, "personality ptr @personality", "personality ptr @another"),
    ),
    ("different GC", module(callee='gc "erlang"', caller='gc "ocaml"')),
    ("is a coroutine", module(callee="presplitcoroutine")),
    ("caller is a coroutine", module("%a = alloca i8\n ret void", caller="presplitcoroutine")),
    ("interposable", module(linkage="weak")),
    ('"unknown" bundle', module(call='call void @callee() ["unknown"()]\n ret void')),
    ("sanitize_address", module(caller="sanitize_address")),
    ("strictfp", module(callee="strictfp")),
    ("denormal", module(callee='"denormal-fp-math-f32"="preserve-sign"')),
    ("gfx90a", module(callee='"target-cpu"="gfx90a"', caller='"target-cpu"="gfx803"')),
    ("+avx", module(callee='"target-features"="+avx"', caller='"target-features"="+avx,-avx"')),
    (
        "pass vectors",
        module(
            "call void @takes_vector(<8 x float> zeroinitializer)\n ret void",
            '"target-features"="+sse2"',
            '"target-features"="+sse2,+avx"',
        ),
    ),
]


@pytest.mark.parametrize(("reason", "source"), CASES, ids=[reason for reason, _ in CASES])
def test_a_call_that_cannot_be_inlined_stays_with_its_reason(reason, source):
    data = llvm.assemble(source, 22)
    outcome = checked(data, "inline")
    assert outcome.data == data
    assert reason in outcome.notes("f")


@pytest.mark.parametrize(
    "source",
    [
        module(linkage="linkonce_odr"),
        module(callee='"denormal-fp-math"="dynamic"', caller='"denormal-fp-math"="preserve-sign"'),
        module(callee='"target-features"="+sse2,-fma"', caller='"target-features"="+avx,+sse2"'),
        module(callee="personality ptr @personality", caller="personality ptr @another"),
    ],
)
def test_a_harmless_difference_is_no_obstacle(source):
    assert checked(source, "inline").log.counts == {"calls inlined": 1}


def test_a_caller_takes_on_the_callees_personality_and_collector():
    text = checked(module(LANDS, 'gc "erlang" personality ptr @personality'), "inline").text
    assert 'define void @f() gc "erlang" personality ptr @personality {' in text
