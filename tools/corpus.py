"""Collects real bitcode from packages, and the LLVM releases that Debian lacks.

    python -m tools.corpus [NAME ...]

Each group goes in its own folder of `$BCPY_CORPUS`, by default `.corpus` in the checkout. What is
already there is left alone: delete a folder to collect it again. It needs Debian 12's apt, LLVM 22,
rustc and micromamba.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.llvm import (
    CONDA_RELEASES,
    SHARED,
    conda_prefix,
    corpus_directory,
    find_tool,
    require_tool,
)

NEWEST_RELEASE = 22
NVVM_REQUIREMENT = "nvidia-nvvm==13.5.79"
ZIG_REQUIREMENT = "ziglang==0.17.1"  # the language changes between releases
ZIG_PROGRAMS = {
    "hello": ("build-exe", "-target", "x86_64-linux"),
    "sort": ("build-obj", "-target", "x86_64-linux"),
    "kernel": ("build-obj", "-target", "amdgcn-amdhsa", "-mcpu", "gfx90a"),
}
ZIG_MODES = {"debug": ("-ODebug", "-fno-strip"), "fast": ("-OReleaseFast", "-fstrip")}

Collector = Callable[[Path, Path], None]
"""Fills its first folder with a group's files. The second is for scratch work."""


def directory(group: str) -> Path:
    if group not in GROUPS:
        raise ValueError(f"{group!r} is not one of the corpus's groups: {', '.join(GROUPS)}")
    return (SHARED / "corpus" if group in SHARED_GROUPS else corpus_directory()) / group


def files(group: str) -> list[Path]:
    """A group's bitcode files in order of path, or none if it was not collected."""
    return sorted(directory(group).rglob("*.bc"))


def rust_archives() -> list[Path]:
    """The `.rlib` archives that the `rust` group was taken from."""
    return sorted((directory("rust") / "archives").glob("*.rlib"))


def _run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    process = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed:\n{process.stderr}")
    return process.stdout


def _run_llvm(name: str, *arguments: str | Path, cwd: Path | None = None) -> str:
    return _run(require_tool(name, NEWEST_RELEASE), *arguments, cwd=cwd)


def _pip(*arguments: str | Path) -> None:
    _run(sys.executable, "-m", "pip", *arguments, "--no-deps", "--only-binary=:all:")


def _collect_debian(package: str, output: Path, scratch: Path) -> None:
    """Take a package's bitcode, keeping its tree, without installing it."""
    _run("apt-get", "download", package, cwd=scratch)
    [archive] = scratch.glob("*.deb")
    _run("dpkg", "-x", archive, scratch)
    paths = [path for path in scratch.rglob("*.bc") if not path.is_symlink()]
    top = os.path.commonpath([path.parent for path in paths])
    for path in paths:
        target = output / path.relative_to(top)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)


def _collect_rust(output: Path, scratch: Path) -> None:
    """Take each crate's modules out of the `.llvmbc` sections of its archive's objects."""
    libraries = Path(_run("rustc", "--print", "target-libdir").strip())
    (output / "archives").mkdir()
    for archive in sorted(libraries.glob("*.rlib")):
        shutil.copy(archive, output / "archives")
        crate = archive.stem.removeprefix("lib").rpartition("-")[0]
        members = scratch / archive.stem
        members.mkdir()
        _run_llvm("llvm-ar", "x", archive, cwd=members)
        # The other members are metadata and objects compiled from C.
        objects = sorted(members.glob("*.rcgu.o"))
        for index, member in enumerate(objects):
            name = crate if len(objects) == 1 else f"{crate}.{index:03}"
            _run_llvm("llvm-objcopy", f"--dump-section=.llvmbc={output / name}.bc", member)


def _collect_cuda(output: Path, scratch: Path) -> None:
    _pip("download", NVVM_REQUIREMENT, "--dest", scratch)
    [wheel] = scratch.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if name.endswith(".bc"):
                (output / Path(name).name).write_bytes(archive.read(name))


def _collect_zig(output: Path, scratch: Path) -> None:
    """Keep what Zig's own bitcode writer hands to LLVM, for the programs in `tools/zig`."""
    if importlib.util.find_spec("ziglang") is None:
        _pip("install", ZIG_REQUIREMENT, "--target", scratch)
    environment = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": str(scratch / "cache")}
    for program, target in ZIG_PROGRAMS.items():
        source = Path(__file__).with_name("zig") / f"{program}.zig"
        for mode, flags in ZIG_MODES.items():
            emit = f"--verbose-llvm-bc={output / program}-{mode}.bc"
            command = (*target, *flags, "-fllvm", "-fno-emit-bin", "-femit-llvm-bc=unused.bc", emit)
            _run(sys.executable, "-m", "ziglang", *command, source, cwd=scratch, env=environment)


def _collect_large(output: Path, scratch: Path) -> None:
    """Link two modules of over 30 MB: one with Rust's debug info, and one that is all code."""
    # The extensions outside this folder define the same symbols as one another.
    server = sorted((directory("postgres") / "bitcode/postgres").rglob("*.bc"))
    # Of the two panic runtimes, a program has one.
    crates = [path for path in files("rust") if path.stem != "panic_abort"]
    if not server or not crates:
        raise SystemExit("large is linked from postgres and rust: collect those first")
    linked, renamed = scratch / "postgres.bc", scratch / "renamed.bc"
    twice = output / "postgres-twice.bc"
    _run_llvm("llvm-link", *server, "-o", linked)
    # One copy of the server is too small, so a second joins it under other names.
    _run_llvm("opt", "-passes=metarenamer", linked, "-o", renamed)
    _run_llvm("llvm-link", linked, "--override", renamed, "-o", twice)
    _run_llvm("llvm-link", twice, *crates, "-o", output / "rust-postgres.bc")


COLLECTORS: dict[str, Collector] = {
    "libclc-14": partial(_collect_debian, "libclc-14"),
    "libclc-22": partial(_collect_debian, "libclc-22"),
    "rocm": partial(_collect_debian, "rocm-device-libs"),
    "postgres": partial(_collect_debian, "postgresql-15"),
    "openmp": partial(_collect_debian, "libomp-19-dev"),
    "rust": _collect_rust,
    "cuda": _collect_cuda,
    "zig": _collect_zig,
    "large": _collect_large,
}
SHARED_GROUPS = ("llvm-3-to-8", "other-producers")
GROUPS = (*COLLECTORS, *SHARED_GROUPS)


def collect(group: str) -> None:
    """Collect a group unless it is there. Its folder appears only once it is complete."""
    if directory(group).exists():
        return
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=corpus_directory()) as temporary:
        output, scratch = Path(temporary, "output"), Path(temporary, "scratch")
        output.mkdir()
        scratch.mkdir()
        COLLECTORS[group](output, scratch)
        if not any(output.rglob("*.bc")):
            raise SystemExit(f"no bitcode was found for {group}")
        output.rename(directory(group))


def install_llvm(release: int) -> None:
    if find_tool("opt", release) is None:
        channel = ("--override-channels", "-c", "conda-forge")
        prefix = conda_prefix(release)
        _run("micromamba", "create", "-y", "-p", prefix, *channel, f"llvm-tools={release}")


def main() -> None:
    steps = {f"llvm-{release}": partial(install_llvm, release) for release in CONDA_RELEASES}
    steps |= {group: partial(collect, group) for group in COLLECTORS}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(steps)}")
    names = parser.parse_args().names or list(steps)
    if unknown := [name for name in names if name not in steps]:
        parser.error(f"{unknown[0]} is not one of {', '.join(steps)}")
    corpus_directory().mkdir(parents=True, exist_ok=True)
    for name in names:
        steps[name]()
        print(f"{name}: {len(files(name))} files" if name in GROUPS else name, flush=True)


if __name__ == "__main__":
    main()
