"""What is timed, beside what, and the ratio that it should reach."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tools import corpus
from tools.benchmark.measure import BCPY, Command, cut_short, in_process, run
from tools.llvm import require_tool

RELEASE = 22
PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
LARGE = 30_000_000


class Input(NamedTuple):
    label: str
    group: str
    name: str
    is_gpu: bool

    @property
    def path(self) -> Path:
        found = [path for path in corpus.files(self.group) if path.name == self.name]
        if not found:
            raise SystemExit(f"the corpus lacks {self.name}: run `python -m tools.corpus`")
        return found[0]


INPUTS = (
    Input("24 kB", "rocm", "asanrtl.bc", True),
    Input("8 MB", "libclc-22", "amdgcn-amd-amdhsa.bc", True),
    Input("8 MB, LLVM 14", "libclc-14", "nvptx64--nvidiacl.bc", True),
    Input("35 MB", "large", "postgres-twice.bc", False),
    Input("45 MB, -g", "large", "rust-postgres.bc", False),
)


class Job(NamedTuple):
    """`command` and `library` are bcpy's two ways in. The fastest of `peers` counts."""

    name: str
    command: Command | None
    library: Command | None
    peers: dict[str, Command]
    target: float


def tool(name: str, *words: object) -> Command:
    return Command([require_tool(name, RELEASE), *words])


def bcpy(*words: object) -> Command:
    """Exit status 1 is a finding or a difference for the commands that report them."""
    return Command([*BCPY, *words], (0, 1) if words[0] in ("check", "diff") else (0,))


def file_jobs(source: Input, scratch: Path) -> Iterator[Job]:
    path, out = source.path, scratch / "out.bc"
    edit_target, library_target = (20, 2) if path.stat().st_size >= LARGE else (5, 30)

    def opt(passes: str, *words: str, output: bool = True) -> dict[str, Command]:
        chosen = [f"-passes={passes}"] if passes else []
        ending = ["-disable-verify", "-o", out] if output else ["-disable-output"]
        return {f"opt {passes}".strip(): tool("opt", path, *chosen, *words, *ending)}

    def rewrite(name: str, peers: dict[str, Command], target: float, **rule: str) -> Job:
        options = [word for key, value in rule.items() for word in (f"--{key}", value)]
        library = in_process("rewrite", path, json.dumps(rule))
        return Job(name, bcpy("rewrite", path, *options, "-o", out), library, peers, target)

    force = opt("forceattrs", "-force-attribute=cold")
    llvmlite = {"llvmlite": Command([*PEERS, "llvmlite_files", out, path])}
    in_memory = {"llvmlite in process": in_process("llvmlite", path)}
    yield rewrite("add", force | llvmlite, edit_target, add="cold")
    yield Job(
        "add, in process",
        None,
        in_process("rewrite", path, '{"add": "cold"}'),
        in_memory,
        library_target,
    )
    yield Job(
        "add in a Python loop", None, in_process("add_by_loop", path), in_memory, library_target
    )
    unforce = opt("forceattrs", "-force-remove-attribute=nounwind")
    yield rewrite("remove", unforce, edit_target, remove="nounwind")
    yield rewrite("add to calls", opt(""), 3, sites="calls", add="cold")
    yield rewrite("dce", opt("dce"), 3, passes="dce")
    yield rewrite("drop-convergent", opt("function-attrs"), 3, passes="drop-convergent")
    yield rewrite("propagate-convergent", opt(""), 3, passes="propagate-convergent")
    yield rewrite("strip-tokens", opt(""), 3, passes="strip-tokens")
    yield rewrite("inline", opt("always-inline"), 2, passes="inline")

    disassembler = {"llvm-dis": tool("llvm-dis", path, "-o", "-")}
    analyzer = {"llvm-bcanalyzer": tool("llvm-bcanalyzer", path)}
    edited = scratch / "edited.bc"
    run(bcpy("rewrite", path, "--add", "cold", "-o", edited))
    listing = in_process("ask", path, "list_attributes")
    yield Job("attrs", bcpy("attrs", path), listing, disassembler, 3)
    yield Job("attrs, calls too", bcpy("attrs", path, "--sites", "both"), None, disassembler, 3)
    yield Job("diff", bcpy("diff", path, edited), in_process("diff", path, edited), disassembler, 3)
    verifier = opt("verify", output=False)
    yield Job("check", bcpy("check", path), in_process("ask", path, "check"), verifier, 2)
    if source.is_gpu:
        # Each line that opt prints takes time in proportion to the module: minutes, on 8 MB.
        slow = opt("print<uniformity>", "-disable-verify", output=False)
        printer = {name: cut_short(command) for name, command in slow.items()}
        library = in_process("ask", path, "uniformity")
        yield Job("uniformity", bcpy("uniformity", path), library, printer, 2)
    yield Job("info", bcpy("info", path), in_process("ask", path, "info"), analyzer, 2)
    dumper = {"llvm-bcanalyzer -dump": tool("llvm-bcanalyzer", "-dump", path)}
    yield Job("dump", bcpy("dump", path), in_process("dump", path), dumper, 2)
    yield Job("decode every record", None, in_process("decode", path), analyzer, 2)


def tree_jobs(scratch: Path) -> Iterator[Job]:
    paths = [path for path in corpus.files("postgres") if not path.name.endswith(".index.bc")]
    listed = scratch / "modules.txt"
    listed.write_text("".join(f"{path}\n" for path in paths))
    (scratch / "peer").mkdir(exist_ok=True)
    out = scratch / "peer" / "out"

    def each(name: str, *words: object) -> dict[str, Command]:
        return {
            f"xargs -P2 {name}": Command(
                ["xargs", "-a", listed, "-P2", "-n1", *tool(name, *words).words]
            )
        }

    rewriting = bcpy("rewrite", "--files-from", listed, "--add", "cold", "-o", scratch / "tree")
    looping = {
        "llvmlite in two processes": Command(
            [*PEERS, "llvmlite_files", out, *paths], folder=out.parent
        )
    }
    forcing = each(
        "opt", "-disable-verify", "-passes=forceattrs", "-force-attribute=cold", "-o", out
    )
    rewriting = rewriting._replace(folder=scratch / "tree")
    yield Job("add", rewriting, None, looping, 2)
    yield Job("add", rewriting, None, forcing, 10)
    yield Job("attrs", bcpy("attrs", "--files-from", listed), None, each("llvm-dis", "-o", "-"), 3)
    verifying = each("opt", "-passes=verify", "-disable-output")
    yield Job("check", bcpy("check", "--files-from", listed), None, verifying, 2)


def other_jobs(scratch: Path) -> Iterator[tuple[str, Job]]:
    out = scratch / "out.bc"
    library = Input("", "rocm", "ocml.bc", True).path
    test = scratch / "interesting"
    disassembler = require_tool("llvm-dis", RELEASE)
    test.write_text(f'#!/bin/sh\n{disassembler} "$1" -o - | grep -q "^attributes.* convergent"\n')
    test.chmod(0o755)
    theirs = tool("llvm-reduce", "--delta-passes=attributes", f"--test={test}", library, "-o", out)
    ours = bcpy("reduce", library, "--test", test, "-j", 1, "-o", out)
    yield "190 kB", Job("reduce", ours, None, {"llvm-reduce": theirs}, 2)

    marked = scratch / "marked.bc"
    run(in_process("mark_small", INPUTS[3].path, marked))
    inlining = bcpy("rewrite", marked, "--passes", "inline", "-o", out)
    theirs = tool("opt", marked, "-passes=always-inline", "-disable-verify", "-o", out)
    yield INPUTS[3].label, Job("inline many", inlining, None, {"opt always-inline": theirs}, 2)

    count = 300
    stress = f"for i in $(seq {count}); do $0 -seed $i | $1 -o {out}; done"
    tools = [require_tool(name, RELEASE) for name in ("llvm-stress", "llvm-as")]
    stressing = {"llvm-stress, llvm-as": Command(["sh", "-c", stress, *tools])}
    generating = bcpy("generate", "--seed", 1, "--count", count, "-o", scratch / "generated")
    yield f"{count} modules", Job("generate", generating, None, stressing, 2)

    archive = next(path for path in corpus.rust_archives() if "compiler_builtins" in path.name)
    unpack = 'cd $3 && $0 x $2 && for o in *.o; do $1 --dump-section .llvmbc="$o.bc" "$o"; done'
    tools = [require_tool(name, RELEASE) for name in ("llvm-ar", "llvm-objcopy")]
    (scratch / "members").mkdir(exist_ok=True)
    unpacking = Command(["sh", "-c", unpack, *tools, archive, scratch / "members"])
    extracting = bcpy("extract", archive, "-o", scratch / "extracted")
    yield "4 MB archive", Job("extract", extracting, None, {"llvm-ar, llvm-objcopy": unpacking}, 2)

    small = bcpy("rewrite", INPUTS[0].path, "--add", "cold", "-o", out)
    bare = {"bare Typer and Construct": Command([*PEERS, "bare_typer"])}
    yield INPUTS[0].label, Job("start-up", small, None, bare, 0)
