"""Compares bcpy's uniformity with `opt`'s, and makes random kernels to compare on."""

import random
import re
from difflib import SequenceMatcher
from typing import NamedTuple

import bcpy
from bcpy.analysis.dominators import Dominators
from bcpy.analysis.graph import predecessors
from bcpy.analysis.uniformity.results import uniformity
from bcpy.ir.instruction_text import BodyText
from tests.support import llvm

ORACLE = 21
AMDGPU = 'target triple = "amdgcn-amd-amdhsa"\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n'
NVPTX = 'target triple = "nvptx64-nvidia-cuda"\n'
_MARK = "  DIVERGENT: "
_ROW = rf"(?m)^({_MARK}| {{{len(_MARK)}}})  (?:%\S+ = )?(?:\w*tail )?(\w+)(.*)"


class Comparison(NamedTuple):
    """`missed` is what only `opt` calls divergent, and `extra` what only bcpy does."""

    count: int
    divergent: int
    missed: list
    extra: list


def report(data, release=ORACLE):
    """`opt` prints each line in time that grows with the module, so it gets little to number."""
    passes = "-passes=function(instnamer,print<uniformity>)"
    process = llvm.run("opt", release, passes, "-disable-output", "-strip-debug", input=data)
    llvm.output_of(process)
    return process.stderr.decode(errors="surrogateescape")


def compare(data, release=ORACLE, printed=None):
    """On the functions that `printed`, which is `opt`'s report, covers."""
    parts = re.split(
        r"(?m)^UniformityInfo for function '(.*)':\n", printed or report(data, release)
    )
    module = bcpy.load(data).modules[0]
    reports = dict(zip(parts[1::2], parts[2::2], strict=True))
    functions = [function for function in module.function_list if function.name in reports]
    count, divergent, missed, extra = 0, 0, [], []
    for result in uniformity(module, functions):
        for place, ours, theirs in _pairs(result, reports[result.name]):
            count += 1
            divergent += theirs
            if ours != theirs:
                (extra if ours else missed).append((result.name, place))
    return Comparison(count, divergent, missed, extra)


def _pairs(result, printed):
    body = result.function.body
    text = BodyText(body)
    lines = [text.instruction(each) for each in body.instructions()]
    arguments = len(body.arguments)
    result.function.close_body()
    marked = set(result.divergent_instructions)
    listed = re.match(rf"(DIVERGENT ARGUMENTS:\n(({_MARK}.*\n)*))?", printed)[2] or ""
    for index in range(arguments):  # `opt` renames them, so they are compared by count
        yield "argument", index < len(result.divergent_args), index < listed.count("\n")
    rows = re.findall(_ROW, printed)
    if not rows:
        yield from ((line, index in marked, False) for index, line in enumerate(lines))
        return
    # LLVM upgrades old intrinsics as it loads them, which may add and remove instructions.
    runs = [(0, 0, len(rows))]
    if len(rows) != len(lines):
        ours = [re.match(r"(%\S+ = )?(\w+)", line)[2] for line in lines]
        matcher = SequenceMatcher(None, ours, [row[1] for row in rows], autojunk=False)
        runs = matcher.get_matching_blocks()
    for start, other, length in runs:
        for at in range(length):
            yield lines[start + at], start + at in marked, rows[other + at][0] == _MARK


def divergent_names(text, release=ORACLE):
    """The named values that diverge, once `opt` has agreed on everything."""
    data = llvm.assemble(text, release)
    comparison = compare(data, release)
    assert comparison.count and not comparison.missed and not comparison.extra, comparison
    names = set()
    for result in uniformity(bcpy.load(data).modules[0]):
        body = result.function.body
        values = [body.arguments[index] for index in result.divergent_args]
        values += [body.instructions()[index] for index in result.divergent_instructions]
        names |= {body.names()[value] for value in values if value in body.names()}
    return names


def random_kernels(seeds, irreducible):
    return AMDGPU + "".join(_kernel(seed, irreducible) for seed in seeds)


def _graph(rng, irreducible):
    count = rng.randint(4, 24)
    graph = [[] for _ in range(count)]
    for block in range(1, count):
        graph[rng.randrange(max(0, block - 3), block)].append(block)
    for block in range(count - 1):
        if not graph[block] or rng.random() < 0.4:
            graph[block].append(rng.randrange(block + 1, min(count, block + 6)))
    dominators = Dominators(graph)
    for block in rng.sample(range(1, count), rng.randint(0, count // 4 + 1)):
        earlier = [t for t in range(1, block + 1) if irreducible or dominators.dominates(t, block)]
        graph[block].append(rng.choice(earlier[-5:]))
    for targets in graph:
        rng.shuffle(targets)
    return graph


def _kernel(seed, irreducible):
    """Few of its branches test the lane, so that most values diverge by control or not at all."""
    rng = random.Random(seed)
    graph = _graph(rng, irreducible)
    dominators, sources = Dominators(graph), predecessors(graph)

    def value(block):
        above = [each for each in range(len(graph)) if dominators.dominates(each, block)]
        return rng.choice(["%n", "1", "undef", *(f"%v{each}" for each in above[-3:])])

    lines = [f"define amdgpu_kernel void @k{seed}(i32 %n) {{"]
    for block, targets in enumerate(graph):
        lines.append(f"b{block}:")
        if block:
            incoming = {source: value(source) for source in sources[block]}
            edges = ", ".join(f"[{incoming[each]}, %b{each}]" for each in sources[block])
            lines.append(f"%p{block} = phi i32 {edges}")
            lines.append(f"%u{block} = add i32 {value(dominators.immediate[block])}, 1")
            lines.append(f"%v{block} = add i32 {rng.choice([f'%p{block}', '%n'])}, 1")
        else:
            lines += ["%lane = call i32 @llvm.amdgcn.workitem.id.x()", "%v0 = add i32 %n, 1"]
        tested = rng.choices(["%lane", "%n", f"%v{block}"], [1, 4, 1])[0]
        if len(targets) > 2:
            cases = " ".join(f"i32 {at}, label %b{to}" for at, to in enumerate(targets[1:]))
            lines.append(f"switch i32 {tested}, label %b{targets[0]} [{cases}]")
        elif len(targets) == 2:
            lines.append(f"%c{block} = icmp slt i32 {tested}, {block}")
            lines.append(f"br i1 %c{block}, label %b{targets[0]}, label %b{targets[1]}")
        else:
            lines.append(f"br label %b{targets[0]}" if targets else "ret void")
    return "\n".join([*lines, "}\n"])
