"""What besides attributes keeps an older release from reading a module. The list is not whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from bcpy.analysis import census
from bcpy.analysis.checks.newer_operations import newer_operations
from bcpy.analysis.checks.places import finding_on
from bcpy.analysis.findings import Finding
from bcpy.bitstream.entries import Entries
from bcpy.ir.module import Module
from bcpy.ir.release import VERSION_SINCE
from bcpy.ir.symbols import Function
from bcpy_schemas import constants, instructions, intrinsics, metadata, types
from bcpy_schemas.bitstream import BlockId
from bcpy_schemas.layout import Layout
from bcpy_schemas.module import symbol_layouts

_HIGHEST_CODE = max(metadata.LAYOUTS)


def obstacles(module: Module, llvm: float) -> Iterator[Finding]:
    """Every body must have been scanned."""
    if (since := VERSION_SINCE.get(module.version, 0)) > llvm:
        yield _finding("newer-record", None, f"module version {module.version}", since, llvm)
    type_codes = {module.types.code(type_id) for type_id in range(module.types.stored_count)}
    if types.OPAQUE_POINTER.code in type_codes and types.OPAQUE_POINTER.since > llvm:
        yield _finding("opaque-pointers", None, "opaque pointers", types.OPAQUE_POINTER.since, llvm)
    type_codes.discard(types.OPAQUE_POINTER.code)
    yield from _records("type", types.LAYOUTS, dict.fromkeys(sorted(type_codes)), llvm)
    symbols = {layout.code: layout for layout in symbol_layouts(module.version)}
    yield from _records("module", symbols, dict.fromkeys(_codes(module.entries)), llvm)
    outline = module.bodies.scanner.outline
    used = _first_users(module, outline.first_constant_users)
    yield from _records("constant", constants.LAYOUTS, used, llvm)
    yield from _records(
        "body", instructions.LAYOUTS, _first_users(module, outline.first_users), llvm
    )
    if llvm >= module.release and not module.is_release_inferred:
        return  # the rest reads every body again, and cannot be newer than the producer
    yield from _records("metadata", metadata.LAYOUTS, _metadata_users(module), llvm)
    for operation, function in newer_operations(module, llvm).items():
        yield _finding("newer-operation", function, operation.name, operation.since, llvm)
    yield from _intrinsics(module, llvm)


def _finding(rule: str, user: Function | None, subject: str, since: float, llvm: float) -> Finding:
    message = f"LLVM {llvm:g} cannot read {subject} (from LLVM {since:g})"
    if user is None:
        return Finding(rule, None, message)
    return Finding(rule, user.name, f"{message}, first used here")


def _records(
    block: str, layouts: Mapping[int, Layout], users: Mapping[int, Function | None], llvm: float
) -> Iterator[Finding]:
    for code, user in users.items():
        if (layout := layouts.get(code)) and layout.since > llvm:
            subject = f"{block} record {code}, {layout.name}"
            yield _finding("newer-record", user, subject, layout.since, llvm)


def _codes(entries: Entries) -> list[int]:
    codes = sorted(set(entries.codes.slice(0, entries.size)))
    return [code for code in codes if code <= _HIGHEST_CODE and entries.records(code)]


def _first_users(module: Module, column: Iterable[int]) -> dict[int, Function | None]:
    functions = {function.id + 1: function for function in module.function_list}
    return {code: functions.get(user) for code, user in enumerate(column) if user}


def _metadata_users(module: Module) -> dict[int, Function | None]:
    users: dict[int, Function | None] = {}
    for index in module.entries.blocks(BlockId.METADATA):
        users |= dict.fromkeys(_codes(module.read_block(index)))
    for function in module.function_list:
        if not function.is_defined:
            continue
        body, info = module.bodies.entries(function), module.info_at(function.body_entry)
        for index in body.blocks(BlockId.METADATA):
            for code in _codes(body.source.read_child(body, index, info)):
                users.setdefault(code, function)
    return users


def _intrinsics(module: Module, llvm: float) -> Iterator[Finding]:
    """Between the table's releases, only what the later one lacks too is sure to be missing."""
    listed = next((release for release in intrinsics.RELEASES if release >= llvm), llvm)
    newer = [
        function
        for function in census.intrinsics_among(module.function_list)
        if min(intrinsics.releases_knowing(function.name), default=0) > listed
    ]
    if newer:
        subject = f"LLVM {llvm:g} lacks an intrinsic, so it could not compile a call to it"
        yield finding_on([*newer], "newer-intrinsic", subject)
