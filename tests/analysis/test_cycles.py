import re

from bcpy.analysis.cycles import Cycles
from tests.support.graphs import HUGE, blocks_in, chain, nested_loops, print_analysis, random_graphs


def parse_nest(text):
    """Each header's parent, depth, reducibility and blocks, from `depth=1: entries(b1 b4) b2`."""
    nest, path = {}, [None]
    for depth, entries, others in re.findall(r"depth=(\d+): entries\((.*)\)(.*)", text):
        header = blocks_in(entries)[0]
        path[int(depth) :] = [header]
        blocks = blocks_in(f"{entries} {others}")
        nest[header] = (path[-2], int(depth), len(blocks_in(entries)) == 1, sorted(blocks))
    return nest


def describe(cycle):
    parent = cycle.parent and cycle.parent.header
    return parent, cycle.depth, cycle.is_reducible, sorted(cycle.blocks)


def test_the_nest_is_the_one_that_llvm_finds():
    graphs = random_graphs()
    nested_irreducible = 0
    for graph, text in zip(graphs, print_analysis("cycles", graphs), strict=True):
        cycles = Cycles(graph).all
        assert {cycle.header: describe(cycle) for cycle in cycles} == parse_nest(text)
        nested_irreducible += any(cycle.depth > 1 and not cycle.is_reducible for cycle in cycles)
    assert nested_irreducible > len(graphs) // 10


def test_every_view_of_a_cycle_agrees_with_its_blocks():
    for graph in random_graphs():
        nest = Cycles(graph)
        assert nest.outermost == [cycle for cycle in nest.all if cycle.parent is None]
        for cycle in nest.all:
            blocks = set(cycle.blocks)
            assert cycle.header == cycle.blocks[0]
            assert cycle.children == [other for other in nest.all if other.parent is cycle]
            assert set(filter(cycle.contains, range(len(graph)))) == blocks
            targets = {target for block in blocks for target in graph[block]}
            assert cycle.exit_blocks == sorted(targets - blocks)


def test_the_innermost_cycle_is_the_deepest_that_holds_the_block():
    for graph in random_graphs():
        nest = Cycles(graph)
        for block in range(len(graph)):
            around = [cycle for cycle in nest.all if block in cycle.blocks]
            assert nest.innermost(block) is max(around, key=lambda c: c.depth, default=None)


def test_the_last_successor_heads_an_irreducible_cycle():
    assert Cycles([[1, 2], [2], [1]]).innermost(1).header == 2
    assert Cycles([[2, 1], [2], [1]]).innermost(1).header == 1


def test_the_entry_may_head_a_cycle():
    [cycle] = Cycles([[0, 1], []]).all
    assert (cycle.header, cycle.blocks, cycle.exit_blocks) == (0, [0], [1])


def test_many_loops_in_a_row_are_all_outermost():
    graph = [[block, *targets] for block, targets in enumerate(chain())]
    exits = [cycle.exit_blocks for cycle in Cycles(graph).outermost]
    assert exits == chain()


def test_deeply_nested_loops_each_have_their_exit():
    cycles = Cycles(nested_loops()).all
    assert [cycle.depth for cycle in cycles] == list(range(1, HUGE + 1))
    assert all(cycle.exit_blocks == [2 * HUGE + 2 - cycle.depth] for cycle in cycles)


def test_jumps_into_every_level_of_a_deep_nest_make_all_but_the_innermost_irreducible():
    graph = nested_loops()
    graph[0] = list(range(HUGE, 0, -1))
    assert [cycle.header for cycle in Cycles(graph).all if cycle.is_reducible] == [HUGE]
