"""The eraser must write what deleting from an open body does, and LLVM must accept it."""

import pytest

import bcpy
from bcpy.testing import generate_module
from tests.support import corpus, llvm

SOURCE = """
struct pair { int a, b; };
extern int table[64];
int pure(int) __attribute__((const, nothrow));
void sink(int);
int f(int n, struct pair *p) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    p->a * 77 + table[3];
    total += p->b;
    (long)&table[9] + i;
    switch (i) { case 5: sink(total); break; case 77: pure(i); }
  }
  return total;
}
int g(int n) { int unused = n * 12345; sink(n); return n; }
"""


def without_dead_code(data, *, by_objects):
    """The output, and how many bodies the eraser wrote."""
    file = bcpy.load(data)
    erased = 0
    for module in file.modules:
        for function in module.function_list:
            if by_objects and function.body is None:
                continue
            module.bodies.remove_unused(function, lambda call: "willreturn" in call.attributes)
            erased += function.surveyed.is_stale
            function.close_body()
    return file.to_bytes(validate=False), erased


def compare(data, release):
    output, erased = without_dead_code(data, by_objects=False)
    expected, never = without_dead_code(data, by_objects=True)
    assert never == 0
    assert llvm.disassemble(output, release) == llvm.disassemble(expected, release)
    llvm.verify(output, release)
    return erased


def promoted(release, *flags):
    flags = ("-O1", "-Xclang", "-disable-llvm-passes", "-w", "-fno-discard-value-names", *flags)
    data = llvm.compile_c(SOURCE, *flags, release=release)
    arguments = ("-passes=mem2reg", "-preserve-bc-uselistorder")
    return llvm.output_of(llvm.run("opt", release, *arguments, input=data))


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize("flags", [(), ("-gline-tables-only",)])
def test_names_locations_attachments_and_constants_follow(release, flags):
    assert compare(promoted(release, *flags), release) == 2


@pytest.mark.parametrize("release", [14, 22])
def test_a_body_whose_debug_data_names_a_dead_value_is_left_to_the_objects(release):
    data = promoted(release, "-g")
    assert compare(data, release) < 2
    assert "12345" not in llvm.disassemble(without_dead_code(data, by_objects=False)[0], release)


def test_a_location_that_only_a_dead_instruction_spelt_out_passes_to_the_next():
    data = llvm.assemble(
        """define i32 @f(i32 %x) !dbg !3 {
          %a = add i32 %x, 1, !dbg !4
          %dead = add i32 %x, 2, !dbg !5
          %also = add i32 %x, 3, !dbg !5
          %b = add i32 %a, 4, !dbg !5
          ret i32 %b, !dbg !5
        }
        !llvm.module.flags = !{!0}
        !llvm.dbg.cu = !{!1}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
        !2 = !DIFile(filename: "f.c", directory: "")
        !3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
        !4 = !DILocation(line: 1, scope: !3)
        !5 = !DILocation(line: 2, scope: !3)""",
        22,
    )
    assert compare(data, 22) == 1


def test_calls_that_stay_keep_their_objects_places_and_edits():
    data = llvm.assemble(
        "declare void @g() define void @f(i32 %x) { %a = add i32 %x, 1 call void @g() ret void }",
        22,
    )
    file = bcpy.load(data)
    (call,) = file.modules[0].calls()
    bcpy.rewrite(file, passes="dce")
    assert call.index == 0
    call.attributes.add("cold")
    assert "call void @g() #0" in llvm.disassemble(file.to_bytes(), 22)
    assert file.modules[0].calls() == [call]


@pytest.mark.parametrize("release", [14, 19, 22])
def test_generated_modules_agree(release):
    assert sum(compare(generate_module(seed, llvm=release), release) for seed in range(12))


@pytest.mark.parametrize("path", corpus.parameters("postgres", "zig", "openmp", count=4))
def test_the_corpus_agrees(path):
    data = path.read_bytes()
    compare(data, llvm.nearest_release(bcpy.load(data).modules[0].release))
