import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support import corpus, llvm
from tests.support.cli import run, run_on_terminal
from tests.support.uniformity import AMDGPU

LOOP = f"""{AMDGPU}
define amdgpu_kernel void @count(i32 %n) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %lane
  br i1 %more, label %loop, label %exit
exit:
  %total = mul i32 %next, %n
  ret void
}}
define void @"<b>&\\1B\\5CN"(i32) {{ ret void }}
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("uniformity") / "loop.bc"
    path.write_bytes(llvm.assemble(LOOP, 22))
    return path


def test_json_lists_each_definition():
    (found,) = run("uniformity", "-", "--json", stdin=corpus.case("divergence-sources.ll")).json
    assert (found["file"], found["module"]) == ("-", 0)
    assert found["functions"] == [
        {"name": "kernel", "divergent_args": [], "divergent_instructions": [0, 2, 3]}
    ]


def test_the_listing_marks_divergent_instructions(path):
    out = run("uniformity", path).out
    assert "@count: 0 of 1 arguments and 4 of 8 instructions diverge" in out
    assert "\n             %next = add i32 %i, 1\n" in out
    assert "DIVERGENT  %total = mul i32 %next, %n  ; temporal, from the branch in %loop" in out
    assert "DIVERGENT  argument i32 %0" in out and "\x1b" not in out


def test_a_terminal_gets_colour(path):
    assert "\x1b[31mDIVERGENT" in run_on_terminal("uniformity", path)[1]


@pytest.mark.parametrize(
    ("value", "chain"), [("%total", [6, 5, 4, 0]), ("#4", [4, 0]), ("loop", [5, 4, 0]), ("i", [2])]
)
def test_why_leads_back_to_the_source(path, value, chain):
    ((function,),) = [
        m["functions"] for m in run("uniformity", path, "--why", value, "--json").json
    ]
    assert [step["instruction"] for step in function["why"]] == chain


def test_why_says_it_in_words(path):
    assert "it uses %next from the cycle at %loop" in run("uniformity", path, "--why", "total").out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("--function", "cuont"), 1, "count"),
        (("--function", "llvm.*"), 1, "no function with a body"),
        (("--function", "c*", "--why", "totl"), 1, "did you mean %total"),
        (("--function", "c*", "--why", "#8"), 1, "0 to 7"),
        (("--why", "absent"), 1, "no function has a value absent"),
        (("--dot", "--json"), 2, "--dot"),
    ],
)
def test_a_wrong_request_is_explained(path, arguments, status, message):
    assert message in run("uniformity", path, *arguments, status=status).err


def rendered(path, glob):
    dot = shutil.which("dot") or llvm.missing("Graphviz is not installed")
    graph = run("uniformity", path, "--dot", "--function", glob).data
    done = subprocess.run([dot, "-Tsvg"], input=graph, capture_output=True, check=True)
    assert not done.stderr
    return ElementTree.fromstring(done.stdout)


def test_graphviz_draws_divergent_edges_in_red(path):
    edges = rendered(path, "count").findall(".//{*}g[@class='edge']")
    colours = {edge.find("{*}title").text: edge.find("{*}path").get("stroke") for edge in edges}
    assert colours == {"b0->b1": "black", "b1->b1": "#c62828", "b1->b2": "#c62828"}


def test_names_stay_text_in_a_graph(path):
    assert '@"<b>&\\1B\\\\N"' in "".join(rendered(path, "<*").itertext())
