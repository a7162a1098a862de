import bcpy
from bcpy.analysis.call_graph import CallGraph
from tests.support import llvm

SOURCE = """
@alias = alias void (), ptr @odd
define void @top(ptr %p) { call void @even() call void %p() call void @even() ret void }
define void @even() { call void @alias() ret void }
define void @odd() { call void @even() call void @leaf() ret void }
declare void @leaf()
"""


def names(functions):
    return [function.name for function in functions]


def test_callers_and_callees_are_listed_once_and_seen_through_aliases():
    module = bcpy.load(llvm.assemble(SOURCE, 22)).modules[0]
    graph, even = CallGraph(module), module.functions["even"]
    assert names(graph.callers(even)) == ["top", "odd"]
    assert names(graph.callees(even)) == ["odd"]
    assert len(graph.calls_to[even]) == 3


def test_roots_limit_it_to_what_they_reach():
    module = bcpy.load(llvm.assemble(SOURCE, 22)).modules[0]
    assert names(CallGraph(module, [module.functions["odd"]]).functions) == ["odd", "even", "leaf"]


def test_components_come_bottom_up():
    graph = CallGraph(bcpy.load(llvm.assemble(SOURCE, 22)).modules[0])
    components = [sorted(names(component)) for component in graph.components()]
    assert components == [["leaf"], ["even", "odd"], ["top"]]
