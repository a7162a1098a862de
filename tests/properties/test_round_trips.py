import re

from hypothesis import given, settings
from hypothesis import strategies as st

import bcpy
from bcpy.attributes.syntax import meaning, parse_attribute
from bcpy.bitstream import tree
from bcpy.bitstream.tree import Block, Record
from bcpy.testing import ModuleBuilder, strategies
from bcpy_schemas.bitstream import UNABBREVIATED, BlockId
from tests.properties.oracle import RELEASES, verified_text
from tests.support import llvm


@given(strategies.block_trees())
def test_decoding_inverts_encoding_for_any_tree(drawn):
    assert tree.decode(tree.encode(drawn)) == drawn


def flattened(entries):
    """As llvm-bcanalyzer lists them: it leaves out what BLOCKINFO holds."""
    for entry in entries:
        if isinstance(entry, Record):
            shown_id = [entry.abbreviation] if entry.abbreviation != UNABBREVIATED else []
            yield [entry.code, *shown_id, *entry.operands], entry.blob
        elif isinstance(entry, Block) and entry.id != BlockId.BLOCKINFO:
            yield [entry.id, entry.width], None
            yield from flattened(entry.entries)


def dumped(data):
    arguments = ("-dump", "-show-binary-blobs", "-non-symbolic")
    dump = llvm.output_of(llvm.run("llvm-bcanalyzer", 22, *arguments, input=data)).decode()
    for line in re.findall(r"^ *<Unknown.*", dump, re.MULTILINE):
        head, has_blob, blob = line.partition(" blob data = '")
        numbers = re.findall(
            r"(?:Unknown[A-Za-z]+|Size=|abbrevid=|op\d+=)(-?\d+)", head.split(">")[0]
        )
        data = blob[:-1].encode().decode("unicode_escape").encode("latin-1")
        yield [int(number) % 2**64 for number in numbers], data if has_blob else None


@settings(max_examples=30)
@given(strategies.block_trees())
def test_llvm_reads_the_same_records_from_any_tree(drawn):
    data = tree.encode(drawn._replace(trailer=b""))
    assert list(dumped(data)) == list(flattened(drawn.blocks))


@settings(max_examples=150)
@given(strategies.attributes(st.integers(14, 22)))
def test_parsing_inverts_printing_for_any_attribute(attribute):
    parsed = parse_attribute(str(attribute))
    assert (parsed.name, meaning(parsed)) == (attribute.name, meaning(attribute))


@settings(max_examples=25)
@given(st.data(), RELEASES, st.booleans())
def test_an_attribute_list_comes_back_as_llvm_would_store_it(data, release, reencode):
    drawn = data.draw(strategies.attribute_lists(release))
    builder = ModuleBuilder(release)
    built = builder.function("f", **drawn._asdict()).attribute_list.slots()
    written = bcpy.load(builder.to_bytes()).to_bytes(reencode=reencode)
    from_llvm = llvm.output_of(llvm.run("opt", release, "-o", "-", input=written))
    for each in (written, from_llvm):
        assert bcpy.load(each).modules[0].functions["f"].attribute_list.slots() == built


@settings(max_examples=10)
@given(strategies.modules(RELEASES))
def test_a_module_comes_back_whole_copied_or_reencoded(data):
    verified_text(data)
    assert bcpy.load(data).to_bytes() == data
    assert bcpy.load(data).to_bytes(reencode=True) == data
