import pytest

import bcpy
from bcpy.bitstream.tree import Record
from bcpy.errors import BitcodeError
from bcpy.ir.metadata import BodyMetadata
from bcpy_schemas import metadata as schema
from tests.support import llvm

LONG = "long " * 300
SOURCE = f"""
define void @f() !size !1 {{
  ret void
}}
!listed = !{{!0}}
!0 = !{{void ()* @f, null, !"{LONG}", !"short"}}
!1 = distinct !{{!"own", i32 64}}
"""


def linked(metadata, node_id):
    return [metadata.node(link) for link in metadata.node(node_id).links.values()]


@pytest.mark.parametrize("release", [8, 22])
def test_nodes_are_read_by_id_from_the_module_and_from_a_body(release):
    module = bcpy.load(llvm.assemble(SOURCE, release)).modules[0]
    function, long, short = linked(module.metadata, *module.metadata.named["listed"])
    assert (function.values, long.text, short.text) == ([module.functions["f"]], LONG, "short")
    metadata = BodyMetadata(module.functions["f"].body)
    attached = metadata.function_attachment("size")
    text, number = linked(metadata, attached)
    assert (text.text, number.values[0].integer) == ("own", 64)
    assert metadata.node(attached).is_distinct
    assert metadata.function_attachment("dbg") is None
    with pytest.raises(BitcodeError, match="used but not defined"):
        metadata.node(metadata.count)


@pytest.mark.parametrize("release", [8, 14, 22])
def test_appended_nodes_are_read_by_llvm(release):
    file = bcpy.load(llvm.assemble(SOURCE, release))
    module = file.modules[0]
    body = module.functions["f"].body
    metadata = BodyMetadata(body)
    first = metadata.count
    metadata.append(
        [Record(schema.STRING_OLD.code, list(b"new")), Record(schema.NODE.code, [first + 1])]
    )
    body.blocks[0].terminator.attachments = [module.metadata.kinds["size"], first + 1]
    assert '!2 = !{!"new"}' in llvm.disassemble(file.to_bytes(), release)
