"""Finds the bitcode in a file of any kind."""

from __future__ import annotations

from importlib import import_module
from os import PathLike

from bcpy.containers.magic import HEAD_SIZE, reader_name, sniff
from bcpy.containers.model import Container, Reader, Stream
from bcpy.containers.span import Span
from bcpy.errors import BitcodeError
from bcpy.pages import Loaded

__all__ = ["HEAD_SIZE", "Container", "Stream", "locate", "read_any", "sniff"]


def locate(data: Loaded, folder: str | PathLike[str] | None = None) -> Container:
    """The container that `data` is. An object file or archive with no bitcode has no streams.

    `folder` is where the file lies, which a thin archive needs to find its members.
    Raises BitcodeError for a damaged container, and for a file that is no container.
    """
    span = Span(data, 0, len(data))
    reader = reader_name(span.head(HEAD_SIZE))
    if reader is None:
        from bcpy.containers.diagnosis import SAMPLE_SIZE, why_not_bitcode

        raise BitcodeError(why_not_bitcode(span.head(SAMPLE_SIZE)))
    if reader == ("archive", "read_thin"):
        from bcpy.containers.archive import read_thin

        return read_thin(span, folder)
    return read_any(span)


def read_any(span: Span) -> Container:
    """Reads a part of a container. A part of unknown format holds no bitcode."""
    reader = reader_name(span.head(HEAD_SIZE))
    if reader is None:
        return Container("data", span)
    module, function = reader
    read: Reader = getattr(import_module(f"bcpy.containers.{module}"), function)
    return read(span)
