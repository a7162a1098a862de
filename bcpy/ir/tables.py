"""The schemas of instructions and constants as flat tables, for the compiled loops."""

from __future__ import annotations

from bcpy.bitstream.vector import Vector
from bcpy.ir.labeller import Program
from bcpy_schemas import constants, instructions, plan

INSTRUCTION_PROGRAM = Program(instructions.LAYOUTS)
CONSTANT_PROGRAM = Program(constants.LAYOUTS)

ROLES = Vector([role for _, role in plan.LABELS])
"""By label, for the labels of those two programs."""

LAYOUTS = [instructions.LAYOUTS.get(code) for code in range(max(instructions.LAYOUTS) + 1)]
"""By a function block's record code, as all the tables below are."""

IS_INSTRUCTION, IS_TERMINATOR, IS_CALL, IS_PURE, RESULTS = (
    Vector([getattr(layout, name, 0) for layout in LAYOUTS])
    for name in ("is_instruction", "is_terminator", "is_call", "is_pure", "result")
)
SOURCES = Vector([plan.register(getattr(layout, "source", "")) for layout in LAYOUTS])
"""The register of the field that gives a result its type."""
