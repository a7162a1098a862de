"""LLVM's rules for the function attributes of a caller and a callee.

They are the `CompatRule` and `MergeRule` entries of Attributes.td, and a test of the target.
"""

from __future__ import annotations

from functools import lru_cache

from bcpy.attributes.value import Attribute, AttributeSet, find, find_string, string_value
from bcpy.text import printable

_EQUAL_KINDS = ("safestack", "shadowcallstack", "noprofile", "strictfp")
_SANITIZER_PREFIX = "sanitize_"
_EQUAL_STRINGS = (
    *("use-sample-profile", "sign-return-address", "sign-return-address-key"),
    "branch-protection-pauth-lr",
)
_GENERIC_CPUS = ("", "generic", "x86-64")

_KEPT_IF_BOTH = (
    *("less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math"),
    *("unsafe-fp-math", "approx-func-fp-math"),
)
_TAKEN_KINDS = ("noimplicitfloat", "speculative_load_hardening", "null_pointer_is_valid")
_TAKEN_IF_TRUE = ("no-jump-tables", "profile-sample-accurate", "null-pointer-is-valid")
_PROTECTORS = ("sspreq", "sspstrong", "ssp")  # the strongest first
_PROBE_SIZE = "stack-probe-size"
_VECTOR_WIDTH = "min-legal-vector-width"


@lru_cache(256)
def conflict(caller: AttributeSet, callee: AttributeSet) -> str | None:
    """What keeps the callee's code from meaning the same in the caller."""
    if find(caller, "naked") or find(callee, "naked"):
        return "one of the two is naked"
    if names := _settings(caller) ^ _settings(callee):
        return f"the two differ in {min(names)}"
    for ours, theirs in zip(_denormal_modes(caller), _denormal_modes(callee), strict=True):
        if theirs not in (ours, "dynamic"):
            return 'the two differ in "denormal-fp-math"'
    cpu = string_value(callee, "target-cpu")
    if cpu not in (*_GENERIC_CPUS, string_value(caller, "target-cpu")):
        return f'the caller lacks "target-cpu"="{printable(cpu)}"'
    offered = _features(string_value(caller, "target-features"))
    for name, sign in _features(string_value(callee, "target-features")).items():
        if offered.get(name, "-") != sign:
            return f'the caller lacks {printable(sign + name)} in "target-features"'
    return None


@lru_cache(256)
def has_same_target(caller: AttributeSet, callee: AttributeSet) -> bool:
    """A callee that names no target is compiled for its caller's."""
    keys = ("target-cpu", "target-features")
    return all(string_value(callee, key) in ("", string_value(caller, key)) for key in keys)


@lru_cache(256)
def merged(caller: AttributeSet, callee: AttributeSet) -> AttributeSet:
    """The caller's attributes once it holds the callee's code."""
    added = [
        Attribute.string(key, "false")
        for key in _KEPT_IF_BOTH
        if string_value(caller, key) == "true" != string_value(callee, key)
    ]
    added += [each for name in _TAKEN_KINDS if (each := find(callee, name))]
    added += [
        Attribute.string(k, "true") for k in _TAKEN_IF_TRUE if string_value(callee, k) == "true"
    ]
    dropped = set() if find(callee, "mustprogress") else {"mustprogress"}
    # A caller with no protector may be one that must have none.
    if any(find(caller, name) for name in _PROTECTORS):
        added.append(next(each for name in _PROTECTORS if (each := find(caller + callee, name))))
        dropped.update(_PROTECTORS)
    if probe := find_string(caller + callee, "probe-stack"):
        added.append(probe)
    if sizes := _numbers(caller + callee, _PROBE_SIZE):
        added.append(Attribute.string(_PROBE_SIZE, str(min(sizes))))
    # With no width, a function may need any.
    dropped.add(_VECTOR_WIDTH)
    if find_string(caller, _VECTOR_WIDTH) and find_string(callee, _VECTOR_WIDTH):
        widths = _numbers(caller + callee, _VECTOR_WIDTH)
        added.append(Attribute.string(_VECTOR_WIDTH, str(max(widths, default=0))))
    dropped.update(each.name for each in added)
    return (*(each for each in caller if each.name not in dropped), *added)


def is_presplit_coroutine(attributes: AttributeSet) -> bool:
    return bool(
        find(attributes, "presplitcoroutine") or find_string(attributes, "coroutine.presplit")
    )


def _numbers(attributes: AttributeSet, key: str) -> list[int]:
    texts = [each.value for each in attributes if each.is_string and each.name == key]
    return [int(text) for text in texts if text.isdecimal() and len(text) <= len(str(1 << 64))]


def _settings(attributes: AttributeSet) -> set[str]:
    return {
        str(each)
        for each in attributes
        if (each.is_string and each.name in _EQUAL_STRINGS)
        or (each.kind and (each.name in _EQUAL_KINDS or each.name.startswith(_SANITIZER_PREFIX)))
    }


def _denormal_modes(attributes: AttributeSet) -> list[str]:
    """How outputs and inputs are treated, in general and for `float`."""
    general = string_value(attributes, "denormal-fp-math") or "ieee"
    modes = []
    for mode in (general, string_value(attributes, "denormal-fp-math-f32") or general):
        outputs, _, inputs = mode.partition(",")
        modes += [outputs, inputs or outputs]
    return modes


@lru_cache(64)
def _features(text: str) -> dict[str, str]:
    """Each feature's sign. A later entry overrides."""
    return {each.lstrip("+-"): "-" if each[0] == "-" else "+" for each in text.split(",") if each}
