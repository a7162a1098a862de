"""Running passes in tests, and reading what LLVM makes of their output."""

import re
from typing import NamedTuple

import bcpy
from bcpy.transforms.passes import Log, find_pass
from tests.support import llvm

TOKEN_DECLARATIONS = """
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.anchor()
declare token @llvm.experimental.convergence.loop()
"""


def apply(data, passes, reader=None):
    """The output and the verbose log of comma-separated passes."""
    file = bcpy.load(data, llvm=reader)
    log = Log(is_verbose=True)
    for module in file.modules:
        for name in passes.split(","):
            find_pass(name)(module, log)
    return file.to_bytes(), log


class Outcome(NamedTuple):
    data: bytes
    text: str
    log: Log

    def body(self, name):
        return bodies(self.text)[name]

    @property
    def convergent(self):
        return convergent_definitions(self.text)

    def notes(self, name):
        return "\n".join(note.message for note in self.log.notes if note.function == name)


def checked(source, passes, release=22, reader=None):
    """Runs passes on text or bitcode. LLVM must verify the output, and a second run keep it."""
    data = llvm.assemble(spelt_out(source), release) if isinstance(source, str) else source
    output, log = apply(data, passes, reader)
    llvm.verify(output, reader or release)
    assert apply(output, passes, reader)[0] == output
    return Outcome(output, llvm.disassemble(output, reader or release), log)


def spelt_out(text):
    """Expands `ENTRY`, `ANCHOR`, `LOOP` and `[%token]` to the calls and bundles they stand for."""
    text = re.sub(
        r"\b(ENTRY|ANCHOR|LOOP)\b",
        lambda word: f"call token @llvm.experimental.convergence.{word[0].lower()}()",
        text,
    )
    return re.sub(r"\[(%\w+)\]", r'[ "convergencectrl"(token \1) ]', text)


def bodies(text):
    return dict(re.findall(r"^define [^@]*@([^(]+)\(.*?\n(.*?)^}", text, re.MULTILINE | re.DOTALL))


def convergent_definitions(text):
    marked = r"^; Function Attrs:.* convergent\b.*\ndefine [^@]*@([^(]+)"
    return set(re.findall(marked, text, re.MULTILINE))


def instruction_count(text):
    return len(re.findall(r"^  [%a-z]", text, re.MULTILINE))


def opt(data, passes, release=22):
    """The text that LLVM's own passes give."""
    process = llvm.run("opt", release, f"-passes={passes}", "-S", input=data)
    return llvm.output_of(process).decode(errors="surrogateescape")
