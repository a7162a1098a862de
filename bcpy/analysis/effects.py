"""What a call may do, by its own function attributes and its callee's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.tokens import TOKEN_INTRINSICS
from bcpy.attributes.spelling import may_write_memory
from bcpy.ir.symbols import CallSite, Function
from bcpy_schemas import intrinsics

if TYPE_CHECKING:
    from bcpy.ir.attribute_lists import AttributeList
    from bcpy.ir.module import Module


class Facts:
    """The defaults are what holds of something with no attributes."""

    def __init__(
        self,
        is_convergent: bool = False,
        may_write: bool = True,
        is_nounwind: bool = False,
        will_return: bool = False,
    ) -> None:
        self.is_convergent = is_convergent
        self.may_write = may_write
        self.is_nounwind = is_nounwind
        self.will_return = will_return


_TOKEN_FACTS = Facts(is_convergent=True, may_write=False, is_nounwind=True, will_return=True)
_NO_FACTS = Facts()
_PREFIX = intrinsics.PREFIX


class CallEffects:
    """Answers stay right while attributes are edited, since they are cached by attribute list.

    Intrinsics are as `release` defines them, which is the module's reader unless it is given.
    """

    def __init__(self, module: Module, release: float | None = None) -> None:
        self.release = release or module.reader_release
        self._lists: dict[AttributeList, Facts] = {}
        self._intrinsics: dict[tuple[Function, AttributeList], Facts] = {}

    def of_list(self, attribute_list: AttributeList) -> Facts:
        """What a list's function slot says by itself."""
        facts = self._lists.get(attribute_list)
        if facts is None:
            facts = self._lists[attribute_list] = _stated(attribute_list)
        return facts

    def of_function(self, function: Function) -> Facts:
        """LLVM replaces a known intrinsic's attributes on load, so those stored do not count."""
        attribute_list = function.lists[function.list_id]
        if not function.name.startswith(_PREFIX):
            return self.of_list(attribute_list)
        key = (function, attribute_list)
        facts = self._intrinsics.get(key)
        if facts is None:
            facts = self._of_intrinsic(function.name, self.of_list(attribute_list))
            self._intrinsics[key] = facts
        return facts

    def of_call(self, call: CallSite) -> Facts:
        own, callee = self.of_list(call.lists[call.list_id]), self._vouched(call)
        return Facts(
            self.is_convergent(call),
            _may_write(call, own, callee),
            own.is_nounwind or callee.is_nounwind,
            own.will_return or callee.will_return,
        )

    def has_side_effects(self, call: CallSite) -> bool:
        """Whether it may write memory, unwind or fail to return."""
        own, callee = self.of_list(call.lists[call.list_id]), self._vouched(call)
        return (
            _may_write(call, own, callee)
            or not (own.is_nounwind or callee.is_nounwind)
            or not (own.will_return or callee.will_return)
        )

    def is_marked(self, call: CallSite) -> bool:
        """Whether the call itself has `convergent`."""
        return self.of_list(call.lists[call.list_id]).is_convergent

    def is_convergent(self, call: CallSite) -> bool:
        """As LLVM sees it: a call of another type takes on its target's, one to an alias not."""
        if self.is_marked(call):
            return True
        target = call.target
        if target is None or (call.callee is None and call.function_type == target.value_type):
            return False
        return self.of_function(target).is_convergent

    def _vouched(self, call: CallSite) -> Facts:
        """Only a direct callee vouches for a call."""
        return _NO_FACTS if call.callee is None else self.of_function(call.callee)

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


def _may_write(call: CallSite, own: Facts, callee: Facts) -> bool:
    """A bundle other than a token voids the callee's word on memory, but not the call's own."""
    if call.asm is not None and call.asm.has_side_effects:
        return True
    return own.may_write and (callee.may_write or call.has_other_bundles)


def _stated(attribute_list: AttributeList) -> Facts:
    attributes = attribute_list.get()
    names = {attribute.name for attribute in attributes if not attribute.is_string}
    return Facts(
        "convergent" in names,
        may_write_memory(attributes),
        "nounwind" in names,
        "willreturn" in names,
    )
