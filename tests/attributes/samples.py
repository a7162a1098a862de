"""Attribute texts and types to try, and what real LLVM makes of them."""

import functools
import re

from bcpy.attributes.arguments import example
from bcpy.attributes.syntax import parse_attribute
from bcpy.attributes.validity import Site, TypeFacts
from bcpy_schemas.attribute_kinds import KINDS, Form, Types
from tests.support import llvm

RELEASES = tuple(range(14, 23))
FIRST_OPAQUE = 15


def attribute_set(*texts):
    return tuple(map(parse_attribute, texts))


def texts(attributes):
    return [str(each) for each in attributes]


def kinds_written(release, place):
    return [kind for kind in KINDS if place in kind.slots_written(release) and not kind.unreadable]


def sample(kind, release):
    """One valid spelling of a kind."""
    if kind.form_in(release) == Form.ENUM:
        return kind.name
    return {"allocsize": "allocsize(0)"}.get(kind.name, example(kind))


def facts(text):
    """The facts of the types that these tests use."""
    if text.endswith("*"):
        pointee = re.sub(r"( addrspace\(\d+\))?\*$", "", text)
        return TypeFacts(text, "pointer", "pointer", 0, False, pointee, is_sized(pointee))
    if vector := re.fullmatch(r"<(?:vscale x )?\d+ x (.*)>", text):
        return facts(vector[1])._replace(text=text, category="vector", pointee=None)
    if re.fullmatch(r"i\d+", text):
        return TypeFacts(text, "integer", "integer", int(text[1:]), False, None, False)
    categories = {"p": "pointer", "v": "void", "[": "array", "{": "struct"}
    category = categories.get(text[0], "float")
    floating = category == "float" or ("float" in text and "i32" not in text)
    return TypeFacts(text, category, category, 0, floating, None, False)


def is_sized(text):
    return text != "%opaque"


def site(result, *params, **changes):
    types = tuple(map(facts, params))
    plain = Site(facts(result), types, len(types), False, False, False, False, 0, False, is_sized)
    return plain._replace(**changes)


def pointer(release, pointee="i32"):
    return "ptr" if release >= FIRST_OPAQUE else pointee + "*"


def stored_groups(text, release):
    """The operands of each GROUP record that `llvm-as` writes."""
    return dumped(llvm.assemble(text, release, verify=False), "PARAMATTR_GROUP_BLOCK_ID", release)


def dumped(bitcode, block, release):
    """The operands of each record in a block, as `llvm-bcanalyzer` shows them."""
    dump = llvm.output_of(llvm.run("llvm-bcanalyzer", release, "-dump", input=bitcode))
    found = re.search(f"<{block} .*?</{block}>", dump.decode(errors="replace"), re.DOTALL)
    records = re.findall(r"<ENTRY(.*?)/>", found[0]) if found else []
    return [[int(n) % 2**64 for n in re.findall(r"op\d+=(-?\d+)", each)] for each in records]


def rejected(lines, release):
    """The indexes of the lines that `llvm-as` rejects. Each line's `NAME` is made unique."""
    numbered = {index: line.replace("NAME", f"f{index}_") for index, line in enumerate(lines)}
    return _rejected(numbered, functools.partial(llvm.run, "llvm-as", release, "-o", "-"))


def _rejected(lines, assemble):
    process = assemble(input="\n".join(["%opaque = type opaque", *lines.values()]))
    if process.returncode == 0:
        return set()
    if len(lines) == 1:
        return set(lines)
    errors = process.stderr.decode()
    if syntax := re.search(r"<stdin>:(\d+):\d+: error", errors):
        named = {list(lines)[int(syntax[1]) - 2]}
    else:
        named = {int(index) for index in re.findall(r"[@.]f(\d+)_", errors)}
    rest = [item for item in lines.items() if item[0] not in named]
    # Some of the verifier's messages name no function, so halve until one line is left.
    parts = [rest] if named else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
    return named.union(*(_rejected(dict(part), assemble) for part in parts))


def value_type(kind, release):
    """A type that the kind's sample is valid on."""
    if kind.types in (Types.INTEGER, Types.INTEGERS):
        return "i32"
    return "float" if kind.types is Types.FLOATING else pointer(release)
