"""attrs, check, diff, info and extract."""

import re

import pytest

import bcpy
from tests.cli.inputs import SAMPLE, assembled, snapshot, with_opaque_body, write
from tests.containers import toolchain
from tests.support import cli, corpus, llvm


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "k.bc")


def test_attrs_prints_variables_functions_and_calls():
    assert cli.run("attrs", "k.bc", "--sites", "both").out.splitlines()[1:] == [
        'global @table "bss-section"="slow"',
        "declare @sink(0: signext) convergent",
        'define noundef @main(0: align 16) convergent noinline "target-cpu"="gfx90a"',
        "  0: call @sink(0: signext, 1: nonnull) convergent",
        '  1: call asm "nop"() nounwind',
        "  2: call indirect() cold",
    ]


def test_attrs_json_has_the_documented_shape():
    [module] = cli.run("attrs", "k.bc", "--json").json
    assert (module["file"], module["module"], module["producer"][:6]) == ("k.bc", 0, "LLVM22")
    assert module["functions"][1] == {
        "name": "main",
        "defined": True,
        "function": ["convergent", "noinline", '"target-cpu"="gfx90a"'],
        "return": ["noundef"],
        "params": [["align 16"], []],
    }


def test_attrs_takes_selectors_and_offers_the_nearest_name():
    assert cli.run("attrs", "k.bc", "--function", "sink", "--slot", "1").out.splitlines()[1:] == [
        "declare @sink()",
        "in @main",
        "  0: call @sink(1: nonnull)",
    ]
    assert "did you mean main" in cli.run("attrs", "k.bc", "--function", "mian", status=1).err


def test_attrs_counts_over_all_inputs(tmp_path):
    write(tmp_path / "deep" / "twin.bc")
    assert cli.run("attrs", ".", "--count", "--json").json[0] == {
        "attribute": "convergent",
        "count": 6,
        "functions": 4,
        "calls": 2,
        "variables": 0,
    }


def test_a_bad_file_stops_no_other(tmp_path):
    write(tmp_path / "a.bc", b"junk")
    result = cli.run("info", ".", "--json", status=1)
    assert [each["file"] for each in result.json] == ["./k.bc"]
    assert result.err.startswith("error: ./a.bc: not bitcode")


def test_a_folder_without_bitcode_is_an_error(tmp_path):
    write(tmp_path / "native" / "k.o", toolchain.compiled(toolchain.source()))
    assert "no bitcode in native" in cli.run("check", "native", status=1).err
    assert "holds no bitcode" in cli.run("check", "native/k.o", status=1).err


def test_an_opaque_body_is_reported(tmp_path):
    write(tmp_path / "k.bc", with_opaque_body(assembled()))
    assert "calls in @main are not known" in cli.run("attrs", "k.bc", "--sites", "calls").err
    assert "opaque body  @main" in cli.run("info", "k.bc").out
    assert "[opaque-body]" in cli.run("check", "k.bc", status=1).out
    cli.run("check", "k.bc", "--ignore", "unchecked")


def test_check_knows_no_obstacle_but_promises_nothing():
    shown = cli.run("check", "k.bc", "--llvm", "22").out
    assert shown == "no findings in 1 module; no known obstacle for LLVM 22\n"


def test_check_json_has_the_documented_shape(tmp_path):
    write(tmp_path / "k.bc", corpus.case("abi-mismatch.ll"))
    [module] = cli.run("check", "k.bc", "--json", status=1).json
    [finding] = module["findings"]
    assert module.keys() == {"file", "module", "producer", "findings"}
    assert (finding["rule"], finding["function"]) == ("abi-mismatch", "source")
    assert "signext" in finding["message"]


def test_diff_pairs_trees_by_path(tmp_path):
    edited = SAMPLE.replace("align 16", "align 8").replace("%p() cold", "%p()")
    for name in ("a/same.bc", "b/same.bc", "a/x/k.bc", "a/gone.bc"):
        write(tmp_path / name)
    write(tmp_path / "b/x/k.bc", assembled(edited.replace("slow", "fast")))
    assert cli.run("diff", "a", "b", status=1).out.splitlines() == [
        "only in A: a/gone.bc",
        "a/x/k.bc -> b/x/k.bc",
        "  @main: param 0: -align 16 +align 8",
        "  @main, call indirect (instruction 2): -cold",
        '  variable @table: -"bss-section"="slow" +"bss-section"="fast"',
    ]
    assert cli.run("diff", "a/same.bc", "b").out == ""


def test_diff_blames_the_file_whose_body_is_damaged(tmp_path):
    module = bcpy.load(assembled()).modules[0]
    body = module.entries.block(module.functions["main"].body_entry)
    damaged = bytearray(assembled())
    damaged[body.start : body.end] = b"\xff" * (body.end - body.start)
    write(tmp_path / "bad.bc", damaged)
    assert cli.run("diff", "k.bc", "bad.bc", status=1).err.startswith("error: bad.bc: ")


def test_info_agrees_with_llvm_on_counts_and_accounts_for_every_byte():
    [module] = cli.run("info", "k.bc", "--json").json
    report = llvm.output_of(llvm.run("llvm-bcanalyzer", 22, "-dump", "k.bc")).decode()
    assert module["counts"]["calls"] == report.count("<INST_CALL") == 3
    assert module["size"] == 4 * int(re.search(r"<MODULE_BLOCK NumWords=(\d+)", report)[1])
    assert sum(module["block_bytes"].values()) == module["size"]
    assert sum(module["file_bytes"].values()) == len(assembled())


def test_info_counts_what_an_edited_module_will_hold():
    file = bcpy.load(assembled())
    [module] = file.modules
    before = bcpy.info(module).counts
    body = module.functions["main"].body
    body.remove([each for each in body.instructions() if each.site and not each.site.is_used][:1])
    after = bcpy.info(module).counts
    report = llvm.output_of(llvm.run("llvm-bcanalyzer", 22, "-dump", input=file.to_bytes()))
    assert after["calls"] == report.count(b"<INST_CALL") == before["calls"] - 1
    assert after["instructions"] == report.count(b"<INST_")


def test_extract_writes_each_member_inside_the_folder(tmp_path):
    members = {"xxxxxxa.bc": toolchain.module("first"), "b.bc": toolchain.module("second")}
    archive = toolchain.archive(tmp_path / "build", members)
    write(tmp_path / "lib.a", archive.replace(b"xxxxxxa.bc", b"..\\..\\a.bc"))
    listed = cli.run("extract", "lib.a", "-o", "out").out.split()
    assert listed == ["out/lib.a.modules/a.bc", "out/lib.a.modules/b.bc"]
    assert sorted(snapshot(tmp_path / "out").values()) == sorted(members.values())
    assert "not 2" in cli.run("extract", "lib.a", "-o", "-", status=1).err


def test_extract_does_not_replace_an_object_file_with_its_bitcode(tmp_path):
    fat = toolchain.compiled(toolchain.source(), toolchain.LINUX, "-flto", "-ffat-lto-objects")
    write(tmp_path / "k.bc", fat)
    assert "overwrite" in cli.run("extract", "k.bc", "-o", ".", status=1).err
    assert (tmp_path / "k.bc").read_bytes() == fat


def test_extract_pipes_a_lone_module_that_llvm_reads():
    fat = toolchain.compiled(toolchain.source(), toolchain.LINUX, "-flto", "-ffat-lto-objects")
    assert "@first" in llvm.disassemble(cli.run("extract", "-", "-o", "-", stdin=fat).data, 22)


def test_bitcode_that_cannot_be_seen_is_never_called_clean(tmp_path):
    write(tmp_path / "x" / "bundle", b"CCOB" + bytes(60))
    for command in ("check", "rewrite --check"):
        assert "cannot read or rewrite" in cli.run(*command.split(), "x", status=1).err
