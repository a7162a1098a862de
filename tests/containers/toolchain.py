"""Real compilers, archivers and linkers, which make the containers and judge the rebuilt ones."""

import functools
import shutil
import subprocess

from bcpy.containers.locate import locate
from tests.support import llvm

LINUX = "--target=x86_64-linux-gnu"
DARWIN = "--target=arm64-apple-macos13"
MAIN = "int first(void), second(void); int main(void) { return first() + second(); }"


def source(name="first", value=1, extra=0):
    """`extra` adds an attribute of that many characters, which changes the bitcode's size."""
    attribute = f'__attribute__((section(".text.{"x" * extra}")))' if extra else ""
    return f"{attribute} int {name}(void) {{ return {value}; }}"


@functools.cache
def module(name="first", value=1, extra=0, triple="x86_64-unknown-linux-gnu"):
    text = f"""target triple = "{triple}"
        define i32 @{name}() "padding"="{"x" * extra}" {{ ret i32 {value} }}"""
    return llvm.assemble(text, 22)


@functools.cache
def compiled(text, *flags):
    return run("clang", "-c", *flags, "-x", "c", "-", "-o", "-", input=text)


@functools.cache
def assembled(text, triple="x86_64-linux-gnu"):
    return run("llvm-mc", f"-triple={triple}", "-filetype=obj", "-o", "-", input=text)


def byte_directive(data):
    return ".byte " + ",".join(map(str, data))


def run(name, *arguments, input=None):
    return llvm.output_of(llvm.run(name, 22, *arguments, input=input))


def run_system(name, *arguments, cwd=None):
    program = shutil.which(name) or llvm.missing(f"{name} is not installed")
    return llvm.output_of(subprocess.run([program, *arguments], capture_output=True, cwd=cwd))


def write(folder, name, data):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def archive(folder, members, *flags):
    path = folder / "lib.a"
    path.unlink(missing_ok=True)
    run("llvm-ar", "qcsD", *flags, path, *(write(folder, *member) for member in members.items()))
    return path.read_bytes()


def exit_status(folder, inputs, *flags):
    """Links `MAIN` with the inputs, and runs it."""
    paths = [write(folder, *item) for item in {"main.o": compiled(MAIN), **inputs}.items()]
    run("clang", f"--ld-path={llvm.tool('ld.lld', 22)}", *flags, *paths, "-o", folder / "program")
    return subprocess.run([folder / "program"], check=False).returncode


def streams(data, folder=None):
    return [(stream.name, bytes(stream.data)) for stream in locate(data, folder).streams]


def replaced(data, replacements):
    return bytes(locate(data).rebuild(replacements))
