import subprocess
import sys
from pathlib import Path

from bcpy.bitstream import reader
from tests.support import cli, llvm

JOBS = Path(__file__).with_name("jobs.py")


def results(*arguments):
    command = [sys.executable, "-P", JOBS, *arguments]
    done = subprocess.run(command, capture_output=True, env=cli.ENVIRONMENT)
    return llvm.output_of(done).decode().splitlines()


def test_compiled_and_uncompiled_builds_agree():
    if reader.__file__.endswith(".py"):
        llvm.missing("bcpy is not compiled here; install it where there is a C compiler")
    compiled, uncompiled = results(), results("source")
    assert compiled[0] != uncompiled[0] == ".py"
    assert compiled[1:] == uncompiled[1:] != []
