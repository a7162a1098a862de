"""Spares a command the import of pydantic, which takes longer than most jobs do.

Recent releases of Typer convert every parameter with pydantic, and ask the parameter's
`get_runtime_param` for the converter. The one here answers for the plain cases, and hands the
rest and every mistake to Typer's own. A release that never asks behaves as it always did.
"""

from functools import partial
from typing import Any


def converting_plainly(params: list[Any]) -> list[Any]:
    for param in params:
        param.get_runtime_param = partial(_Converter, param)
    return params


class _Converter:
    def __init__(self, param: Any) -> None:
        self._param = param

    def coerce(self, value: Any, **context: Any) -> Any:
        try:
            return self._plain(value)
        except ValueError:
            return type(self._param).get_runtime_param(self._param).coerce(value, **context)

    def _plain(self, value: Any) -> Any:
        param = self._param
        kind = param.type_descriptor.annotation
        if value is None or kind is str:
            return value
        if kind == list[str]:
            return list(value)
        if kind in (int, float):
            number = kind(value)
            is_high_enough = param.min is None or number >= param.min
            if is_high_enough and (param.max is None or number <= param.max):
                return number
        elif type(value) is str:  # an Enum's members are strings too, of another class
            for choice in param.type_descriptor.choices or ():
                if choice == value:
                    return choice
        raise ValueError(value)
