"""Removes all convergence tokens and bundles. The operations stay `convergent`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bcpy.analysis.tokens import function_uses_tokens, token_declarations
from bcpy.transforms.passes.wording import warn_if_opaque
from bcpy.transforms.token_edits import strip_function

if TYPE_CHECKING:
    from bcpy.ir.module import Module
    from bcpy.transforms.passes import Log


def run(module: Module, log: Log) -> None:
    declarations = token_declarations(module)
    for function in module.function_list:
        # Without the intrinsics only a broken bundle can be there, such as one of `poison`.
        has_tokens = function_uses_tokens(function) if declarations else function.survey.has_tokens
        if has_tokens and (body := function.body):
            bundles, tokens = strip_function(body)
            function.close_body()
            log.count("token bundles removed", bundles)
            log.count("tokens removed", tokens)
            log.did(function, f"removed its tokens ({tokens}) and token bundles ({bundles})")
        if declarations:
            warn_if_opaque(function, log, "any tokens in it stay")
    if not declarations or any(function.survey.opaque_reason for function in module.function_list):
        return
    # This tells drop-convergent that the module has given tokens up. LLVM undoes it on load.
    for declaration in declarations:
        declaration.attributes.discard("convergent")
