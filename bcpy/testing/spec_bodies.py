"""Builds a function's body from the `body` list of a spec."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from bcpy.errors import UsageError
from bcpy.ir.values import NO_TYPE, Instruction, Value
from bcpy.testing import spec_tables as shapes
from bcpy.testing.blocks import BlockBuilder
from bcpy.testing.builder import FunctionBuilder, add_value_attributes
from bcpy.testing.draft import Operand, choice
from bcpy.testing.operations import ARITHMETIC, CASTS
from bcpy.testing.spec_tables import checked, placed
from bcpy.testing.spec_values import read_value
from bcpy.toml_tables import Table

ENTRY_LABEL = "entry"

_SHAPES = {
    **dict.fromkeys(("op", "name", "type", "predicate", "callee", "token"), shapes.TEXT),
    **dict.fromkeys(("asm", "constraints", "default"), shapes.TEXT),
    **dict.fromkeys(("volatile", "inbounds", "tail"), shapes.FLAG),
    **dict.fromkeys(("attributes", "return", "to"), shapes.TEXTS),
    "args": shapes.VALUES,
    "align": shapes.NUMBER,
    "params": shapes.TEXT_LISTS,
    "bundles": shapes.VALUES_BY_TAG,
    "incoming": shapes.VALUE_BY_LABEL,
    "cases": shapes.LABEL_BY_NUMBER,
}
_MANY = 1 << 16


class _Form(NamedTuple):
    """How many `args` an operation takes, and its other keys."""

    fewest: int
    most: int
    required: str = ""
    optional: str = ""


_FORMS = {
    **dict.fromkeys(ARITHMETIC, _Form(2, 2)),
    **dict.fromkeys(("icmp", "fcmp"), _Form(2, 2, "predicate")),
    **dict.fromkeys(CASTS, _Form(1, 1, "type")),
    "select": _Form(3, 3),
    "alloca": _Form(0, 0, "type", "align"),
    "load": _Form(1, 1, "type", "align volatile"),
    "store": _Form(2, 2, "", "align volatile"),
    "getelementptr": _Form(1, _MANY, "type", "inbounds"),
    "phi": _Form(0, 0, "type incoming"),
    "call": _Form(
        0, _MANY, "", "callee asm constraints type attributes return params token bundles tail"
    ),
    "entry_token": _Form(0, 0),
    "anchor_token": _Form(0, 0),
    "loop_token": _Form(0, 0, "token"),
    "br": _Form(0, 1, "to"),
    "switch": _Form(1, 1, "default cases"),
    "ret": _Form(0, 1),
    "unreachable": _Form(0, 0),
}


class SpecBody:
    """Labels may be used before they stand, and values only by a phi."""

    def __init__(self, function: FunctionBuilder, steps: list[Table]) -> None:
        self.function = function
        self.module = function.builder
        self.steps = steps
        self.values: dict[str, Value] = {f"%{each.index}": each for each in function.arguments}
        self.values |= {f"%{name}": value for name, value in function.local_names.items()}
        self.labels: dict[str, BlockBuilder] = {}
        self.phis: list[tuple[Table, BlockBuilder, Instruction]] = []

    def build(self) -> None:
        self._make_blocks()
        block = self.function.blocks[0]
        for step in self.steps:
            if "label" in step.values:
                block = self.labels[step.values["label"]]
            else:
                self._add(block, step)
        for step, home, phi in self.phis:
            with placed(step):
                self._fill(home, phi, step.values["incoming"])
        if not block.is_terminated:
            types = self.module.draft.types
            block.ret(None if types.is_void(types.result(self.function.value_type)) else "null")

    def _make_blocks(self) -> None:
        if not self.steps or "label" not in self.steps[0].values:
            self.labels[ENTRY_LABEL] = self.function.block(ENTRY_LABEL)
        for step in self.steps:
            if "label" in step.values:
                label = checked(step, {"label": shapes.TEXT})["label"]
                with placed(step):
                    if not label:
                        raise UsageError("a label needs a name")
                    self.labels[label] = self.function.block(label)

    def _add(self, block: BlockBuilder, step: Table) -> None:
        op = checked(step, {"label": shapes.TEXT, **_SHAPES}, "op")["op"]
        with placed(step):
            form = _FORMS[choice(op, _FORMS, "op")]
        keys = ("op", "name", "args", *form.required.split(), *form.optional.split())
        options = checked(step, {key: _SHAPES[key] for key in keys}, *form.required.split())
        del options["op"]
        name, written = options.pop("name", ""), options.pop("args", [])
        with placed(step):
            if not form.fewest <= len(written) <= form.most:
                raise UsageError(f"{op} cannot take {len(written)} args")
            instruction = self._instruction(block, op, list(map(self._value, written)), options)
            if name:
                self._name(instruction, name.removeprefix("%"))
        if op == "phi":
            self.phis.append((step, block, instruction))

    def _name(self, instruction: Instruction, name: str) -> None:
        if instruction.type == NO_TYPE:
            raise UsageError("it gives no value to name")
        if f"%{name}" in self.values:
            raise UsageError(f"the name %{name} is taken")
        self.function.name_value(instruction, name)
        self.values[f"%{name}"] = instruction

    def _instruction(
        self, block: BlockBuilder, op: str, args: list[Any], options: dict[str, Any]
    ) -> Instruction:
        match op:
            case _ if op in ARITHMETIC:
                return block.binary(op, *args)
            case _ if op in CASTS:
                return block.cast(op, args[0], options["type"])
            case "icmp" | "fcmp":
                return block.compare(options["predicate"], *args)
            case "phi":
                return block.phi(options["type"])
            case "call":
                return self._call(block, args, options)
            case "loop_token":
                return block.loop_token(self._named(options["token"]))
            case "br":
                return self._branch(block, args, options["to"])
            case "switch":
                return block.switch(args[0], self._label(options["default"]), self._cases(options))
        # The other keys are the parameters of the method that has the operation's name.
        typed = [options.pop("type")] if "type" in options else []
        instruction: Instruction = getattr(block, op)(*typed, *args, **options)
        return instruction

    def _call(self, block: BlockBuilder, args: list[Any], options: dict[str, Any]) -> Instruction:
        if ("callee" in options) == ("asm" in options):
            raise UsageError("a call needs either callee or asm")
        if "asm" in options:
            callee = self.module.inline_assembly(
                options.get("type", "void ()"), options["asm"], options.get("constraints", "")
            )
        else:
            callee = self._named(options["callee"])
        bundles = options.get("bundles", {})
        call = block.call(
            callee,
            *args,
            type=options.get("type"),
            attributes=options.get("attributes", ()),
            token=self._named(options["token"]) if "token" in options else None,
            bundles={tag: list(map(self._value, inputs)) for tag, inputs in bundles.items()},
            tail=options.get("tail", False),
        )
        add_value_attributes(call.site, options.get("return", ()), options.get("params", ()))
        return call

    def _branch(self, block: BlockBuilder, args: list[Any], labels: list[str]) -> Instruction:
        targets = list(map(self._label, labels))
        if len(targets) != 1 + len(args):
            raise UsageError("br takes one label, or a condition and two labels")
        return block.branch(args[0], *targets) if args else block.jump(*targets)

    def _cases(self, options: dict[str, Any]) -> dict[int, BlockBuilder]:
        for key in options["cases"]:
            if not re.fullmatch(r"0|-?[1-9][0-9]{0,19}", key):
                raise UsageError(f"the case {key} is not a plain whole number")
        return {int(key): self._label(label) for key, label in options["cases"].items()}

    def _fill(self, home: BlockBuilder, phi: Instruction, incoming: dict[str, Any]) -> None:
        """A switch may have several edges to one block, and a phi needs a value for each."""
        for label, written in incoming.items():
            source, value = self._label(label), self._value(written)
            edges = source.successors().count(home) if source.is_terminated else 0
            for _ in range(max(1, edges)):
                home.add_incoming(phi, source, value)

    def _label(self, label: str) -> BlockBuilder:
        return self.labels[choice(label.removeprefix("%"), self.labels, "label")]

    def _value(self, written: Any) -> Operand:
        return read_value(self.module, written, self.values)

    def _named(self, written: str) -> Value:
        return self.module.draft.value(self._value(written))
