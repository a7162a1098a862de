"""Reads rules from TOML, or from the CSV that opt's forceattrs pass takes."""

from __future__ import annotations

import os
import re

from bcpy.errors import UsageError
from bcpy.text import printable
from bcpy.toml_tables import Table, parse_toml, read_text
from bcpy.transforms.rule import OPTIONS, Rule

VERSION = 1

_KEYWORDS = {option: keyword for keyword, option in OPTIONS.items()}
_TOP_KEYS = ("version", "rule", "passes")


def load_rules(path: str | os.PathLike[str]) -> list[Rule]:
    """Raises `UsageError`, with the file's name and the place, for anything wrong in it."""
    name = os.fspath(path)
    try:
        with open(name, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise UsageError(f"{printable(name)}: {error.strerror}") from None
    return parse_rules(data, name)


def parse_rules(data: bytes, name: str = "") -> list[Rule]:
    """`name` is for messages. If it ends in .toml or .csv it picks the format, else the text."""
    try:
        text = read_text(data)
        if _is_toml(text, name):
            return _toml_rules(parse_toml(text, VERSION))
        from bcpy.transforms.rules_csv import listed_rows

        return [Rule(listed=listed_rows(text))]
    except UsageError as error:
        raise UsageError(printable(f"{name or 'the rules'}: {error}")) from None


def _is_toml(text: str, name: str) -> bool:
    extension = os.path.splitext(name)[1].lower()
    if extension in (".toml", ".csv"):
        return extension == ".toml"
    return bool(re.match(r"(?:\s*+#.*\n)*+\s*(?:\[|(?!sep=)[\w-]+[ \t]*=)", text))


def _toml_rules(top: Table) -> list[Rule]:
    for key in top.values:
        if key in _KEYWORDS and key not in _TOP_KEYS:
            raise top.error(f"{key} belongs under a line [[rule]]", key)
    top.check_keys(_TOP_KEYS)
    rules = [_rule(table) for table in top.tables("rule")]
    if "passes" in top.values:
        rules.append(Rule(passes=top.values["passes"]))
    if not rules:
        raise top.error("it holds no rule; begin each with the line [[rule]]")
    return rules


def _rule(table: Table) -> Rule:
    table.check_keys(_KEYWORDS)
    for key in ("function", "having", "asm"):
        if table.values.get(key) == []:  # to a Rule that is "not given", which selects everything
            raise table.error(f"{key} is empty, so the rule selects nothing", key)
    try:
        rule = Rule(**{_KEYWORDS[key]: value for key, value in table.values.items()})
    except UsageError as error:
        raise table.error(str(error)) from None
    if not rule.has_edits and not rule.passes:
        raise table.error("it has no edit and no pass")
    return rule
