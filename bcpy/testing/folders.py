"""Fills a folder with generated files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bcpy.atomic import write_atomically
from bcpy.errors import RefusedError
from bcpy.testing.invalid import generate_invalid, require_kind
from bcpy.testing.random_modules import generate_module
from bcpy.testing.skeleton import require_release
from bcpy.text import printable
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE

MANIFEST = "manifest.json"

Entry = dict[str, Any]


def generate_files(
    folder: str | os.PathLike[str],
    seed: int | str,
    count: int,
    *,
    llvm: int = NEWEST_RELEASE,
    invalid: Iterable[str] = (),
) -> list[Entry]:
    """Writes `count` valid modules, or else `count` of each `invalid` kind and the manifest.

    Returns an entry for each file. The manifest keeps its entries for other files.
    """
    require_release(llvm)
    named = [invalid] if isinstance(invalid, str) else invalid
    kinds = [require_kind(kind, llvm) for kind in dict.fromkeys(named)]
    root = Path(folder)
    listed = _read_manifest(root / MANIFEST) if kinds else {}
    root.mkdir(parents=True, exist_ok=True)

    def write(stem: str, index: int, data: bytes, **facts: object) -> Entry:
        name = f"{stem}-{index:04}.bc"
        write_atomically(root / name, data, durable=False)
        return {"file": name, "seed": seed, "index": index, "llvm": llvm, **facts}

    if not kinds:
        return [write("module", i, generate_module(seed, i, llvm=llvm)) for i in range(count)]
    entries = [
        write(kind, index, kind=kind, **generate_invalid(kind, seed, index, llvm=llvm)._asdict())
        for kind in kinds
        for index in range(count)
    ]
    listed |= {entry["file"]: entry for entry in entries}
    text = json.dumps([listed[name] for name in sorted(listed)], indent=2) + "\n"
    write_atomically(root / MANIFEST, text.encode(), durable=False)
    return entries


def _read_manifest(path: Path) -> dict[str, Entry]:
    if not path.exists():
        return {}
    try:
        return {str(entry["file"]): entry for entry in json.loads(path.read_bytes())}
    except (ValueError, TypeError, KeyError, RecursionError):
        raise RefusedError(
            f"{printable(str(path))} is not a manifest that bcpy wrote; choose another folder"
        ) from None
