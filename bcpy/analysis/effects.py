"""What a call may do, by its own function attributes and its callee's."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from bcpy.analysis.tokens import TOKEN_INTRINSICS
from bcpy.attributes.memory import OLD_WORDS, UNRESTRICTED, WRITE, effects_of_words
from bcpy.attributes.value import find
from bcpy_schemas import intrinsics

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import CallSite, Function


class Facts(NamedTuple):
    """The defaults are what holds of something with no attributes."""

    is_convergent: bool = False
    may_write: bool = True
    is_nounwind: bool = False
    will_return: bool = False


_TOKEN_FACTS = Facts(is_convergent=True, may_write=False, is_nounwind=True, will_return=True)
_NO_FACTS = Facts()


class CallEffects:
    """Answers stay right while attributes are edited, since they are cached by attribute list.

    Intrinsics are as `release` defines them, which is the module's reader unless it is given.
    """

    def __init__(self, module: Module, release: float | None = None) -> None:
        self.release = release or module.reader_release
        self._lists: dict[AttributeList, Facts] = {}
        self._functions: dict[Function, tuple[AttributeList, Facts]] = {}

    def of_list(self, attribute_list: AttributeList) -> Facts:
        """What a list's function slot says by itself."""
        facts = self._lists.get(attribute_list)
        if facts is None:
            facts = self._lists[attribute_list] = _stated(attribute_list)
        return facts

    def of_function(self, function: Function) -> Facts:
        """LLVM replaces a known intrinsic's attributes on load, so those stored do not count."""
        attribute_list = function.attribute_list
        cached = self._functions.get(function)
        if cached is not None and cached[0] is attribute_list:
            return cached[1]
        facts = self.of_list(attribute_list)
        if function.is_intrinsic:
            facts = self._of_intrinsic(function.name, facts)
        self._functions[function] = (attribute_list, facts)
        return facts

    def of_call(self, call: CallSite) -> Facts:
        """Only a direct callee vouches for a call, and other bundles void its word on memory."""
        own = self.of_list(call.attribute_list)
        callee = _NO_FACTS if call.callee is None else self.of_function(call.callee)
        may_write = own.may_write and (callee.may_write or call.has_other_bundles)
        return Facts(
            self.is_convergent(call),
            may_write or (call.asm is not None and call.asm.has_side_effects),
            own.is_nounwind or callee.is_nounwind,
            own.will_return or callee.will_return,
        )

    def is_convergent(self, call: CallSite) -> bool:
        """As LLVM sees it: a call of another type takes on its target's, one to an alias not."""
        if self.of_list(call.attribute_list).is_convergent:
            return True
        target = call.target
        if target is None or (call.callee is None and call.function_type == target.value_type):
            return False
        return self.of_function(target).is_convergent

    def _of_intrinsic(self, name: str, stored: Facts) -> Facts:
        if name in TOKEN_INTRINSICS:
            return _TOKEN_FACTS
        known = intrinsics.lookup(name, self.release)
        if known is None:
            return stored
        # Between the table's releases, the file may know of a convergence that the table does not.
        is_unlisted = stored.is_convergent and self.release not in intrinsics.RELEASES
        return Facts(
            known.convergent or is_unlisted, known.writes_memory, known.nounwind, known.willreturn
        )


def _stated(attribute_list: AttributeList) -> Facts:
    attributes = attribute_list.get()
    names = {attribute.name for attribute in attributes if not attribute.is_string}
    memory = find(attributes, "memory")
    effects = (memory.effects or UNRESTRICTED) if memory else effects_of_words(names & OLD_WORDS)
    return Facts(
        "convergent" in names,
        bool(effects.access & WRITE),
        "nounwind" in names,
        "willreturn" in names,
    )
