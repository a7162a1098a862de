import re

import pytest

import bcpy
from tests.support import llvm
from tests.support.passes import apply, checked
from tests.transforms.inlining.support import compiled, mark_everything, printed_by

STAYING = {
    "plain.c": {"total", "factorial", "is_even", "is_odd", "guarded", "jumpy"},
    "throwing.cpp": set(),
}


def called_definitions(data):
    calls = bcpy.load(data).modules[0].calls()
    return {call.callee.name for call in calls if call.callee and call.callee.is_defined}


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("name", STAYING)
def test_a_program_prints_the_same_with_everything_inlined(name, level, release, tmp_path):
    original = compiled(name, release, level)
    expected = printed_by(original, release, tmp_path)
    inlined = checked(mark_everything(original), "inline", release).data
    assert called_definitions(inlined) <= STAYING[name] < called_definitions(original)
    # Without the flag, LLVM's own always-inliner would finish what this one had left.
    assert printed_by(inlined, release, tmp_path, "-Xclang", "-disable-llvm-passes") == expected
    assert printed_by(inlined, release, tmp_path, "-O2") == expected


def summary(data, release):
    """Each function's entry, with names for numbers and its lists in no order."""
    text = llvm.disassemble(data, release)
    entries = re.findall(
        r'^(\^\d+) = gv: \(name: "([^"]*)"(.*?)(?: ; guid.*)?$', text, re.MULTILINE
    )
    names = {number: name for number, name, _ in entries}
    return {
        name: sorted(re.split(r"[(),] *", re.sub(r"\^\d+", lambda n: names.get(n[0], ""), rest)))
        for _, name, rest in entries
        if rest != ")"
    }


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize("name", STAYING)
def test_the_thinlto_summary_is_the_one_that_llvm_would_write(name, release, tmp_path):
    original = compiled(name, release, "-O1", "-flto=thin")
    inlined, _ = apply(mark_everything(original), "inline")
    fresh = llvm.output_of(llvm.run("opt", release, "-module-summary", "-o", "-", input=inlined))
    assert summary(inlined, release) == summary(fresh, release) != summary(original, release)
    linker = f"--ld-path={llvm.tool('ld.lld', 22)}"
    linked = printed_by(inlined, 22, tmp_path, "-flto=thin", "-fuse-ld=lld", linker)
    assert linked == printed_by(original, release, tmp_path)


@pytest.mark.parametrize("release", [14, 22])
def test_a_caller_with_debug_info_keeps_it_valid(release, tmp_path):
    source = """
    int printf(const char *, ...);
    __attribute__((noinline)) int show(int x) { return printf("%d ", x); }
    __attribute__((nodebug)) int hidden(int x) { if (x > 2) return show(x); return x * 5; }
    __attribute__((nodebug)) void empty(int x) { __asm__(""); }
    int main(int count, char **words) {
      int first = hidden(count + 2), copy = first;
      empty(copy);
      int second = hidden(first);
      return show(first + second) < 0;
    }
    """
    original = llvm.compile_c(source, "-g", "-O1", "-fno-inline", release=release)
    outcome = checked(mark_everything(original), "inline", release)
    assert called_definitions(outcome.data) == {"show"}
    assert "@show stays: it has debug info" in outcome.notes("main")
    describing = r"dbg[._]value\((?:metadata )?i32 %"
    before = re.findall(describing, llvm.disassemble(original, release))
    assert len(re.findall(describing, outcome.text)) == len(before) > 0
    assert printed_by(outcome.data, release, tmp_path) == printed_by(original, release, tmp_path)
