"""Printing, parsing and storing must match `llvm-dis` and `llvm-as`."""

import re
from itertools import product

import pytest

from bcpy.attributes.codec import decode_group, encode_group
from bcpy.attributes.memory import ACCESS_NAMES, OLD_LOCATIONS
from bcpy.attributes.payloads import FLOAT_CLASSES
from bcpy.attributes.spelling import added, first_release
from bcpy.attributes.syntax import parse_attribute
from bcpy.attributes.value import FUNCTION_SLOT, Attribute
from bcpy.errors import RefusedError
from bcpy_schemas.attribute_kinds import FUNCTION, PARAMETER
from tests.attributes.samples import (
    RELEASES,
    kinds_written,
    pointer,
    sample,
    stored_groups,
    texts,
)
from tests.support import llvm

CAPTURED = ("none", "address", "address_is_null, read_provenance", "address, provenance")
BOUNDS = {
    "i1": ["0, 1", "-1, 0"],
    "i8": ["255, 3", "-128, 127"],
    "i64": [f"{-(2**63)}, {2**63 - 1}"],
    "i65": ["-1, 0", f"{2**63}, {-(2**64)}"],
    "i200": [f"{-(2**130)}, 7", f"0, {2**64}"],
}


def function_samples(release):
    yield from (sample(kind, release) for kind in kinds_written(release, FUNCTION))
    yield from ("uwtable", "allocsize(1,0)", "vscale_range(4)", "vscale_range(2,0)")
    yield from ('"bare"', '"empty"=""', r'"k"="a\\b\22c\0A\FF é"')
    if release >= 15:
        yield 'allockind("aligned,uninitialized,realloc")'
    if release >= 16:
        locations = ["argmem", "inaccessiblemem"]
        locations += ["errnomem"] * (release >= 21) + ["target_mem0", "target_mem1"] * (
            release >= 22
        )
        for other, location, access in product(ACCESS_NAMES, locations, ACCESS_NAMES):
            yield f"memory({other}, {location}: {access})"
        yield f"memory({', '.join(f'{location}: write' for location in locations)})"
        yield f"memory({', '.join(f'{location}: read' for location in locations[-2:])})"


def parameter_samples(release):
    yield from (sample(kind, release) for kind in kinds_written(release, PARAMETER))
    yield from ("align(2147483648)", f"dereferenceable({2**64 - 1})")
    if release >= 19:
        yield from (f"nofpclass({name})" for name in FLOAT_CLASSES)
        yield from (f"nofpclass({mask})" for mask in range(1, 1024, 37))
        yield from (f"range({type_} {pair})" for type_, pairs in BOUNDS.items() for pair in pairs)
        yield "initializes((-8,-4),(0,1))"
    if release >= 20:
        yield "range(i8 0, 0)"
    if release >= 21:
        yield from (f"captures({a}, ret: {b})" for a, b in product(CAPTURED, CAPTURED))
        yield "captures(ret: provenance)"


def parameter_type(text, release):
    if text.startswith("range"):
        return re.search(r"i\d+", text)[0]
    if text.startswith(("signext", "zeroext", "allocalign")):
        return "i32"
    return "float" if text.startswith("nofpclass") else pointer(release)


def module(samples, slot, release):
    """Each declaration also has a string of its own, so that each gets a group."""
    lines = []
    for index, text in enumerate(samples):
        marked = f'{text} "~{index}"'
        if slot == FUNCTION_SLOT:
            lines.append(f"declare void @f{index}(i32, i32) {marked}")
        else:
            lines.append(f"declare void @f{index}({parameter_type(text, release)} {marked})")
    return "\n".join(lines)


def printed(source, slot, release):
    text = llvm.disassemble(llvm.assemble(source, release, verify=False), release)
    if slot != FUNCTION_SLOT:
        return re.findall(r'^declare void @f\d+\(\S+ (.*) "~\d+"\)', text, re.MULTILINE)
    groups = re.findall(r'^attributes #\d+ = \{ (.*) "~\d+" \}', text, re.MULTILINE)
    # Only in a group is it written with an equals sign.
    return [re.sub(r"alignstack=(\d+)", r"alignstack(\1)", group) for group in groups]


def decoded(operands, release):
    return decode_group(operands, lambda _: "i32", release)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("slot", "samples"), [(FUNCTION_SLOT, function_samples), (1, parameter_samples)]
)
def test_each_attribute_is_printed_parsed_and_stored_as_llvm_does(slot, samples, release):
    typed = [text for text in samples(release) if text != "builtin"]
    source = module(typed, slot, release)
    groups = stored_groups(source, release)
    for text, shown, operands in zip(typed, printed(source, slot, release), groups, strict=True):
        stored, marker = decoded(operands, release)
        assert str(stored) == shown
        assert first_release(stored, slot) <= release
        for spelling in (text, shown):
            ours = added((marker,), parse_attribute(spelling), slot, release, release)
            type_id = operands[4]
            assert encode_group(operands[0], slot, ours, lambda _, id_=type_id: id_) == operands


@pytest.mark.parametrize("release", (8, *RELEASES))
def test_added_attributes_stand_in_llvms_order(release):
    words = [sample(kind, release) for kind in kinds_written(release, FUNCTION)]
    words = [word for word in words if word != "builtin"] + ['"b"', '"a"="1"', '"B"', '"ab"']
    (operands,) = stored_groups(f"declare void @f(i32) {' '.join(words)}", release)
    for order in (words, words[::-1]):
        ours = ()
        for word in order:
            ours = added(ours, parse_attribute(word), FUNCTION_SLOT, release, release)
        assert texts(ours) == texts(decoded(operands, release))


@pytest.mark.parametrize("release", [16, 21, 22])
def test_old_memory_words_and_memory_convert_as_llvm_upgrades_them(release):
    pairs = [("readnone",), *((word,) for word in ("readonly", "writeonly", *OLD_LOCATIONS))]
    pairs += product(("readonly", "writeonly"), OLD_LOCATIONS)
    source = module(map(" ".join, pairs), FUNCTION_SLOT, release)
    for words, operands in zip(pairs, stored_groups(source, release), strict=True):
        upgraded = decoded(operands, release)[0]
        ours = ()
        for word in words:
            ours = added(ours, Attribute.of(word), FUNCTION_SLOT, release, release)
        assert ours == (upgraded,)
        assert set(texts(added((), upgraded, FUNCTION_SLOT, 14, 14))) == set(words)


@pytest.mark.parametrize("text", ["none", "read", "argmem: read", "write, argmem: none"])
def test_llvm_16_reads_the_newest_memory_encoding_when_first_release_says_so(text):
    attribute = parse_attribute(f"memory({text})")
    assert first_release(attribute, FUNCTION_SLOT) == 16
    bitcode = llvm.assemble(f"declare void @f() {attribute}", 22)
    assert f"{{ {attribute} }}" in llvm.disassemble(bitcode, 16)


def test_a_kind_that_llvm_writes_but_cannot_read_is_refused():
    assert not llvm.accepts(llvm.assemble("declare void @f() hybrid_patchable", 22), 22)
    with pytest.raises(RefusedError, match="no LLVM through 22"):
        added((), Attribute.of("hybrid_patchable"), FUNCTION_SLOT, 22, 22)
