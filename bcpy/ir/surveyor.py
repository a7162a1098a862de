# cython: wraparound=False
"""Reads a scanned body's calls, and the few other facts that passes ask of every function."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import cython
from cython import Py_ssize_t, bint, ulonglong

from bcpy.bitstream.entries import Entries
from bcpy.bitstream.vector import Vector
from bcpy.ir import tables
from bcpy.ir.labeller import ABSENT, Labelled, Program
from bcpy.ir.scanner import Scanner
from bcpy.ir.symbols import Alias, CallSite, Function, InlineAssembly, Survey
from bcpy.text import decode
from bcpy_schemas import constants, instructions, plan
from bcpy_schemas.bitstream import UNABBREVIATED, BlockId
from bcpy_schemas.fields import Role, to_text

CONVERGENCE_BUNDLE = "convergencectrl"

_ABSENT = cython.declare(ulonglong, ABSENT)
_ROLES = cython.declare(Vector, tables.ROLES)
_CONSTANTS = cython.declare(Program, tables.CONSTANT_PROGRAM)
_LAYOUTS = cython.declare(list[Any], tables.LAYOUTS)
_IS_INSTRUCTION = cython.declare(Vector, tables.IS_INSTRUCTION)
_IS_CALL = cython.declare(Vector, tables.IS_CALL)
_IS_PURE = cython.declare(Vector, tables.IS_PURE)

_FIRST_VALUE_ROLE = cython.declare(ulonglong, int(Role.VALUE))
_FORWARD_TYPE = cython.declare(ulonglong, int(Role.FORWARD_TYPE))
_CALLEE = cython.declare(ulonglong, plan.label("callee", Role.TYPED_VALUE))
_EXTRA_ARGUMENT = cython.declare(ulonglong, plan.label("arguments", Role.TYPED_VALUE))
_ATTRIBUTES = cython.declare(Py_ssize_t, instructions.CALL.position("attributes"))
_CONVENTION = cython.declare(Py_ssize_t, instructions.CALL.position("convention"))
_CONVENTION_SHIFT = cython.declare(ulonglong, instructions.CALL_CONVENTION_SHIFT)
_CONVENTION_MASK = cython.declare(ulonglong, instructions.CONVENTION_MASK)
_TAG = cython.declare(Py_ssize_t, instructions.OPERAND_BUNDLE.position("tag"))
_CAST_VALUE = cython.declare(Py_ssize_t, constants.CE_CAST.position("value"))

_BUNDLE = cython.declare(ulonglong, instructions.OPERAND_BUNDLE.code)
_INVOKE = cython.declare(ulonglong, instructions.INVOKE.code)
_CALL = cython.declare(ulonglong, instructions.CALL.code)
_MUSTTAIL = cython.declare(ulonglong, instructions.CALL_MUSTTAIL)
_ALLOCA = cython.declare(ulonglong, instructions.ALLOCA.code)
_ALLOCA_FLAGS = cython.declare(Py_ssize_t, instructions.ALLOCA.position("alignment"))
_SWIFTERROR = cython.declare(ulonglong, instructions.ALLOCA_SWIFTERROR)
_NUMBERS = (constants.NULL, constants.INTEGER, constants.WIDE_INTEGER, constants.FLOAT)
_NUMBER_CODES = cython.declare(ulonglong, sum([1 << layout.code for layout in _NUMBERS]))
_INTEGER = cython.declare(ulonglong, constants.INTEGER.code)
_CE_CAST = cython.declare(ulonglong, constants.CE_CAST.code)
_BLOCKADDRESS = cython.declare(ulonglong, constants.BLOCKADDRESS.code)
_UNABBREVIATED = cython.declare(ulonglong, UNABBREVIATED)
_USELIST_BLOCK = cython.declare(ulonglong, int(BlockId.USELIST))
_ASM_CODES = frozenset(layout.code for layout in constants.INLINE_ASSEMBLY)
_OTHER = cython.declare(ulonglong, 0)
_FUNCTION = cython.declare(ulonglong, 1)
_INTRINSIC = cython.declare(ulonglong, 2)
_MAX_INDIRECTIONS = 16  # aliases and casts can form a cycle


class Surveyor:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.symbols: list[Any] = scanner.module.symbols.made
        self.kinds = Vector()  # by a global's id, which spares a visit to its object
        self.kinds.fill(scanner.global_count, _OTHER)
        function: Function
        for function in scanner.module.function_list:
            self.kinds.data[function.id] = _INTRINSIC if function.is_intrinsic else _FUNCTION
        self.list_count = len(scanner.module.attribute_table.stored)
        tag = scanner.module.bundle_tag(CONVERGENCE_BUNDLE)
        self.token_tag = _ABSENT if tag is None else tag

    def survey_module_constants(self) -> Survey:
        survey: Survey = Survey()
        for block in self.scanner.module_constants:
            self._survey_constants(block, survey)
        return survey

    def survey(self, function: Function, sites: Any) -> Survey:
        """Of the body that was scanned last. `sites` are its calls, if they have objects."""
        body: Labelled = self.scanner.body
        entries: Entries = body.entries
        survey: Survey = Survey()
        index: Py_ssize_t
        has_token: bint = False
        has_other_bundles: bint = False
        site: CallSite
        self._survey_constants(self.scanner.constants, survey)
        for index in range(self.scanner.mentions.size):
            at: Py_ssize_t = self.scanner.mentions.data[index]
            if body.labels.data[at] != _CALLEE:
                self._note(body.resolved.data[at], survey.addresses)
        value: Py_ssize_t = self.scanner.first_instruction
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            if entries.kinds.data[index] < _UNABBREVIATED:
                if entries.is_block(index, _USELIST_BLOCK):
                    survey.use_lists = survey.use_lists or []
                    survey.use_lists.append((entries.source, *entries.operands_of(index)))
            elif code == _BUNDLE and entries.operand(index, _TAG) == self.token_tag:
                has_token = survey.has_tokens = True
            elif code == _BUNDLE:
                has_other_bundles = True
            elif _IS_INSTRUCTION.data[code]:
                is_used: bint = False
                if body.types.data[index] != _ABSENT:
                    is_used = self.scanner.uses.data[value] != 0
                    value += 1
                if _IS_CALL.data[code]:
                    count: Py_ssize_t = len(survey.calls)
                    site = self._new_site(function, index) if sites is None else sites[count]
                    site.caller, site.index = function, survey.instruction_count
                    site.function_type = self.scanner.signatures.data[count]
                    site.is_used, site.has_token = is_used, has_token
                    site.has_other_bundles = has_other_bundles
                    self._describe_call(site, index, survey)
                    survey.calls.append(site)
                    has_token = has_other_bundles = False
                elif has_token or has_other_bundles:
                    raise entries.error(index, "an operand bundle is not followed by a call")
                elif not is_used and _IS_PURE.data[code]:
                    survey.has_unused_values = True
                if code == _ALLOCA and entries.operand(index, _ALLOCA_FLAGS) & _SWIFTERROR:
                    survey.has_swifterror = True
                survey.instruction_count += 1
        return survey

    def _survey_constants(self, block: Labelled, survey: Survey) -> int:
        entries: Entries = block.entries
        globals_end: ulonglong = self.scanner.global_count
        index: Py_ssize_t
        at: Py_ssize_t
        for index in range(entries.size):
            code: ulonglong = entries.codes.data[index]
            if code == _INTEGER or not entries.is_record(index) or not _CONSTANTS.knows(code):
                continue
            for at in range(entries.starts.data[index], entries.starts.data[index + 1]):
                value: ulonglong = block.resolved.data[at]
                if _ROLES.data[block.labels.data[at]] >= _FIRST_VALUE_ROLE and value < globals_end:
                    self._note(
                        value, survey.block_addresses if code == _BLOCKADDRESS else survey.addresses
                    )
        return 0

    def _note(self, value: ulonglong, found: list[Any]) -> int:
        if self.kinds.data[value] != _OTHER:
            found.append(self.symbols[value])
        return 0

    def _new_site(self, function: Function, index: Py_ssize_t) -> CallSite:
        entries: Entries = self.scanner.body.entries
        list_id: ulonglong = entries.operand(index, _ATTRIBUTES)
        if list_id >= self.list_count:
            raise entries.error(index, f"attribute list {list_id} is used but not defined")
        site: CallSite = CallSite.__new__(CallSite)  # a fraction of the cost of calling the class
        site.start_call(function, list_id)
        return site

    def _describe_call(self, site: CallSite, index: Py_ssize_t, survey: Survey) -> int:
        body: Labelled = self.scanner.body
        entries: Entries = body.entries
        at: Py_ssize_t
        code: ulonglong = entries.codes.data[index]
        shift: ulonglong = 0 if code == _INVOKE else _CONVENTION_SHIFT
        site.entry, site.layout = index, _LAYOUTS[code]
        start: Py_ssize_t = entries.starts.data[index]  # the scanner has found it long enough
        convention: ulonglong = entries.operands.data[start + _CONVENTION]
        site.calling_convention = convention >> shift & _CONVENTION_MASK
        site.type = self.scanner.types.result(site.function_type)
        site.callee = site.target = site.asm = None
        site.is_musttail = code == _CALL and convention & _MUSTTAIL != 0
        site.written_list_id, site.immediates = entries.operands.data[start + _ATTRIBUTES], 0
        argument_bit: ulonglong = 0
        extra_types = None
        for at in range(start, entries.starts.data[index + 1]):
            if body.labels.data[at] == _CALLEE:
                self._resolve_callee(site, body.resolved.data[at], survey)
                if site.target is not None and self.kinds.data[site.target.id] == _INTRINSIC:
                    argument_bit = 1
                continue
            role: ulonglong = _ROLES.data[body.labels.data[at]]
            if argument_bit and role != _FORWARD_TYPE:
                if role >= _FIRST_VALUE_ROLE and self._is_number(body.resolved.data[at]):
                    site.immediates |= argument_bit
                argument_bit = (argument_bit & _ABSENT >> 1) << 1
            if body.labels.data[at] == _EXTRA_ARGUMENT:
                extra_types = extra_types or []
                extra_types.append(self.scanner.value_types.data[body.resolved.data[at]])
        site.extra_types = () if extra_types is None else tuple(extra_types)
        return 0

    def _is_number(self, value: ulonglong) -> bool:
        home: Labelled = self.scanner.home_of(value)
        if home is None:
            return False
        code: ulonglong = home.entries.codes.data[self.scanner.rows.data[value]]
        return code < 64 and _NUMBER_CODES >> code & 1 == 1

    def _resolve_callee(self, site: CallSite, value: ulonglong, survey: Survey) -> int:
        globals_end: ulonglong = self.scanner.global_count
        hops: Py_ssize_t = 0
        while value >= globals_end or self.kinds.data[value] == _OTHER:
            if hops == _MAX_INDIRECTIONS:
                return 0
            hops += 1
            if value < globals_end:
                alias = self.symbols[value]
                if not isinstance(alias, Alias) or alias.is_ifunc:
                    return 0
                value = min(alias.field("target"), self.scanner.value_types.size)
                continue
            home: Labelled = self.scanner.home_of(value)
            if home is None:
                return 0
            row: Py_ssize_t = self.scanner.rows.data[value]
            code: ulonglong = home.entries.codes.data[row]
            if code in _ASM_CODES:
                site.asm = _inline_assembly(code, tuple(home.entries.operands_of(row)))
            if code != _CE_CAST:
                return 0
            value = home.resolved.data[home.entries.starts.data[row] + _CAST_VALUE]
        target: Function = self.symbols[value]
        site.target = target
        if hops == 0 and target.value_type == site.function_type:
            site.callee = target
        elif hops == 0:
            survey.addresses.append(target)
        return 0


@lru_cache(256)
def _inline_assembly(code: int, operands: tuple[int, ...]) -> InlineAssembly:
    fields = constants.LAYOUTS[code].parse(list(operands))
    return InlineAssembly(
        decode(to_text(fields.text)),
        decode(to_text(fields.constraints)),
        bool(fields.flags & constants.ASM_SIDE_EFFECT_FLAG),
        bool(fields.flags & constants.ASM_UNWIND_FLAG),
    )
