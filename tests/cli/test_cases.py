"""The commands in the headers of `../shared/cases`: their exit statuses and what they say."""

import shlex

import pytest

from tests.cli.inputs import write
from tests.support import cli, corpus

DEVICE_LOADS = "--function 'llvm.nvvm.ld[ug].*' --add willreturn"
CASES = [
    ("abi-mismatch", "check", 1, ["@sink", "signext", "1 finding"]),
    ("abi-mismatch", "rewrite --function sink --slot 0 --add signext", 0, []),
    (
        "asm-barrier",
        r"rewrite --asm 'bar\.sync' --add convergent --passes propagate-convergent",
        0,
        [],
    ),
    ("dead-loads", "rewrite --passes dce -v", 0, ["willreturn", "0 changed"]),
    ("dead-loads", f"rewrite {DEVICE_LOADS} --passes dce", 0, ["1 changed"]),
    ("leaf-with-token", "rewrite --passes dce,drop-convergent", 0, ["1 changed"]),
    ("leaf-with-token", "rewrite --function shader --remove convergent", 1, ["strip-tokens"]),
    ("leaf-with-token", "rewrite --passes strip-tokens", 0, ["1 changed"]),
    ("no-attribute-blocks", "rewrite --definitions --add sanitize_address", 0, ["1 changed"]),
    ("no-attribute-blocks", "rewrite --function peek --add 'memory(argmem: read)'", 0, []),
    (
        "optnone-to-inline",
        "rewrite --except main --remove optnone --remove noinline --add alwaysinline",
        0,
        ["1 changed"],
    ),
    ("optnone-to-inline", "rewrite --remove noinline", 1, ["--remove optnone"]),
    ("optnone-to-inline", "rewrite --add nodivergencesource", 1, ["LLVM 20"]),
    ("optnone-to-inline", "rewrite --add nodivergencesource --llvm 20", 0, ["1 changed"]),
    ("optnone-to-inline", "rewrite --add noinlin", 2, ["noinline"]),
    (
        "string-attributes",
        "rewrite --remove target-cpu --remove-feature avx2 --rename lanes=simd-lanes "
        """--add '"profiled"'""",
        0,
        ["1 changed"],
    ),
    ("too-new", "check --llvm 19", 1, ["captures", "102", "LLVM 21", "@first", "kind 105"]),
    ("too-new", "rewrite --llvm 19", 1, ["does not downgrade"]),
    ("unmarked-wrapper", "check", 1, ["step -> sync -> llvm.amdgcn.s.barrier"]),
    ("unmarked-wrapper", "rewrite --passes propagate-convergent", 0, ["1 changed"]),
]


@pytest.mark.parametrize(("case", "command", "status", "words"), CASES)
def test_a_case_exits_and_speaks_as_its_header_says(tmp_path, case, command, status, words):
    source, output = write(tmp_path / "in.bc", corpus.case(f"{case}.ll")), tmp_path / "out.bc"
    is_rewrite = command.startswith("rewrite")
    result = cli.run(*shlex.split(command), source, *["-o", output] * is_rewrite, status=status)
    assert [word for word in words if word not in result.out + result.err] == []
    assert output.exists() == (is_rewrite and status == 0)
    if output.exists() and case in ("abi-mismatch", "asm-barrier", "unmarked-wrapper"):
        assert cli.run("check", output).out == "no findings in 1 module\n"
