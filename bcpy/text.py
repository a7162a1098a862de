"""Names are bytes in a file and text everywhere else."""

from __future__ import annotations

import re
from collections.abc import Iterable

_QUOTED_BYTES = [chr(byte) if 32 <= byte <= 126 else f"\\{byte:02X}" for byte in range(256)]
_QUOTED_BYTES[ord('"')], _QUOTED_BYTES[ord("\\")] = "\\22", "\\\\"


def decode(name: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, which `encode` turns back."""
    return name.decode("utf-8", "surrogateescape")


def encode(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    """Escapes what a terminal would act on or cannot show, in LLVM's `\\XX` form."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in text)


def quoted(text: str) -> str:
    """A string as LLVM prints it: in double quotes, and plain ASCII."""
    return f'"{encode(text).decode("latin-1").translate(_QUOTED_BYTES)}"'


def unescaped(text: str) -> str:
    """What stands between LLVM's quotes, with its `\\XX` escapes undone."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])

    return decode(re.sub(rb"\\(\\|[0-9A-Fa-f]{2})", byte, encode(text)))


def identifier(name: str) -> str:
    """A name as LLVM prints it after `%` or `@`: quoted unless it is plain."""
    return name if re.fullmatch(r"[-A-Za-z._][-A-Za-z._0-9]*", name) else quoted(name)


def _escape(char: str) -> str:
    return "".join(f"\\{byte:02X}" for byte in encode(char))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def nearest(word: str, known: Iterable[str], count: int = 3) -> list[str]:
    """What a misspelt word may have meant, likeliest first."""
    from difflib import get_close_matches

    return get_close_matches(word, list(known), count)
