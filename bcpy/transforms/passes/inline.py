"""Inlines the direct calls that `alwaysinline` asks for. docs/inline.md has the rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.transforms.inlining.requests import NOT_A_CALLER, Requests
from bcpy.transforms.passes.wording import warn_if_opaque

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.transforms.passes import Log


def run(module: Module, log: Log) -> None:
    requests = Requests(module)
    for function in requests.opaque:
        warn_if_opaque(function, log, NOT_A_CALLER)
    if requests.calls:
        from bcpy.transforms.inlining.inliner import Inliner

        Inliner(requests, log).run()
