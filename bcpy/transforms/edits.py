"""What a rule's edits do to the attributes of one slot."""

from __future__ import annotations

from collections.abc import Sequence

from bcpy.attributes import spelling
from bcpy.attributes.site import shell_word
from bcpy.attributes.syntax import Pattern, parse_attribute, parse_pattern
from bcpy.attributes.value import FUNCTION_SLOT, Attribute, AttributeSet, find_string, sort_key
from bcpy.errors import RefusedError, UsageError
from bcpy.text import printable, quoted
from bcpy_schemas.attribute_kinds import NEWEST_RELEASE


class Edits:
    """Parsed edits. The reductions apply first, and the additions to what they leave."""

    __slots__ = ("add", "add_features", "keep_only", "remove", "remove_features", "renames")

    def __init__(
        self,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        rename: Sequence[str] = (),
        add_features: Sequence[str] = (),
        remove_features: Sequence[str] = (),
        keep_only: Sequence[str] = (),
    ) -> None:
        self.add = tuple(map(parse_attribute, add))
        self.remove = tuple(map(parse_pattern, remove))
        self.keep_only = tuple(map(parse_pattern, keep_only))
        self.renames = _parse_renames(rename)
        self.add_features = _parse_features(add_features)
        self.remove_features = _parse_features(remove_features)

    @property
    def has_reductions(self) -> bool:
        return bool(self.remove or self.keep_only or self.renames or self.remove_features)

    @property
    def has_additions(self) -> bool:
        return bool(self.add or self.add_features)

    def reduced_kinds(self) -> set[int] | None:
        """The codes of the only kinds that `reduced` acts on, or `None` if there may be others."""
        codes = [spelling.kind_codes(pattern) for pattern in self.remove]
        if None in codes or self.keep_only or self.renames or self.remove_features:
            return None
        return set().union(*filter(None, codes))

    def reduced(self, attributes: AttributeSet, slot: int, has_tokens: bool) -> AttributeSet:
        """`has_tokens` says that convergence tokens rely on the owner's `convergent`."""
        for pattern in self.remove:
            attributes = spelling.removed(attributes, pattern, slot)
        if self.keep_only:
            attributes = self._kept(attributes, slot, has_tokens)
        if slot == FUNCTION_SLOT:
            for feature in self.remove_features:
                attributes = spelling.without_feature(attributes, feature)
        return self._renamed(attributes, slot) if self.renames else attributes

    def _kept(self, attributes: AttributeSet, slot: int, has_tokens: bool) -> AttributeSet:
        unwanted = set(attributes)
        for pattern in self.keep_only:
            unwanted.intersection_update(spelling.removed(attributes, pattern, slot))
        kept = {
            each
            for each in attributes
            if each not in unwanted
            or _is_needed(each, attributes, slot, has_tokens)
            or any(pattern.matches(self._with_new_key(each)) for pattern in self.keep_only)
        }
        kept.update(_companions(tuple(kept), attributes, slot))
        return tuple([each for each in attributes if each in kept])

    def _with_new_key(self, attribute: Attribute) -> Attribute:
        if attribute.is_string and attribute.name in self.renames:
            return attribute._replace(name=self.renames[attribute.name])
        return attribute

    def _renamed(self, attributes: AttributeSet, slot: int) -> AttributeSet:
        """All keys change at once, so two can swap."""
        # `has` refuses a key that lies out of reach, behind an unknown form.
        keys = [*self.renames, *self.renames.values()]
        present = {key for key in keys if spelling.has(attributes, Pattern(key, False, True), slot)}
        if present.isdisjoint(self.renames):
            return attributes
        result = tuple(dict.fromkeys(map(self._with_new_key, attributes)))
        for old, new in self.renames.items():
            clashing = [each for each in result if each.is_string and each.name == new]
            if len(clashing) > 1 and find_string(attributes, old):
                loser = new if new in present and new not in self.renames else old
                raise RefusedError(
                    f"renaming {quoted(old)} would leave both {clashing[0]} and {clashing[1]};"
                    f" add --remove {shell_word(quoted(loser))}"
                )
        return tuple(sorted(result, key=sort_key))


def _is_needed(attribute: Attribute, beside: AttributeSet, slot: int, has_tokens: bool) -> bool:
    from bcpy.attributes.validity import BODY_DEPENDENT

    if attribute.is_string:
        return False
    if attribute.kind is None:
        return slot != FUNCTION_SLOT  # the ABI may depend on a kind that is newer than bcpy
    if attribute.name == "convergent":
        return has_tokens
    return attribute.name in BODY_DEPENDENT or spelling.is_abi(attribute, beside, slot)


def _companions(kept: AttributeSet, attributes: AttributeSet, slot: int) -> list[Attribute]:
    """Those of a set without which the kept ones break a rule, as `optnone` without `noinline`."""
    from bcpy.attributes.set_rules import set_faults

    def fault_count(chosen: AttributeSet) -> int:
        return len(set_faults(chosen, slot, False, NEWEST_RELEASE))

    if not (count := fault_count(kept)):
        return []
    return [each for each in attributes if each not in kept and fault_count((*kept, each)) < count]


def _parse_features(texts: Sequence[str]) -> tuple[str, ...]:
    features = tuple([each for text in texts for each in text.split(",")])
    for feature in features:
        spelling.with_feature((), feature)  # refuses a malformed one
    return features


def _parse_renames(texts: Sequence[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for text in texts:
        old, new = _parse_rename(text)
        if renames.setdefault(old, new) != new:
            raise UsageError(f"--rename gives {quoted(old)} two new names")
    return renames


def _parse_rename(text: str) -> tuple[str, str]:
    """`OLD=NEW` reads as a string attribute does, quotes and escapes included."""
    if "=" not in text:
        raise UsageError(f"cannot read '{printable(text)}'; write it like --rename OLD=NEW")
    key = text.partition("=")[0]
    if '"' not in key and not parse_pattern(key).strings:
        raise UsageError(f"--rename takes a string key, and {key.strip()} is an attribute kind")
    if '"' not in key and parse_pattern(key).kinds:
        raise UsageError(f"--rename takes one string key, and {printable(key)} is a pattern")
    pair = parse_attribute(text)
    if not pair.value:
        raise UsageError(f"--rename {printable(text)} lacks the new key")
    return pair.name, pair.value
