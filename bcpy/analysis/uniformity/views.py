"""A function's divergence as a listing, and as a graph for Graphviz."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bcpy.analysis.uniformity.propagation import ControlCause, Divergence
from bcpy.ir.instruction_text import BodyText, global_name

if TYPE_CHECKING:
    from bcpy.analysis.uniformity.results import FunctionUniformity
    from bcpy.ir.values import BasicBlock

_MARK = "DIVERGENT"
_RED, _PINK = "#c62828", "#ffe3e0"
_MAX_ROWS = 40  # of a block in a graph
_MAX_COLUMNS = 90


def listing(
    result: FunctionUniformity, divergence: Divergence | None, paint: Callable[[str, str], str]
) -> list[str]:
    """Lines. Where divergence starts, a comment says how."""
    lines = [f"{paint(global_name(result.function), 'bold')}: {_tally(result, divergence)}"]
    if divergence is None or not divergence.causes:
        return lines
    text, causes = BodyText(divergence.body), divergence.causes
    marked, unmarked = f"  {paint(_MARK, 'red')}  ", " " * (len(_MARK) + 4)
    for argument in divergence.body.arguments:
        lines.append(f"{marked if argument in causes else unmarked}argument {text.typed(argument)}")
    for block in divergence.body.blocks:
        lines.append(f"{text.name(block)[1:]}:")
        for instruction in block.instructions:
            cause = causes.get(instruction)
            line = (unmarked if cause is None else marked) + text.instruction(instruction)
            if type(cause) is str:
                line += paint("  ; source", "dim")
            elif type(cause) is ControlCause:
                origin = text.name(cause.branch.block)
                line += paint(f"  ; {cause.kind}, from the branch in {origin}", "dim")
            lines.append(line)
    return [*lines, ""]


def graph(result: FunctionUniformity, divergence: Divergence | None) -> list[str]:
    """The lines of one `digraph`. Divergent branches and instructions are red."""
    title = _html(f"{global_name(result.function)}: {_tally(result, divergence)}")
    lines = [
        "digraph {",
        f'  graph [label=<{title}>, labelloc=t, fontname="Helvetica"];',
        '  node [shape=plain, fontname="Courier", fontsize=10];',
        '  edge [fontname="Helvetica", fontsize=9];',
    ]
    if divergence is None:
        return [*lines, "}"]
    text, blocks = BodyText(divergence.body), divergence.body.blocks
    numbers = {block: number for number, block in enumerate(blocks)}
    for block, number in numbers.items():
        targets = dict.fromkeys(block.successors())
        is_divergent = len(targets) > 1 and block.terminator in divergence.causes
        lines.append(f"  b{number} [label=<{_table(block, divergence, text, is_divergent)}>];")
        is_two_way = block.terminator.opcode == "br" and len(targets) > 1
        for index, target in enumerate(targets):
            style = [f'color="{_RED}", penwidth=2'] * is_divergent
            style += [f'label=" {"false" if index else "true"}"'] * is_two_way
            lines.append(f"  b{number} -> b{numbers[target]} [{', '.join(style)}];")
    return [*lines, "}"]


def _tally(result: FunctionUniformity, divergence: Divergence | None) -> str:
    if divergence is None:
        return str(result.note)
    if not divergence.causes:
        return "all uniform"
    body = divergence.body
    count = sum([len(block.instructions) for block in body.blocks])
    tally = (
        f"{len(result.divergent_args)} of {len(body.arguments)} arguments and "
        f"{len(result.divergent_instructions)} of {count} instructions diverge"
    )
    return f"{tally}; {result.note}" if result.note else tally


def _table(block: BasicBlock, divergence: Divergence, text: BodyText, is_divergent: bool) -> str:
    rows = []
    for instruction in block.instructions[:-1][:_MAX_ROWS] + block.instructions[-1:]:
        line = text.instruction(instruction)
        line = _html(line if len(line) <= _MAX_COLUMNS else f"{line[:_MAX_COLUMNS]}...")
        is_marked = instruction in divergence.causes
        rows.append(f'<font color="{_RED}">{line}</font>' if is_marked else line)
    if hidden := len(block.instructions) - len(rows):
        rows.insert(-1, f"<i>{hidden} more</i>")
    cells = [f"<b>{_html(text.name(block)[1:])}:</b>", *rows]
    style = f' color="{_RED}" bgcolor="{_PINK}"' if is_divergent else ""
    inside = "".join(f'<tr><td align="left">{cell}</td></tr>' for cell in cells)
    return f'<table cellborder="0" cellspacing="0" cellpadding="2"{style}>{inside}</table>'


def _html(text: str) -> str:
    from html import escape

    return escape(text).replace("\\", "\\\\")  # Graphviz expands \N and the like even here
