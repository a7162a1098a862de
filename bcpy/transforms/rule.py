"""A rule: which functions and calls to edit, the edits, and the passes that follow."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from bcpy import limits
from bcpy.attributes.syntax import Pattern, parse_attribute, parse_pattern
from bcpy.attributes.value import FUNCTION_SLOT, RETURN_SLOT, Attribute, slot_class
from bcpy.errors import UsageError
from bcpy.text import printable
from bcpy.transforms.edits import Edits
from bcpy.transforms.passes import Pass, find_pass
from bcpy_schemas.attribute_kinds import FUNCTION, PARAMETER, RETURN

Texts = str | Iterable[str]

OPTIONS = {
    "functions": "function",
    "excluding": "except",
    "definitions": "definitions",
    "declarations": "declarations",
    "having": "having",
    "asm": "asm",
    "slot": "slot",
    "sites": "sites",
    "add": "add",
    "remove": "remove",
    "rename": "rename",
    "add_features": "add-feature",
    "remove_features": "remove-feature",
    "keep_only": "keep-only",
    "passes": "passes",
}
"""What each keyword is called on the command line and in a rules file."""

PARAMS = "params"
SITES = ("functions", "calls", "both")

_FIELDS = (*OPTIONS, "listed")
_NAMED_SLOTS = {FUNCTION: FUNCTION_SLOT, RETURN: RETURN_SLOT}
_SLOT_OPTIONS = {FUNCTION: "--slot function", RETURN: "--slot return", PARAMETER: "--slot params"}


class Rule:
    """Selectors, edits and passes, as the command line spells them. Never changed.

    One string may stand for a list. `listed` holds the rows of a forceattrs list: a definition's
    exact name, and an attribute to add to it. Wrong usage raises `UsageError` at once.
    """

    functions: tuple[str, ...]
    excluding: tuple[str, ...]
    definitions: bool
    declarations: bool
    having: tuple[str, ...]
    asm: tuple[str, ...]
    slot: str | int | None
    sites: str | None
    add: tuple[str, ...]
    remove: tuple[str, ...]
    rename: tuple[str, ...]
    add_features: tuple[str, ...]
    remove_features: tuple[str, ...]
    keep_only: tuple[str, ...]
    passes: tuple[str | Pass, ...]
    listed: tuple[tuple[str, str], ...]

    def __init__(
        self,
        *,
        functions: Texts = (),
        excluding: Texts = (),
        definitions: bool = False,
        declarations: bool = False,
        having: Texts = (),
        asm: Texts = (),
        slot: str | int | None = None,
        sites: str | None = None,
        add: Texts = (),
        remove: Texts = (),
        rename: Texts = (),
        add_features: Texts = (),
        remove_features: Texts = (),
        keep_only: Texts = (),
        passes: str | Pass | Iterable[str | Pass] = (),
        listed: Iterable[tuple[str, str]] = (),
    ) -> None:
        vars(self).update(
            functions=_texts("functions", functions),
            excluding=_texts("excluding", excluding),
            definitions=_flag("definitions", definitions),
            declarations=_flag("declarations", declarations),
            having=_texts("having", having),
            asm=_texts("asm", asm),
            slot=_slot(slot),
            sites=sites,
            add=_texts("add", add),
            remove=_texts("remove", remove),
            rename=_texts("rename", rename),
            add_features=_texts("add_features", add_features),
            remove_features=_texts("remove_features", remove_features),
            keep_only=_texts("keep_only", keep_only),
            passes=_passes(passes),
            listed=tuple([(name, attribute) for name, attribute in listed]),
        )
        self._check_selectors()
        self._check_edits()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Rule cannot be changed")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Rule cannot be changed")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(tuple(self.__getstate__().values()))

    def __repr__(self) -> str:
        fields = self.__getstate__().items()
        given = [f"{name}={value!r}" for name, value in fields if value or type(value) is int]
        return f"Rule({', '.join(given)})"

    @cached_property
    def edits(self) -> Edits:
        return Edits(
            self.add,
            self.remove,
            self.rename,
            self.add_features,
            self.remove_features,
            self.keep_only,
        )

    @cached_property
    def having_patterns(self) -> tuple[Pattern, ...]:
        return tuple(map(parse_pattern, self.having))

    @cached_property
    def asm_patterns(self) -> tuple[re.Pattern[str], ...]:
        return tuple(map(_regex, self.asm))

    @cached_property
    def listed_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, attribute in self.listed:
            found.setdefault(name, []).append(attribute)
        return found

    @property
    def has_edits(self) -> bool:
        return self.edits.has_reductions or self.edits.has_additions or bool(self.listed)

    @property
    def has_selector(self) -> bool:
        """Whether it chooses among the functions and calls. `slot` and `sites` do not."""
        by_kind = self.definitions or self.declarations
        return bool(self.functions or self.excluding or by_kind or self.having or self.asm)

    @cached_property
    def single_slot(self) -> int | None:
        """The stored index that `slot` names, unless it names several or is not given."""
        if isinstance(self.slot, int):
            return self.slot + 1
        return _NAMED_SLOTS.get(self.slot or "")

    def covers(self, slot: int) -> bool:
        """Whether `slot`, a stored index, is selected. By default all are."""
        if self.slot == PARAMS:
            return slot_class(slot) == PARAMETER
        return self.single_slot in (None, slot)

    def _check_selectors(self) -> None:
        _ = self.having_patterns, self.asm_patterns  # each refuses what it cannot read
        if self.sites not in (None, *SITES):
            raise UsageError(f"--sites takes functions, calls or both, not {_shown(self.sites)}")
        if self.asm and self.sites == "functions":
            raise UsageError("--asm selects calls, and --sites functions leaves them out")
        is_narrowed = self.has_selector or self.sites is not None or self.slot is not None
        if self.passes and is_narrowed and not self.has_edits:
            raise UsageError("a pass runs on the whole module; selectors apply only to edits")

    def _check_edits(self) -> None:
        edits = self.edits
        place = PARAMETER if self.slot == PARAMS else FUNCTION
        if self.single_slot is not None:
            place = slot_class(self.single_slot)
        for attribute in edits.add:
            check_place(attribute, place)
        if (edits.add_features or edits.remove_features) and place != FUNCTION:
            raise UsageError("features belong to the function slot; leave out --slot")
        for text in dict.fromkeys([attribute for _, attribute in self.listed]):
            check_place(parse_attribute(text), FUNCTION)


def check_place(attribute: Attribute, place: str) -> None:
    """Refuses a kind that no release allows in that class of slot."""
    places = attribute.kind.slots_read(float("inf")) if attribute.kind else {place}
    if place not in places:
        options = " or ".join(_SLOT_OPTIONS[each] for each in sorted(places))
        raise UsageError(f"{attribute.name} is not a {place} attribute; it needs {options}")


def _shown(value: object) -> str:
    return printable(repr(value))


def _texts(keyword: str, value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | dict)
    items = tuple(value) if is_list else (value,)  # type: ignore[arg-type]
    for item in items:
        if not isinstance(item, str):
            raise UsageError(f"{OPTIONS[keyword]} takes text or a list of it, not {_shown(item)}")
    return items  # type: ignore[return-value]


def _flag(keyword: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{keyword} is true or false, not {_shown(value)}")
    return value


def _slot(value: object) -> str | int | None:
    if isinstance(value, str):
        value = value.strip()
        if value in (*_NAMED_SLOTS, PARAMS):
            return value
        if re.fullmatch("[0-9]{1,9}", value):
            value = int(value)
    if value is None or (type(value) is int and 0 <= value < limits.MAX_PARAMETERS):
        return value
    raise UsageError(
        f"--slot takes function, return, params or a parameter's number, not {_shown(value)}"
    )


def _passes(value: Any) -> tuple[str | Pass, ...]:
    found: list[str | Pass] = []
    is_list = isinstance(value, Iterable) and not isinstance(value, str | dict)
    for item in value if is_list else [value]:
        if callable(item):
            found.append(item)
            continue
        for text in _texts("passes", item):
            names = [name for name in map(str.strip, text.split(",")) if name]
            for name in names:
                find_pass(name)
            found += names
    return tuple(found)


def _regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(printable(f"--asm '{text}' is no regular expression: {error}")) from None
