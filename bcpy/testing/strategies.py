"""Hypothesis strategies, on the generators behind `bcpy generate --seed`.

`llvm` is a release from 14 to 22, or a strategy for one.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from bcpy.analysis.tokens import TOKENS_SINCE
from bcpy.attributes.value import Attribute, AttributeSet
from bcpy.bitstream.tree import Tree
from bcpy.errors import UsageError
from bcpy.testing.builder import ModuleBuilder
from bcpy.testing.choices import Choices
from bcpy.testing.draft import choice
from bcpy.testing.random_attributes import random_attribute
from bcpy.testing.random_modules import random_declaration, random_module
from bcpy.testing.random_trees import random_tree
from bcpy.testing.skeleton import RELEASES, require_release
from bcpy_schemas.attribute_kinds import FUNCTION, NEWEST_RELEASE, PARAMETER, RETURN

try:
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "bcpy.testing.strategies needs Hypothesis: install bcpy with its [testing] extra, "
        "or run pip install hypothesis",
        name=error.name,
    ) from None

__all__ = ["attribute_lists", "attributes", "block_trees", "modules", "token_programs"]

T = TypeVar("T")
Release = int | st.SearchStrategy[int]

_KEPT = 95  # percent of list elements
_PLACES = (FUNCTION, PARAMETER, RETURN)


class TypedAttributeList(NamedTuple):
    """`ModuleBuilder.function("f", **drawn._asdict())` declares a function that has it."""

    type: str
    attributes: AttributeSet
    return_attributes: AttributeSet
    params: list[AttributeSet]


def attributes(
    llvm: Release = NEWEST_RELEASE, slot: str | None = None
) -> st.SearchStrategy[Attribute]:
    """One attribute, as the release stores it. `str()` gives LLVM's syntax for it.

    `slot` is `"function"`, `"parameter"` or `"return"`, and by default any.
    """
    places = _PLACES if slot is None else (choice(slot, _PLACES, "slot"),)
    return _for_release(
        llvm, lambda choices, release: random_attribute(choices, release, choices.pick(places))
    )


def attribute_lists(llvm: Release = NEWEST_RELEASE) -> st.SearchStrategy[TypedAttributeList]:
    """A function type, and attributes for its slots that are valid together."""

    def make(choices: Choices, release: int) -> TypedAttributeList:
        function = random_declaration(choices, ModuleBuilder(release), "f", unnamed_addr=False)
        return TypedAttributeList(
            function.builder.draft.text(function.value_type),
            function.attributes.stored,
            function.return_attributes.stored,
            [parameter.attributes.stored for parameter in function.params],
        )

    return _for_release(llvm, make)


def block_trees() -> st.SearchStrategy[Tree]:
    """Any well-formed bitstream, for `bcpy.bitstream.tree.encode`. It holds no IR."""
    return _generated(random_tree)


def modules(llvm: Release = NEWEST_RELEASE) -> st.SearchStrategy[bytes]:
    """The bitcode of a module that the release's verifier accepts."""
    return _for_release(llvm, lambda choices, release: random_module(choices, release).to_bytes())


def token_programs(llvm: Release = NEWEST_RELEASE) -> st.SearchStrategy[bytes]:
    """Like `modules`, with every convergent call controlled by a token. From LLVM 17."""
    return _for_release(
        llvm,
        lambda choices, release: random_module(choices, release, tokens=True).to_bytes(),
        TOKENS_SINCE,
    )


def _for_release(
    llvm: Release, make: Callable[[Choices, int], T], oldest: int = RELEASES[0]
) -> st.SearchStrategy[T]:
    if not isinstance(llvm, int):
        return llvm.flatmap(lambda release: _for_release(release, make, oldest))
    require_release(llvm)
    if llvm < oldest:
        raise UsageError(f"this strategy needs LLVM {oldest} or later, not {llvm}")
    return _generated(lambda choices: make(choices, llvm))


class _DrawnChoices(Choices):
    """Repetition goes through `lists`. Hypothesis deletes only short elements from the middle of
    one, so each begins with a decision that can make it empty."""

    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        # Making a strategy costs far more than drawing from it, so all lists share an element.
        self._makers: list[Callable[[], Any]] = []
        self._element = st.builds(lambda: [self._makers[-1]()] if self.chance(_KEPT) else [])
        self._lists: dict[int, st.SearchStrategy[list[Any]]] = {}

    def below(self, limit: int) -> int:
        return self._draw(_numbers_below(limit))

    def some(self, most: int, make: Callable[[], T], percent: int = 50) -> list[T]:
        if most not in self._lists:
            self._lists[most] = st.lists(self._element, max_size=most)
        self._makers.append(make)
        elements = self._draw(self._lists[most])
        self._makers.pop()
        return [made for element in elements for made in element]


@cache
def _numbers_below(limit: int) -> st.SearchStrategy[int]:
    return st.integers(0, limit - 1)


@st.composite
def _generated(draw: st.DrawFn, make: Callable[[Choices], T]) -> T:
    return make(_DrawnChoices(draw))
