import pickle

import pytest

from bcpy import UsageError
from bcpy.transforms.rule import Rule


def own_pass(module, log):
    pass


def test_one_string_stands_for_a_list():
    assert Rule(functions="f", add="cold") == Rule(functions=["f"], add=("cold",))
    assert Rule(slot="2", add="noundef") == Rule(slot=2, add="noundef")
    assert Rule(add="cold") != Rule(add="hot")


def test_passes_are_names_with_commas_or_callables():
    rule = Rule(passes=["dce, strip-tokens", own_pass])
    assert rule.passes == ("dce", "strip-tokens", own_pass)
    assert Rule(passes=own_pass).passes == (own_pass,)


def test_a_rule_survives_pickling_and_cannot_be_changed():
    rule = Rule(asm="bar", slot=0, remove="noundef", passes=own_pass)
    copy = pickle.loads(pickle.dumps(rule))
    assert (copy, hash(copy), copy.edits.remove) == (rule, hash(rule), rule.edits.remove)
    with pytest.raises(AttributeError):
        copy.slot = 1


def test_repr_shows_only_what_was_given():
    assert repr(Rule(slot=0, add="noundef")) == "Rule(slot=0, add=('noundef',))"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"add": "noinlin"}, "did you mean noinline"),
        ({"remove": "noinlin"}, "did you mean noinline"),
        ({"having": "noinlin"}, "did you mean noinline"),
        ({"keep_only": "noinlin"}, "did you mean noinline"),
        ({"add": "nonnull"}, "--slot params or --slot return"),
        ({"add": "cold", "slot": 0}, "--slot function"),
        ({"add": "byval", "slot": "return"}, "--slot params"),
        ({"add": 3}, "takes text"),
        ({"functions": b"f"}, "takes text"),
        ({"definitions": "no"}, "true or false"),
        ({"slot": -1}, "--slot takes"),
        ({"slot": True}, "--slot takes"),
        ({"slot": "args"}, "--slot takes"),
        ({"sites": "call"}, "--sites takes"),
        ({"asm": "("}, "no regular expression"),
        ({"asm": "a", "sites": "functions"}, "--asm selects calls"),
        ({"rename": "a"}, "OLD=NEW"),
        ({"rename": "old-key="}, "lacks the new key"),
        ({"rename": "cold=hot"}, "attribute kind"),
        ({"rename": "key-*=x"}, "pattern"),
        ({"rename": ["key=a", "key=b"]}, "two new names"),
        ({"add_features": "+a +b"}, "not one feature"),
        ({"remove_features": "a", "slot": 0}, "function slot"),
        ({"passes": "dec"}, "dce"),
        ({"passes": "dce", "functions": "f"}, "whole module"),
        ({"listed": [("f", "noundef")]}, "not a function attribute"),
    ],
)
def test_wrong_usage_is_refused_on_construction(keywords, message):
    with pytest.raises(UsageError, match=message):
        Rule(**keywords)
