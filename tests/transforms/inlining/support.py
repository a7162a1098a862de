"""What the tests of the `inline` pass share."""

import re
import subprocess
from pathlib import Path

import bcpy
from tests.support import llvm

PROGRAMS = Path(__file__).with_name("programs")


def mark_everything(data):
    """Makes every definition `alwaysinline`, and no call `noinline`."""
    file = bcpy.load(data)
    for module in file.modules:
        for function in module.function_list:
            if function.is_defined:
                for owner in (function, *function.calls):
                    owner.attributes.discard("optnone")
                    owner.attributes.discard("noinline")
                function.attributes.add("alwaysinline")
    return file.to_bytes()


def compiled(name, release, *flags):
    """A program's bitcode, with its calls still in it."""
    language = "c++" if name.endswith(".cpp") else "c"
    source = (PROGRAMS / name).read_text()
    return llvm.compile_c(source, "-fno-inline", *flags, language=language, release=release)


def printed_by(data, release, folder, *flags):
    """What the program prints once clang has built it."""
    source, program = folder / "program.bc", folder / "program"
    source.write_bytes(data)
    llvm.output_of(llvm.run("clang", release, *flags, source, "-lstdc++", "-o", program))
    return llvm.output_of(subprocess.run([program], capture_output=True, check=False))


def called(text):
    """The functions that a body calls directly, in order."""
    return re.findall(r"\b(?:call|invoke) [^@\n]*@([\w.]+)\(", text)
