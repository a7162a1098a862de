"""The way in: `uniformity(module)`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from bcpy.analysis.uniformity.amdgpu import AmdgpuRules
from bcpy.analysis.uniformity.nvptx import NvptxRules
from bcpy.analysis.uniformity.propagation import Divergence, propagate
from bcpy.analysis.uniformity.rules import Rules
from bcpy.errors import RefusedError
from bcpy.text import printable

if TYPE_CHECKING:
    from bcpy.analysis.uniformity.explanations import Step
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function

_TARGETS = {"amdgcn": AmdgpuRules, "nvptx": NvptxRules, "nvptx64": NvptxRules}
_COARSE = "its control flow is past the limit on work, so every branch is assumed divergent"


class FunctionUniformity(NamedTuple):
    """Instructions count from 0 in function order. `note` says where the worst was assumed."""

    function: Function
    divergent_args: list[int]
    divergent_instructions: list[int]
    note: str | None = None

    @property
    def name(self) -> str:
        return self.function.name

    def why(self, value: str | int) -> list[Step]:
        """The chain from a value (`"%x"`) or an instruction's index back to a source."""
        from bcpy.analysis.uniformity.explanations import explain

        with divergence_of(self.function, rules_for(self.function.module)) as divergence:
            return explain(self.function, divergence, value)


def uniformity(
    module: Module, functions: Iterable[Function] | None = None
) -> list[FunctionUniformity]:
    """Analyses the definitions among `functions`, by default all the module's.

    Raises `RefusedError` unless the module is for AMDGPU or NVPTX.
    """
    rules = rules_for(module)
    results = []
    for function in module.function_list if functions is None else functions:
        if function.is_defined:
            with divergence_of(function, rules) as divergence:
                results.append(summary(function, divergence))
    return results


def rules_for(module: Module) -> Rules:
    rules = _TARGETS.get(module.triple.partition("-")[0])
    if rules is None:
        target = f"is for {printable(module.triple)}" if module.triple else "names no target"
        raise RefusedError(f"uniformity knows amdgcn, nvptx and nvptx64, but the module {target}")
    return rules(module)


@contextmanager
def divergence_of(function: Function, rules: Rules) -> Iterator[Divergence | None]:
    """`None` for an opaque body. A body that had to be opened is closed afterwards."""
    with function.visiting_body() as body:
        yield None if body is None else propagate(body, rules)


def summary(function: Function, divergence: Divergence | None) -> FunctionUniformity:
    if divergence is not None:
        note = _COARSE if divergence.is_coarse else None
        return FunctionUniformity(function, divergence.arguments(), divergence.instructions(), note)
    # Any record may be an instruction, so this may count too many but never too few.
    entries = function.module.bodies.entries(function)
    count = sum(entries.is_record(index) for index in range(entries.size))
    reason = function.survey.opaque_reason
    return FunctionUniformity(
        function,
        list(range(len(function.parameter_types))),
        list(range(count)),
        f"its body cannot be read, so everything is assumed divergent: {reason}",
    )
