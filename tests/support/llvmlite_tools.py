"""Stands in for LLVM 22's `llvm-as`, `llvm-dis` and `opt -passes=verify`, on llvmlite.

It is a program of its own because LLVM prints warnings straight to standard error, and aborts on
some invalid modules.
"""

import sys

from llvmlite import binding


def assemble(source, flags):
    module = binding.parse_assembly(source.decode())
    if "-disable-verify" not in flags:
        module.verify()
    return module.as_bitcode()


def disassemble(data, flags):
    return str(binding.parse_bitcode(data)).encode()


def verify(data, flags):
    binding.parse_bitcode(data).verify()
    return b""


if __name__ == "__main__":
    action = {"llvm-as": assemble, "llvm-dis": disassemble, "opt": verify}[sys.argv[1]]
    try:
        sys.stdout.buffer.write(action(sys.stdin.buffer.read(), sys.argv[2:]))
    except RuntimeError as error:
        sys.exit(str(error))
