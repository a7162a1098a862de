"""Reads attributes, and patterns for them, as LLVM prints them or as a shell user types them."""

from __future__ import annotations

import re
import shlex
from fnmatch import fnmatchcase
from typing import NamedTuple

from bcpy.attributes.arguments import example, parse_argument
from bcpy.attributes.payloads import UWTABLE_ASYNC
from bcpy.attributes.value import UNKNOWN_FORM_PREFIX, UNKNOWN_KIND_PREFIX, Attribute, kind_name
from bcpy.errors import UsageError
from bcpy.text import nearest, printable, quoted, unescaped
from bcpy_schemas.attribute_kinds import BY_NAME, Form, Kind

_BYTE_ORDER_MARK = "\ufeff"
_KEY_AND_REST = r'(?:"([^"]*)"|([^\s"=(),]+))\s*(.*)'


class Pattern(NamedTuple):
    """Chooses attributes by name, and by value when it has one.

    `spelling.has` and `spelling.removed` also find the same fact under another release's name.
    """

    name: str  # a kind, a string key, or a glob
    kinds: bool  # whether it matches kinds, and
    strings: bool  # whether it matches string keys
    value: Attribute | None = None  # a string's value may be a glob too

    def matches(self, attribute: Attribute) -> bool:
        """Whether it names the attribute as stored."""
        if not (self.strings if attribute.is_string else self.kinds):
            return False
        if not _fits(attribute.name, self.name):
            return False
        if self.value is None:
            return True
        if attribute.is_string:
            return _fits(attribute.value, self.value.value)
        return meaning(attribute) == meaning(self.value)

    def __str__(self) -> str:
        if self.value is not None:
            return str(self.value)
        return printable(self.name) if self.kinds else quoted(self.name)


def meaning(attribute: Attribute) -> object:
    """A value that is equal for every way of storing or typing the same attribute."""
    if attribute.form == Form.TYPE:
        return re.sub(r'("[^"]*")|\s+', r"\1", attribute.value)
    if attribute.name == "uwtable" and attribute.form == Form.ENUM:
        return UWTABLE_ASYNC
    return attribute.effects or attribute.value


def _is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def _fits(text: str, glob: str) -> bool:
    return text == glob or (_is_glob(glob) and fnmatchcase(text, glob))


def parse_attribute(text: str) -> Attribute:
    """One attribute to add. `spelling.added` stores it in a file's own way."""
    key, is_quoted, rest = _split(text)
    if not is_quoted and key in BY_NAME:
        return _of_kind(BY_NAME[key], rest)
    if is_quoted or (rest.startswith("=") and not _is_glob(key)):
        return _string(text, key, is_quoted, rest)
    raise _not_a_kind(key)


def parse_pattern(text: str) -> Pattern:
    """A kind, a string key or a glob, with or without a value. `kind#N` is a kind by its code."""
    key, is_quoted, rest = _split(text)
    if not is_quoted and (code := re.fullmatch(UNKNOWN_KIND_PREFIX + "([0-9]{1,20})", key)):
        key = kind_name(int(code[1]))
    if not is_quoted and key in BY_NAME:
        return Pattern(key, True, False, _of_kind(BY_NAME[key], rest) if rest else None)
    if not is_quoted and not rest:
        if _is_glob(key) or key.startswith((UNKNOWN_KIND_PREFIX, UNKNOWN_FORM_PREFIX)):
            return Pattern(key, True, True)
    elif not is_quoted and not rest.startswith("="):
        raise _not_a_kind(key)
    string = _string(text, key, is_quoted, rest)
    return Pattern(string.name, False, True, string if rest else None)


def _split(text: str) -> tuple[str, bool, str]:
    """The name or key, whether it is in quotes, and what follows it."""
    match = re.fullmatch(_KEY_AND_REST, text.removeprefix(_BYTE_ORDER_MARK).strip(), re.DOTALL)
    if not match or match[3].startswith(","):
        raise _unreadable(text)
    return match[2] or match[1], match[2] is None, match[3]


def _unreadable(text: str) -> UsageError:
    return UsageError(
        f"cannot read '{printable(text)}' as one attribute;"
        ' write it like cold, align 16 or "key"="value"'
    )


def _of_kind(kind: Kind, rest: str) -> Attribute:
    if not rest and kind.name == "uwtable":
        return Attribute.of(kind.name, UWTABLE_ASYNC)
    if not rest and kind.form_in(kind.since) == Form.ENUM:
        return Attribute.of(kind.name)
    try:
        if not rest:
            raise ValueError("it needs a value")
        argument = rest[1:-1] if rest[0] + rest[-1] == "()" else rest.removeprefix("=")
        return Attribute.of(kind.name, parse_argument(kind, argument.strip()))
    except ValueError as error:
        raise UsageError(
            f"cannot read {kind.name}: {error}; write it like {example(kind)}"
        ) from None


def _string(text: str, key: str, is_quoted: bool, rest: str) -> Attribute:
    if not is_quoted and not _is_glob(key) and _kinds_one_typo_away(key):
        raise _not_a_kind(key)
    if rest and not rest.startswith("="):
        raise _unreadable(text)
    value = rest[1:].strip()
    if value.startswith('"'):
        if not re.fullmatch(r'"[^"]*"', value):
            raise _unreadable(text)
        value = unescaped(value[1:-1])
    key = unescaped(key) if is_quoted else key
    if not key or "\0" in key + value:
        raise UsageError("a string attribute needs a key, and cannot hold a zero byte")
    return Attribute.string(key, value)


def _not_a_kind(word: str) -> UsageError:
    near = _kinds_one_typo_away(word) or nearest(word, BY_NAME)
    hint = f"did you mean {' or '.join(near)}? A" if near else "a"
    return UsageError(
        f"{printable(word)} is not an attribute kind; {hint} string attribute"
        f" needs its quotes: {shlex.quote(quoted(word))}"
    )


def _kinds_one_typo_away(word: str) -> list[str]:
    word = word.lower()
    return [name for name in BY_NAME if _within_one_typo(word, name)]


def _within_one_typo(word: str, name: str) -> bool:
    """A typo adds, drops or changes a letter, or swaps two neighbours."""
    if abs(len(word) - len(name)) > 1:
        return False
    pairs = enumerate(zip(word, name, strict=False))
    same = next((at for at, (a, b) in pairs if a != b), min(len(word), len(name)))
    word, name = word[same:], name[same:]
    return name[1:] in (word, word[1:]) or name in (word[1:], word[1::-1] + word[2:])
