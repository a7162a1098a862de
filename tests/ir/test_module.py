import re

import pytest

import bcpy
from bcpy.bitstream import tree
from bcpy.bitstream.tree import Block, Record
from bcpy_schemas.bitstream import BlockId
from tests.support import corpus, llvm

TWO_FUNCTIONS = """
@table = global i32 0
define i32 @first(ptr %p, i8 %n) nounwind { ret i32 1 }
define i32 @second() {
  %r = call i32 @first(ptr null, i8 1) cold
  ret i32 %r
}
"""


def load(text=TWO_FUNCTIONS, release=22):
    file = bcpy.load(llvm.assemble(text, release))
    return file, file.modules[0]


def shown(file, release=22):
    data = file.to_bytes()
    llvm.verify(data, release)
    return llvm.disassemble(data, release)


def module_block(parsed):
    return next(block for block in parsed.blocks if block.id == BlockId.MODULE)


def test_every_slot_is_a_mutable_set():
    file, module = load()
    first = module.functions["first"]
    first.attributes |= {"optnone", "target-cpu=gfx90a"}
    first.attributes.remove("nounwind")
    first.return_attributes.add("noundef")
    first.params[0].attributes.add("align 16")
    module.functions["second"].calls[0].params[1].attributes.add("noundef")
    module.variables["table"].attributes.add("bss-section=mine")
    assert first.attributes == {"noinline", "optnone", '"target-cpu"="gfx90a"'}
    text = shown(file)
    assert "define noundef i32 @first(ptr align 16 %p, i8 %n)" in text
    assert "@first(ptr null, i8 noundef 1)" in text
    assert '{ noinline optnone "target-cpu"="gfx90a" }' in text
    assert "@table = global i32 0 #0" in text
    assert '#0 = { "bss-section"="mine" }' in text
    with pytest.raises(KeyError):
        first.attributes.remove("nounwind")


def test_an_edit_that_is_undone_leaves_the_bytes_as_they_were():
    file, module = load()
    for owner in (module.functions["first"], module.calls()[0]):
        owner.attributes.add("minsize")
        file.to_bytes()
        owner.attributes.discard("minsize")
    assert file.to_bytes() == file.data


def test_saving_twice_gives_what_one_edit_and_save_would():
    file, module = load()
    module.functions["first"].attributes.add("minsize")
    file.to_bytes()
    module.functions["second"].attributes.add("hot")
    again, module = load()
    module.functions["first"].attributes.add("minsize")
    module.functions["second"].attributes.add("hot")
    assert file.to_bytes() == again.to_bytes()


@pytest.mark.parametrize(
    "type_text", ["i37", "[3 x { i8, <2 x half> }]", "<{ ptr addrspace(3) }>", '%"a b"']
)
def test_a_type_attribute_adds_the_type_that_it_names(type_text):
    file, module = load('%"a b" = type { i8 }\n@g = external global %"a b"\ndeclare void @f(ptr)')
    module.functions["f"].params[0].attributes.add(f"byval({type_text})")
    assert f"@f(ptr byval({type_text}))" in shown(file)


@pytest.mark.parametrize(
    ("type_text", "error"),
    [("%nothing", bcpy.RefusedError), ("[2 x void]", bcpy.UsageError), ("i0", bcpy.UsageError)],
)
def test_a_type_that_cannot_be_is_refused(type_text, error):
    _, module = load("declare void @f(ptr)")
    with pytest.raises(error):
        module.functions["f"].params[0].attributes.add(f"byval({type_text})")


@pytest.mark.parametrize("path", corpus.parameters("cuda"))
def test_attribute_blocks_move_behind_the_types_when_they_name_one(path):
    file = bcpy.load(path, llvm=14)
    function = file.modules[0].functions["__nv_sincosf"]
    function.params[1].attributes.add("byref(float)")
    assert re.search(r"@__nv_sincosf\(float \S+ float\* byref\(float\)", shown(file, 14))


def test_a_kind_that_nothing_has_any_more_is_gone_from_the_file():
    data = llvm.assemble("define void @f() nounwind { ret void }", 16)
    newer = bcpy.load(data, llvm=20)
    newer.modules[0].functions["f"].attributes.add("nodivergencesource")
    assert not llvm.accepts(newer.to_bytes(), 16)
    older = bcpy.load(newer.to_bytes())
    older.modules[0].functions["f"].attributes.discard("nodivergencesource")
    assert "{ nounwind }" in shown(older, 16)


def test_unnamed_symbols_have_the_numbers_that_llvm_dis_gives():
    file, module = load("define void @0() { ret void }\n@1 = global i8 0\n@2 = alias i8, ptr @1")
    names = [[*module.variables], [*module.aliases], [*module.functions]]
    assert names == [["0"], ["1"], ["2"]]
    assert "define void @2()" in shown(file)


def test_names_and_strings_need_not_be_utf8():
    text = 'source_filename = "\\FFé"\n%"é" = type { i8 }\ndeclare void @"\\FF"(ptr byval(%"é"))'
    file, module = load(text)
    assert module.source_filename == "\udcffé"
    assert list(module.functions["\udcff"].params[0].attributes) == ['byval(%"\\C3\\A9")']
    assert file.to_bytes(reencode=True) == file.data


@pytest.mark.parametrize("flags", [(), ("-b",)], ids=["shared string table", "joined"])
def test_each_module_of_a_file_is_edited_in_its_place(flags, tmp_path):
    paths = [tmp_path / "a.bc", tmp_path / "b.bc"]
    for path in paths:
        path.write_bytes(llvm.assemble(TWO_FUNCTIONS, 22))
    file = bcpy.load(llvm.output_of(llvm.run("llvm-cat", 22, *flags, *paths, "-o", "-")))
    for module, attribute in zip(file.modules, ["minsize", '"a"="b"'], strict=True):
        module.functions["second"].attributes.add(attribute)
    for index, attribute in enumerate(["minsize", '"a"="b"']):
        one = llvm.run("llvm-modextract", 22, "-b", f"-n={index}", "-o", "-", input=file.to_bytes())
        second = llvm.run("llvm-extract", 22, "-func=second", "-S", input=llvm.output_of(one))
        assert attribute in llvm.output_of(second).decode()


def test_unknown_blocks_records_operands_and_kinds_survive_an_edit():
    parsed = tree.decode(llvm.assemble(TWO_FUNCTIONS, 22))
    block = module_block(parsed)
    strange = [Record(200, [1, 2]), Block(77, 5, [Record(3, [9])])]
    block.entries += strange
    first = next(record for record in block.records() if record.code == 8)
    first.operands += [0, 0, 12345]
    groups = next(each for each in block.blocks() if each.id == BlockId.PARAMATTR_GROUP)
    groups.records()[0].operands += [0, 500]
    file = bcpy.load(tree.encode(parsed._replace(trailer=b"\0\0end")))
    file.modules[0].functions["first"].attributes.add("minsize")
    edited = bcpy.load(file.to_bytes(reencode=True))
    assert edited.modules[0].functions["first"].attributes == {"kind#500", "minsize", "nounwind"}
    assert edited.modules[0].functions["first"].fields.surplus[-1] == 12345
    assert module_block(tree.decode(edited.data)).entries[-2:] == strange
    assert edited.data.endswith(b"\0\0end")


def test_a_cut_file_is_refused_wherever_it_is_cut():
    data = llvm.assemble(TWO_FUNCTIONS, 22)
    for length in range(len(data)):
        with pytest.raises(bcpy.BitcodeError):
            bcpy.load(data[:length])


def test_the_old_packed_form_is_kept_for_the_llvm_that_wrote_it():
    (path,) = [each for each in corpus.files("llvm-3-to-8") if each.name.startswith("binaryInt")]
    file = bcpy.load(path)
    assert file.modules[0].release == 3.2
    file.modules[0].functions["add"].attributes.add("noinline")
    blocks = {each.id: each for each in module_block(tree.decode(file.to_bytes())).blocks()}
    assert BlockId.PARAMATTR_GROUP not in blocks
    assert re.search(r"; Function Attrs: noinline\ndefine void @add", shown(file, 14))
    with pytest.raises(bcpy.RefusedError, match=r"LLVM 3\.4"):
        file.modules[0].functions["add"].attributes.add("cold")


def test_bcpy_does_not_downgrade():
    with pytest.raises(bcpy.RefusedError, match="does not downgrade"):
        bcpy.load(llvm.assemble(TWO_FUNCTIONS, 22), llvm=19)


def test_one_huge_signature_cannot_be_multiplied_by_its_functions():
    parameters = ", ".join(["i8"] * 5000)
    parsed = tree.decode(llvm.assemble(f"declare void @0({parameters})", 22))
    block = module_block(parsed)
    function = next(record for record in block.records() if record.code == 8)
    at = block.entries.index(function)
    block.entries[at:at] = [function] * 100
    with pytest.raises(bcpy.BitcodeError, match="more parameters than the limit"):
        bcpy.load(tree.encode(parsed))


def test_variables_made_late_keep_their_order_numbers_and_edits():
    text = '@0 = global i8 0\n@a = global i8 1 #0\n@1 = global i8 2\nattributes #0 = { "k" }\n'
    file = bcpy.load(llvm.assemble(text + "declare void @f()", 22))
    module = file.modules[0]
    bcpy.rewrite(file, add="cold")
    assert [each.name for each in module.symbols.variables] == ["a"]
    assert list(module.variables) == ["0", "a", "1"]
    module.variables["1"].attributes.add('"late"')
    again = bcpy.load(llvm.assemble(llvm.disassemble(file.to_bytes(), 22), 22)).modules[0]
    assert [set(each.attributes) for each in again.variable_list] == [set(), {'"k"'}, {'"late"'}]


def test_a_body_outside_any_module_survives_reencoding():
    parsed = tree.decode(llvm.assemble(TWO_FUNCTIONS, 22))
    bodies = [each for each in module_block(parsed).blocks() if each.id == BlockId.FUNCTION]
    stray = Block(BlockId.FUNCTION, 4, [Record(r.code, r.operands) for r in bodies[-1].records()])
    data = tree.encode(parsed._replace(blocks=[*parsed.blocks, stray]))
    assert bcpy.load(data).to_bytes(reencode=True) == data


def test_a_module_that_lost_its_types_is_not_taken_for_an_index():
    parsed = tree.decode(llvm.assemble(TWO_FUNCTIONS, 22))
    block = module_block(parsed)
    types = next(each for each in block.blocks() if each.id == BlockId.TYPE)
    block.entries[block.entries.index(types)] = Block(BlockId.GLOBALVAL_SUMMARY, 4, [])
    with pytest.raises(bcpy.BitcodeError, match="type"):
        bcpy.load(tree.encode(parsed))
