import re

import pytest

import bcpy
from bcpy.bitstream import tree
from bcpy.bitstream.tree import Record
from bcpy.ir.declarations import declare_function
from bcpy.ir.values import BasicBlock, Instruction
from bcpy_schemas import instructions
from bcpy_schemas.bitstream import BlockId
from tests.support import llvm

LOOP = """
@counter = global i32 0
declare void @trace(i32)
define i32 @count(i32 %n) {
entry:
  %unused = load i32, ptr @counter, !invariant.load !0
  %waste = mul i32 %n, 777
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ]
  %step = load i32, ptr @counter, !noundef !0
  %next = add i32 %i, %step
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %head
exit:
  ret i32 %next
}
define i32 @other() {
  %a = load i32, ptr @counter
  store i32 1, ptr @counter
  ret i32 %a
}
!0 = !{}
"""


def opened(data, name="count"):
    file = bcpy.load(data)
    body = file.modules[0].functions[name].body
    return file, body, {text: value for value, text in body.names().items()}


def shown(file, release=22):
    llvm.verify(file.to_bytes(), release)
    return llvm.disassemble(file.to_bytes(), release)


def first_block(parent, block_id):
    return next(each for each in parent.blocks() if each.id == block_id)


def attachments_of(parsed):
    return first_block(first_block(parsed.blocks[1], BlockId.FUNCTION), BlockId.METADATA_ATTACHMENT)


def test_deleting_renumbers_values_names_and_attachments():
    file, body, named = opened(llvm.assemble(LOOP, 22))
    body.remove([named["unused"], named["waste"]])
    expected = re.sub(r"  %(unused|waste) .*\n", "", LOOP)
    assert shown(file) == llvm.disassemble(llvm.assemble(expected, 22), 22)
    assert 777 not in [constant.integer for constant in body.constants]


@pytest.mark.parametrize("own", ["", "!unpredictable !0 "])
def test_attachments_can_leave_one_body_and_come_to_another(own):
    text = LOOP.replace(") {", f") {own}{{") + "!shared = !{!0}"  # so that no body owns the node
    file, body, named = opened(llvm.assemble(text, 22))
    other = file.modules[0].functions["other"].body
    other.instructions()[0].attachments = named["step"].attachments
    named["step"].attachments, named["unused"].attachments = None, []
    body.touch()
    other.touch()
    expected = re.sub(r", !\S+ !0", "", text).replace("\n  store", ", !noundef !0\n  store")
    assert shown(file) == llvm.disassemble(llvm.assemble(expected, 22), 22)


@pytest.mark.parametrize("place", [9, 1 << 63])
def test_an_attachment_to_a_missing_instruction_is_an_error(place):
    parsed = tree.decode(llvm.assemble(LOOP, 22))
    attachments_of(parsed).records()[0].operands[0] = place
    with pytest.raises(bcpy.BitcodeError, match="refers to a value that is not defined"):
        opened(tree.encode(parsed))


def test_reencoding_keeps_attachments_in_their_stored_order():
    parsed = tree.decode(llvm.assemble(LOOP, 22))
    attachments_of(parsed).entries.reverse()
    data = tree.encode(parsed)
    assert bcpy.load(data).to_bytes(reencode=True) == data


def test_a_global_is_disturbed_by_gaining_or_losing_a_use_but_not_by_a_move():
    text = """
    @gains = global i8 0
    @loses = global i8 0
    @moves = global i8 0
    define void @f() {
      store ptr @gains, ptr @loses
      store ptr @loses, ptr @moves
      ret void
    }"""
    (module,) = bcpy.load(llvm.assemble(text, 22)).modules
    gains, loses, _ = module.globals[:3]
    function = module.functions["f"]
    code = function.body.blocks[0].instructions
    code[:2] = code[1::-1]
    code[0].substitute({loses: gains})
    function.body.touch()
    function.close_body()
    assert module.bodies.disturbed_values == {gains.id, loses.id}


def test_inserting_a_block_an_instruction_and_a_constant():
    file, body, named = opened(llvm.assemble(LOOP, 22))
    extra = BasicBlock()
    body.blocks.insert(2, extra)
    named["head"].terminator.substitute({named["exit"]: extra})
    number = body.integer(named["n"].type, -5)
    total = Instruction.create(
        instructions.BINOP, number.type, lhs=named["next"], rhs=number, operation=0
    )
    body.append(extra, total)
    body.append(extra, body.call(file.modules[0].functions["trace"], [total]))
    body.append(extra, Instruction.create(instructions.BR, target=named["exit"]))
    (call,) = body.function.calls
    call.attributes.add("cold")
    assert "%1 = add i32 %next, -5\n  call void @trace(i32 %1) #0\n  br label %exit" in shown(file)


def test_deleting_a_value_that_is_still_used_is_refused():
    file, body, named = opened(llvm.assemble(LOOP, 22))
    body.remove([named["step"]])
    with pytest.raises(bcpy.RefusedError, match="uses a value which is not in it"):
        file.to_bytes()


def test_blocks_whose_address_is_taken_cannot_move():
    text = LOOP + "@label = global ptr blockaddress(@count, %exit)"
    file, body, _ = opened(llvm.assemble(text, 22))
    body.blocks[1:] = body.blocks[:0:-1]
    body.touch()
    with pytest.raises(bcpy.RefusedError, match="address is taken"):
        file.to_bytes()


@pytest.mark.parametrize("declares", [False, True])
@pytest.mark.parametrize(("removed", "is_disturbed"), [("unused", True), ("waste", False)])
def test_use_list_orders_of_disturbed_values_are_dropped_from_other_bodies(
    removed, is_disturbed, declares
):
    def orders(data):
        dump = llvm.output_of(llvm.run("llvm-bcanalyzer", 22, "-dump", input=data)).decode()
        return dump.count("<USELIST_CODE_DEFAULT")

    text = LOOP + "@unrelated = global i8 0\nuselistorder ptr @counter, { 2, 0, 3, 1 }"
    file, body, named = opened(llvm.assemble(text, 22))
    body.remove([named[removed]])
    if declares:  # after the survey, which then knows the orders under their old ids
        [module] = file.modules
        module.calls()
        declare_function(module, "added", module.type_syntax.id_of("void ()"))
    assert orders(file.data) == 1
    assert orders(file.to_bytes()) == (not is_disturbed)
    llvm.verify(file.to_bytes(), 22)


@pytest.mark.parametrize("release", [14, 22])
def test_debug_data_about_a_deleted_value_becomes_poison(release):
    source = "int f(int a) { int gone = a * 9; int kept = a + 1; return kept; }"
    compiled = llvm.compile_c(
        source, "-g", "-O1", "-Xclang", "-disable-llvm-passes", release=release
    )
    data = llvm.output_of(llvm.run("opt", release, "-passes=mem2reg", "-o", "-", input=compiled))
    file, body, _ = opened(data, "f")
    multiply = instructions.BINARY_OPERATIONS.index("mul")
    body.remove([each for each in body.instructions() if each.get("operation") == multiply])
    described = re.findall(r"dbg.value\((?:metadata )?i32 (\S+),", shown(file, release))
    assert described == ["%0", "poison", "%2"]


def test_a_record_that_bcpy_does_not_know_makes_only_its_body_opaque():
    parsed = tree.decode(llvm.assemble(LOOP, 22))
    first = first_block(parsed.blocks[1], BlockId.FUNCTION)
    first.entries.insert(3, Record(120, [1, 2]))
    file = bcpy.load(tree.encode(parsed))
    functions = file.modules[0].functions
    assert functions["count"].body is None
    assert "record 120" in functions["count"].survey.opaque_reason
    assert functions["other"].body is not None
    functions["count"].attributes.add("cold")
    assert first in tree.decode(file.to_bytes(reencode=True)).blocks[1].blocks()


def test_calls_are_described_without_opening_a_body():
    text = """
    declare i32 @printf(ptr, ...)
    define void @real() { ret void }
    @alias = alias void (), ptr @real
    define void @f(ptr %p) {
      %n = call fastcc i32 (ptr, ...) @printf(ptr %p, double 1.0)
      call void @alias()
      call void %p(ptr @printf)
      call void asm sideeffect "nop", "~{memory}"()
      ret void
    }"""
    (module,) = bcpy.load(llvm.assemble(text, 22)).modules
    direct, aliased, indirect, assembly = module.functions["f"].calls
    assert (direct.callee.name, direct.calling_convention, direct.is_used) == ("printf", 8, False)
    assert list(map(module.type_syntax.text, direct.parameter_types)) == ["ptr", "double"]
    assert (aliased.callee, aliased.target.name, indirect.target) == (None, "real", None)
    assert assembly.asm == ("nop", "~{memory}", True, False)
    assert {each.name for each in module.bodies.address_taken()} == {"printf", "real"}
    assert module.functions["f"].open_body is None
