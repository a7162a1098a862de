"""Checks the keys of a spec's tables, and says where in the spec an error lies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from bcpy.errors import Error
from bcpy.toml_tables import Table


class Shape(NamedTuple):
    """What a key's value must be."""

    description: str
    fits: Callable[[Any], bool]


def _exactly(*types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types


def _list_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(fits, value))


def _table_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(fits, value.values()))


TEXT = Shape("text", _exactly(str))
NUMBER = Shape("a whole number", _exactly(int))
FLAG = Shape("true or false", _exactly(bool))
TEXT_OR_NUMBER = Shape("a name or a number", _exactly(str, int))
TEXTS = Shape('a list of text, like ["a", "b"]', _list_of(TEXT.fits))
TEXT_LISTS = Shape('a list for each parameter, like [["noundef"], []]', _list_of(TEXTS.fits))
VALUE = Shape("a value", _exactly(str, int, float, bool, list))
VALUES = Shape('a list of values, like ["%x", 1]', _list_of(VALUE.fits))
TABLES = Shape("a list of tables", lambda value: True)  # `Table.tables` has a better message
VALUE_BY_LABEL = Shape('a value for each label, like { entry = "%x" }', _table_of(VALUE.fits))
LABEL_BY_NUMBER = Shape('a label for each number, like { 0 = "done" }', _table_of(TEXT.fits))
VALUES_BY_TAG = Shape('a list for each tag, like { deopt = ["%x"] }', _table_of(VALUES.fits))


def checked(table: Table, shapes: Mapping[str, Shape], *required: str) -> dict[str, Any]:
    """A copy of the table's values."""
    table.check_keys(shapes)
    for key, value in table.values.items():
        if not shapes[key].fits(value):
            raise table.error(f"{key} takes {shapes[key].description}, not {value!r}", key)
    for key in required:
        if key not in table.values:
            raise table.error(f"the key {key} is missing")
    return dict(table.values)


@contextmanager
def placed(table: Table) -> Iterator[None]:
    """Puts the table's place before the builder's errors."""
    try:
        yield
    except Error as error:
        raise type(error)(str(table.error(str(error)))) from None
