"""Compiles the hot modules. Where that fails, the same files run as plain Python."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# A module asks to be compiled by importing cython.
hot = [
    path
    for path in sorted(Path("bcpy").rglob("*.py"))
    if re.search(r"^(import|from) cython\b", path.read_text(encoding="utf-8"), re.MULTILINE)
    or path.with_suffix(".pxd").exists()
]
flags = [] if os.name == "nt" else ["-O3", "-g0"]
extensions = cythonize(
    [
        Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=flags)
        for path in hot
    ],
    build_dir="build/cython",
    # Bounds checks stay on: bad input may never crash the interpreter.
    compiler_directives={"language_level": 3, "initializedcheck": False},
)
for extension in extensions:
    extension.optional = True  # cythonize() drops this when it is given beforehand

setup(
    packages=find_packages(include=["bcpy", "bcpy.*"]) + find_packages("schemas"),
    ext_modules=extensions,
    options={"build_ext": {"parallel": os.cpu_count()}},
)
