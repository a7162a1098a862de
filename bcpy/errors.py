"""The errors that bcpy raises on purpose. Any other exception is a bug."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from bcpy.text import printable


class Error(Exception):
    """The base of bcpy's own errors. Its text is one line, meant for the user."""


class BitcodeError(Error):
    """The input is not bitcode, is damaged, or is past one of bcpy's limits."""

    def __init__(self, cause: str, bit_offset: int | None = None) -> None:
        super().__init__(cause, bit_offset)
        self.cause = cause
        self.bit_offset = bit_offset

    def __str__(self) -> str:
        return self.cause if self.bit_offset is None else f"{self.cause} (at bit {self.bit_offset})"


class RefusedError(Error):
    """The request is understood, but its result would be invalid or bcpy cannot do it right."""


class UsageError(Error, ValueError):
    """The request itself is wrong, whatever the input: a misspelt attribute, a bad rules file."""


def naming_member(member: str) -> AbstractContextManager[None]:
    """Says which part of a container an error is about."""
    return _naming(member) if member else _UNNAMED


_UNNAMED = nullcontext()


@contextmanager
def _naming(member: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if isinstance(error, BitcodeError):
            raise BitcodeError(f"{printable(member)}: {error.cause}", error.bit_offset) from None
        raise type(error)(f"{printable(member)}: {error}") from None
