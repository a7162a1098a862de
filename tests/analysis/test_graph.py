from bcpy.analysis.graph import predecessors, reverse_postorder, strongly_connected_components
from tests.support.graphs import HUGE, chain, random_graphs


def reachable(graph, root):
    found = {root}
    while more := {target for node in found for target in graph[node]} - found:
        found |= more
    return found


def test_predecessors_keep_repeated_edges_and_unreachable_nodes():
    assert predecessors([[1, 1], [1], [1, 0]]) == [[2], [0, 0, 1, 2], []]


def test_reverse_postorder_searches_the_first_successor_first():
    assert reverse_postorder([[1, 2], [3], [3], [], [3]]) == [0, 2, 1, 3]


def test_reverse_postorder_goes_backward_only_along_cycles():
    for graph in random_graphs():
        order = reverse_postorder(graph)
        assert sorted(order) == sorted(reachable(graph, 0))
        for index, node in enumerate(order):
            for earlier in set(graph[node]) & set(order[:index]):
                assert node in reachable(graph, earlier)


def test_components_are_the_mutually_reachable_nodes_with_callees_first():
    for graph in random_graphs():
        reach = [reachable(graph, node) for node in range(len(graph))]
        placed = []
        for component in strongly_connected_components(graph):
            first = component[0]
            placed += component
            assert set(component) == {node for node in reach[first] if first in reach[node]}
            assert reach[first] <= set(placed)
        assert sorted(placed) == list(range(len(graph)))


def test_an_empty_graph_has_no_nodes_to_list():
    assert reverse_postorder([]) == strongly_connected_components([]) == []


def test_a_long_path_needs_no_recursion():
    assert reverse_postorder(chain()) == list(range(HUGE))
    assert strongly_connected_components(chain()) == [[node] for node in reversed(range(HUGE))]
    assert len(strongly_connected_components([*chain()[:-1], [0]])) == 1
