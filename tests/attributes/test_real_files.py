"""The attribute records of files that real producers wrote."""

import re

import pytest

from bcpy.attributes.codec import decode_group, decode_packed, encode_group, encode_packed
from bcpy.attributes.set_rules import set_faults
from bcpy.bitstream import tree
from bcpy_schemas.attributes import PACKED_FLAGS, PACKED_LIST
from tests.attributes.samples import dumped, texts
from tests.support import corpus, llvm

LIST_BLOCK = 9
MIDDLING_SIZE = 200_000


@pytest.mark.parametrize(("group", "release"), [("postgres", 14), ("rocm", 15), ("zig", 22)])
def test_real_groups_are_valid_and_encode_back_exactly(group, release):
    path = min(corpus.files(group), key=lambda path: abs(path.stat().st_size - MIDDLING_SIZE))
    groups = dumped(path.read_bytes(), "PARAMATTR_GROUP_BLOCK_ID", 22)
    assert groups
    for group_id, slot, *rest in groups:
        attributes = decode_group([group_id, slot, *rest], str, release)
        assert encode_group(group_id, slot, attributes, int) == [group_id, slot, *rest]
        assert set_faults(attributes, slot, True, release) == ()


def test_packed_entries_mean_what_llvm_reads():
    files = corpus.files("llvm-3-to-8")
    bitcode = next(f for f in files if f.name == "highLevelStructure.3.2.ll.bc").read_bytes()
    ours = []
    for operands in dumped(bitcode, "PARAMATTR_BLOCK", 22):
        for entry in PACKED_LIST.parse(operands).entries:
            ours.append(" ".join(texts(decode_packed(entry.bits))))
            assert encode_packed(decode_packed(entry.bits)) == entry.bits
    assert ours == re.findall(r"@ParamAttr\d+\(\S+ (.*)\)", llvm.disassemble(bitcode, 8))


def test_every_packed_bit_means_what_llvm_reads():
    files = corpus.files("llvm-3-to-8")
    stored = next(f for f in files if f.name == "highLevelStructure.3.2.ll.bc").read_bytes()
    stream = tree.decode(stored)
    lists = next(block for block in stream.blocks[0].blocks() if block.id == LIST_BLOCK).records()
    cases = [1 << bit for bit in PACKED_FLAGS.values()] + [16 << 16, 4 << 37, 7 << 37]
    for start in range(0, len(cases), len(lists)):
        batch = cases[start : start + len(lists)]
        for record, bits in zip(lists, batch, strict=False):
            record.operands[:] = [1, bits]
        text = llvm.disassemble(tree.encode(stream), 8)
        printed = re.findall(r"@ParamAttr\d+\(\S+ (.*)\)", text)[: len(batch)]
        assert [str(*decode_packed(bits)) for bits in batch] == printed
