"""Times bcpy beside what an LLVM user would run: `python -m tools.benchmark`."""
