"""A module's bodies, from scanning to re-encoding. `Function` is the way in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.top_level import HEADER_BYTES
from bcpy.bitstream.writer import BitWriter
from bcpy.errors import BitcodeError, RefusedError
from bcpy.ir.scanner import Scanner
from bcpy.ir.surveyor import Surveyor
from bcpy.ir.symbols import Alias, CallSite, Function, GlobalVariable, Survey
from bcpy.ir.values import Instruction
from bcpy.text import printable
from bcpy_schemas.instructions import CALL, LAYOUTS, InstructionLayout

if TYPE_CHECKING:
    from bcpy.ir.body import Body
    from bcpy.ir.body_reader import BodyReader
    from bcpy.ir.eraser import Eraser
    from bcpy.ir.module import Module
    from bcpy.ir.unused import Unused


class Bodies:
    """A changed body is encoded and scanned again, so facts about it have one source."""

    ATTRIBUTES_POSITION = CALL.position("attributes")  # the same in an invoke and a callbr

    def __init__(self, module: Module) -> None:
        self.module = module
        self.scanner = Scanner(module)
        self.surveyor = Surveyor(self.scanner)
        self.stored_calls: dict[Function, list[CallSite]] = {}
        """For each function whose body has changed, the calls that it had in the file."""
        self.disturbed_values: set[int] = set()
        """The ids of the module-level values that have gained or lost a use."""
        self._scratch = Entries()

    @cached_property
    def reader(self) -> BodyReader:
        from bcpy.ir.body_reader import BodyReader

        return BodyReader(self.scanner)

    def value(self, value_id: int) -> Any:
        """A global or a module-level constant."""
        if not 0 <= value_id < self.scanner.module_count:
            raise BitcodeError(f"value {value_id} is used but not defined")
        return self.reader.module_value(value_id)

    def survey(self, function: Function) -> Survey:
        if function.open_body is not None and function.open_body.is_changed:
            self._commit(function, function.open_body)
        if function.surveyed is None:
            is_defined = function.body_entry >= 0
            return self._scan(function, None) if is_defined else _set(function, Survey())
        if function.surveyed.is_stale:
            stale: Survey = function.surveyed
            fresh: Survey = self._scan(function, stale.calls)
            fresh.opaque_reason = fresh.opaque_reason or stale.opaque_reason  # found on opening it
            return fresh
        return function.surveyed

    def open(self, function: Function) -> Body | None:
        from bcpy.ir.body_reader import OpaqueBodyError

        if not function.is_defined:
            return None
        survey = self.survey(function)
        if survey.opaque_reason is not None:
            return None
        self.scanner.recall(function)
        try:
            function.open_body = self.reader.read(function, survey.calls)
        except OpaqueBodyError as error:
            survey.opaque_reason = str(error)
        return function.open_body

    def remove_unused(
        self, function: Function, can_go: Callable[[CallSite], bool], *, only_calls: bool = False
    ) -> list[CallSite | InstructionLayout]:
        """Deletes the unused instructions that can go, then those that only they used, and so on.

        `can_go` decides for calls. Any other instruction goes if it has no effect. Returns the
        site of each call that went, and the layout of each other instruction.
        """
        survey = self.survey(function)
        if not function.is_defined or survey.opaque_reason is not None:
            return []
        self.scanner.recall(function)
        unused, eraser = self._removers
        unused.find_instructions(survey.calls, can_go, only_calls)
        codes = self.scanner.body.entries.codes
        removed: list[Any] = [unused.site(row) or LAYOUTS[codes[row]] for row in unused.rows]
        if not removed:
            return []
        if function.open_body is None and eraser.plan():
            offsets = self.scanner.body.entries.offsets
            encoded = self.encode(eraser.write, (offsets[len(offsets) - 1] - offsets[0]) // 8)
            self.disturbed_values.update(unused.module_values)
            self._replace(function, encoded, eraser.moved_calls(survey.calls))
            return removed
        if (body := function.body) is None:
            return []
        instructions = body.instructions()
        body.remove([instructions[unused.indices[row]] for row in unused.rows])
        return removed

    def entries(self, function: Function) -> Entries:
        """A body's records. The next call reuses the object."""
        self.scanner.outline.read(function, self._scratch)
        return self._scratch

    def address_taken(self) -> set[Function]:
        """The functions that are mentioned other than by a direct call. Metadata does not count.

        With an opaque body or an unknown constant in the module, that may be any of them.
        """
        module = self.module
        surveys = [function.survey for function in module.function_list]
        if self.scanner.has_unknown_constants or any(each.opaque_reason for each in surveys):
            return set(module.function_list)
        taken: set[object] = {x for each in (self._constants, *surveys) for x in each.addresses}
        for symbol in module.globals:
            if isinstance(symbol, Alias):
                mentioned = [symbol.field("target")]
            elif isinstance(symbol, GlobalVariable):
                mentioned = [symbol.field("initializer") - 1]
            else:
                mentioned = [symbol.field(n) - 1 for n in ("personality", "prefix", "prologue")]
            taken.update(module.globals[i] for i in mentioned if 0 <= i < len(module.globals))
        return {each for each in taken if isinstance(each, Function)}

    @cached_property
    def block_address_taken(self) -> set[Function]:
        """The functions that have a block whose address some constant holds."""
        surveys = [
            each.survey if each.surveyed is None or each.surveyed.is_stale else each.surveyed
            for each in self.module.function_list
        ]
        return {each for survey in (self._constants, *surveys) for each in survey.block_addresses}

    def encode(self, write: Callable[[BitWriter], None], expected_bytes: int = 2048) -> bytes:
        """The contents of the block that `write` writes."""
        writer = BitWriter(expected_bytes)
        write(writer)
        return b"".join(writer.pieces(HEADER_BYTES // 4))

    @cached_property
    def _removers(self) -> tuple[Unused, Eraser]:
        from bcpy.ir.eraser import Eraser
        from bcpy.ir.unused import Unused

        unused = Unused(self.scanner)
        return unused, Eraser(unused)

    @cached_property
    def _constants(self) -> Survey:
        return self.surveyor.survey_module_constants()

    def _scan(self, function: Function, sites: list[CallSite] | None) -> Survey:
        scanner: Scanner = self.scanner
        surveyor: Surveyor = self.surveyor
        reason = scanner.scan(function)
        survey: Survey = Survey() if reason else surveyor.survey(function, sites)
        survey.opaque_reason = reason
        return _set(function, survey)

    def _commit(self, function: Function, body: Body) -> None:
        from bcpy.ir.body_tidier import tidy
        from bcpy.ir.body_writer import write_body

        has_moved = any(block.id not in (-1, index) for index, block in enumerate(body.blocks))
        if has_moved and function in self.block_address_taken:
            name = printable(function.name)
            raise RefusedError(f"the blocks of @{name} cannot move: their address is taken")
        before, body.module_uses = body.module_uses, tidy(body)
        if before != body.module_uses:
            differing = Counter(before).items() ^ Counter(body.module_uses).items()
            self.disturbed_values.update([value for value, _ in differing])
        encoded = self.encode(partial(write_body, body=body))
        body.is_changed = False
        each: Instruction
        sites = [each.site for each in body.instructions() if each.site is not None]
        self._replace(function, encoded, sites)
        function.calls_edited = True  # it may have new ones
        self._scan(function, sites)  # a fault in the edit shows now

    def _replace(self, function: Function, encoded: bytes, sites: list[CallSite]) -> None:
        if function.surveyed is not None:
            self.stored_calls.setdefault(function, function.surveyed.calls)
        function.encoded = encoded
        function.surveyed = stale = Survey()
        stale.calls, stale.is_stale = sites, True
        self.scanner.function = None


def _set(function: Function, survey: Survey) -> Survey:
    function.surveyed = survey
    return survey
