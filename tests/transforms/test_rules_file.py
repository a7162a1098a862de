import codecs

import pytest

import bcpy
from bcpy.transforms.rewrite import rewrite, unmatched_warning
from bcpy.transforms.rule import OPTIONS, Rule
from bcpy.transforms.rules_file import load_rules, parse_rules
from tests.support import llvm
from tests.transforms.editing import bitcode, edited, refusal, with_sets

TOML = """# For the device library.
version = 1

[[rule]]
function = ["k*", "main"]
except = "kept"
definitions = true
declarations = false
having = "optnone"
sites = "both"
remove = ["optnone", "noinline"]
rename = "lanes=simd-lanes"
add-feature = "+a"
remove-feature = ["b"]
keep-only = "*"
passes = "dce,drop-convergent"

[[rule]]
asm = 'bar\\.sync'
slot = 0
add = "noundef"
"""
TOML_RULES = [
    Rule(
        functions=["k*", "main"],
        excluding="kept",
        definitions=True,
        having="optnone",
        sites="both",
        remove=["optnone", "noinline"],
        rename="lanes=simd-lanes",
        add_features="+a",
        remove_features="b",
        keep_only="*",
        passes=["dce", "drop-convergent"],
    ),
    Rule(asm=r"bar\.sync", slot=0, add="noundef"),
]
CSV = "f,cold\ng,target-features=+a,+b\n"
CSV_RULES = [Rule(listed=[("f", "cold"), ("g", '"target-features"="+a,+b"')])]
MODULE = """
declare void @d()
define void @f() "a"="0" { ret void }
define void @"i*"() { ret void }
define void @ij() { ret void }
"""
AS_SAVED = [
    lambda text: text.encode(),
    lambda text: codecs.BOM_UTF8 + text.encode(),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: ("\n" + text.replace("\n", "  \n\n ")).encode(),
    lambda text: text.rstrip().encode(),
]


def test_the_sample_uses_every_key():
    assert all(f"\n{option} = " in TOML for option in OPTIONS.values())


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize(("text", "rules"), [(TOML, TOML_RULES), (CSV, CSV_RULES)])
def test_a_file_reads_the_same_however_it_was_saved(text, rules, saved, tmp_path):
    (tmp_path / "rules").write_bytes(saved(text))
    assert load_rules(tmp_path / "rules") == rules


@pytest.mark.parametrize(
    "text",
    [
        "function,attribute\n" + CSV,
        "Name;Attr\nf;cold\n;\ng;target-features=+a,+b",
        "sep=;\nf;cold;;\ng;target-features=+a,+b;;",
        "f\tcold\ng\ttarget-features=+a,+b",
        '"f","cold"\n"",""\n"g","target-features=+a,+b"',
        '# a comment\n f , cold ,\nh,\ng, "target-features"="+a,+b"',
    ],
)
def test_a_list_may_come_from_a_spreadsheet(text):
    assert parse_rules(text.encode()) == CSV_RULES


def test_passes_at_the_top_level_run_last():
    rules = parse_rules(b'version = 1\npasses = ["dce"]\n[[rule]]\nadd = "cold"')
    assert rules == [Rule(add="cold"), Rule(passes="dce")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOML.replace("slot", "slto"), "line 20, rule 2: unknown key slto; did you mean slot?"),
        (TOML.replace("add-feature", "add_features"), "did you mean add-feature?"),
        (TOML.replace("[[rule]]", "[[rules]]"), "line 4: unknown key rules; did you mean rule?"),
        (TOML.replace("noundef", "nounde"), "line 18, rule 2: nounde is not an attribute kind"),
        (TOML.replace("= 1", "= 2\nnew = 1"), "version 2, and this bcpy reads 1"),
        (TOML.replace("version = 1", ""), "version = 1"),
        (TOML.replace("= true", '= "no"'), "definitions is true or false"),
        (TOML.replace('"kept"', "kept"), "not valid TOML: Invalid value (at line 6"),
        (TOML.replace('["k*", "main"]', "[]"), "line 5, rule 1: function is empty"),
        ('version = 1\nadd = "cold"', "line 2: add belongs under a line [[rule]]"),
        ('version = 1\n[rule]\nadd = "cold"', "line 2: begin each rule with the line [[rule]]"),
        ('version = 1\nrule = [{ad = "cold"}]', "rule 1: unknown key ad; did you mean add?"),
        ('version = 1\n[[rule]]\nfunction = "f"', "no edit and no pass"),
        ("version = 1", "holds no rule"),
        ("version = " + "[" * 5000, "not valid TOML"),
        ("", "lists no function"),
        ("f,cold\n\ng,colt", "line 3: colt is not an attribute kind; did you mean cold"),
        ("f,noundef", "line 1: noundef is not a function attribute"),
        ("f,use-sample-profile", "use-sample-profile="),
        ("f cold", "line 1: there is no ','"),
        ("f,cold\ng;cold", "line 2: there is no ','"),
        ("f,cold,noinline", "more than two columns"),
        ("attribute,function\ncold,f", "columns are swapped"),
        (",f,cold", "first column is empty"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(bcpy.UsageError, match=r"^my rules: ") as caught:
        parse_rules(text.encode(), "my rules")
    assert message in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [TOML, CSV])
def test_utf_16_is_named(text, encoding):
    with pytest.raises(bcpy.UsageError, match="UTF-16"):
        parse_rules(text.encode(encoding))


def test_a_missing_file_is_wrong_usage(tmp_path):
    with pytest.raises(bcpy.UsageError, match=r"absent\.toml: No such file"):
        load_rules(tmp_path / "absent.toml")


@pytest.mark.parametrize("release", [19, 22])
def test_a_list_does_what_it_does_in_opt(release, tmp_path):
    rows = ["d,cold", "absent,cold", "f,noinline", "f,a=1", "f,a=2,3", "f,b=c=d", "f,", "i*,cold"]
    rows += ["ij,alignstack=16", r"ij,path=a\41", "ij,text=a, b;c"]
    path = tmp_path / "list.csv"
    path.write_text("\n".join(rows))
    flags = ("-S", "-passes=forceattrs", f"-forceattrs-csv-path={path}")
    theirs = llvm.output_of(llvm.run("opt", release, *flags, input=MODULE)).decode()
    assert edited(MODULE, *load_rules(path), release=release) == with_sets(theirs)


def test_listed_functions_that_are_absent_are_a_warning_unless_all_are():
    rules = parse_rules(b"f,cold\nabsent,cold")
    report = rewrite(bcpy.load(bitcode(MODULE)), rules)
    assert [each.message for each in report.warnings] == ["listed but not found: absent"]
    assert unmatched_warning(rules, [report]) == "listed but not found: absent"
    assert "no function in the list exists" in refusal(MODULE, *parse_rules(b"absent,cold"))
