"""Builds a module from a TOML spec."""

from __future__ import annotations

import os

from bcpy.errors import Error, UsageError
from bcpy.testing import spec_tables as shapes
from bcpy.testing.builder import FunctionBuilder, ModuleBuilder
from bcpy.testing.spec_bodies import SpecBody
from bcpy.testing.spec_tables import checked, placed
from bcpy.testing.spec_values import read_value
from bcpy.text import encode, printable
from bcpy.toml_tables import Table, parse_toml, read_text

SPEC_VERSION = 1

_MODULE = {
    **dict.fromkeys(("version", "llvm"), shapes.NUMBER),
    **dict.fromkeys(("triple", "data_layout", "source_filename"), shapes.TEXT),
    "validate": shapes.FLAG,
    **dict.fromkeys(("struct", "variable", "function"), shapes.TABLES),
}
_STRUCT = dict.fromkeys(("name", "body"), shapes.TEXT)
_SYMBOL = {**dict.fromkeys(("name", "type", "linkage"), shapes.TEXT), "attributes": shapes.TEXTS}
_VARIABLE = {
    **_SYMBOL,
    "initializer": shapes.VALUE,
    "constant": shapes.FLAG,
    **dict.fromkeys(("address_space", "align"), shapes.NUMBER),
}
_FUNCTION = {
    **_SYMBOL,
    **dict.fromkeys(("return", "arguments"), shapes.TEXTS),
    "params": shapes.TEXT_LISTS,
    "calling_convention": shapes.TEXT_OR_NUMBER,
    "unnamed_addr": shapes.FLAG,
    "body": shapes.TABLES,
}


def generate_from_spec(path: str | os.PathLike[str], *, llvm: int | None = None) -> bytes:
    """The bitcode for a spec file. `llvm` overrides the spec's release."""
    with open(path, "rb") as stream:
        return build_spec(stream.read(), llvm=llvm, name=os.fspath(path))


def build_spec(spec: str | bytes, *, llvm: int | None = None, name: str = "spec") -> bytes:
    """The bitcode for a spec's text. Errors begin with `name`."""
    try:
        text = read_text(encode(spec) if isinstance(spec, str) else spec)
        return _build(parse_toml(text, SPEC_VERSION), llvm).to_bytes()
    except Error as error:
        raise type(error)(f"{printable(name)}: {error}") from None


def _build(top: Table, llvm: int | None) -> ModuleBuilder:
    options = checked(top, _MODULE)
    if llvm is not None:
        options["llvm"] = llvm
    for key in ("version", "struct", "variable", "function"):
        options.pop(key, None)
    module = ModuleBuilder(**options)
    for table in top.tables("struct"):
        options = checked(table, _STRUCT, "name")
        with placed(table):
            module.struct(**options)
    functions = {_declare(module, table): table for table in top.tables("function")}
    for table in top.tables("variable"):
        _add_variable(module, table)
    for function, table in functions.items():
        if "body" in table.values:
            SpecBody(function, table.tables("body")).build()
    return module


def _declare(module: ModuleBuilder, table: Table) -> FunctionBuilder:
    options = checked(table, _FUNCTION, "name")
    options.pop("body", None)
    names, returned = options.pop("arguments", []), options.pop("return", [])
    with placed(table):
        function = module.function(return_attributes=returned, **options)
        if len(names) > len(function.arguments):
            raise UsageError(f"it names {len(names)} of {len(function.arguments)} arguments")
        for argument, name in zip(function.arguments, names, strict=False):
            function.name_value(argument, name.removeprefix("%"))
    return function


def _add_variable(module: ModuleBuilder, table: Table) -> None:
    options = checked(table, _VARIABLE, "name", "type")
    with placed(table):
        if "initializer" in options:
            options["initializer"] = read_value(module, options["initializer"], {})
        module.variable(**options)
