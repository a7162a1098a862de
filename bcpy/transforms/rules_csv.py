"""Reads the list that opt's forceattrs pass takes: `function,attr` or `function,key=value`."""

from __future__ import annotations

import csv
import re
from functools import lru_cache

from bcpy.attributes.syntax import parse_attribute
from bcpy.attributes.value import Attribute
from bcpy.errors import UsageError
from bcpy.transforms.rule import check_place
from bcpy_schemas.attribute_kinds import FUNCTION

_SEPARATORS = ",;\t"
_FORM = "write one function,attribute or function,key=value on each line"
_HEADER = r"(?i)[\w ]*attr[\w ]*|key=value"


def listed_rows(text: str) -> list[tuple[str, str]]:
    """Each row's function, and its attribute as `--add` would spell it."""
    rows: list[tuple[str, str]] = []
    separator = ""
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if not content.strip(_SEPARATORS + ' "') or content.startswith(("#", "sep=")):
            continue
        try:
            separator = separator or _separator(line)
            name, cell = _cells(line, separator)
            if not rows and name.lower() in ("attr", "attribute") and cell.lower() == "function":
                raise UsageError(f"the columns are swapped; {_FORM}")
            # opt passes over a row with no attribute.
            if cell and (rows or not re.fullmatch(_HEADER, cell)):
                rows.append((name, _attribute(cell)))
        except (UsageError, csv.Error) as error:
            raise UsageError(f"line {number}: {error}") from None
    if not rows:
        raise UsageError(f"it lists no function; {_FORM}")
    return rows


def _separator(first_row: str) -> str:
    """The one that ends the first cell. Others may stand in a value."""
    found = re.match(rf'\s*(?:"[^"]*")?[^{_SEPARATORS}]*?(?:\s*([,;])|(\t))', first_row)
    return (found[1] or found[2]) if found else ","


def _cells(line: str, separator: str) -> tuple[str, str]:
    if '"' in line:
        cells = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    if len(cells) < 2:
        raise UsageError(f"there is no '{separator}' after the function's name; {_FORM}")
    name, *rest = cells
    while rest and not rest[-1].strip():
        rest.pop()
    if not name.strip():
        raise UsageError(f"the first column is empty; {_FORM}")
    # As in opt, a value runs to the end of the line, commas and all.
    if len(rest) > 1 and (separator != "," or "=" not in rest[0]):
        raise UsageError(f"there are more than two columns; {_FORM}")
    return name.strip(), ",".join(rest).strip()


@lru_cache(1024)
def _attribute(cell: str) -> str:
    key, equals, value = cell.partition("=")
    if not equals:
        if re.fullmatch(r"\w+(-\w+)+", cell):
            raise UsageError(f"{cell} is not an attribute kind; a string with no value is {cell}=")
        check_place(parse_attribute(cell), FUNCTION)
        return cell
    key, value = _unquoted(key), _unquoted(value)
    if not key:
        raise UsageError(f"the key before '=' is missing; {_FORM}")
    return str(Attribute.string(key, value))


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
