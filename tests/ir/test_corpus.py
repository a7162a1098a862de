import re

import pytest

import bcpy
from bcpy.bitstream.tree import decode
from bcpy.ir.labeller import ABSENT
from bcpy_schemas import constants, instructions, plan
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.fields import Role
from bcpy_schemas.linker_symbols import LINKER_SYMBOLS
from tests.support import corpus, llvm

SMALL = corpus.parameters("llvm-3-to-8", "other-producers")
MODERN = corpus.parameters("rocm", "openmp", "postgres", "rust", "cuda", "zig", count=4)
LARGE = corpus.parameters("libclc-14", "libclc-22", count=1)


@pytest.mark.parametrize("path", SMALL + MODERN + LARGE)
def test_a_real_file_comes_back_identical_copied_and_reencoded(path):
    file = bcpy.load(path)
    defined = [f for module in file.modules for f in module.function_list if f.is_defined]
    assert file.to_bytes(reencode=True) == path.read_bytes()
    assert all(function.body is not None for function in defined)
    assert file.to_bytes() == path.read_bytes()


def counted_by_llvm_dis(text):
    """Instructions and calls. Debug records and the lines that continue one do not count."""
    bodies = "".join(re.findall(r"^define .*?\n(.*?)^}", text, re.MULTILINE | re.DOTALL))
    lines = re.findall(r"^  (?![ \]]|uselistorder)(.*)", bodies, re.MULTILINE)
    call = re.compile(r'(%("[^"]*"|\S+) = )?((must|no)?tail )?(call|invoke|callbr) ')
    return len(lines), sum(1 for line in lines if call.match(line))


@pytest.mark.parametrize("path", MODERN + LARGE)
def test_instruction_and_call_counts_equal_llvm_dis(path):
    (module,) = bcpy.load(path).modules
    if module.is_release_inferred or module.release < 14:
        # A newer LLVM upgrades some calls away as it loads them, so compare on its own output.
        release = 22
        data = llvm.assemble(llvm.disassemble(path.read_bytes(), release), release)
        (module,) = bcpy.load(data).modules
    else:
        data, release = path.read_bytes(), llvm.nearest_release(module.release)
    count = sum(function.survey.instruction_count for function in module.function_list)
    assert (count, len(module.calls())) == counted_by_llvm_dis(llvm.disassemble(data, release))


@pytest.mark.parametrize("path", SMALL + MODERN)
def test_a_body_written_afresh_means_the_same_to_llvm(path):
    file = bcpy.load(path)
    release = (
        22 if file.modules[0].is_release_inferred else llvm.nearest_release(file.modules[0].release)
    )
    if llvm.run("llvm-dis", release, input=path.read_bytes()).returncode:
        release = llvm.nearest_release(8)
    for module in file.modules:
        for function in module.function_list:
            if function.body:
                function.body.touch()
                function.close_body()

    def text(data):
        lines = llvm.disassemble(data, release).splitlines()
        # Predecessors are listed in use-list order, and a summary's first line has the hash.
        return [re.sub(r" *; preds = .*", "", line) for line in lines if not line.startswith("^")]

    assert text(file.to_bytes()) == text(path.read_bytes())


@pytest.mark.parametrize("path", SMALL + corpus.parameters("rocm", "rust", "zig", count=1))
def test_construct_and_the_plans_read_each_record_alike(path):
    for module in bcpy.load(path).modules:
        scanner = module.bodies.scanner
        for function in [each for each in module.function_list if each.is_defined][:40]:
            assert scanner.scan(function) is None
            check_block(module, scanner.constants, constants.LAYOUTS, scanner.first_constant, [])
            signatures = list(scanner.signatures)
            check_block(
                module, scanner.body, instructions.LAYOUTS, scanner.first_instruction, signatures
            )


def check_block(module, block, layouts, next_id, signatures):
    from bcpy.ir.body import argument_roles

    entries = block.entries
    for index in filter(entries.is_record, range(entries.size)):
        layout, operands = layouts[entries.codes[index]], entries.operands_of(index)
        is_call = getattr(layout, "is_call", False)

        def is_forward(operand, next_id=next_id):
            return ((next_id - operand if module.version else operand) & 0xFFFFFFFF) >= next_id

        context = {
            "is_forward": is_forward,
            "is_wide": lambda type_id: module.types.fields(type_id).width > 64,
            "parameter_roles": argument_roles(module, signatures.pop(0)) if is_call else [],
        }
        rebuilt, labels = layout.build_labelled(layout.parse(operands, **context), **context)
        planned = block.labels.slice(entries.starts[index], entries.starts[index + 1])
        assert rebuilt == operands
        assert [role if role is Role.FORWARD_TYPE else (name, role) for name, role in labels] == [
            role if role is Role.FORWARD_TYPE else (name, role)
            for name, role in (plan.LABELS[label] for label in planned)
        ]
        next_id += block.types[index] != ABSENT


def test_the_linker_symbol_table_parses_and_builds():
    text = 'target datalayout = "e"\ntarget triple = "x86_64-linux"\n@v = common global i32 0\n'
    blocks = decode(llvm.assemble(text + "define void @run() { ret void }", 22)).blocks
    blobs = {block.id: block.records()[0].blob for block in blocks[2:]}
    table = LINKER_SYMBOLS.parse(blobs[BlockId.SYMTAB])
    strings = blobs[BlockId.STRTAB]
    assert [strings[each.name.offset :][: each.name.size] for each in table.symbols] == [
        b"run",
        b"v",
    ]
    assert LINKER_SYMBOLS.build(table) == blobs[BlockId.SYMTAB]
