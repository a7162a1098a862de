import re

from bcpy.analysis.dominators import Dominators
from bcpy.analysis.graph import NONE, reverse_postorder
from tests.support.graphs import HUGE, chain, nested_loops, print_analysis, random_graphs


def parse_tree(text):
    """Each reachable block's immediate dominator, from lines such as `[2] %b7`."""
    immediate, path = {}, [NONE]
    for level, block in re.findall(r"\[(\d+)\] %b(\d+)", text):
        path[int(level) :] = [int(block)]
        immediate[int(block)] = path[-2]
    return immediate


def test_the_tree_is_the_one_that_llvm_builds():
    graphs = random_graphs()
    for graph, text in zip(graphs, print_analysis("domtree", graphs), strict=True):
        expected, dominators = parse_tree(text), Dominators(graph)
        assert sorted(dominators.preorder) == sorted(expected)
        for block in range(len(graph)):
            assert dominators.immediate[block] == expected.get(block, NONE)
            assert dominators.is_reachable(block) == (block in expected)


def test_a_node_dominates_what_cannot_be_reached_without_it():
    for graph in random_graphs(100):
        dominators = Dominators(graph)
        for cut in range(len(graph)):
            remaining = [[] if node == cut else targets for node, targets in enumerate(graph)]
            spared = set(reverse_postorder(remaining)) - {cut}
            for node in range(len(graph)):
                assert dominators.dominates(cut, node) == (node not in spared)


def test_preorder_lists_each_subtree_in_one_piece():
    for graph in random_graphs(100):
        dominators = Dominators(graph)
        order = dominators.preorder
        for index, node in enumerate(order):
            subtree = [other for other in order if dominators.dominates(node, other)]
            assert subtree == order[index : index + len(subtree)]


def test_an_edge_back_to_the_entry_changes_nothing():
    assert Dominators([[0, 1], [2, 0], [1]]).immediate == [NONE, 0, 1]


def test_deeply_nested_loops_need_no_recursion():
    graph = nested_loops()
    assert Dominators(graph).immediate == [NONE, *range(len(graph) - 1)]


def test_a_long_path_with_a_shortcut_to_every_node_is_flat():
    graph = chain()
    graph[0] = list(range(1, HUGE))
    assert Dominators(graph).immediate == [NONE, *[0] * (HUGE - 1)]
