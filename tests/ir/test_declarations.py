import re

import pytest

import bcpy
from bcpy.errors import RefusedError
from bcpy.ir.declarations import declare_function
from tests.support import corpus, llvm

NAME = "newly.declared"


def declare(module):
    return declare_function(module, NAME, module.type_syntax.id_of("i29 (i31)"))


def with_declaration(data):
    file = bcpy.load(data)
    declare(file.modules[0])
    return file.to_bytes()


def lines(data, release):
    """Without the summary, which lists the symbols in the order of their hashes."""
    return [line for line in llvm.disassemble(data, release).splitlines() if line[:1] not in "^"]


def assert_only_declared(data, release):
    after = lines(with_declaration(data), release)
    after.remove(f"declare i29 @{NAME}(i31)")
    assert after == lines(data, release)


@pytest.mark.parametrize("path", corpus.parameters("llvm-3-to-8", count=16))
def test_an_old_module_gains_the_declaration_and_nothing_else(path):
    assert_only_declared(path.read_bytes(), 14)


def crowded():
    """Enough constants that the ids in some metadata records grow by a digit, with an index."""
    nodes = "".join(f"!{n} = !{{i32 {n + 1000}}}\n" for n in range(80))
    return f"""
    @table = global [2 x i64] [i64 ptrtoint (i32 ()* @f to i64), i64 5], !custom !7
    @alias = alias i64, getelementptr ([2 x i64], [2 x i64]* @table, i32 0, i32 1)
    define i32 @f() prefix i32 77 {{
      %v = load i64, i64* @alias, !custom !79
      %r = trunc i64 %v to i32
      ret i32 %r
    }}
    !all = !{{{", ".join(f"!{n}" for n in range(80))}}}
    {nodes}"""


@pytest.mark.parametrize("release", [8, 14, 22])
def test_constants_aliases_and_metadata_keep_their_meaning(release):
    assert_only_declared(llvm.assemble(crowded(), release), release)


@pytest.mark.parametrize("release", [14, 22])
def test_the_metadata_index_still_serves_a_lazy_reader(release, tmp_path):
    source, target = tmp_path / "source.bc", tmp_path / "target.bc"
    index = tmp_path / "index"
    summarised = llvm.run("opt", release, "-module-summary", "-o", "-", input=crowded())
    source.write_bytes(with_declaration(llvm.output_of(summarised)))
    target.write_bytes(llvm.assemble("declare i32 @f()", release))
    llvm.output_of(llvm.run("llvm-lto", release, "-thinlto", "-o", index, source))
    arguments = (f"-summary-index={index}.thinlto.bc", f"-import=f:{source}", "-S", target)
    assert b"!{i32 1079}" in llvm.output_of(llvm.run("llvm-link", release, *arguments))
    dump = llvm.output_of(llvm.run("llvm-bcanalyzer", release, "-dump", source))
    assert b"(offset match)" in dump


def test_the_linker_sees_the_new_symbol(tmp_path):
    path = tmp_path / "module.bc"
    path.write_bytes(with_declaration(llvm.compile_c("int f(int x) { return x; }", "-flto=thin")))
    listed = llvm.output_of(llvm.run("llvm-lto2", 22, "dump-symtab", path))
    assert NAME.encode() in listed


def test_edits_and_objects_from_before_are_kept():
    file = bcpy.load(llvm.assemble(crowded(), 22))
    module = file.modules[0]
    function = module.functions["f"]
    function.attributes.add("cold")
    function.body.blocks[0].terminator.set(
        "value", function.body.integer(module.types.integer(32), 6)
    )
    function.body.touch()
    declared = declare(module)
    body = function.body
    body.insert(body.blocks[0], 0, body.call(declared, [body.integer(module.types.integer(31), 2)]))
    assert declare(module) is declared is module.functions[NAME]
    text = llvm.disassemble(file.to_bytes(), 22)
    assert all(part in text for part in ("cold", "ret i32 6", f"call i29 @{NAME}(i31 2)"))


def test_modules_that_share_a_string_table_may_each_declare(tmp_path):
    paths = [tmp_path / name for name in ("a.bc", "b.bc", "both.bc")]
    for path, name in zip(paths, "ab", strict=False):
        path.write_bytes(llvm.assemble(f"define i32 @{name}() {{ ret i32 1 }}", 22))
    llvm.output_of(llvm.run("llvm-cat", 22, *paths[:2], "-o", paths[2]))
    file = bcpy.load(paths[2])
    for number, module in enumerate(file.modules):
        declare_function(module, f"added{number}", module.type_syntax.id_of("void ()"))
    for number, name in enumerate("ab"):
        part = llvm.run("llvm-modextract", 22, "-n", number, "-o", "-", input=file.to_bytes())
        names = re.findall(r"@(\w+)", llvm.disassemble(llvm.output_of(part), 22))
        assert names == [name, f"added{number}"]


def test_a_name_that_is_taken_is_refused():
    module = bcpy.load(llvm.assemble(crowded(), 22)).modules[0]
    with pytest.raises(RefusedError, match="already has a @table"):
        declare_function(module, "table", module.type_syntax.id_of("void ()"))
