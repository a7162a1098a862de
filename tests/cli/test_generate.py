import pytest

from bcpy.testing import generate_from_spec, generate_invalid, generate_module
from tests.support import cli
from tools.generate_fixtures import FIXTURES

SPEC = FIXTURES / "llvm14.toml"


def test_a_spec_goes_to_a_file_in_the_release_asked_for(tmp_path):
    out = tmp_path / "out.bc"
    result = cli.run("generate", SPEC, "--llvm", 19, "-o", out, "--json")
    assert out.read_bytes() == generate_from_spec(SPEC, llvm=19) != generate_from_spec(SPEC)
    assert result.json == [{"file": str(out), "spec": str(SPEC), "bytes": out.stat().st_size}]


def test_one_file_can_go_through_the_standard_streams():
    piped = cli.run("generate", "-", "-o", "-", stdin=SPEC.read_bytes())
    assert piped.data == generate_from_spec(SPEC)
    assert cli.run("generate", "--seed", 5, "-o", "-").data == generate_module(5)
    broken = cli.run("generate", "--invalid", "cut-block", "-o", "-")
    assert (broken.data, broken.err.strip()) == generate_invalid("cut-block", 0)[:2]


def test_json_names_each_file_of_a_folder(tmp_path):
    folder = tmp_path / "new" / "folder"
    result = cli.run("generate", "--seed", 1, "--count", 2, "--llvm", 14, "-o", folder, "--json")
    assert [entry["file"] for entry in result.json] == sorted(map(str, folder.iterdir()))
    assert (folder / "module-0001.bc").read_bytes() == generate_module(1, 1, llvm=14)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either a spec"),
        ([SPEC, "--seed", 1], "give either a spec"),
        (["--seed", 1, "--llvm", 23], "14 to 22, not 23"),
        (["--invalid", "cut-blok"], "did you mean cut-block"),
        (["--invalid", "token-rule", "--llvm", 16], "needs LLVM 17"),
        ([FIXTURES / "kernel.bc"], "kernel.bc: this is UTF-16 or binary data"),
    ],
)
def test_wrong_usage_writes_nothing(tmp_path, arguments, message):
    assert message in cli.run("generate", *arguments, "-o", tmp_path / "out", status=2).err
    assert not any(tmp_path.iterdir())


def test_a_spec_is_not_overwritten_by_its_own_output(tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text("version = 1")
    cli.run("generate", spec, "-o", spec, status=2)
    assert spec.read_text() == "version = 1"
