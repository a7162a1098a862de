import re
from itertools import pairwise

import pytest

import bcpy
from bcpy.bitstream import tree
from tests.support import corpus, llvm
from tests.support.cli import run

TEXT = """
declare void @"say\\1B[31m"(i32)
define i32 @twice(i32 %x) cold {
  %y = add i32 %x, %x
  call void @"say\\1B[31m"(i32 %y)
  ret i32 %y
}"""


@pytest.fixture(scope="module")
def data():
    return llvm.assemble(TEXT, 22)


def test_fields_have_names_and_values_absolute_ids(data):
    shown = run("dump", "-", stdin=data).out
    assert "BINOP lhs=%2 rhs=%2 operation=0\n" in shown
    assert re.search(r"CALL attributes=0 .* callee=%0 arguments=%3\n", shown)
    assert 'GROUP id=1 slot="function" attributes=[cold]\n' in shown
    assert "\x1b" not in shown


def test_block_narrows_it(data):
    lines = run("dump", "-", "--block", "function_block", "--json", stdin=data).json
    assert lines[0]["title"] == "@twice"
    assert {line.get("block") for line in lines} == {None, "FUNCTION", "VALUE_SYMTAB"}
    assert next(line for line in lines if line["name"] == "CALL")["fields"]["arguments"] == [3]
    assert "FUNCTION" in run("dump", "-", "--block", "funtion", stdin=data, status=2).err


def test_json_has_a_line_for_each_record_whatever_its_text():
    name = '}, {"kind": "record"\n'
    escaped = "".join(f"\\{byte:02X}" for byte in name.encode())
    data = llvm.assemble(f'source_filename = "{escaped}"', 22)
    lines = run("dump", "-", "--json", stdin=data).json
    assert [line["offset"] for line in lines] == [item.offset for item in bcpy.dump(data)]
    assert [name] in [list(line.get("fields", {}).values()) for line in lines]


def test_the_bits_shown_are_those_of_the_file_and_leave_none_out(data):
    stream = "".join(f"{byte:08b}"[::-1] for byte in data)
    lines = run("dump", "-", "--bits", "--json", stdin=data).json
    for line, following in pairwise(lines):
        if line["kind"] == "block":
            continue
        bits = "".join(field["bits"] for field in line["bits"])
        assert stream[line["offset"] :].startswith(bits)
        is_next = following["kind"] == "record" and following["depth"] == line["depth"]
        if is_next and "blob_bytes" not in line["fields"]:
            assert line["offset"] + len(bits) == following["offset"]


@pytest.mark.parametrize("path", corpus.parameters("other-producers", "openmp", count=2))
def test_it_shows_the_records_that_llvm_bcanalyzer_does(path):
    theirs = llvm.output_of(llvm.run("llvm-bcanalyzer", 22, "-dump", "-dump-blockinfo", path))
    lines = run("dump", path, "--json").json
    records = [
        line for line in lines if line["kind"] == "record" and line["name"] != "DEFINE_ABBREV"
    ]
    shown = re.findall(rb"^ +<\w+[^\n]*?/>", theirs, re.MULTILINE)
    assert len(records) == len([each for each in shown if b"BLOCKINFO_BLOCK" not in each])


def test_a_stream_that_is_not_ir_is_dumped_without_ir_names():
    corpus.files("other-producers")
    shown = run("dump", corpus.SHARED / "corpus/other-producers/clang-diagnostics.dia").out
    assert "BLOCK_9 (block 9" in shown
    assert "PARAMATTR" not in shown


def test_llvm_text_gets_the_usual_advice():
    assert "llvm-as" in run("dump", "-", stdin=TEXT.encode(), status=1).err


def test_a_long_block_is_shown_whole_and_in_order():
    codes = [number % 300 for number in range(5000)]
    entries = [tree.Record(code, [number]) for number, code in enumerate(codes)]
    data = tree.encode(tree.Tree(b"TEST", [tree.Block(99, 3, entries)]))
    lines = run("dump", "-", stdin=data).out.splitlines()[1:]
    assert lines == [f"  RECORD_{code} operands={number}" for number, code in enumerate(codes)]
