"""Tables of fixed-size rows. An object can have 100,000, too many to call Construct for each."""

from __future__ import annotations

import struct
from collections import namedtuple
from functools import cache
from typing import Any

from bcpy.containers.span import Span


class RowFormat:
    """A flat Construct `Struct` of numbers and bytes, run by `struct`. Rows are named tuples."""

    def __init__(self, layout: Any) -> None:
        order = "<"
        codes = []
        for field in layout.subcons:
            number: str | None = getattr(field, "fmtstr", None)
            if number is not None:
                order = number[0]
            codes.append(number[1:] if number else f"{field.sizeof()}{'s' if field.name else 'x'}")
        self._struct = struct.Struct(order + "".join(codes))
        make_type: Any = namedtuple
        self._row = make_type("Row", [field.name for field in layout.subcons if field.name])
        self.size = self._struct.size

    def read(self, span: Span, offset: int, what: str) -> Any:
        return self._row._make(self._struct.unpack(span.slice(offset, self.size, what).view))

    def read_table(self, span: Span, offset: int, count: int, what: str) -> list[Any]:
        table = span.slice(offset, count * self.size, what)
        return list(map(self._row._make, self._struct.iter_unpack(table.view)))

    def build(self, row: Any) -> bytes:
        return self._struct.pack(*row)


@cache
def row_format(layout: Any) -> RowFormat:
    return RowFormat(layout)
