"""Fills a folder with generated files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from bcpy.atomic import write_atomically
from bcpy.batch.workers import Lost, run_in_order
from bcpy.errors import Error, RefusedError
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
    jobs: int | None = 1,
) -> list[Entry]:
    """Writes `count` valid modules, or else `count` of each `invalid` kind and the manifest.

    Returns an entry for each file. The manifest keeps its entries for other files. `jobs` is
    the number of workers, or `None` for as many as the job deserves.
    """
    require_release(llvm)
    named = [invalid] if isinstance(invalid, str) else invalid
    kinds = [require_kind(kind, llvm) for kind in dict.fromkeys(named)]
    root = Path(folder)
    listed = _read_manifest(root / MANIFEST) if kinds else {}
    root.mkdir(parents=True, exist_ok=True)
    wanted = [(kind, index) for kind in kinds or [""] for index in range(count)]
    entries = []
    with closing(run_in_order(partial(_write, root, seed, llvm), wanted, jobs=jobs)) as results:
        for result in results:
            if isinstance(result, Lost):
                raise Error(f"a file could not be generated: {result.cause}")
            entries.append(result)
    if not kinds:
        return entries
    listed |= {entry["file"]: entry for entry in entries}
    text = json.dumps([listed[name] for name in sorted(listed)], indent=2) + "\n"
    write_atomically(root / MANIFEST, text.encode(), durable=False)
    return entries


def _write(root: Path, seed: int | str, llvm: int, wanted: tuple[str, int]) -> Entry:
    kind, index = wanted
    entry: Entry = {"file": f"{kind or 'module'}-{index:04}.bc", "seed": seed, "index": index}
    entry["llvm"] = llvm
    if kind:
        entry |= {"kind": kind, **generate_invalid(kind, seed, index, llvm=llvm)._asdict()}
    data = entry.pop("data") if kind else generate_module(seed, index, llvm=llvm)
    write_atomically(root / entry["file"], data, durable=False)
    return entry


def _read_manifest(path: Path) -> dict[str, Entry]:
    if not path.exists():
        return {}
    try:
        return {str(entry["file"]): entry for entry in json.loads(path.read_bytes())}
    except (ValueError, TypeError, KeyError, RecursionError):
        raise RefusedError(
            f"{printable(str(path))} is not a manifest that bcpy wrote; choose another folder"
        ) from None
