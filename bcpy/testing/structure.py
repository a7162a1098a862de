"""The rules on a built body's blocks, phis and uses, which only the whole body can be held to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from bcpy.analysis.dominators import Dominators
from bcpy.analysis.graph import predecessors
from bcpy.ir.values import BasicBlock, Instruction, Value, successor_graph

# A block's number, and an instruction's index in it.
_Place = tuple[int, int]


def structure_faults(blocks: Sequence[BasicBlock]) -> Iterator[str]:
    """Every block must have its terminator, and refer only to these blocks."""
    numbers = {block: number for number, block in enumerate(blocks)}
    successors = successor_graph(blocks)
    sources = predecessors(successors)
    if sources[0]:
        yield "its first block is the target of a branch"
    dominators = Dominators(successors)
    places: dict[Value, _Place] = {
        instruction: (number, index)
        for number, block in enumerate(blocks)
        for index, instruction in enumerate(block.instructions)
    }
    for number, block in enumerate(blocks):
        for index, instruction in enumerate(block.instructions):
            where = f"the {instruction.opcode} at index {index} of block {number}"
            if instruction.opcode == "phi":
                if index and block.instructions[index - 1].opcode != "phi":
                    yield f"{where} follows an instruction that is not a phi"
                if not _covers(instruction, [blocks[each] for each in sources[number]]):
                    yield f"{where} needs one value for each edge into its block"
            for value, use in _uses(instruction, (number, index), numbers):
                if value in places and not _reaches(places[value], use, dominators):
                    yield f"{where} uses a value that does not dominate it"


def _covers(phi: Instruction, sources: list[BasicBlock]) -> bool:
    named = phi.get_all("block")
    pairs = set(zip(named, phi.get_all("value"), strict=True))
    return Counter(named) == Counter(sources) and len(pairs) == len(set(named))


def _uses(
    instruction: Instruction, place: _Place, numbers: dict[BasicBlock, int]
) -> list[tuple[Value, _Place]]:
    """A phi uses each value at the end of the block that it comes from."""
    if instruction.opcode != "phi":
        return [(value, place) for value in instruction.uses()]
    edges = zip(instruction.get_all("value"), instruction.get_all("block"), strict=True)
    return [(value, (numbers[block], len(block.instructions))) for value, block in edges]


def _reaches(definition: _Place, use: _Place, dominators: Dominators) -> bool:
    if definition[0] == use[0]:
        return definition < use
    return dominators.dominates(definition[0], use[0])
