"""Finds the functions and calls that a rule selects in a module."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

from bcpy.analysis import census
from bcpy.attributes import spelling
from bcpy.attributes.syntax import Pattern
from bcpy.ir.attribute_lists import AttributeList
from bcpy.ir.module import Module
from bcpy.ir.symbols import CallSite, Function
from bcpy.text import unescaped
from bcpy.transforms import bulk
from bcpy.transforms.rule import Rule

Selector = tuple[str, str]
"""An option's name and its value: `("function", "k*")`, `("definitions", "")`."""

TOGETHER: Selector = ("", "")
"""Stands for all of a rule's selectors at once."""


def selectors_of(rule: Rule) -> list[Selector]:
    """Those that must each match somewhere, with the likeliest cause of a miss first."""
    found = [("function", each) for each in rule.functions]
    found += [("except", each) for each in rule.excluding]
    found += [("having", each) for each in rule.having]
    found += [("asm", each) for each in rule.asm]
    if rule.definitions != rule.declarations:
        found.append(("definitions" if rule.definitions else "declarations", ""))
    return [*found, TOGETHER] if found else []


class Selection:
    """`functions` are the chosen ones, in file order, and `matched` the selectors that found any.

    With `--asm` no function is chosen: the other selectors say in which bodies to look.
    """

    def __init__(self, module: Module, rule: Rule) -> None:
        self.module = module
        self.rule = rule
        self.matched: set[Selector] = set()
        self.functions = self._select_functions()
        self.searched = module.function_list
        """The functions whose bodies may hold a chosen call."""
        self._calls: list[CallSite] | None = None
        if rule.asm:
            self.searched, self.functions = self.functions, []
            self._calls = self._select_assembly()
        if self.functions or self._calls:
            self.matched.add(TOGETHER)

    def calls(self) -> list[CallSite]:
        """The calls that reach a chosen function, or with no selector all. It scans the bodies."""
        if self._calls is None:
            self._calls = census.calls_in(self.searched) if self.functions else []
            if self.rule.has_selector:
                self._calls = census.calls_to(self._calls, set(self.functions))
        return self._calls

    def _select_functions(self) -> list[Function]:
        rule, chosen = self.rule, self.module.function_list
        if rule.functions:
            named = self._named("function", rule.functions)
            chosen = [each for each in chosen if each.name in named]
        if rule.excluding:
            named = self._named("except", rule.excluding)
            chosen = [each for each in chosen if each.name not in named]
        if rule.definitions != rule.declarations:
            wanted = rule.definitions
            chosen = bulk.definitions(chosen, wanted)
            if chosen or bulk.definitions(self.module.function_list, wanted):
                self.matched.add(("definitions" if wanted else "declarations", ""))
        for text, pattern in zip(rule.having, rule.having_patterns, strict=True):
            lists = self._lists_having(pattern)
            chosen = [each for each in chosen if each.attribute_list in lists]
            if lists:
                self.matched.add(("having", text))
        return chosen

    def _named(self, option: str, globs: tuple[str, ...]) -> set[str]:
        names = {each.name for each in self.module.function_list}
        found: set[str] = set()
        for glob in globs:
            # A name may hold glob characters itself, or be typed with LLVM's escapes.
            matches = names.intersection((glob, unescaped(glob)) if "\\" in glob else (glob,))
            if "*" in glob or "?" in glob or "[" in glob:
                matches.update(filter(_matcher(glob), names))
            if matches:
                self.matched.add((option, glob))
                found |= matches
        return found

    def _lists_having(self, pattern: Pattern) -> set[AttributeList]:
        return {
            each
            for each in {function.attribute_list for function in self.module.function_list}
            if any(spelling.has(found, pattern, slot) for slot, found in each.slots().items())
        }

    def _select_assembly(self) -> list[CallSite]:
        calls = [(c, c.asm.text) for c in census.calls_in(self.searched) if c.asm is not None]
        texts = {text for _, text in calls}
        found: set[str] = set()
        for pattern in self.rule.asm_patterns:
            if matches := set(filter(pattern.search, texts)):
                self.matched.add(("asm", pattern.pattern))
                found |= matches
        return [call for call, text in calls if text in found]


@lru_cache(4096)
def _matcher(glob: str) -> Callable[[str], object]:
    return re.compile(translate(glob)).match
