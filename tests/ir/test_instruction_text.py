import re

import pytest

import bcpy
from bcpy.ir.instruction_text import BodyText
from tests.support import corpus, llvm

LINES = """\
%2 = add i32 %0, -1
%"two words" = fdiv float %x, 2.5
%3 = icmp slt i32 %2, 0
%4 = fcmp une float %x, 0.0
%5 = select i1 %3, i32 %0, i32 poison
%6 = zext i1 true to i64
%slot = alloca i32
%7 = getelementptr i8, ptr @0, i64 %6
store i32 %5, ptr null
%8 = load <2 x i32>, ptr %7
%9 = insertvalue { i32, i1 } undef, i1 %4, 1
%10 = extractelement <2 x i32> %8, i32 1
%11 = call i32 asm "nop", "=r"() [ "deopt"(i32 %0) ]
call void @f(i32 %0, float %x)
switch i32 %0, label %12 [ i32 1, label %end ]
br i1 %3, label %end, label %12
%13 = phi i32 [ 0, %1 ], [ %2, %12 ]
ret void""".splitlines()


def lines_of(function):
    text = BodyText(function.body)
    return [text.instruction(each) for each in function.body.instructions()]


def test_plain_instructions_print_as_they_were_written():
    blocks = "\n".join([*LINES[:-3], "12:", LINES[-3], "end:", *LINES[-2:]])
    text = f"@0 = global i8 0\ndefine void @f(i32 %0, float %x) {{\n{blocks}\n}}"
    assert lines_of(bcpy.load(llvm.assemble(text, 22)).modules[0].functions["f"]) == LINES


@pytest.mark.parametrize("path", corpus.parameters("postgres", count=3))
def test_names_numbers_and_opcodes_are_those_of_llvm_dis(path):
    module = bcpy.load(path).modules[0]
    printed = llvm.disassemble(path.read_bytes(), llvm.nearest_release(module.release))
    start = r"(%\S+ = )?(?:\w*tail )?(\w+)"
    ours = [line for each in module.function_list if each.body for line in lines_of(each)]
    theirs = re.findall(rf"(?m)^  {start}", printed)
    assert ours and [re.match(start, line).groups("") for line in ours] == theirs
