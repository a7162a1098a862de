import pytest

import bcpy
from bcpy.bitstream import tree
from bcpy.errors import RefusedError
from bcpy_schemas.bitstream import BlockId
from tests.support import llvm
from tests.support.passes import TOKEN_DECLARATIONS, apply, spelt_out

UNKNOWN_RECORD = tree.Record(120, [1, 2])
CHAIN = """
define internal void @odd(i32 %x) ATTRIBUTE { %dead = add i32 %x, 1 ret void }
define internal void @caller() ATTRIBUTE { call void @odd(i32 0) ret void }
define internal void @apart() ATTRIBUTE { ret void }
"""
WITH_TOKENS = f"""{TOKEN_DECLARATIONS}
define internal void @odd() convergent {{ %t = ENTRY call void @leaf() [%t] ret void }}
define internal void @leaf() convergent {{ ret void }}
"""


def opaque(source, release=22, is_late=False):
    """Its first body is opaque. A late one seems fine until it is opened."""
    parsed = tree.decode(llvm.assemble(spelt_out(source), release))
    block = next(each for each in parsed.blocks[1].blocks() if each.id == BlockId.FUNCTION)
    if is_late:
        block = next(each for each in block.blocks() if each.id == BlockId.VALUE_SYMTAB)
    block.entries.insert(1, UNKNOWN_RECORD)
    return tree.encode(parsed)


def convergent(data):
    functions = bcpy.load(data).modules[0].function_list
    return {each.name for each in functions if each.is_defined and "convergent" in each.attributes}


@pytest.mark.parametrize("is_late", [False, True])
def test_dce_copies_it_and_warns(is_late):
    data = opaque(CHAIN.replace("ATTRIBUTE", ""), is_late=is_late)
    output, log = apply(data, "dce")
    assert output == data
    assert [(each.function, "record 120" in each.message) for each in log.warnings] == [
        ("odd", True)
    ]


@pytest.mark.parametrize(
    ("name", "attribute"), [("drop-convergent", "convergent"), ("propagate-convergent", "")]
)
def test_it_and_its_callers_end_up_convergent(name, attribute):
    output, log = apply(opaque(CHAIN.replace("ATTRIBUTE", attribute)), name)
    assert convergent(output) == {"odd", "caller"}
    assert [each.function for each in log.warnings] == ["odd"]


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("passes", ["drop-convergent", "strip-tokens,drop-convergent"])
def test_what_it_may_pass_a_token_to_stays_convergent(passes, is_late):
    output, log = apply(opaque(WITH_TOKENS, 19, is_late), passes)
    assert convergent(output) == {"odd", "leaf"}
    assert {each.function for each in log.warnings} == {"odd"}


def test_propagation_is_refused_where_it_might_need_a_token():
    data = opaque(WITH_TOKENS + "define void @wrapper() { call void @leaf() ret void }")
    with pytest.raises(RefusedError, match="@odd is opaque"):
        apply(data, "propagate-convergent")
