"""Edits of real files, as their own LLVM sees them."""

import re

import pytest

import bcpy
from tests.support import corpus, llvm
from tests.transforms.editing import rewritten, shown

ADDED = "noredzone"  # as old as any file, and rare
REMOVED = "nounwind"
TOO_SLOW = ("large", "libclc-14")  # no file is under 4 MB
HEADER = r"^(?:define|declare) (?![^@\n]*@llvm\.).*"
CALL = r"^  (?:%\S+ = )?(?:\w+ )?(?:call|invoke) (?![^@\n]*@llvm\.).*"


def smallest(group):
    """The smallest file of a group that defines a few functions."""
    for path in sorted(corpus.files(group), key=lambda each: each.stat().st_size):
        if sum(each.is_defined for each in bcpy.load(path).modules[0].function_list) > 2:
            return path
    raise AssertionError(f"{group} has no such file")


def without(word, text):
    """The text less a function attribute, and less the summary's fields that follow from one."""
    text = re.sub(r"hash: \([^)]*\)|, funcFlags: \([^)]*\)", "", text)
    text = re.sub(
        r" #\{(.*)\}", lambda group: re.sub(rf"\b{word} | ?\b{word}(?=\}})", "", group[0]), text
    )
    return text.replace(" #{}", "")


def having(word, pattern, text):
    return [
        bool(re.search(rf" #\{{.*\b{word}\b", line)) for line in re.findall(pattern, text, re.M)
    ]


def reader_of(data):
    """The file's own LLVM, or the nearest that reads it."""
    release = llvm.nearest_release(bcpy.load(data).modules[0].release)
    # A vendor's file may hold records that LLVM took up only later.
    while llvm.run("llvm-dis", release, input=data).returncode:
        release = llvm.nearest_release(release + 1)
    return release


def check_add_and_remove(data, release):
    if bcpy.load(data).modules[0].is_index:
        assert rewritten(data, add=ADDED) == rewritten(data, remove=REMOVED) == data
        return
    before = shown(data, release)
    added = checked(data, release, add=ADDED)
    assert without(ADDED, added) == without(ADDED, before)
    assert all(having(ADDED, HEADER, added))
    assert having(ADDED, CALL, added) == having(ADDED, CALL, before)
    removed = checked(data, release, remove=REMOVED)
    assert without(REMOVED, removed) == without(REMOVED, before)
    assert not any(having(REMOVED, f"{HEADER}|{CALL}", removed))


def checked(data, release, **edits):
    output = rewritten(data, **edits)
    llvm.verify(output, release)
    (module,) = bcpy.load(data).modules
    names = [each.name for each in module.function_list if each.is_defined and each.has_name]
    # llvm-extract seeks to one body by its stored offset, and the last has moved the furthest.
    if names:
        assert extracts(output, names[-1], release) or not extracts(data, names[-1], release)
    return shown(output, release)


def extracts(data, name, release):
    process = llvm.run("llvm-extract", release, f"-func={name}", "-S", input=data)
    return process.returncode == 0 and b"\ndefine " in process.stdout


@pytest.mark.parametrize("path", corpus.parameters("postgres", "rust", count=3))
def test_an_add_and_a_removal_change_nothing_else_in_a_sample(path):
    data = path.read_bytes()
    check_add_and_remove(data, reader_of(data))


@pytest.mark.parametrize("group", [each for each in corpus.GROUPS if each not in TOO_SLOW])
def test_an_add_and_a_removal_change_nothing_else_in_each_group(group):
    data = smallest(group).read_bytes()
    check_add_and_remove(data, reader_of(data))


@pytest.mark.parametrize("name", ["kernel-fast.bc", "kernel-debug.bc", "sort-fast.bc"])
def test_a_calls_list_id_may_outgrow_zigs_abbreviation(name):
    data = next(path for path in corpus.files("zig") if path.name == name).read_bytes()
    release = reader_of(data)
    width = len(bcpy.load(data).modules[0].attribute_table.stored).bit_length()
    output = data
    # Each round leaves its lists behind, so the calls' ids end up beyond the field's width.
    for number in range(1 << width):
        output = rewritten(output, definitions=True, add=f"round={number}")
        if len(bcpy.load(output).modules[0].attribute_table.stored) >> width:
            break
    before = shown(output, release)
    output = rewritten(output, functions="*", sites="calls", add=ADDED)
    assert max(call.list_id for call in bcpy.load(output).modules[0].calls()) >> width
    llvm.verify(output, release)
    after = shown(output, release)
    assert without(ADDED, after) == without(ADDED, before)
    assert all(having(ADDED, r"^  .*\bcall [^@\n]*@.*", after))
