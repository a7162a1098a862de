"""Builds a module in the encoding of a chosen LLVM release."""

from __future__ import annotations

from collections.abc import Sequence

from bcpy.analysis.tokens import TOKENS_SINCE
from bcpy.atomic import write_atomically
from bcpy.errors import RefusedError, UsageError
from bcpy.file import Path
from bcpy.ir.symbols import CallSite, Function, GlobalValue, GlobalVariable, InlineAssembly
from bcpy.ir.values import Argument, Constant, Value
from bcpy.testing import skeleton
from bcpy.testing.blocks import Attributes, BlockBuilder, listed
from bcpy.testing.draft import Draft, Operand, Type, choice, stored_alignment
from bcpy.testing.finishing import finish
from bcpy.testing.skeleton import LAYOUTS, Symbol, require_release
from bcpy.testing.symbol_rules import CALLING_CONVENTIONS
from bcpy.text import encode, printable
from bcpy_schemas import constants
from bcpy_schemas import module as schema
from bcpy_schemas.attribute_kinds import KINDS, NEWEST_RELEASE
from bcpy_schemas.instructions import CONVENTION_MASK
from bcpy_schemas.module import Linkage

LINKAGES = {linkage.name.lower(): linkage for linkage in Linkage}
_TOKEN_ATTRIBUTES = (
    *("convergent", "nocallback", "nofree", "nosync", "nounwind", "willreturn", "memory(none)"),
)
_ADDRESS_SPACES = range(1 << 24)


class FunctionBuilder(Function):
    """Its `attributes`, `return_attributes` and `params` are those of any loaded function.

    `arguments` are its parameters as values. It is a definition once it has a block.
    """

    def __init__(self, builder: ModuleBuilder, function_type: int, fields: dict[str, int]) -> None:
        module = builder.draft.module
        super().__init__(module, module.attribute_table.lists, 0)
        self.builder = builder
        self.value_type = function_type
        self.calling_convention = fields["calling_convention"]
        self.arguments = [Argument(each, index) for index, each in enumerate(self.parameter_types)]
        self.blocks: list[BlockBuilder] = []
        self.local_names: dict[str, Value] = {}
        self.record_fields = fields

    def field(self, name: str) -> int:
        return self.record_fields.get(name, 0)

    @property
    def is_defined(self) -> bool:
        return bool(self.blocks)

    def block(self, name: str = "") -> BlockBuilder:
        """Adds a block. The first one is the entry."""
        block = BlockBuilder(self)
        self.name_value(block, name)
        self.blocks.append(block)
        return block

    def name_value(self, value: Value, name: str) -> None:
        """Names an argument, an instruction or a block in the file."""
        if name in self.local_names or "\0" in name:
            raise UsageError(f"the name %{printable(name)} is taken, or holds a zero byte")
        if name:
            self.local_names[name] = value


class ModuleBuilder:
    """Types are LLVM's text, and attributes are what `bcpy rewrite --add` takes.

    What LLVM would reject is refused. With `validate=False` it is written instead, as far as
    bitcode can express it.
    """

    def __init__(
        self,
        llvm: int = NEWEST_RELEASE,
        *,
        triple: str = "",
        data_layout: str | None = None,
        source_filename: str = "",
        validate: bool = True,
    ) -> None:
        require_release(llvm)
        if data_layout is None:
            data_layout = skeleton.default_data_layout(triple, llvm)
        self.llvm = llvm
        self.validate = validate
        self.draft = Draft(skeleton.Header(llvm, triple, data_layout, source_filename))
        self.globals: dict[str, GlobalValue] = {}
        """The functions and variables that have a name."""
        self.functions: list[FunctionBuilder] = []
        self.variables: list[Symbol] = []
        self.assembly: dict[Value, InlineAssembly] = {}
        if not validate:
            self.draft.module.reader_release = max(kind.since for kind in KINDS)

    def struct(self, name: str, body: str | None = None) -> str:
        """Names a struct such as `{ i32, ptr }`, or an opaque one. Returns `%name`."""
        return self.draft.add_struct(name, body)

    def constant(self, type: Type, literal: Operand) -> Value:
        """Of a number, bytes, a list, or `"null"`, `"undef"` or `"poison"`."""
        return self.draft.constant(literal, self.draft.type(type))

    def inline_assembly(
        self, type: Type, text: str, constraints: str = "", *, side_effects: bool = True
    ) -> Value:
        """Something to call. `type` is a function type."""
        function_type = self.draft.function_type(type)
        value = Constant.create(
            constants.INLINEASM,
            self.draft.types.pointer_to(function_type, 0),
            function_type=function_type,
            flags=constants.ASM_SIDE_EFFECT_FLAG * side_effects,
            text=encode(text),
            constraints=encode(constraints),
        )
        self.assembly[value] = InlineAssembly(text, constraints, side_effects, False)
        return value

    def variable(
        self,
        name: str,
        type: Type,
        initializer: Operand | None = None,
        *,
        attributes: Attributes = (),
        linkage: str = "external",
        constant: bool = False,
        address_space: int = 0,
        align: int | None = None,
    ) -> GlobalVariable:
        """With no initializer it is a declaration."""
        if address_space not in _ADDRESS_SPACES:
            raise UsageError(f"there is no address space {address_space}")
        draft = self.draft
        variable = GlobalVariable(draft.module, draft.module.attribute_table.lists, 0)
        variable.value_type = draft.sized_type(type)
        flags = schema.EXPLICIT_TYPE_FLAG | address_space << schema.ADDRESS_SPACE_SHIFT
        fields = {
            "flags": flags | schema.CONSTANT_FLAG * constant,
            "alignment": stored_alignment(align),
            "linkage": LINKAGES[choice(linkage, LINKAGES, "linkage")],
        }
        value = None if initializer is None else draft.constant(initializer, variable.value_type)
        self._enter(variable, name, address_space, fields["linkage"], attributes)
        self.variables.append(Symbol(variable, LAYOUTS.variable, fields, value))
        return variable

    def function(
        self,
        name: str,
        type: Type = "void ()",
        *,
        attributes: Attributes = (),
        return_attributes: Attributes = (),
        params: Sequence[Attributes] = (),
        linkage: str = "external",
        calling_convention: str | int = "ccc",
        unnamed_addr: bool = False,
    ) -> FunctionBuilder:
        """A declaration, until it is given a block. An empty name leaves it unnamed."""
        fields = {
            "calling_convention": _convention(calling_convention),
            "linkage": LINKAGES[choice(linkage, LINKAGES, "linkage")],
            "unnamed_addr": int(unnamed_addr),
            "address_space": self.draft.module.default_address_space("P"),
        }
        function = FunctionBuilder(self, self.draft.function_type(type), fields)
        add_value_attributes(function, return_attributes, params)
        self._enter(function, name, fields["address_space"], fields["linkage"], attributes)
        self.functions.append(function)
        return function

    def token_intrinsic(self, name: str) -> GlobalValue:
        """Declares one of the convergence intrinsics, unless the module has it."""
        if self.validate and self.llvm < TOKENS_SINCE:
            raise RefusedError(f"convergence tokens need LLVM {TOKENS_SINCE}, not {self.llvm}")
        if name not in self.globals:
            self.function(name, "token ()", attributes=_TOKEN_ATTRIBUTES)
        return self.globals[name]

    def to_bytes(self) -> bytes:
        """Raises `RefusedError` if the module is not valid. Building may go on afterwards."""
        return finish(self)

    def save(self, path: Path) -> None:
        write_atomically(path, self.to_bytes(), durable=False)

    def _enter(
        self, symbol: GlobalValue, name: str, space: int, linkage: int, attributes: Attributes
    ) -> None:
        if name in self.globals or "\0" in name:
            raise UsageError(f"the name @{printable(name)} is taken, or holds a zero byte")
        symbol.name, symbol.has_name, symbol.stored_linkage = name, bool(name), linkage
        symbol.type = self.draft.types.pointer_to(symbol.value_type, space)
        for attribute in listed(attributes):
            symbol.attributes.add(attribute)
        if name:
            self.globals[name] = symbol


def add_value_attributes(
    owner: Function | CallSite, return_attributes: Attributes, params: Sequence[Attributes]
) -> None:
    """`params` holds the attributes of the first parameters, or of all."""
    parameters = owner.params
    if len(params) > len(parameters):
        raise UsageError(f"there are attributes for {len(params)} of {len(parameters)} parameters")
    views = [owner.return_attributes, *(each.attributes for each in parameters)]
    for view, attributes in zip(views, [return_attributes, *params], strict=False):
        for attribute in listed(attributes):
            view.add(attribute)


def _convention(convention: str | int) -> int:
    if isinstance(convention, str):
        return CALLING_CONVENTIONS[choice(convention, CALLING_CONVENTIONS, "calling convention")]
    if not 0 <= convention <= CONVENTION_MASK:
        raise UsageError(f"a calling convention is a number up to {CONVENTION_MASK}")
    return convention
