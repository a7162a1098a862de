import random
import re
from collections import Counter

import pytest

import bcpy
from bcpy.analysis.check import check
from bcpy.analysis.cycles import Cycles
from bcpy.analysis.dominators import Dominators
from tests.analysis.checks.support import assert_agrees, module_of, rules
from tests.support import corpus, llvm
from tests.support.graphs import HUGE
from tests.support.passes import TOKEN_DECLARATIONS, spelt_out

DECLARATIONS = (
    TOKEN_DECLARATIONS
    + """
declare token @llvm.call.preallocated.setup(i32)
declare void @op(i32) convergent
declare void @plain(i32)
declare i32 @personality(...)
"""
)


def expand(text):
    """`;` ends a line, and `[%t]` is a bundle."""
    text = spelt_out(text)
    text = text.replace("OP", "call void @op(i32 0)").replace("PLAIN", "call void @plain(i32 0)")
    text = re.sub(r"\[(poison|undef|none)\]", r'["convergencectrl"(token \1)]', text)
    return DECLARATIONS + text.replace(";", "\n")


def function(body, attributes="convergent"):
    return expand(f"define void @f(i1 %c) {attributes} {{; {body}; ret void; }}")


LOOP = "br label %h; h: {}; br i1 %c, label %h, label %x; x:"
NEST = (
    "%t = ENTRY; br label %o; o: {}; br label %i; i: {}; br i1 %c, label %i, label %l;"
    "l: br i1 %c, label %o, label %x; x:"
)
PROGRAMS = [
    ("", "%t = ENTRY; OP [%t]"),
    ("", "PLAIN; %t = ENTRY; %a = ANCHOR; OP [%a]; OP [%t]"),
    ("", "%t = ENTRY;" + LOOP.format("%l = LOOP [%t]; OP [%l]") + "OP [%l]; OP [%t]"),
    ("", NEST.format("%a = LOOP [%t]", "%b = LOOP [%a]; OP [%b]")),
    ("", LOOP.format("%a = ANCHOR; OP [%a]")),
    ("", "%t = ENTRY; br label %n; n: %l = LOOP [%t]"),
    ("", "%t = ENTRY; ret void; dead: OP [%a]; %a = ANCHOR; OP [%t]; OP [%a]"),
    ("token-entry", "br label %n; n: %t = ENTRY"),
    ("token-order", "%a = ANCHOR; %t = ENTRY"),
    ("token-order", "%t = ENTRY; %l = LOOP [%t]"),
    ("token-operand", "%t = ENTRY; %a = ANCHOR [%t]"),
    ("token-operand", "%l = LOOP"),
    ("token-mixing", "%t = ENTRY; OP"),
    ("token-mixing", "%t = ENTRY; PLAIN convergent"),
    ("token-mixing", "OP; ret void; dead: %a = ANCHOR"),
    ("token-source", "OP [poison]"),
    ("token-source", "OP [undef]"),
    ("token-source", "OP [none]"),
    ("token-source", "%s = call token @llvm.call.preallocated.setup(i32 0); OP [%s]"),
    ("token-source", 'OP ["convergencectrl"(i1 %c)]'),
    ("token-bundle", 'OP ["convergencectrl"()]'),
    ("token-bundle", '%t = ENTRY; OP ["convergencectrl"(token %t, token %t)]'),
    ("token-bundle", '%t = ENTRY; OP ["convergencectrl"(token %t), "convergencectrl"(token %t)]'),
    ("token-dominance", "OP [%a]; %a = ANCHOR"),
    ("token-dominance", "br i1 %c, label %p, label %q; p: %a = ANCHOR; br label %q; q: OP [%a]"),
    ("token-nesting", "%a = ANCHOR; %b = ANCHOR; OP [%a]; OP [%b]"),
    (
        "token-nesting",
        "%a = ANCHOR; %b = ANCHOR; br i1 %c, label %p, label %q; p: OP [%a]; br label %q;"
        "q: OP [%b]",
    ),
    ("token-cycle", "%t = ENTRY;" + LOOP.format("OP [%t]")),
    ("token-heart", "%t = ENTRY;" + LOOP.format("br label %b; b: %l = LOOP [%t]")),
    ("token-heart", NEST.format("PLAIN", "%b = LOOP [%t]")),
    ("token-heart token-order", "%t = ENTRY;" + LOOP.format("%k = LOOP [%t]; %l = LOOP [%t]")),
    (
        "token-heart",
        "%t = ENTRY; br i1 %c, label %p, label %q; p: br label %q;"
        "q: %l = LOOP [%t]; br i1 %c, label %p, label %x; x:",
    ),
]


@pytest.mark.parametrize("release", [18, 19, 22])
@pytest.mark.parametrize(("expected", "body"), PROGRAMS)
def test_each_rule_agrees_with_the_verifier(expected, body, release):
    assert_agrees(function(body), release, expected)


@pytest.mark.parametrize("release", [17, 18])
@pytest.mark.parametrize(
    "body", ["PLAIN; %t = ENTRY", "%t = ENTRY;" + LOOP.format("%n = add i8 1, 1; %l = LOOP [%t]")]
)
def test_only_llvm_17_wants_a_token_first_in_its_block(body, release):
    assert_agrees(function(body), release, "token-order" * (release == 17))


@pytest.mark.parametrize("release", [17, 18, 19, 22])
def test_an_entry_token_needs_a_convergent_function(release):
    assert_agrees(function("%t = ENTRY", ""), release, "token-entry")


def test_an_invoke_makes_no_token():
    body = (
        "%a = invoke token @llvm.experimental.convergence.anchor() to label %x unwind label %p;"
        "p: landingpad i32 cleanup; br label %x; x:"
    )
    assert_agrees(function(body, "personality ptr @personality"), 22, "token-source")


@pytest.mark.parametrize("release", range(16, 23))
def test_a_token_on_a_plain_call_is_invalid_from_17_to_20(release):
    expected = "token-not-convergent" if 17 <= release <= 20 else ""
    assert_agrees(function("%t = ENTRY; PLAIN [%t]"), release, expected)


@pytest.mark.parametrize("release", range(17, 23))
def test_dead_code_is_an_entry_to_a_cycle_before_20(release):
    body = "%t = ENTRY;" + LOOP.format("%l = LOOP [%t]; br label %b; dead: br label %b; b: PLAIN")
    assert_agrees(function(body), release, "token-heart" if release < 20 else "")


def test_the_release_asked_for_decides_the_rules():
    module = module_of(function("%t = ENTRY; PLAIN [%t]"), 22)
    (finding,) = (each for each in check(module, 20) if each.category == "invalid")
    assert (finding.rule, finding.function, finding.instruction) == ("token-not-convergent", "f", 1)


def test_clangs_own_tokens_pass():
    assert check(bcpy.load(corpus.case("wave.hlsl")).modules[0]) == []


class RandomProgram:
    """Mostly follows the rules, so that many are valid and most others have one fault."""

    def __init__(self, number):
        self.number = number
        self.random = generator = random.Random(number)
        size = generator.randint(2, 9)
        self.graph = [
            [self._successor(block, size) for _ in range(generator.choice((1, 1, 2, 2, 3)))]
            for block in range(size - 1)
        ] + [[]]
        self.dominators, self.cycles = Dominators(self.graph), Cycles(self.graph)
        self.made = []
        self.lines = {block: [] for block in range(size)}
        for block in dict.fromkeys([*self.dominators.preorder, *range(size)]):
            self._fill(block)

    def _successor(self, block, size):
        return block + 1 if self.random.random() < 0.6 else self.random.randrange(1, size)

    def _chance(self, probability):
        return self.random.random() < probability

    def _fill(self, block):
        cycle = self.cycles.innermost(block)
        if block == 0 or self._chance(0.005):
            self._make(block, self.random.choice(("ENTRY", "ANCHOR")))
        elif self._chance(0.8 if cycle and cycle.header == block else 0.04):
            self._make(block, f"LOOP {self._bundle(block)}")
        for _ in range(self.random.randrange(3)):
            if self._chance(0.3):
                self._make(block, "ANCHOR" if self._chance(0.98) else "LOOP")
            else:
                callee = "op" if self._chance(0.97) else "plain"
                self.lines[block].append(
                    f"call void @{callee}(i32 {self.number}) {self._bundle(block)}"
                )

    def _make(self, block, call):
        self.made.append((block, f"%t{self.number}_{len(self.made)}"))
        self.lines[block].append(f"{self.made[-1][1]} = {call}")

    def _bundle(self, block):
        if self._chance(0.01):
            return self.random.choice(("", "[poison]", "[none]"))
        if self._chance(0.02):
            return f"[{self.random.choice(self.made)[1]}]"
        tokens = [name for home, name in self.made if self.dominators.dominates(home, block)]
        return f"[{tokens[-1] if self._chance(0.8) else self.random.choice(tokens)}]"

    def __str__(self):
        text = f"define void @f{self.number}(i32 %x) {'convergent' * self._chance(0.98)} {{"
        for block, targets in enumerate(self.graph):
            cases = " ".join(f"i32 {i}, label %b{to}" for i, to in enumerate(targets[1:]))
            end = f"switch i32 %x, label %b{targets[0]} [ {cases} ]" if targets else "ret void"
            text += f";b{block}: {';'.join(self.lines[block])}; {end}"
        return text + ";};"


@pytest.mark.parametrize("release", range(18, 23))
def test_random_programs_agree_with_the_verifier(release, count=600):
    text = expand("".join(str(RandomProgram(number)) for number in range(count)))
    data = llvm.assemble(text, release, verify=False)
    errors = llvm.run("opt", release, "-passes=verify", "-disable-output", input=data).stderr
    rejected = {f"f{int(n)}" for n in re.findall(rb"(?:%t|\(i32 )(\d+)", errors)}
    broken = {}
    for finding in check(bcpy.load(data).modules[0]):
        if finding.category == "invalid":
            broken.setdefault(finding.function, set()).add(finding.rule)
    assert set(broken) == rejected
    assert count / 4 < len(rejected) < count * 3 / 4
    alone = Counter(min(found) for found in broken.values() if len(found) == 1)
    for rule in ("entry", "operand", "source", "mixing", "dominance", "nesting", "cycle", "heart"):
        assert alone[f"token-{rule}"] >= 1


def test_a_function_of_very_many_blocks_and_live_tokens_is_checked():
    blocks = "".join(
        f"b{i}: {f'%a{i} = ANCHOR' * (i % 10 < 2)}; br i1 %c, label %b{i + 1}, label %x;"
        for i in range(HUGE)
    )
    body = (
        f"%t = ENTRY; br label %b0; {blocks} b{HUGE}: OP [%a0]; OP [%a1]; br label %x; x: OP [%t]"
    )
    findings = check(module_of(function(body)))
    assert rules(findings) == {"token-nesting"}
    assert [each.instruction for each in findings] == [HUGE + HUGE // 5 + 3]
