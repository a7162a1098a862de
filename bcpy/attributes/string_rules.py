"""The string attributes whose values LLVM's verifier reads, and since which release."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from bcpy.attributes.site import Fault, fault
from bcpy.attributes.value import FUNCTION_SLOT, Attribute


class Values(NamedTuple):
    """What a key's value must be, from one release through another."""

    pattern: str
    description: str
    since: float
    until: float = inf


def _one_of(words: str, since: float, until: float = inf) -> Values:
    return Values(words.replace(" ", "|"), f"one of {words.replace(' ', ', ')}", since, until)


def _boolean(since: float, until: float = inf) -> Values:
    return Values("|true|false", "true, false or empty", since, until)


_MODE = "(?:ieee|preserve-sign|positive-zero|dynamic|)"
_DENORMAL = Values(
    f"{_MODE}(?:,{_MODE})?", "one or two of ieee, preserve-sign, positive-zero, dynamic", 20
)
_NUMBER = Values("0*[0-9]{1,10}", "an unsigned 32-bit number", 13)
_NOT_EMPTY = Values(".+", "a name", 21)
_HIGHEST_NUMBER = 0xFFFFFFFF

BOOLEANS = {
    "allow_direct_access_in_hot_patch_function": _boolean(21),
    "approx-func-fp-math": _boolean(15, 21),
    "less-precise-fpmad": _boolean(13),
    "loader-replaceable": _boolean(21),
    "marked_for_windows_hot_patching": _boolean(21),
    "no-infs-fp-math": _boolean(13),
    "no-inline-line-tables": _boolean(13),
    "no-jump-tables": _boolean(13),
    "no-nans-fp-math": _boolean(13),
    "no-signed-zeros-fp-math": _boolean(13),
    "profile-sample-accurate": _boolean(13),
    "unsafe-fp-math": _boolean(13, 21),
    "use-sample-profile": _boolean(13),
}
"""These are checked in every slot, and the rest only in the function slot."""

FUNCTION_VALUES = {
    "alloc-variant-zeroed": (_NOT_EMPTY,),
    "branch-protection-pauth-lr": (_boolean(19),),
    "branch-target-enforcement": (_one_of("true false", 18, 18), _boolean(19)),
    "denormal-fp-math": (_DENORMAL,),
    "denormal-fp-math-f32": (_DENORMAL,),
    "frame-pointer": (
        _one_of("all non-leaf none", 10, 18),
        _one_of("all non-leaf none reserved", 19, 21),
        _one_of("all non-leaf non-leaf-no-reserve none reserved", 22),
    ),
    "guarded-control-stack": (_boolean(19),),
    "modular-format": (
        Values("[^,]*,[^,]*,[0-9]+,[^,]*,.*", "five or more fields, the third a number", 22),
    ),
    "patchable-function-entry": (_NUMBER._replace(since=10),),
    "patchable-function-entry-section": (_NOT_EMPTY,),
    "patchable-function-prefix": (_NUMBER._replace(since=10),),
    "sign-return-address": (_one_of("none all non-leaf", 18),),
    "sign-return-address-key": (_one_of("a_key b_key", 18),),
    "target-features": (
        Values("(?:[-+][^,]*(?:,[-+][^,]*)*)?", "features that each start with + or -", 22),
    ),
    "vector-function-abi-variant": (Values("_ZGV.+_.+", "a name that starts with _ZGV", 18),),
    "warn-stack-size": (_NUMBER,),
}

_ZA_STATES = ("new", "in", "out", "inout", "preserves")
_AGNOSTIC = "aarch64_za_state_agnostic"

# From the release given, no two keys of one row may share the function slot.
EXCLUSIVE_KEYS = (
    (16, ("aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible")),
    *(
        (since, (*(f"aarch64_{state}_{register}" for state in _ZA_STATES), *more))
        for register, first in (("za", 19), ("zt0", 18))
        for since, more in ((first, ()), (20, (_AGNOSTIC,)))
    ),
)
KEY_COMPANION = "sign-return-address"
_KEY_COMPANION_SINCE = 19
_CALL_ONLY_SINCE = 20


def string_faults(
    strings: dict[str, Attribute], slot: int, is_call: bool, release: float
) -> Iterator[Fault]:
    for key, attribute in strings.items():
        rules: tuple[Values, ...] = FUNCTION_VALUES.get(key, ()) if slot == FUNCTION_SLOT else ()
        for rule in (BOOLEANS[key],) if key in BOOLEANS else rules:
            if rule.since <= release <= rule.until and not _allows(rule, attribute.value):
                yield fault("attribute-value", slot, attribute, f"must be {rule.description}")
    if slot == FUNCTION_SLOT:
        yield from _key_faults(strings, is_call, release)


def _allows(rule: Values, value: str) -> bool:
    if not re.fullmatch(rule.pattern, value, re.DOTALL):
        return False
    return rule.pattern != _NUMBER.pattern or int(value.lstrip("0") or 0) <= _HIGHEST_NUMBER


def _key_faults(strings: dict[str, Attribute], is_call: bool, release: float) -> Iterator[Fault]:
    clashes = {
        tuple(strings[key] for key in keys if key in strings)[:2]: None
        for since, keys in EXCLUSIVE_KEYS
        if release >= since
    }
    for first, second in (clash for clash in clashes if len(clash) > 1):
        yield fault("attribute-conflict", FUNCTION_SLOT, first, f"conflicts with {second}", second)
    key = strings.get("sign-return-address-key")
    if key and release >= _KEY_COMPANION_SINCE and KEY_COMPANION not in strings:
        yield fault("attribute-companion", FUNCTION_SLOT, key, f'needs "{KEY_COMPANION}"')
    undefined = strings.get("aarch64_zt0_undef")
    if undefined and release >= _CALL_ONLY_SINCE and not is_call:
        yield fault("attribute-slot", FUNCTION_SLOT, undefined, "is only valid on a call")
