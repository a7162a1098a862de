"""The intrinsics that inlined code needs. Asking for one that the module lacks declares it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from bcpy.analysis.tokens import LOOP
from bcpy_schemas import types

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function

_MEMCPY = r"llvm\.memcpy\.p{}(i8)?\.p{}(i8)?\.i(32|64)"
_MEMCPY_PARAMETERS = 4
_MEMCPY_WITHOUT_ALIGNMENT_SINCE = 7
_OVERLOADED_STACK_SINCE = 18


class Intrinsics:
    """A new declaration closes every open body, so all are asked for before a caller is edited."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._found: dict[str, Function | None] = {}

    @cached_property
    def stack(self) -> tuple[Function, Function]:
        """`llvm.stacksave` and `llvm.stackrestore`."""
        module, table = self._module, self._module.types
        save = self._find(r"llvm\.stacksave(\.p\d+)?")
        if save is None:
            is_overloaded = module.release >= _OVERLOADED_STACK_SINCE
            space = module.default_address_space("A") if is_overloaded else 0
            name = f"llvm.stacksave.p{space}" if is_overloaded else "llvm.stacksave"
            save = self._declared(name, self._bytes(space), [])
        name = save.name.replace("save", "restore")
        return save, self._declared(name, table.intern(types.VOID), [table.result(save.value_type)])

    @cached_property
    def loop_token(self) -> Function:
        return self._declared(LOOP, self._module.types.intern(types.TOKEN), [])

    def existing_memcpy(self, source_space: int) -> Function | None:
        """One that copies to the stack."""
        found = self._find(_MEMCPY.format(self._module.default_address_space("A"), source_space))
        return found if found and len(found.parameter_types) >= _MEMCPY_PARAMETERS else None

    def memcpy(self, source_space: int) -> Function:
        if existing := self.existing_memcpy(source_space):
            return existing
        module, table = self._module, self._module.types
        spaces = (module.default_address_space("A"), source_space)
        suffixes = [f"p{space}" if table.opaque_pointers else f"p{space}i8" for space in spaces]
        widths = (64, 1) if module.release >= _MEMCPY_WITHOUT_ALIGNMENT_SINCE else (64, 32, 1)
        parameters = [*map(self._bytes, spaces), *map(table.integer, widths)]
        name = ".".join(["llvm.memcpy", *suffixes, "i64"])
        return self._declared(name, table.intern(types.VOID), parameters)

    def _bytes(self, space: int) -> int:
        table = self._module.types
        return table.pointer_to(0 if table.opaque_pointers else table.integer(8), space)

    def _find(self, pattern: str) -> Function | None:
        if pattern not in self._found:
            matches = re.compile(pattern).fullmatch
            functions = self._module.function_list
            self._found[pattern] = next((each for each in functions if matches(each.name)), None)
        return self._found[pattern]

    def _declared(self, name: str, result: int, parameters: list[int]) -> Function:
        from bcpy.ir.declarations import declare_function

        self._found.clear()
        signature = self._module.types.intern(
            types.FUNCTION, is_vararg=0, result=result, parameters=parameters
        )
        return declare_function(self._module, name, signature)
