"""What the tests of the check and the guard share."""

import bcpy
from bcpy.analysis.check import check
from tests.support import llvm


def module_of(text, release=22):
    """The text need not be valid."""
    return bcpy.load(llvm.assemble(text, release, verify=False)).modules[0]


def rules(findings, category="invalid"):
    return {each.rule for each in findings if each.category == category}


def assert_agrees(text, release, expected):
    """LLVM rejects the text just where check finds the expected rules broken."""
    data = llvm.assemble(text, release, verify=False)
    assert rules(check(bcpy.load(data).modules[0])) == set(expected.split())
    assert llvm.accepts(data, release) == (not expected)


def with_unknown_record(data, name):
    """The file with a record that no LLVM has at the start of one function's body."""
    from bcpy.bitstream.tree import Record

    file = bcpy.load(data)
    body = file.modules[0].functions[name].body
    body.head.append(Record(250, [1]))
    body.touch()
    return file.to_bytes(validate=False)
