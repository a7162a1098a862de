"""The things that have attributes: functions, calls and global variables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from cython import Py_ssize_t

from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.attribute_view import AttributeView
from bcpy.ir.records import parse
from bcpy.ir.values import NO_TYPE, Instruction, Value
from bcpy_schemas.module import LINKAGES, Linkage, symbol_layouts

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.module import Module

_INTERPOSABLE = (Linkage.WEAK, Linkage.LINKONCE, Linkage.COMMON, Linkage.EXTERN_WEAK)


class Attributed(Value):
    """`list_id` indexes the module's attribute lists. `stored_list_id` is what the file says."""

    def attach(self, module: Any, lists: Any, list_id: Py_ssize_t) -> int:
        self.start(NO_TYPE)
        self.module: Module = module
        self.lists: list[AttributeList] = lists
        self.list_id = self.stored_list_id = list_id
        return 0

    def note_edit(self) -> int:
        return 0

    @property
    def attribute_list(self) -> AttributeList:
        """The attributes of all slots. Assigning another list checks nothing."""
        return self.lists[self.list_id]

    @attribute_list.setter
    def attribute_list(self, new: AttributeList) -> None:
        if new is not self.lists[self.list_id]:
            self.list_id = new.id or self.module.attribute_table.id_of(new)
            self.note_edit()

    @property
    def stored_attribute_list(self) -> AttributeList:
        """The attributes as they were loaded."""
        return self.module.attribute_table.stored[self.stored_list_id]

    @property
    def attributes(self) -> AttributeView:
        return AttributeView(self, FUNCTION_SLOT)

    @attributes.setter
    def attributes(self, items: Iterable[str]) -> None:
        self.attributes.assign(items)

    @property
    def return_attributes(self) -> AttributeView:
        return AttributeView(self, RETURN_SLOT)

    @return_attributes.setter
    def return_attributes(self, items: Iterable[str]) -> None:
        self.return_attributes.assign(items)


class Parameter:
    def __init__(self, type: int, attributes: AttributeView) -> None:
        self.type = type
        self._attributes = attributes

    @property
    def attributes(self) -> AttributeView:
        return self._attributes

    @attributes.setter
    def attributes(self, items: Iterable[str]) -> None:
        self._attributes.assign(items)


class GlobalValue(Attributed):
    """An unnamed one has the number that `llvm-dis` gives it for its `name`.

    `type` is that of its address, and `value_type` that of the thing itself.
    """

    def __init__(self, module: Any, lists: Any, list_id: Py_ssize_t) -> None:
        self.start_symbol(module, lists, list_id)

    def start_symbol(self, module: Any, lists: Any, list_id: Py_ssize_t) -> int:
        self.attach(module, lists, list_id)
        self.is_local = False
        self.name = ""
        self.has_name = False
        self.entry = -1
        self.value_type = NO_TYPE
        self.stored_linkage = 0
        return 0

    def __repr__(self) -> str:
        return f"<{self.__class__.__name__} {self.name!r}>"

    @property
    def fields(self) -> Any:
        """Its record, by the field names of `bcpy_schemas.module`. Slow in a loop."""
        entries = self.module.entries
        layouts = {layout.code: layout for layout in symbol_layouts(self.module.version)}
        return parse(layouts[entries.codes[self.entry]], entries, self.entry)

    def field(self, name: str) -> int:
        """One number of its record, and 0 where the record is too short to hold it."""
        return self.module.symbol_field(self.entry, name)

    @property
    def linkage(self) -> Linkage:
        return LINKAGES.get(self.stored_linkage, Linkage.EXTERNAL)

    @property
    def is_internal(self) -> bool:
        """Whether other modules cannot name it."""
        return self.linkage in (Linkage.INTERNAL, Linkage.PRIVATE)

    @property
    def is_interposable(self) -> bool:
        """Whether its linkage lets the linker choose a definition that behaves otherwise."""
        return self.linkage in _INTERPOSABLE


class GlobalVariable(GlobalValue):
    pass


class Alias(GlobalValue):
    def __init__(self, module: Any, lists: Any, list_id: Py_ssize_t) -> None:
        self.start_symbol(module, lists, list_id)
        self.is_ifunc = False


class Survey:
    """What a scan of a body finds, with no object made for its other instructions.

    `addresses` are the functions that it mentions other than by calling them directly, and
    `block_addresses` those whose blocks it takes the address of. `has_unused_values` is about
    pure instructions only. `has_tokens` means a convergence bundle, and `has_swifterror` such an
    alloca. `use_lists` has the reader, width, start and end of each block of use-list orders.
    With an `opaque_reason`, nothing else here is known.

    After its records change it `is_stale`, until `Function.survey` scans the body again.
    """

    def __init__(self) -> None:
        self.calls: list[CallSite] = []
        self.addresses: list[Function] = []
        self.block_addresses: list[Function] = []
        self.instruction_count = 0
        self.has_unused_values = False
        self.has_tokens = False
        self.has_swifterror = False
        self.use_lists: list[Any] | None = None
        self.is_stale = False
        self.opaque_reason: str | None = None


class Function(GlobalValue):
    def __init__(self, module: Any, lists: Any, list_id: Py_ssize_t) -> None:
        self.start_function(module, lists, list_id)

    def start_function(self, module: Any, lists: Any, list_id: Py_ssize_t) -> int:
        self.start_symbol(module, lists, list_id)
        self.calling_convention = 0
        self.body_entry = -1
        self.calls_edited = False
        self.encoded: bytes | None = None  # once its body has changed, that block's contents
        self.open_body: Body | None = None
        self.surveyed: Survey | None = None
        self.absorbed: list[Function] | None = None  # what was inlined into it, for the summary
        return 0

    @property
    def is_defined(self) -> bool:
        return self.body_entry >= 0

    @property
    def is_intrinsic(self) -> bool:
        return self.name.startswith("llvm.")

    @property
    def function_type(self) -> int:
        return self.value_type

    @property
    def parameter_types(self) -> list[int]:
        return self.module.types.parameters(self.value_type)

    @property
    def params(self) -> list[Parameter]:
        return _parameters(self)

    @property
    def survey(self) -> Survey:
        """Up to date with the body's edits. A declaration's is empty."""
        if self.surveyed is None or self.open_body is not None or self.surveyed.is_stale:
            return self.module.bodies.survey(self)
        return self.surveyed

    def last_survey(self) -> Survey:
        """Spares a scan. If stale, it tells only of the calls: their places and attributes."""
        if self.surveyed is None or self.open_body is not None:
            return self.module.bodies.survey(self)
        return self.surveyed

    @property
    def calls(self) -> list[CallSite]:
        """The calls that it makes, in order. None are known in an opaque body."""
        return self.survey.calls

    @property
    def body(self) -> Body | None:
        """Opens the body. `None` for a declaration, and where `survey.opaque_reason` is set."""
        return self.open_body or self.module.bodies.open(self)

    @contextmanager
    def visiting_body(self) -> Iterator[Body | None]:
        """Gives `body`, and closes it afterwards unless it was open before."""
        was_open = self.open_body is not None
        try:
            yield self.body
        finally:
            if not was_open:
                self.close_body()

    def close_body(self) -> None:
        """Frees the body's objects, and keeps its edits. They must not be used afterwards."""
        if self.open_body is not None:
            self.module.bodies.survey(self)
            self.open_body.dissolve()
            self.open_body = None


class InlineAssembly(NamedTuple):
    text: str
    constraints: str
    has_side_effects: bool
    can_unwind: bool


class CallSite(Attributed):
    """A `call`, `invoke` or `callbr`. Its facts are as of the last time `caller.survey` was read.

    `callee` is set for a direct call. `target` is also set where the function is reached through
    a cast or an alias, or is called with another type. `index` counts the caller's instructions.
    `extra_types` are those of the variable arguments. `has_token` means a convergence bundle.
    For an intrinsic, bit `i` of `immediates` says that argument `i` is a plain number, up to 64.
    """

    def __init__(self, caller: Function, list_id: Py_ssize_t = 0) -> None:
        self.start_call(caller, list_id)

    def start_call(self, caller: Function, list_id: Py_ssize_t) -> int:
        self.attach(caller.module, caller.lists, list_id)
        self.caller = caller
        self.callee: Function | None = None
        self.target: Function | None = None
        self.asm: InlineAssembly | None = None
        self.layout: Any = None
        self.index = self.entry = -1
        self.function_type = NO_TYPE
        self.extra_types: tuple[int, ...] = ()
        self.calling_convention = 0
        self.written_list_id = 0  # what its record holds now
        self.immediates = 0
        self.is_musttail = self.is_used = self.has_token = self.has_other_bundles = False
        return 0

    def __repr__(self) -> str:
        return f"<CallSite {self.index} of {self.caller.name!r}>"

    def note_edit(self) -> int:
        self.caller.calls_edited = True
        return 0

    def copy(self) -> CallSite:
        twin: CallSite = CallSite.__new__(CallSite)
        twin.start_call(self.caller, self.list_id)
        twin.stored_list_id = self.stored_list_id
        twin.callee, twin.target, twin.asm = self.callee, self.target, self.asm
        twin.layout, twin.calling_convention = self.layout, self.calling_convention
        twin.function_type, twin.extra_types = self.function_type, self.extra_types
        twin.has_token, twin.has_other_bundles = self.has_token, self.has_other_bundles
        return twin

    @property
    def parameter_types(self) -> list[int]:
        return self.module.types.parameters(self.function_type) + list(self.extra_types)

    @property
    def params(self) -> list[Parameter]:
        return _parameters(self)

    @property
    def instruction(self) -> Instruction:
        """Opens the caller's body to find it. To go through many, walk the body instead."""
        body = self.caller.body
        for instruction in body.instructions() if body else ():
            if instruction.site is self:
                return instruction
        raise LookupError(f"{self!r} is no longer in a body that can be opened")


def _parameters(owner: Any) -> list[Parameter]:
    return [
        Parameter(type_id, AttributeView(owner, index + 1))
        for index, type_id in enumerate(owner.parameter_types)
    ]
