import json

import pytest

import bcpy
from bcpy.analysis.check import check
from bcpy.attributes.value import FUNCTION_SLOT
from bcpy.testing import ModuleBuilder, generate_files, generate_invalid, invalid_kinds
from bcpy.testing.broken_tokens import BROKEN_TOKENS, SIGNATURE
from bcpy.testing.damage import replace_record
from tests.support import cli, llvm

LLVM_SAYS = {
    "unknown-attribute": b"Unknown attribute kind",
    "dangling-group": b"speculatable attribute may not apply",
    "cut-block": b"error",
    "token-rule": b"",
}
LLVM_SAYS_OF_TOKENS = {
    "token-entry": b"only in a convergent function",
    "token-order": b"cannot be preceded by a convergent operation",
    "token-operand": b"must have a convergencectrl token",
    "token-bundle": b"exactly one token use",
    "token-source": b"can only be produced by",
    "token-mixing": b"Cannot mix",
    "token-nesting": b"not well-nested",
    "token-cycle": b"in a cycle that does not contain",
    "token-heart": b"must dominate all blocks",
}


def rejection(data, release):
    process = llvm.run("opt", release, "-passes=verify", "-disable-output", input=data)
    assert process.returncode == 1
    return process.stderr


def broken_rules(data):
    findings = check(bcpy.load(data).modules[0])
    return {(each.function, each.rule) for each in findings if each.category == "invalid"}


@pytest.mark.parametrize(
    ("kind", "release"), [(kind, n) for n in (14, 16, 17, 18, 19, 22) for kind in invalid_kinds(n)]
)
def test_llvm_rejects_the_file_and_bcpy_names_its_one_fault(kind, release):
    for index in range(2):
        file = generate_invalid(kind, 0, index, llvm=release)
        assert LLVM_SAYS[kind] in rejection(file.data, release)
        if file.rule:
            assert broken_rules(file.data) == {("planted", file.rule)}
        else:
            with pytest.raises(bcpy.BitcodeError, match=file.error):
                bcpy.load(file.data)


@pytest.mark.parametrize("release", [19, 22])
@pytest.mark.parametrize("rule", BROKEN_TOKENS)
def test_each_broken_body_breaks_the_rule_that_it_is_named_for(rule, release):
    module = ModuleBuilder(release, validate=False)
    operation = module.function("operation", attributes="convergent")
    block = module.function("f", SIGNATURE, attributes="convergent").block()
    BROKEN_TOKENS[rule][1](block, operation).ret()
    assert LLVM_SAYS_OF_TOKENS[rule] in rejection(module.to_bytes(), release)
    assert broken_rules(module.to_bytes()) == {("f", rule)}


@pytest.mark.parametrize("release", [14, 22])
def test_llvm_drops_a_dangling_group_silently_if_the_verifier_does_not_miss_it(release):
    module = ModuleBuilder(release)
    module.function("f", attributes="cold")
    data = module.to_bytes()
    table = bcpy.load(data).modules[0].attribute_table
    _, slot, *rest = table.group_entries.operands_of(0)
    damaged = replace_record(data, table.group_entries, 0, [9, slot, *rest])
    assert slot == FUNCTION_SLOT
    llvm.verify(damaged, release)
    assert "cold" not in llvm.disassemble(damaged, release)


def test_the_manifest_says_what_the_check_command_reports(tmp_path):
    cli.run("generate", "--seed", 3, "--invalid", "all", "-o", tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert sorted(entry["kind"] for entry in manifest) == sorted(LLVM_SAYS)
    result = cli.run("check", *tmp_path.glob("*.bc"), status=1)
    lines = (result.out + result.err).splitlines()
    for entry in manifest:
        named = f"[{entry['rule']}]" if entry["rule"] else entry["error"]
        assert any(entry["file"] in line and named in line for line in lines)


def test_a_manifest_keeps_the_entries_of_earlier_runs(tmp_path):
    first = generate_files(tmp_path, 0, 1, invalid="cut-block")
    second = generate_files(tmp_path, 0, 1, invalid=["dangling-group"])
    assert json.loads((tmp_path / "manifest.json").read_text()) == first + second


def test_another_manifest_is_not_overwritten(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "mine"}')
    with pytest.raises(bcpy.RefusedError, match="not a manifest that bcpy wrote"):
        generate_files(tmp_path, 0, 1, invalid="cut-block")
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"name": "mine"}']


@pytest.mark.parametrize("invalid", [(), ("cut-block", "dangling-group")])
def test_workers_write_the_same_files_in_the_same_order(tmp_path, invalid):
    folders = {jobs: tmp_path / str(jobs) for jobs in (1, 2)}
    alone, shared = (
        generate_files(folder, 3, 4, invalid=invalid, jobs=jobs) for jobs, folder in folders.items()
    )
    assert alone == shared
    first, second = ({p.name: p.read_bytes() for p in each.iterdir()} for each in folders.values())
    assert first == second != {}
