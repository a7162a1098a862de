"""`faults` must give the verdict of `llvm-as` on each declaration and call."""

from itertools import combinations, product
from typing import NamedTuple

import pytest

from bcpy.attributes.string_rules import BOOLEANS, FUNCTION_VALUES
from bcpy.attributes.validity import faults
from bcpy.attributes.value import FUNCTION_SLOT
from bcpy_schemas.attribute_kinds import FUNCTION, PARAMETER, RETURN
from tests.attributes.samples import (
    RELEASES,
    attribute_set,
    kinds_written,
    pointer,
    rejected,
    sample,
    site,
)


class Case(NamedTuple):
    """The result and each parameter are a type, then its attributes."""

    params: tuple = ()
    function: tuple = ()
    result: tuple = ("void",)
    convention: int = 0
    unnamed_addr: bool = False
    declared: int | None = None  # given for a call
    intrinsic: bool = False

    def __str__(self):
        result = " ".join([f"cc {self.convention}", *self.result[1:], self.result[0]])
        name = "@llvm.NAME" if self.intrinsic else "@NAME"
        function = " ".join(["unnamed_addr"] * self.unnamed_addr + list(self.function))
        if self.declared is None:
            return f"declare {result} {name}({', '.join(map(' '.join, self.params))}) {function}"
        types = [param[0] for param in self.params[: self.declared]]
        types = ", ".join(types + ["..."] * (self.declared < len(self.params)))
        arguments = ", ".join(" ".join([*param, "undef"]) for param in self.params)
        return (
            f"declare {self.result[0]} {name}({types}) define void @NAME.caller() {{"
            f" call {result} ({types}) {name}({arguments}) {function} ret void }}"
        )

    def faults(self, release):
        values = (self.result, *self.params)
        slots = {slot: attribute_set(*value[1:]) for slot, value in enumerate(values)}
        where = site(
            *(value[0] for value in values),
            calling_convention=self.convention,
            unnamed_addr=self.unnamed_addr,
            is_intrinsic=self.intrinsic,
        )
        if self.declared is not None:
            vararg = self.declared < len(self.params)
            where = where._replace(is_call=True, declared=self.declared, vararg=vararg)
        return faults({**slots, FUNCTION_SLOT: attribute_set(*self.function)}, where, release)


def samples(release, place):
    return [sample(kind, release) for kind in kinds_written(release, place)]


def depends_on_operand(text):
    """On a call, the verifier also looks at where these arguments come from."""
    return text.startswith(("swifterror", "preallocated", "immarg"))


def kinds_on_types(release):
    ptr = pointer(release)
    types = [ptr, f"<2 x {ptr}>", "i32", "i8", "<2 x i32>", "float", "<2 x float>"]
    types += ["[2 x float]", "{ float, float }", "{ i32, float }", "[2 x i32]"]
    for text, type_ in product(samples(release, PARAMETER), types):
        yield Case(((type_, text),))
    for text, type_ in product(samples(release, RETURN), ["void", *types]):
        yield Case(result=(type_, text))


def pairs_on_a_parameter(release):
    for type_ in (pointer(release), "i32"):
        for pair in combinations(samples(release, PARAMETER), 2):
            yield Case(((type_, *pair),))
            yield Case(((type_, *pair),), result=(type_,), intrinsic=True)
            if not any(map(depends_on_operand, pair)):
                yield Case(((type_, *pair),), result=(type_,), declared=1, intrinsic=True)


def pairs_on_a_function(release):
    texts = [text for text in samples(release, FUNCTION) if text != "builtin"]
    for pair in combinations(texts, 2):
        yield Case((("i32",),), pair)
    for text in texts:
        yield Case((("i32",),), ("optnone", "noinline", text))
    for text in samples(release, FUNCTION):
        yield Case((("i32",),), (text,), unnamed_addr=True)
        if text != "jumptable":  # the verifier takes the call for a function
            yield Case((("i32",),), (text,), declared=1)


def positions(release):
    ptr = pointer(release, "i32*")
    for text in samples(release, PARAMETER):
        marked, plain = (ptr, text.replace("(i32)", "(i32*)" if "*" in ptr else "(i32)")), (ptr,)
        lists = [(marked, marked), (marked, plain), (plain, marked), (plain, plain, marked)]
        for params, result, declared in product(lists, ("void", ptr), (None, 1, 2)):
            if declared is None or not depends_on_operand(text):
                yield Case(params, result=(result,), declared=declared)


def conventions(release):
    ptr = pointer(release)
    for convention in (8, 71, 76, 83, 87, 88, 89, 90, 91, 93, 95, 96, 100, 104, 105):
        if convention < 104 or release >= 18:
            for text in (
                "byval(i32)",
                "sret(i32)",
                "inalloca(i32)",
                "preallocated(i32)",
                "nonnull",
            ):
                if convention != 83 or release >= 15:  # the reader adds a typed pointer's byval
                    yield Case(((ptr, text),), convention=convention)


def types_named(release):
    for name, stated in product(("byval", "sret", "inalloca", "byref"), ("i8", "%opaque")):
        for pointee in ("i8", "%opaque"):
            yield Case(((pointer(release, pointee), f"{name}({stated})"),))
    far = "ptr addrspace(1)" if release >= 15 else "i8 addrspace(1)*"
    types = [pointer(release), pointer(release, "i8"), far, "i32", "i64", "float", "<2 x i32>"]
    types += ["<4 x half>", "<4 x i32>", "<vscale x 2 x i32>", f"<2 x {far}>", f"<4 x {far}>"]
    for source, target in product(types, types):
        yield Case(((source, "returned"),), result=(target,))


def values(release):
    ptr = pointer(release)
    for shift in (14, 15, 29, 30, 32, 33):
        yield Case(((ptr, f"align {1 << shift}"),))
        yield Case(((ptr, "byval(i32)", f"align {1 << shift}"),))
    texts = ["allocsize(1)", "allocsize(0,1)", "allocsize(0,2)", "allocsize(3)"]
    texts += [f"vscale_range({pair})" for pair in ("2,1", "3,4", "2,3", "2,0", "4")]
    if release >= 15:
        flags = ("alloc,free", "zeroed", "free,aligned", "alloc,zeroed,uninitialized", "realloc")
        texts += [f'allockind("{each}")' for each in flags]
    for text in texts:
        yield Case((("i32",), (ptr,), ("i64",)), (text,))
    if release >= 18:
        for access in ("read", "write", "none", "argmem: write", "readwrite, argmem: read"):
            yield Case(((ptr, "writable"),), (f"memory({access})",))


def strings(release):
    tried = {
        "frame-pointer": ("all", "reserved", "non-leaf-no-reserve"),
        "denormal-fp-math": ("ieee", "dynamic,preserve-sign", "ieee,", "ieee,ieee,ieee"),
        "warn-stack-size": ("007", "4294967295", "4294967296", "-1"),
        "modular-format": ("printf,1,1,a,b", "printf,1,2,a,b", "printf,1,0,a,b", "printf,1,x,a,b"),
        "sign-return-address": ("non-leaf",),
        "sign-return-address-key": ("a_key",),
        "vector-function-abi-variant": ("_ZGVnN2v_f(g)",),
        "branch-target-enforcement": ("true",),
    }
    for key in (*BOOLEANS, *FUNCTION_VALUES):
        for value in ("", "bad", *tried.get(key, ())):
            yield Case((("i32",),), (f'"{key}"="{value}"',))
    yield Case((("i32", '"no-jump-tables"="bad"'),))
    yield Case((("i32", '"frame-pointer"="bad"'),))
    yield Case(function=('"sign-return-address"="all"', '"sign-return-address-key"="b_key"'))
    yield Case(function=('"aarch64_zt0_undef"',))
    yield Case(function=('"aarch64_zt0_undef"',), declared=0)
    keys = ["pstate_sm_enabled", "pstate_sm_compatible", "za_state_agnostic"]
    for pair in combinations([*keys, "new_za", "in_za", "out_zt0", "preserves_zt0"], 2):
        yield Case(function=tuple(f'"aarch64_{key}"' for key in pair))


def disagreements(family, release):
    cases = list(family(release))
    invalid = rejected([str(case) for case in cases], release)
    assert 0 < len(invalid) < len(cases)
    return [
        (str(case), found)
        for index, case in enumerate(cases)
        if bool(found := case.faults(release)) != (index in invalid)
    ]


FAMILIES = (
    kinds_on_types,
    pairs_on_a_parameter,
    pairs_on_a_function,
    positions,
    conventions,
    types_named,
    values,
    strings,
)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("family", FAMILIES)
def test_faults_agree_with_the_verifier(family, release):
    assert disagreements(family, release) == []
