"""Reads the TOML files that users write, with errors that say where the mistake is."""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection
from typing import Any, TypeVar

from bcpy.errors import UsageError
from bcpy.text import decode, nearest, printable

T = TypeVar("T")

_TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list"}


def read_text(data: bytes) -> str:
    """UTF-8, with or without a byte-order mark. Every line end becomes `\\n`."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data:
        raise UsageError("this is UTF-16 or binary data; save it as UTF-8 text")
    return re.sub("\r\n?", "\n", decode(data.removeprefix(codecs.BOM_UTF8)))


def parse_toml(text: str, version: int) -> Table:
    """The top level of a document, which must state that `version`."""
    import tomllib

    if stray := re.search("[\udc80-\udcff]", text):
        line = text.count("\n", 0, stray.start()) + 1
        raise UsageError(f"line {line} is not UTF-8; save the file as UTF-8 text")
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        raise UsageError(printable(f"not valid TOML: {error}")) from None
    except RecursionError:
        raise UsageError("not valid TOML: it nests too deeply") from None
    stated = values.get("version")
    if type(stated) is int and stated > version:
        raise UsageError(f"it is of version {stated}, and this bcpy reads {version}; upgrade bcpy")
    if type(stated) is not int or stated != version:
        raise UsageError(f"it must begin with the line: version = {version}")
    return Table(values, text.split("\n"))


class Table:
    """`values` is what tomllib read. It keeps no lines, so `error` looks for them in the text."""

    def __init__(
        self,
        values: dict[str, Any],
        lines: list[str],
        path: tuple[tuple[str, int], ...] = (),
    ) -> None:
        self.values = values
        self._lines = lines
        self._path = path  # a key and an index for each array of tables that it lies in

    def error(self, message: str, key: str = "") -> UsageError:
        """An error that begins with the place of the table, or of one of its keys."""
        line = self._line(key)
        place = [] if line is None else [f"line {line + 1}"]
        place += [f"{name} {index + 1}" for name, index in self._path]
        return UsageError(printable(f"{', '.join(place)}: {message}" if place else message))

    def check_keys(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                near = nearest(key.lower(), known, 1)
                hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(known)}"
                raise self.error(f"unknown key {key}; {hint}", key)

    def get(self, key: str, expected: type[T], default: T) -> T:
        value = self.values.get(key, default)
        if type(value) is not expected:
            raise self.error(f"{key} takes {_TYPE_NAMES[expected]}, not {value!r}", key)
        return value

    def tables(self, key: str) -> list[Table]:
        """The `[[key]]` tables within this one."""
        found = self.values.get(key, [])
        if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
            header = ".".join([*(name for name, _ in self._path), key])
            raise self.error(f"begin each {key} with the line [[{header}]]", key)
        return [Table(each, self._lines, (*self._path, (key, i))) for i, each in enumerate(found)]

    def _line(self, key: str) -> int | None:
        start = 0
        for depth, (_, index) in enumerate(self._path, 1):
            name = r"\W+".join(re.escape(each) for each, _ in self._path[:depth])
            headers = self._find(rf"""\s*\[\[[\s"']*{name}[\s"']*\]\]""", start)
            if index >= len(headers):
                return self._inline_line(start) if depth == len(self._path) else None
            start = headers[index]
        found = self._find(rf"""[\s\["']*{re.escape(key)}["']?\s*[=.\]]""", start) if key else []
        return found[0] if found else (start if self._path else None)

    def _inline_line(self, start: int) -> int | None:
        """Known only where the array holds one inline table a line, as far as this one."""
        name, index = self._path[-1]
        opening = self._find(rf"""[\s"']*{re.escape(name)}["']?\s*=""", start)[:1]
        if not opening or not self._lines[opening[0]].rstrip().endswith("["):
            return None
        rows = self._find(r"\s*[^#\s]", opening[0] + 1)[: index + 1]
        is_single = re.compile(r"\s*\{(?!.*\}\s*,\s*\{).*\}").match
        return rows[-1] if all(is_single(self._lines[at]) for at in rows) else None

    def _find(self, pattern: str, start: int) -> list[int]:
        match = re.compile(pattern).match
        return [at for at in range(start, len(self._lines)) if match(self._lines[at])]
