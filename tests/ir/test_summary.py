import re

import pytest

import bcpy
from bcpy.bitstream.writer import BitWriter
from bcpy.ir.module_writer import ModuleWriter
from tests.support import corpus, llvm

MODULES = [
    each
    for each in corpus.parameters("postgres", count=12)
    if not str(each.values[0]).endswith(".index.bc")
]


def flags(data, release):
    text = llvm.disassemble(data, release)
    return dict(
        re.findall(r'gv: \(name: "([^"]*)".*?(insts: \d+(?:, funcFlags: \([^)]*\))?)', text)
    )


def recomputed(data, release):
    return llvm.output_of(llvm.run("opt", release, "-module-summary", "-o", "-", input=data))


def edit(module):
    for index, function in enumerate(each for each in module.function_list if each.is_defined):
        for name in ("optnone", "noinline", "alwaysinline", "nounwind", "norecurse", "memory"):
            function.attributes.discard(name)
        wanted = ["noinline", "alwaysinline", "norecurse", "memory(read)", "memory(none)"]
        function.attributes.add(wanted[index % len(wanted)])
        function.return_attributes.discard("noalias")


@pytest.mark.parametrize("path", MODULES)
def test_postgres_flags_equal_those_that_opt_computes_and_the_hash_differs(path):
    file = bcpy.load(path)
    edit(file.modules[0])
    data = file.to_bytes()
    assert flags(data, 14) == flags(recomputed(data, 14), 14) != flags(file.data, 14)
    assert bcpy.load(data).modules[0].hash not in (None, file.modules[0].hash)


@pytest.mark.parametrize("release", [16, 19, 22])
def test_flags_are_right_in_newer_summaries(release):
    text = "".join(f"define noalias ptr @f{i}() nounwind {{ ret ptr null }}\n" for i in range(5))
    file = bcpy.load(recomputed(llvm.assemble(text, release), release))
    edit(file.modules[0])
    assert flags(file.to_bytes(), release) == flags(recomputed(file.to_bytes(), release), release)


@pytest.mark.parametrize("path", MODULES[:3])
def test_the_hash_follows_llvms_own_recipe(path):
    """Written again with no edit, a module gets the hash that LLVM gave it."""
    data = path.read_bytes()
    (module,) = bcpy.load(data).modules
    writer = BitWriter()
    writer.raw(data[: module.identification.end])
    ModuleWriter(module, writer).run()
    assert writer.finish(data[module.block.end :]) == data
