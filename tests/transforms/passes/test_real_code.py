"""The passes on compilers' output, with LLVM's own tools as the judge."""

import functools
import re

import pytest

import bcpy
from tests.support import corpus, llvm
from tests.support.passes import apply, bodies, convergent_definitions, instruction_count, opt

PIPELINES = ("dce", "drop-convergent", "propagate-convergent", "strip-tokens,dce,drop-convergent")

C_SOURCE = """
typedef struct { int x, y; double weight; } Point;
typedef float Lanes __attribute__((vector_size(16)));
__attribute__((const)) int mix(int);
__attribute__((pure)) int peek(const Point *);
__attribute__((const)) int only_called_in_vain(int);
void emit(int);
int table[8], only_read_in_vain;
volatile int port;

int walk(Point *points, int count) {
  int total = 0;
  for (int i = 0; i < count; i++) {
    double scaled = points[i].weight * 2.5 + points[i].y;
    long wide = (long)mix(points[i].x) << 3;
    int seen = peek(points + i), echo = port;
    if (points[i].x > table[i & 7]) total += mix(i);
    else emit(total);
  }
  return total;
}
int choose(int key, Lanes lanes) {
  Lanes doubled = lanes + lanes;
  float first = __builtin_fabsf(doubled[0]);
  int spare = only_called_in_vain(only_read_in_vain) ? 1 : 2;
  switch (key) {
  case 1: spare = key * 9; break;
  case 7: emit(__builtin_popcount(key)); break;
  default: spare = table[2] - key;
  }
  return key && spare;
}
int jump(int where) {
  static void *targets[] = {&&one, &&two};
  int unused = where * where + only_read_in_vain;
  goto *targets[where & 1];
one: return only_called_in_vain(3), 1;
two: return 2;
}
"""

CXX_SOURCE = """
struct Guard { Guard(); ~Guard(); int held; };
struct Shape { virtual int area() const; int sides; };
int risky(int);
[[gnu::const]] int square(int) noexcept;
template <class T> T larger(T a, T b) { T gap = a - b; return a < b ? b : a; }

int measure(const Shape &shape, int n) {
  Guard guard;
  int corners = shape.sides * 2 + guard.held;
  try {
    int lost = square(risky(n)) + corners;
    return shape.area();
  } catch (int code) {
    long widened = code * 3L;
    auto scale = [&](int by) { int old = n + by; return n * by; };
    return scale(larger(code, n)) + larger(1.0, 2.0);
  }
}
"""

OPENCL_SOURCE = """
int twice(int x) { return 2 * x; }
int even(int x);
int odd(int x) { return x ? even(x - 1) : 0; }
int even(int x) { return x ? odd(x - 1) : 1; }
int elsewhere(int);
void wait(void) { __builtin_amdgcn_s_barrier(); }
int outward(int x) { return elsewhere(twice(x)); }
kernel void step(global int *p) { *p = odd(*p); wait(); }
"""

UNOPTIMISED = ("-O0", "-Xclang", "-disable-O0-optnone")
WITH_LIFETIMES = ("-O2", "-Xclang", "-disable-llvm-passes")
PROGRAMS = [
    pytest.param(C_SOURCE, "c", UNOPTIMISED, id="c"),
    pytest.param(C_SOURCE, "c", WITH_LIFETIMES, id="c-O2"),
    pytest.param(CXX_SOURCE, "c++", UNOPTIMISED, id="c++"),
    pytest.param(CXX_SOURCE, "c++", (*WITH_LIFETIMES, "--target=x86_64-windows-msvc"), id="msvc"),
]


def run_opt(data, release, *flags):
    return llvm.output_of(llvm.run("opt", release, *flags, "-o", "-", input=data))


@functools.cache
def promoted(source, language, flags, release):
    data = llvm.compile_c(source, *flags, language=language, release=release)
    return run_opt(data, release, "-passes=mem2reg")


def code(data, passes, release):
    """LLVM lists a block's predecessors in the order of its uses, which an edit resets."""
    return bodies(re.sub(r" *; preds = .*", "", opt(data, passes, release)))


def assert_dce_matches_llvm(data, release):
    output = apply(data, "dce")[0]
    before, ours = (instruction_count(opt(each, "verify", release)) for each in (data, output))
    theirs = instruction_count(opt(data, "dce", release))
    assert before - ours >= 0.95 * (before - theirs) > 0
    assert code(output, "dce", release) == code(data, "dce", release)


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize("seed", range(3))
def test_dce_matches_llvms_on_random_code(seed, release):
    text = llvm.output_of(llvm.run("llvm-stress", release, f"-seed={seed}", "-size=400"))
    assert_dce_matches_llvm(llvm.assemble(text, release), release)


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize(("source", "language", "flags"), PROGRAMS)
def test_dce_matches_llvms_on_compiled_code(source, language, flags, release):
    assert_dce_matches_llvm(promoted(source, language, flags, release), release)


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize(("source", "language", "flags"), PROGRAMS)
def test_debug_info_outlives_the_values_that_it_describes(source, language, flags, release):
    data = promoted(source, language, (*flags, "-g"), release)
    output = apply(data, "dce")[0]
    llvm.verify(output, release)
    assert apply(output, "dce")[0] == output
    before, after = (
        re.findall(r"(?:#dbg_|call void @llvm\.dbg\.)\w+\(([^,]*)", llvm.disassemble(each, release))
        for each in (data, output)
    )
    assert len(before) == len(after)
    assert str(after).count("poison") > str(before).count("poison")


def summary(data, release):
    """Without the module's own line, whose hash depends on the encoding."""
    return re.findall(r"^\^\d+ = (gv:.*)", llvm.disassemble(data, release), re.MULTILINE)


@pytest.mark.parametrize("release", [14, 22])
@pytest.mark.parametrize(("source", "language", "flags"), PROGRAMS)
def test_a_changed_summary_is_what_llvm_computes(source, language, flags, release):
    data = run_opt(promoted(source, language, flags, release), release, "-module-summary")
    output = apply(data, "dce")[0]
    assert summary(output, release) != summary(data, release)
    assert summary(output, release) == summary(run_opt(output, release, "-module-summary"), release)


@pytest.mark.parametrize("release", [14, 22])
def test_drop_convergent_matches_function_attrs_on_opencl(release):
    flags = (*WITH_LIFETIMES, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-cl-no-stdinc")
    data = llvm.compile_c(OPENCL_SOURCE, *flags, language="cl", release=release)
    kept = convergent_definitions(opt(apply(data, "drop-convergent")[0], "verify", release))
    assert kept <= convergent_definitions(opt(data, "function-attrs", release))
    assert {name for name in kept if "clang" not in name} == {"wait", "outward", "step"}


def small_files():
    """Large files are too slow where bcpy is not compiled."""
    groups = ("llvm-3-to-8", "postgres", "rocm", "rust", "zig")
    return [
        each
        for each in corpus.parameters(*groups, count=6)
        if each.values[0] is None or each.values[0].stat().st_size < 100_000
    ]


@pytest.mark.parametrize("path", small_files())
def test_the_output_verifies_and_a_second_run_changes_nothing(path):
    data = path.read_bytes()
    release = llvm.nearest_release(bcpy.load(data).modules[0].release)
    for passes in PIPELINES:
        output = apply(data, passes)[0]
        if output != data:
            # Some files of LLVM 3 break rules that came later.
            assert llvm.accepts(output, release) == llvm.accepts(data, release)
            assert apply(output, passes)[0] == output
