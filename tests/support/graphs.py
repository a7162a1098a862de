"""Control-flow graphs as lists of successors: random ones, huge ones, and their LLVM text."""

import random
import re

from tests.support import llvm

HUGE = 50_000


def random_graphs(count=400):
    """Seeded graphs with irreducible cycles, self-loops, repeated edges and unreachable blocks."""
    generator = random.Random(1)
    return [_random_graph(generator, generator.randint(1, 30)) for _ in range(count)]


def _random_graph(generator, size):
    if size == 1:
        return [[]]
    jumps = generator.random()

    def successor(block):
        nearby = block + generator.choice((-2, -1, 0, 1, 1, 1, 2, 3))
        # LLVM lets nothing branch to the entry.
        far = generator.randrange(1, size)
        return far if generator.random() < jumps else min(max(nearby, 1), size - 1)

    degrees = [generator.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 4)) for _ in range(size)]
    return [[successor(block) for _ in range(degrees[block])] for block in range(size)]


def chain(length=HUGE):
    return [[block + 1] for block in range(length - 1)] + [[]]


def nested_loops(depth=HUGE):
    """Headers 1 to `depth`, outermost first, then their latches, innermost first, then the exit."""
    latches = [[depth - index, depth + index + 2] for index in range(depth)]
    return [[block + 1] for block in range(depth + 1)] + latches + [[]]


def print_analysis(name, graphs):
    """What `opt -passes='print<name>'` says of each graph. Block N is called `bN`."""
    text = "".join(_function(index, graph) for index, graph in enumerate(graphs))
    process = llvm.run("opt", 22, f"-passes=print<{name}>", "-disable-output", input=text)
    printed = (llvm.output_of(process) + process.stderr).decode()
    return re.split(r"\w+ for function: f\d+\n", printed)[1:]


def blocks_in(text):
    return [int(number) for number in re.findall(r"\bb(\d+)", text)]


def _function(index, graph):
    blocks = "".join(f"b{block}: {_terminator(targets)}\n" for block, targets in enumerate(graph))
    return f"define void @f{index}(i1 %flag, i32 %choice) {{\n{blocks}}}\n"


def _terminator(targets):
    labels = [f"label %b{target}" for target in targets]
    if not labels:
        return "ret void"
    if len(labels) == 1:
        return f"br {labels[0]}"
    if len(labels) == 2:
        return f"br i1 %flag, {labels[0]}, {labels[1]}"
    cases = " ".join(f"i32 {value}, {label}" for value, label in enumerate(labels[1:]))
    return f"switch i32 %choice, {labels[0]} [{cases}]"
