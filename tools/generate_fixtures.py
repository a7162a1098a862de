"""Writes each `fixtures/NAME.bc` from the spec beside it: `python -m tools.generate_fixtures`."""

from __future__ import annotations

from pathlib import Path

from bcpy.testing import generate_from_spec
from tools.llvm import CHECKOUT

FIXTURES = CHECKOUT / "fixtures"


def fixtures() -> dict[Path, bytes]:
    specs = sorted(FIXTURES.glob("*.toml"))
    return {spec.with_suffix(".bc"): generate_from_spec(spec) for spec in specs}


if __name__ == "__main__":
    for path, data in fixtures().items():
        path.write_bytes(data)
