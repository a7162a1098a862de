"""Small inputs for the tests of commands."""

import functools

from bcpy.bitstream import tree
from bcpy_schemas.bitstream import BlockId
from tests.support import llvm

SAMPLE = """
@table = global i32 0 #0
declare void @sink(i8 signext, ptr) convergent
define noundef i32 @main(ptr align 16 %p, i32 %n) convergent noinline "target-cpu"="gfx90a" {
  call void @sink(i8 signext 1, ptr nonnull %p) convergent
  call void asm "nop", ""() nounwind
  call void %p() cold
  ret i32 0
}
attributes #0 = { "bss-section"="slow" }
"""


@functools.cache
def assembled(text=SAMPLE, release=22):
    return llvm.assemble(text, release)


def write(path, data=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(assembled() if data is None else data)
    return path


def snapshot(folder):
    """Every file's content, by its path within the folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def header(path, name):
    """The attribute comment that `llvm-dis` puts above a function."""
    lines = llvm.disassemble(path.read_bytes(), 22).splitlines()
    at = next(i for i, line in enumerate(lines) if line[:2] == "de" and f"@{name}(" in line)
    return lines[at - 1].removeprefix("; Function Attrs:").split()


def with_opaque_body(data):
    """The module with a record that no LLVM writes at the start of its first body."""
    stream = tree.decode(data)
    module = next(block for block in stream.blocks if block.id == BlockId.MODULE)
    body = next(block for block in module.blocks() if block.id == BlockId.FUNCTION)
    body.entries.insert(1, tree.Record(250, []))
    return tree.encode(stream)
