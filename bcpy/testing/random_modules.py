"""Varied valid modules. They pass the verifier, but are not meant to be run."""

from __future__ import annotations

from typing import NamedTuple

from bcpy.analysis.tokens import TOKENS_SINCE
from bcpy.attributes.validity import BODY_DEPENDENT
from bcpy.testing.builder import FunctionBuilder, ModuleBuilder
from bcpy.testing.choices import Choices, SeededChoices
from bcpy.testing.random_attributes import add_random_attributes
from bcpy.testing.random_bodies import NUMBERS, RECORD, RandomBody
from bcpy_schemas.attribute_kinds import BY_NAME, NEWEST_RELEASE


class _Intrinsic(NamedTuple):
    name: str
    type: str
    attributes: tuple[str, ...]
    params: tuple[tuple[str, ...], ...] = ()


class _Target(NamedTuple):
    triple: str
    kernel_convention: str = "ccc"
    intrinsics: tuple[_Intrinsic, ...] = ()


_CONVERGENT = ("convergent", "nounwind")
_PURE = ("memory(none)", "nounwind", "speculatable", "willreturn")
_TARGETS = (
    _Target(""),
    _Target("x86_64-unknown-linux-gnu"),
    _Target(
        "amdgcn-amd-amdhsa",
        "amdgpu_kernel",
        (
            _Intrinsic("llvm.amdgcn.s.barrier", "void ()", _CONVERGENT),
            _Intrinsic("llvm.amdgcn.workitem.id.x", "i32 ()", _PURE),
        ),
    ),
    _Target(
        "nvptx64-nvidia-cuda",
        "ptx_kernel",
        (
            _Intrinsic("llvm.nvvm.bar.warp.sync", "void (i32)", _CONVERGENT),
            _Intrinsic("llvm.nvvm.read.ptx.sreg.tid.x", "i32 ()", _PURE),
        ),
    ),
    _Target("spirv64-unknown-unknown", "spir_kernel"),
)
_SQUARE_ROOT = _Intrinsic("llvm.sqrt.f32", "float (float)", _PURE)
_IMMEDIATE = _Intrinsic("llvm.ctlz.i32", "i32 (i32, i1)", _PURE, ((), ("immarg",)))

_TYPES = (*NUMBERS, "i32*", "ptr", "i1", "ptr*", "i32", "i32*", "<4 x float>", "i128")
_POINTERS = ("i32*", "ptr*", f"{RECORD}*", "float addrspace(1)*")
_LINKAGES = ("external", "external", "internal", "linkonce_odr", "weak", "private")
_ODD_NAMES = ("", "with space", "caf\u00e9", "not\udcffutf8", "_Z3fooi")
# These constrain a function's body or its callers, so only unused declarations get them.
_NOT_WHERE_USED = BODY_DEPENDENT | {"inalloca"}
# A caller and a callee that differ in these are not inlined, so most modules do without them.
_AGAINST_INLINING = {
    *(name for name in BY_NAME if name.startswith("sanitize_")),
    *("safestack", "shadowcallstack", "noprofile", "strictfp", "null_pointer_is_valid"),
    *("target-cpu", "target-features"),
}


def generate_module(seed: int | str, index: int = 0, *, llvm: int = NEWEST_RELEASE) -> bytes:
    """File number `index` of `bcpy generate --seed`. It depends on nothing but the arguments."""
    return random_module(SeededChoices(f"{seed}/{index}"), llvm).to_bytes()


def random_module(choices: Choices, llvm: int, *, tokens: bool = False) -> ModuleBuilder:
    """With `tokens`, every body is controlled by convergence tokens, and there is at least one."""
    return _RandomModule(choices, llvm, tokens).build()


def random_declaration(
    choices: Choices, module: ModuleBuilder, name: str, *, unnamed_addr: bool
) -> FunctionBuilder:
    """One that may have any kind of attribute, and so must not be called."""
    signature = _signature(choices, (*_POINTERS, *_POINTERS, "i32", "i64", "float"))
    function = module.function(name, signature, unnamed_addr=unnamed_addr)
    add_random_attributes(choices, module.draft, function)
    return function


def _signature(choices: Choices, parameters: tuple[str, ...], is_kernel: bool = False) -> str:
    listed = choices.some(4, lambda: choices.pick(parameters))
    listed += ["..."] * (not is_kernel and choices.chance(10))
    result = choices.pick(_TYPES) if not is_kernel and choices.chance(60) else "void"
    return f"{result} ({', '.join(listed)})"


class _RandomModule:
    def __init__(self, choices: Choices, llvm: int, tokens: bool) -> None:
        self.choices = choices
        self.target = choices.pick(_TARGETS)
        self.module = ModuleBuilder(llvm, triple=self.target.triple)
        self.always_tokens = tokens
        self.may_have_tokens = llvm >= TOKENS_SINCE and choices.chance(50)
        self.avoided = _NOT_WHERE_USED | (set() if choices.chance(25) else _AGAINST_INLINING)
        self.callees: list[FunctionBuilder] = []

    def build(self) -> ModuleBuilder:
        choices = self.choices
        if self.always_tokens or self.may_have_tokens:
            self.callees.append(self.module.function("converge", attributes=_CONVERGENT))
        intrinsics = (*self.target.intrinsics, _SQUARE_ROOT)
        self.callees += [self._declare(each) for each in intrinsics if choices.chance(60)]
        if choices.chance(20):
            self._declare(_IMMEDIATE)
        choices.some(2, self._unused_declaration)
        choices.some(2, self._external)
        choices.some(2, self._variable)
        choices.some(4, self._definitions, 60)
        choices.some(1, self._variable, 30)  # this one may hold a definition's address
        choices.some(1, self._kernel, 70)
        if self.always_tokens:
            self._body(self.module.function("main", attributes=_CONVERGENT), self.callees).write()
        return self.module

    def _body(self, function: FunctionBuilder, callees: list[FunctionBuilder]) -> RandomBody:
        choices = self.choices
        has_tokens = self.always_tokens or (self.may_have_tokens and not choices.chance(10))
        return RandomBody(choices, function, callees, has_tokens)

    def _declare(self, intrinsic: _Intrinsic) -> FunctionBuilder:
        name, type, attributes, params = intrinsic
        return self.module.function(name, type, attributes=attributes, params=params)

    def _name(self, stem: str) -> str:
        number = len(self.module.functions) + len(self.module.variables)
        stem = self.choices.pick(_ODD_NAMES) if self.choices.chance(8) else stem
        return stem and f"{stem}{number}"

    def _unused_declaration(self) -> None:
        name = self._name("unused")
        random_declaration(self.choices, self.module, name, unnamed_addr=self.choices.chance(70))

    def _callable(self, stem: str, linkage: str, hints: list[str]) -> FunctionBuilder:
        function = self.module.function(
            self._name(stem),
            _signature(self.choices, _TYPES),
            attributes=hints + ["convergent"] * self.choices.chance(40),
            linkage=linkage,
            unnamed_addr=self.choices.chance(30),
        )
        add_random_attributes(self.choices, self.module.draft, function, self.avoided)
        self.callees.append(function)
        return function

    def _external(self) -> None:
        pure = ["memory(none)", "nounwind", "willreturn"]
        self._callable("external", "external", pure if self.choices.chance(40) else [])

    def _definitions(self) -> None:
        """One that calls only earlier functions, or a cycle of one or two."""
        earlier = list(self.callees)
        if not self.choices.chance(25):
            self._body(self._definition(), earlier).write()
            return
        cycle = [self._definition() for _ in range(1 + self.choices.chance(50))]
        for function, callee in zip(cycle, reversed(cycle), strict=True):
            self._body(function, self.callees).write(callee)

    def _definition(self) -> FunctionBuilder:
        hints = ["alwaysinline"] * self.choices.chance(40)
        return self._callable("f", self.choices.pick(_LINKAGES), hints)

    def _kernel(self) -> None:
        """Nothing may call one."""
        function = self.module.function(
            self._name("kernel"),
            _signature(self.choices, ("float addrspace(1)*", "i32", "float"), is_kernel=True),
            attributes=["convergent"],
            calling_convention=self.target.kernel_convention,
        )
        add_random_attributes(self.choices, self.module.draft, function, self.avoided)
        self._body(function, self.callees).write()

    def _variable(self) -> None:
        choices, name = self.choices, self._name("g")
        addressable = [each for each in self.callees if not each.is_intrinsic]
        if addressable and choices.chance(25):
            variable = self.module.variable(name, "ptr", choices.pick(addressable), constant=True)
        elif choices.chance(25):
            variable = self.module.variable(name, RECORD, [choices.bits(8), [0.5, 1, 2, 4]])
        else:
            initializer = choices.bits(7) if choices.chance(70) else None
            variable = self.module.variable(name, choices.pick(NUMBERS), initializer)
        if choices.chance(25):
            variable.attributes.add('"bss-section"="small"')
