"""Random control flow and exceptions, run before and after inlining."""

import random

import pytest

from tests.support import llvm
from tests.support.passes import checked
from tests.transforms.inlining.support import called

PRELUDE = """
@state = global i32 1
@format = constant [4 x i8] c"%d\\0A\\00"
@_ZTIi = external constant ptr
declare i32 @printf(ptr, ...) nounwind
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind

define i32 @mix(i32 %x) nounwind {
  %old = load i32, ptr @state
  %scaled = mul i32 %old, 1103515245
  %sum = add i32 %scaled, %x
  %new = add i32 %sum, 12345
  store i32 %new, ptr @state
  %high = lshr i32 %new, 16
  ret i32 %high
}

define i32 @f0(i32 %x) {
  %r = call i32 @mix(i32 %x)
  %low = and i32 %r, 7
  %throws = icmp eq i32 %low, 0
  br i1 %throws, label %throw, label %done
throw:
  %e = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret i32 %r
}
"""
CATCH = "%caught{0} = extractvalue {{ptr, i32}} %e{0}, 0\n"
CATCH += "call ptr @__cxa_begin_catch(ptr %caught{0})\ncall void @__cxa_end_catch()\n"
FUNCTIONS, BLOCKS = 4, 4


def function(rng, name, level):
    """Each block merges a value, passes it to an earlier function, and goes on by the result."""
    edges = {f"b{n}": [] for n in range(BLOCKS)} | {"pad0": [], "pad1": []}
    edges["b0"].append("[%x, %entry]")
    code = {}

    def go_on(source, value, n):
        choices = [rng.randrange(BLOCKS), rng.randrange(n, BLOCKS)]
        for target in choices:
            edges[f"b{target}"].append(f"[{value}, %{source}]")
        return (
            f"%{source}.way = urem i32 {value}, 3\nswitch i32 %{source}.way, label %{source}.out "
            f"[i32 0, label %b{choices[0]} i32 1, label %b{choices[1]}]\n"
            f"{source}.out: ret i32 {value}\n"
        )

    for n in range(BLOCKS):
        call = f"i32 @f{rng.randrange(level)}(i32 %b{n}.in)"
        text = f"%room{n} = alloca i32, i32 %size\n" if rng.random() < 0.15 else ""
        if rng.random() < 0.5:
            pad = f"pad{rng.randrange(2)}"
            edges[pad].append(f"[%b{n}.in, %b{n}]")
            text += f"%r{n} = invoke {call} to label %c{n} unwind label %{pad}\nc{n}:\n"
            code[f"b{n}"] = text + go_on(f"c{n}", f"%r{n}", n)
        else:
            code[f"b{n}"] = text + f"%r{n} = call {call}\n" + go_on(f"b{n}", f"%r{n}", n)
    for n in range(2):
        catches = rng.random() < 0.5
        text = f"%e{n} = landingpad {{ptr, i32}} {'catch ptr null' if catches else 'cleanup'}\n"
        text += f"%m{n} = call i32 @mix(i32 %pad{n}.in)\n"
        if catches:
            code[f"pad{n}"] = text + CATCH.format(n) + go_on(f"pad{n}", f"%m{n}", 0)
        else:
            code[f"pad{n}"] = text + f"resume {{ptr, i32}} %e{n}\n"
    blocks = [f"{b}:\n%{b}.in = phi i32 {', '.join(edges[b])}\n{code[b]}" for b in code]
    return (
        f"define i32 @{name}(i32 %x) alwaysinline personality ptr @__gxx_personality_v0 {{\n"
        f"entry:\n%size = and i32 %x, 7\nbr label %b0\n{''.join(blocks)}}}\n"
    )


def program(seed):
    rng = random.Random(seed)
    functions = [function(rng, f"f{level}", level) for level in range(1, FUNCTIONS + 1)]
    main = f"""
    define i32 @main() personality ptr @__gxx_personality_v0 {{
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %show]
      %r = invoke i32 @f{FUNCTIONS}(i32 %i) to label %show unwind label %pad
    pad:
      %e0 = landingpad {{ptr, i32}} catch ptr null
      {CATCH.format(0)}
      br label %show
    show:
      %shown = phi i32 [%r, %loop], [-1, %pad]
      call i32 (ptr, ...) @printf(ptr @format, i32 %shown)
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, 100
      br i1 %more, label %loop, label %done
    done:
      ret i32 0
    }}
    """
    return llvm.assemble(PRELUDE + "".join(functions) + main, 22)


def printed(data):
    return llvm.output_of(llvm.run("lli", 22, "-O0", input=data)).split()


@pytest.mark.parametrize("seed", range(6))
def test_a_random_program_prints_the_same_once_inlined(seed):
    original = program(seed)
    outcome = checked(original, "inline")
    assert not {f"f{n}" for n in range(1, FUNCTIONS + 1)} & set(called(outcome.body("main")))
    expected = printed(original)
    assert len(set(expected)) > 10
    assert printed(outcome.data) == expected
