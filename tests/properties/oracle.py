"""LLVM's verdict on the many small modules that a property makes."""

from hypothesis import strategies as st
from llvmlite import binding

import bcpy
from tests.support import llvm

# Mostly the release that runs in this process, since that is many times quicker.
RELEASES = st.sampled_from([22, 22, 22, 14, 16, 17, 19])


def verified_text(data):
    """What the file's own release prints for it, having verified it."""
    release = bcpy.load(data).modules[0].release
    if release != llvm.LLVMLITE_RELEASE:
        process = llvm.run("opt", release, "-passes=verify", "-S", input=data)
        return llvm.output_of(process).decode(errors="surrogateescape")
    module = binding.parse_bitcode(data, context=binding.create_context())
    module.verify()
    return str(module)
