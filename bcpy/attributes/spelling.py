"""Edits of an attribute set that store each fact the way the file's own LLVM stores it."""

from __future__ import annotations

from collections.abc import Callable
from fnmatch import fnmatchcase

from bcpy.attributes.memory import (
    ENCODINGS,
    MEMORY_SINCE,
    OLD_WORDS,
    READ,
    TARGET_MEMORY_SINCE,
    UNRESTRICTED,
    WRITE,
    Effects,
    effects_of_word,
    effects_of_words,
    without_word,
    words_for,
)
from bcpy.attributes.payloads import UWTABLE_ASYNC
from bcpy.attributes.syntax import Pattern, meaning
from bcpy.attributes.value import (
    FUNCTION_SLOT,
    Attribute,
    AttributeSet,
    find,
    find_string,
    slot_class,
    sort_key,
)
from bcpy.errors import RefusedError, UsageError
from bcpy.text import decode, printable, quoted
from bcpy_schemas.attribute_kinds import BY_NAME, NEWEST_RELEASE, Form

STRINGS_SINCE = 3.3
FEATURES = "target-features"
_EMPTY_RANGE_SINCE = 20
_HIGHEST_BYTE = 0xFF

# One fact, as older releases store it and as newer ones do.
_RENAMED = (
    (Attribute.of("nocapture"), Attribute.of("captures", 0)),
    (Attribute.string("null-pointer-is-valid", "true"), Attribute.of("null_pointer_is_valid")),
    (Attribute.of("uwtable"), Attribute.of("uwtable", UWTABLE_ASYNC)),
)
_OTHER_SPELLING = {one: other for pair in _RENAMED for one, other in (pair, pair[::-1])}
_FACTS = {(each.name, each.code): new.code for old, new in _RENAMED for each in (old, new)}


def added(
    attributes: AttributeSet,
    attribute: Attribute,
    slot: int,
    producer: float,
    reader: float,
    pointee: str | None = None,
) -> AttributeSet:
    """Adds or replaces an attribute, and returns the same tuple when that changes nothing.

    `pointee` is what the slot's typed pointer points to. With it, `byval` and `byval(T)` convert
    to each other. Raises `RefusedError` if `reader` could not read the result.
    """
    if slot == FUNCTION_SLOT and _is_about_memory(attribute):
        return _with_memory(attributes, attribute, producer, reader)
    if attribute.is_string:
        _refuse_if_hidden(attributes, attribute.name)
    fact = _fact(attribute)
    present = [each for each in attributes if _fact(each) == fact]
    if len(present) == 1 and _says(present[0], attribute):
        return attributes
    stored = _spelt(attribute, slot, producer, pointee)
    _require(attribute, first_release(stored, slot), reader)
    return _replaced(attributes, lambda each: each in present, (stored,))


def _refuse_if_hidden(attributes: AttributeSet, key: str) -> None:
    """Strings are stored last, so an unknown form before them takes them into its operands."""
    if not attributes or not attributes[-1].is_opaque:
        return
    rest = decode(bytes(min(operand, _HIGHEST_BYTE) for operand in attributes[-1].value))
    if fnmatchcase(rest, f"*{key}\0*"):
        raise RefusedError(
            f"cannot reach {quoted(key)}: it follows an attribute whose form bcpy does not know"
        )


def _fact(attribute: Attribute) -> object:
    """What an attribute is about. A set holds one attribute for each."""
    identity = attribute.name, attribute.code
    return _FACTS.get(identity, identity)


def _says(present: Attribute, wanted: Attribute) -> bool:
    if present.name != wanted.name:
        return _OTHER_SPELLING.get(present) == wanted
    return _lacks_type(wanted) or meaning(present) == meaning(wanted)


def _lacks_type(attribute: Attribute) -> bool:
    kind = attribute.kind
    return kind is not None and kind.form == Form.TYPE and attribute.value is None


def _spelt(attribute: Attribute, slot: int, producer: float, pointee: str | None) -> Attribute:
    for old, new in _RENAMED:
        if attribute in (old, new):
            return new if producer >= first_release(new, slot) else old
    kind = attribute.kind
    if kind is None or kind.form != Form.TYPE:
        return attribute
    if producer < kind.form_since:
        implied = attribute.value is None or attribute.value == pointee
        return Attribute.of(kind.name) if implied else attribute
    if attribute.value is None and pointee is None:
        raise RefusedError(
            f"{kind.name} needs a type in LLVM {producer:g}: write {kind.name}(TYPE)"
        )
    return Attribute.of(kind.name, attribute.value or pointee)


def _require(attribute: Attribute, needed: float, reader: float) -> None:
    kind = attribute.kind
    if kind and kind.unreadable and needed > reader:
        raise RefusedError(f"no LLVM through {NEWEST_RELEASE} reads {kind.name} from bitcode")
    if needed > reader:
        raise RefusedError(
            f"LLVM {reader:g} cannot read {printable(str(attribute))}, which needs LLVM {needed:g};"
            f" pass --llvm {needed:g} if no older release must read the output"
        )


def _replaced(
    attributes: AttributeSet, is_old: Callable[[Attribute], bool], new: AttributeSet
) -> AttributeSet:
    """What stays keeps its stored order, and each new attribute goes where LLVM would put it."""
    result = [each for each in attributes if each in new or not is_old(each)]
    for attribute in new:
        if attribute not in result:
            key = sort_key(attribute)
            later = (index for index, each in enumerate(result) if sort_key(each) > key)
            result.insert(next(later, len(result)), attribute)
    return attributes if tuple(result) == attributes else tuple(result)


def _is_about_memory(attribute: Attribute) -> bool:
    name = attribute.name
    return (name == "memory" or name in OLD_WORDS) and attribute.code is not None


def memory_effects(function_attributes: AttributeSet) -> Effects:
    """What a function or call may access. An unknown encoding limits nothing."""
    effects = UNRESTRICTED
    for attribute in filter(_is_about_memory, function_attributes):
        if attribute.name in OLD_WORDS:
            effects = effects.within(effects_of_word(attribute.name))
        else:
            effects = effects.within(attribute.effects or UNRESTRICTED)
    return effects


def may_write_memory(function_attributes: AttributeSet) -> bool:
    return bool(memory_effects(function_attributes).access & WRITE)


def may_read_memory(function_attributes: AttributeSet) -> bool:
    return bool(memory_effects(function_attributes).access & READ)


def _with_memory(
    attributes: AttributeSet, attribute: Attribute, producer: float, reader: float
) -> AttributeSet:
    """`memory(...)` replaces all that was said of memory. An old word adds one limit to it."""
    if attribute.name in OLD_WORDS and producer < MEMORY_SINCE and not find(attributes, "memory"):
        _require(attribute, first_release(attribute, FUNCTION_SLOT), reader)
        return _replaced(attributes, lambda each: False, (attribute,))
    current = memory_effects(attributes)
    wanted = attribute.effects or _limited(current, attribute)
    if wanted == current and any(map(_is_about_memory, attributes)):
        return attributes
    words = words_for(wanted)
    if producer < MEMORY_SINCE and effects_of_words(words) == wanted:
        _require(attribute, max((BY_NAME[word].since for word in words), default=0), reader)
        return _replaced(attributes, _is_about_memory, tuple(map(Attribute.of, words)))
    if attribute.name not in OLD_WORDS:
        _require(attribute, wanted.since, reader)
    # A newer reader fills in the locations that an older encoding lacks, so use its own.
    release = producer if producer >= wanted.since else max(reader, wanted.since)
    return _replaced(attributes, _is_about_memory, (Attribute.memory(wanted, release),))


def _limited(current: Effects, word: Attribute) -> Effects:
    if word.name not in OLD_WORDS:
        raise RefusedError(f"{word} is in an encoding that bcpy does not know")
    limited = current.within(effects_of_word(word.name))
    if current.access and not limited.access and word.name != "readnone":
        raise RefusedError(
            f"{word} conflicts with memory({current}); add --remove memory to replace it"
        )
    return limited


def has(attributes: AttributeSet, pattern: Pattern, slot: int) -> bool:
    """Whether the set holds what the pattern names, in any release's spelling."""
    return removed(attributes, pattern, slot) is not attributes


def removed(attributes: AttributeSet, pattern: Pattern, slot: int) -> AttributeSet:
    """Removes what the pattern names in any spelling. Returns the same tuple if there is none."""
    if slot == FUNCTION_SLOT and pattern.kinds:
        if pattern.name == "memory":
            if pattern.value and pattern.value.effects != memory_effects(attributes):
                return attributes
            return _replaced(attributes, _is_about_memory, ())
        if pattern.name in OLD_WORDS:
            attributes = _without_memory_word(attributes, pattern.name)
    if pattern.strings:
        _refuse_if_hidden(attributes, pattern.name)
    kept = tuple(each for each in attributes if not _names(pattern, each))
    return attributes if len(kept) == len(attributes) else kept


def kind_codes(pattern: Pattern) -> set[int] | None:
    """`removed` changes only a set that has one of these kinds. `None` where that is not known."""
    if pattern.strings or pattern.name not in BY_NAME or pattern.name in {"memory", *OLD_WORDS}:
        return None
    others = {one.code for one, other in _OTHER_SPELLING.items() if other.name == pattern.name}
    codes = {code for code in others if code is not None}
    return {BY_NAME[pattern.name].code, *codes} if codes == others else None


def _names(pattern: Pattern, attribute: Attribute) -> bool:
    """A glob goes by the stored name alone."""
    other = _OTHER_SPELLING.get(attribute)
    if other is not None and other.name == pattern.name and pattern.matches(other):
        return True
    return pattern.matches(attribute)


def _without_memory_word(attributes: AttributeSet, word: str) -> AttributeSet:
    memory = find(attributes, "memory")
    if memory is None or memory.effects is None or word not in words_for(memory.effects):
        return attributes
    effects = without_word(memory.effects, word)
    new = () if effects == UNRESTRICTED else (_in_same_encoding(memory, effects),)
    return _replaced(attributes, memory.__eq__, new)


def _in_same_encoding(memory: Attribute, effects: Effects) -> Attribute:
    """Where the stored number fits two releases, it takes the newer, which both read rightly."""
    old = memory.effects or UNRESTRICTED
    releases = (r for r in ENCODINGS if Attribute.memory(old, r) == memory)
    return Attribute.memory(effects, max(releases))


def first_release(attribute: Attribute, slot: int) -> float:
    """The oldest release that reads the attribute as it is stored."""
    if attribute.is_string:
        return STRINGS_SINCE
    kind = attribute.kind
    if kind is None or kind.unreadable:
        return NEWEST_RELEASE + 1
    since = max(kind.since, dict(kind.added_slots).get(slot_class(slot), 0))
    if attribute.form == Form.ENUM:
        return since
    if attribute.form != kind.form and (attribute.form, kind.form) != (Form.TYPE_UNSET, Form.TYPE):
        return NEWEST_RELEASE + 1
    if kind.name == "memory":
        return _first_memory_release(attribute.effects)
    if kind.name == "range" and not any(attribute.value.bounds[0]):
        return _EMPTY_RANGE_SINCE
    return max(since, kind.form_since)


def _first_memory_release(effects: Effects | None) -> float:
    """A release skips the locations it does not know, which is safe if `other` covers them."""
    if effects is None:
        return NEWEST_RELEASE + 1
    if (effects.target_mem0 | effects.target_mem1) & ~effects.other:
        return TARGET_MEMORY_SINCE
    return effects._replace(target_mem0=effects.other, target_mem1=effects.other).since


def companions(attribute: Attribute) -> AttributeSet:
    """What must stand in the same slot."""
    kind = attribute.kind
    return tuple(map(Attribute.of, kind.companions)) if kind else ()


def is_abi(attribute: Attribute, slot_attributes: AttributeSet, slot: int | None = None) -> bool:
    """Whether a call and its callee must agree on it. Nothing in the function slot is."""
    kind = attribute.kind
    if kind is None or slot == FUNCTION_SLOT:
        return False
    if kind.name == "align":
        return bool(find(slot_attributes, "byval") or find(slot_attributes, "byref"))
    return kind.abi


def with_feature(attributes: AttributeSet, feature: str) -> AttributeSet:
    """Sets "+f" or "-f" in "target-features". It goes last, since a later entry overrides."""
    sign, name = _feature(feature)
    entries = _features(attributes)
    entry = (sign or "+") + name
    if {each for each in entries if each[1:] == name} == {entry}:
        return attributes
    return _with_features(attributes, [*(each for each in entries if each[1:] != name), entry])


def without_feature(attributes: AttributeSet, feature: str) -> AttributeSet:
    """Drops "+f" and "-f", or only the one named, and the attribute with its last entry."""
    sign, name = _feature(feature)
    entries = _features(attributes)
    unwanted = {sign + name} if sign else {name, "+" + name, "-" + name}
    kept = [each for each in entries if each not in unwanted]
    return attributes if kept == entries else _with_features(attributes, kept)


def _feature(feature: str) -> tuple[str, str]:
    feature = feature.strip()
    sign = feature[0] if feature.startswith(("+", "-")) else ""
    name = feature.removeprefix(sign)
    if name.split() != [name] or "," in name or not name.isprintable():
        raise UsageError(f"'{printable(feature)}' is not one feature; write it like +avx2")
    return sign, name


def _features(attributes: AttributeSet) -> list[str]:
    _refuse_if_hidden(attributes, FEATURES)
    stored = find_string(attributes, FEATURES)
    return [entry for entry in stored.value.split(",") if entry] if stored else []


def _with_features(attributes: AttributeSet, entries: list[str]) -> AttributeSet:
    new = (Attribute.string(FEATURES, ",".join(entries)),) if entries else ()
    return _replaced(attributes, lambda each: each.is_string and each.name == FEATURES, new)
