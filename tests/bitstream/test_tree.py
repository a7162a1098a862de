import re

import pytest

from bcpy import BitcodeError, limits
from bcpy.bitstream.abbreviation import Abbreviation
from bcpy.bitstream.reader import BitReader
from bcpy.bitstream.top_level import top_level_blocks
from bcpy.bitstream.tree import Block, Record, Tree, decode, encode, walk
from bcpy.bitstream.writer import BitWriter
from bcpy_schemas.bitstream import IR_MAGIC, UNABBREVIATED, Encoding
from tests.support import corpus, llvm

LITERAL, FIXED, VBR, ARRAY, CHAR6, BLOB = Encoding


def stream(*entries, width=4):
    return encode(Tree(IR_MAGIC, [Block(99, width, entries)]))


def laid(*fields):
    """A stream of one block, from (value, width) pairs after its header."""
    number = size = 0
    for value, width in fields:
        number |= value << size
        size += width
    words = size // 32 + 2
    header = (1 | 99 << 2 | 4 << 10).to_bytes(4, "little") + words.to_bytes(4, "little")
    return IR_MAGIC + header + number.to_bytes(4 * words, "little")


def vbr(value, width):
    chunks = []
    while value >> width - 1:
        chunks.append((value & (1 << width - 1) - 1 | 1 << width - 1, width))
        value >>= width - 1
    return [*chunks, (value, width)]


def test_llvm_reads_every_encoding_that_we_write():
    data = stream(
        Abbreviation([(LITERAL, 7), (FIXED, 32), (VBR, 3), (FIXED, 0), (ARRAY, 0), (CHAR6, 0)]),
        Abbreviation([(FIXED, 5), (BLOB, 0)]),
        Record(7, [0xFFFFFFFF, 1 << 62, 0, *b"a._Z9"], 4),
        Record(8, [], 5, b"hello"),
        Record(9, [0, 1 << 40]),
    )
    shown = llvm.output_of(llvm.run("llvm-bcanalyzer", 22, "-dump", input=data)).decode()
    operands = [int(each) for each in re.findall(r"op\d+=(\d+)", shown)]
    assert operands == [0xFFFFFFFF, 1 << 62, 0, *b"a._Z9", 0, 1 << 40]
    assert "blob data = 'hello'" in shown


@pytest.mark.parametrize(
    "operands", [[8, *b"ab"], [1, *b"a-"], [1, 300], [], [1 << 63, *b"ab"]], ids=str
)
def test_a_record_that_does_not_fit_its_abbreviation_is_written_without(operands):
    abbreviation = Abbreviation([(LITERAL, 7), (FIXED, 3), (ARRAY, 0), (CHAR6, 0)])
    (block,) = decode(stream(abbreviation, Record(7, operands, 4))).blocks
    assert block.records() == [Record(7, operands, UNABBREVIATED)]


@pytest.mark.parametrize("grown", [1, 1 << 5, 1 << 40])
def test_copying_keeps_blobs_and_sub_blocks_aligned_after_an_edit(grown):
    def entries(first):
        long_block = Block(50, 3, [Record(1, list(range(5000)))])
        blob = Abbreviation([(LITERAL, 2), (BLOB, 0)])
        return [Record(1, [first]), blob, Record(2, [], 4, b"xyz"), long_block, Record(3, [4])]

    data = stream(*entries(0))
    decoded = BitReader(data).read(top_level_blocks(data)[0][0], {})
    decoded.set_operand(0, 0, grown)
    writer = BitWriter()
    writer.raw(IR_MAGIC)
    writer.copy_block(decoded)
    assert writer.finish() == stream(*entries(grown))


def test_an_abbreviation_that_no_record_can_use_may_still_be_defined():
    two_arrays = Abbreviation([(LITERAL, 1), (ARRAY, 0), (FIXED, 8), (ARRAY, 0), (FIXED, 8)])
    assert decode(stream(two_arrays)).blocks[0].entries == [two_arrays]


DEFINE = [(2, 4), (3, 5), (1, 1), (1, 8), (0, 1), (ARRAY, 3), (0, 1), (FIXED, 3), (0, 5)]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([(3, 4), (1, 6), *vbr(1 << 40, 6)], "exceeds the bits left"),
        ([*DEFINE, (4, 4), *vbr(1 << 40, 6)], "exceeds the bits left"),
        ([(9, 4)], "abbreviation 9 is used but not defined"),
        ([(3, 4), *vbr(1 << 64, 6)], "wider than 64 bits"),
        ([(2, 4), (1, 5), (0, 1), (FIXED, 3), *vbr(33, 5)], "field of width 33"),
        ([(2, 4), (1, 5), (0, 1), (7, 3)], "unknown encoding"),
        ([(2, 4), (0, 5)], "no operands"),
        ([(0, 4), (0, 64)], "ends before its stated length"),
    ],
)
def test_damage_is_named_with_its_offset(fields, cause):
    with pytest.raises(BitcodeError, match=cause) as caught:
        decode(laid(*fields))
    assert caught.value.bit_offset >= 96


@pytest.mark.parametrize("words", range(12))
def test_a_block_that_ends_early_is_not_read_past_its_end(words):
    names = Abbreviation([(LITERAL, 1), (FIXED, 31), (VBR, 3), (ARRAY, 0), (CHAR6, 0)])
    data = stream(names, Record(1, [7, 1 << 60, *b"name"], 4), Record(2, [1 << 63] * 2))
    [block], _ = top_level_blocks(data)
    assert block.start + 4 * words < block.end
    with pytest.raises(BitcodeError, match=r"past the end|exceeds the bits left") as caught:
        BitReader(data).read(block._replace(end=block.start + 4 * words), {})
    assert caught.value.bit_offset <= 8 * block.start + 32 * words


@pytest.mark.parametrize("outside", [{"start": -4}, {"end": 1 << 20}])
def test_a_block_outside_its_stream_is_not_read(outside):
    data = stream(Record(1, [2]))
    with pytest.raises(IndexError):
        BitReader(data).read(top_level_blocks(data)[0][0]._replace(**outside), {})


def test_literals_cannot_multiply_a_small_file():
    many = Abbreviation([(LITERAL, 0)] * 2000)
    with pytest.raises(BitcodeError, match="more operands than the limit"):
        decode(stream(many, *[Record(0, [0] * 1999, 4)] * 200))


@pytest.mark.parametrize("read", [decode, lambda data: list(walk(data))])
def test_nesting_past_the_limit_is_refused(read):
    block = Block(9, 2)
    for _ in range(limits.MAX_BLOCK_DEPTH):
        block = Block(9, 2, [block])
    read(stream(*block.entries))
    with pytest.raises(BitcodeError, match="nest deeper"):
        read(stream(block))


def test_a_stream_that_holds_no_ir_comes_back_identical():
    corpus.files("other-producers")
    data = (corpus.SHARED / "corpus/other-producers/clang-diagnostics.dia").read_bytes()
    assert encode(decode(data)) == data


def test_blockinfo_cannot_describe_blocks_without_end():
    records = [Record(1, [block]) for block in range(limits.MAX_DESCRIBED_BLOCKS + 1)]
    with pytest.raises(BitcodeError, match="more kinds of block than the limit"):
        decode(stream(Block(0, 2, records)))
