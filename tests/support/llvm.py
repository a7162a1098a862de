"""Real LLVM as the tests' oracle.

A missing oracle skips the test, or fails it when BCPY_REQUIRE_ORACLES=1. Where LLVM 22 is not
installed, llvmlite assembles, disassembles and verifies in its place.
"""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools.llvm import RELEASES, describe_missing, find_tool

LLVMLITE_RELEASE = 22
_LLVMLITE_TOOLS = Path(__file__).with_name("llvmlite_tools.py")
_FIRST_WITH_PASSES_OPTION = 14
# LLVM strips broken debug info, prints this, and still exits with 0.
_DEBUG_INFO_WARNING = b"ignoring invalid debug info"


def missing(reason):
    """End a test that needs something which this machine lacks."""
    if os.environ.get("BCPY_REQUIRE_ORACLES") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def tool(name, release):
    """The path of one release's program."""
    return find_tool(name, release) or missing(describe_missing(name, release))


def run(name, release, *args, input=None):
    """Run a program and return its `CompletedProcess`, whatever its status. Output is bytes."""
    return _run([tool(name, release), *args], input)


def assemble(text, release, verify=True):
    """The bitcode that `llvm-as` makes of the text."""
    flags = () if verify else ("-disable-verify",)
    return output_of(_run_basic("llvm-as", release, flags, text))


def disassemble(data, release):
    """The text that `llvm-dis` makes of the bitcode."""
    return output_of(_run_basic("llvm-dis", release, (), data)).decode(errors="surrogateescape")


def verify(data, release):
    """Assert that the release loads and verifies the module, with its debug info intact."""
    complaint = _complaint(data, release)
    assert complaint is None, f"LLVM {release} rejects the module:\n{complaint}"


def accepts(data, release):
    """Whether `verify` would pass."""
    return _complaint(data, release) is None


def nearest_release(release):
    """The oldest installed LLVM that reads a file which `release` wrote."""
    for candidate in RELEASES:
        if candidate >= int(release) and (
            candidate == LLVMLITE_RELEASE or find_tool("opt", candidate)
        ):
            return candidate
    return missing(f"no installed LLVM reads the bitcode of LLVM {release}")


@functools.cache
def compile_c(source, *flags, language="c", release=22):
    """The bitcode that clang makes of the source. `language` is a name that `-x` takes."""
    arguments = ("-c", "-emit-llvm", *flags, "-x", language, "-", "-o", "-")
    return output_of(run("clang", release, *arguments, input=source))


def output_of(process):
    """The standard output of a program that must have succeeded."""
    assert process.returncode == 0, f"{process.args} failed:\n{_errors(process)}"
    return process.stdout


def _complaint(data, release):
    verifier = "-passes=verify" if release >= _FIRST_WITH_PASSES_OPTION else "-verify"
    process = _run_basic("opt", release, (verifier, "-disable-output"), data)
    if process.returncode == 0 and _DEBUG_INFO_WARNING not in process.stderr:
        return None
    return _errors(process)


def _run_basic(name, release, flags, input):
    """Run one of the programs that llvmlite can stand in for."""
    if release == LLVMLITE_RELEASE and find_tool(name, release) is None:
        return _run([sys.executable, "-P", _LLVMLITE_TOOLS, name, *flags], input)
    return run(name, release, *flags, input=input)


def _run(command, input):
    data = input.encode(errors="surrogateescape") if isinstance(input, str) else input or b""
    # Symbolising the stack of an LLVM that aborted takes seconds.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    arguments = [str(argument) for argument in command]
    return subprocess.run(arguments, input=data, capture_output=True, env=environment, check=False)


def _errors(process):
    return process.stderr.decode(errors="replace")
