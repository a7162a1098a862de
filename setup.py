"""Compiles the hot modules. Where that fails, the same files run as plain Python."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext


class BuildAllOrNothing(build_ext):
    """The modules share C structures, so a compiled one cannot work with an uncompiled one."""

    def build_extensions(self) -> None:
        super().build_extensions()
        built = [Path(self.get_ext_fullpath(each.name)) for each in self.extensions]
        if not all(path.exists() for path in built):
            self.warn("bcpy could not be compiled, and will run as plain Python")
            for path in built:
                path.unlink(missing_ok=True)


def is_hot(path: Path) -> bool:
    """A module asks to be compiled by importing cython, or by having a .pxd file."""
    imports_cython = re.search(r"^(import|from) cython\b", path.read_text("utf-8"), re.MULTILINE)
    return bool(imports_cython) or path.with_suffix(".pxd").exists()


flags = [] if os.name == "nt" else ["-g0"]  # debug info doubles the time to install
extensions = cythonize(
    [
        Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=flags)
        for path in filter(is_hot, sorted(Path("bcpy").rglob("*.py")))
    ],
    build_dir="build/cython",
    # Bounds checks stay on by default: bad input may never crash the interpreter.
    compiler_directives={"language_level": 3, "initializedcheck": False},
)
for extension in extensions:
    extension.optional = True  # cythonize() drops this when it is given beforehand

setup(
    packages=find_packages(include=["bcpy", "bcpy.*"]) + find_packages("schemas"),
    ext_modules=extensions,
    cmdclass={"build_ext": BuildAllOrNothing},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
