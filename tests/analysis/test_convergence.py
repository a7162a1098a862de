import bcpy
from bcpy.analysis.convergence import UnmarkedFunctions
from tests.support import corpus, llvm


def chains(data):
    unmarked = UnmarkedFunctions(bcpy.load(data).modules[0])
    return {
        each.name: [call.target.name for call in unmarked.chain(each)] for each in unmarked.hops
    }


def test_each_unmarked_wrapper_has_its_chain():
    barrier = "llvm.amdgcn.s.barrier"
    assert chains(corpus.case("unmarked-wrapper.ll")) == {
        "sync": [barrier],
        "step": ["sync", barrier],
    }


def test_a_chain_through_recursion_is_the_shortest_and_ends_at_a_marked_function():
    source = """
        define void @marked() convergent { call void @a() ret void }
        define void @a() { call void @b() call void @c() ret void }
        define void @b() { call void @a() call void @c() ret void }
        define void @c() { call void @c() call void @marked() ret void }"""
    expected = {"c": ["marked"], "a": ["c", "marked"], "b": ["c", "marked"]}
    assert chains(llvm.assemble(source, 22)) == expected


def test_asking_whether_a_value_is_constant_is_no_convergent_operation():
    source = "define i1 @f(i32 %x) { %c = call i1 @llvm.is.constant.i32(i32 %x) ret i1 %c }"
    assert chains(llvm.assemble(source, 22)) == {}
