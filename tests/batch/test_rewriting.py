import gc
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import bcpy
from bcpy.batch.rewriting import rewrite_each, rewrite_files
from bcpy.ir.module import Module
from bcpy.transforms.rule import Rule
from tests.cli.inputs import assembled, header, write
from tests.support import llvm


def test_any_executor_gives_ordered_results_that_pickle(tmp_path):
    paths = [write(tmp_path / f"{number:02}.bc") for number in range(20)]
    with ThreadPoolExecutor(2) as executor:
        results = rewrite_files(tmp_path, Rule(add="cold"), in_place=True, executor=executor)
    assert [each.path for each in results] == list(map(os.fspath, paths))
    assert pickle.loads(pickle.dumps(results)) == results
    assert "cold" in header(paths[-1], "main")


def test_a_selector_need_match_in_only_one_of_many_files(tmp_path):
    for number in range(30):
        write(tmp_path / f"{number:02}.bc")
    rare = write(tmp_path / "rare.bc", assembled(f'declare void @rare() "k"="{"x" * 999}"'))
    results = rewrite_files(tmp_path, Rule(functions="rare", add="cold"), in_place=True)
    assert [each.path for each in results if each.status != "unchanged"] == [str(rare)]


def test_an_exception_in_a_pass_fails_only_its_file(tmp_path):
    def needs_main(module, log):
        module.functions["main"]

    write(tmp_path / "a.bc", assembled("declare void @f()"))
    write(tmp_path / "b.bc")
    first, second = rewrite_files(tmp_path, Rule(passes=needs_main), check=True)
    assert first.error.startswith("unexpected KeyError")
    assert second.status == "unchanged"


def test_finished_files_do_not_pile_up_while_the_collector_sleeps(tmp_path):
    def modules():
        return sum(isinstance(each, Module) for each in gc.get_objects())

    for number in range(20):
        write(tmp_path / f"{number}.bc")
    gc.collect()
    gc.disable()
    try:
        before = modules()
        assert len(list(rewrite_each(tmp_path, Rule(add="cold"), check=True, jobs=1))) == 20
        assert modules() <= before + 1
    finally:
        gc.enable()


def test_the_calls_that_write_do_so_although_their_results_are_ignored(tmp_path):
    source = tmp_path / "in.bc"
    source.write_bytes(llvm.assemble("define void @f() { ret void }", 22))
    bcpy.rewrite_files(source, Rule(add="cold"), in_place=True)
    bcpy.extract(source, tmp_path / "out")
    (copy,) = (tmp_path / "out").iterdir()
    assert "{ cold }" in llvm.disassemble(copy.read_bytes(), 22)
