"""Why a value diverges: the chain of causes back to a source."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from bcpy.analysis.uniformity.propagation import JOIN, TEMPORAL, ControlCause, Divergence
from bcpy.errors import RefusedError
from bcpy.ir.instruction_text import BodyText
from bcpy.ir.values import Argument
from bcpy.text import identifier, nearest, printable

if TYPE_CHECKING:
    from bcpy.ir.symbols import Function


class Step(NamedTuple):
    """`kind` is source, operand, join, temporal or irreducible; or uniform, for a lone step.

    One of `argument` and `instruction` is an index, and the other `None`.
    """

    text: str
    argument: int | None
    instruction: int | None
    kind: str
    reason: str


def explain(function: Function, divergence: Divergence | None, wanted: str | int) -> list[Step]:
    """`wanted` is a value's name, an instruction's index, or a block's name for its branch."""
    if divergence is None:
        reason = function.survey.opaque_reason
        raise RefusedError(f"the body of @{printable(function.name)} cannot be read: {reason}")
    text = BodyText(divergence.body)
    instructions = divergence.body.instructions()
    indices = {instruction: index for index, instruction in enumerate(instructions)}
    steps = []
    value = _find(function, text, instructions, wanted)
    while value is not None:
        kind, reason, earlier = describe(divergence.causes.get(value), text)
        if isinstance(value, Argument):
            steps.append(Step(text.typed(value), value.index, None, kind, reason))
        else:
            steps.append(Step(text.instruction(value), None, indices[value], kind, reason))
        value = earlier
    return steps


def describe(cause: Any, text: BodyText) -> tuple[str, str, Any]:
    """A cause's kind, its reason in words, and the value that it leads back to."""
    if cause is None:
        return "uniform", "it is uniform", None
    if isinstance(cause, str):
        return "source", cause, None
    if not isinstance(cause, ControlCause):
        return "operand", f"it uses {text.name(cause)}", cause
    branch = f"the branch in {text.name(cause.branch.block)}"
    if cause.kind == JOIN:
        return cause.kind, f"threads that parted at {branch} meet here", cause.branch
    cycle = f"cycle at {text.name(cause.header)}"
    if cause.kind == TEMPORAL:
        used = text.name(cause.value)
        reason = f"it uses {used} from the {cycle}, which {branch} lets threads leave apart"
    else:
        reason = f"{branch} can put threads out of step in the irreducible {cycle}"
    return cause.kind, reason, cause.branch


def _find(function: Function, text: BodyText, instructions: list[Any], wanted: str | int) -> Any:
    owner = f"@{printable(function.name)}"
    if isinstance(wanted, int):
        if not 0 <= wanted < len(instructions):
            raise RefusedError(f"{owner} has instructions 0 to {len(instructions) - 1} only")
        return instructions[wanted]
    values = {name: value for value, name in text.local_names.items()}
    bare = wanted.strip().removeprefix("%")
    found = values.get(f"%{bare}") or values.get(f"%{identifier(bare)}")
    if found is None:
        guesses = nearest(f"%{bare}", values)
        hint = f"; did you mean {', '.join(guesses)}?" if guesses else ""
        raise RefusedError(f"{owner} has no value %{printable(bare)}{hint}")
    return getattr(found, "terminator", found)
