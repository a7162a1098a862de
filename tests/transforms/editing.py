"""Runs rules in tests, and reads the result through LLVM."""

import re

import pytest

import bcpy
from bcpy.bitstream import tree
from bcpy.transforms.rewrite import rewrite
from bcpy_schemas.bitstream import BlockId
from tests.support import llvm
from tests.support.passes import spelt_out

_UNKNOWN_INSTRUCTION = 200
_GROUP = r"\nattributes #(\d+) = \{ (.*) \}"
_OUTSIDE_QUOTES = r' #(\d+)\b(?! =)(?=(?:[^"\n]|"[^"\n]*")*+\n)'
_ABOUT_GROUPS = ("attributes #", "; Function Attrs:")


def bitcode(source, release=22):
    return llvm.assemble(spelt_out(source), release) if isinstance(source, str) else source


def rewritten(data, *rules, reader=None, **keywords):
    file = bcpy.load(data, llvm=reader)
    rewrite(file, rules, **keywords)
    return file.to_bytes()


def edited(source, *rules, release=22, reader=None, **keywords):
    """What LLVM, having verified it, shows of the edited module."""
    output = rewritten(bitcode(source, release), *rules, reader=reader, **keywords)
    llvm.verify(output, reader or release)
    return shown(output, reader or release)


def expected(source, release=22):
    return shown(bitcode(source, release), release)


def refusal(source, *rules, release=22, **keywords):
    """The message of a refused rewrite, which must leave the file as it was."""
    data = bitcode(source, release)
    file = bcpy.load(data)
    with pytest.raises(bcpy.RefusedError) as caught:
        rewrite(file, rules, **keywords)
    assert file.to_bytes() == data
    return str(caught.value)


def shown(data, release):
    return with_sets(llvm.disassemble(data, release))


def with_sets(text):
    """`llvm-dis` text with each `#N` spelt out between braces, as `#{cold nounwind}`."""
    groups = dict(re.findall(_GROUP, text))
    text = re.sub(_OUTSIDE_QUOTES, lambda match: f" #{{{groups[match[1]]}}}", text)
    lines = text.split("\n")
    return "\n".join(each for each in lines if each and not each.startswith(_ABOUT_GROUPS))


def with_opaque_body(data):
    """The module with a record that no LLVM defines in its last body."""
    stream = tree.decode(data)
    module = next(block for block in stream.blocks if block.id == BlockId.MODULE)
    body = [block for block in module.blocks() if block.id == BlockId.FUNCTION][-1]
    body.entries.append(tree.Record(_UNKNOWN_INSTRUCTION, []))
    return tree.encode(stream)
