import pytest

from tests.support.passes import TOKEN_DECLARATIONS
from tests.transforms.editing import edited, expected, refusal


def declared(attributes):
    return f"declare void @f() {attributes}"


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ('"key"="1"', {"add": "key=2"}, '"key"="2"'),
        ("", {"add": "optnone"}, "noinline optnone"),
        ("noinline", {"remove": "noinline", "add": "alwaysinline"}, "alwaysinline"),
        ('cold "x-a" "x-b"="1"', {"remove": "x-*", "add": '"x-c"'}, 'cold "x-c"'),
        ('cold "cold"', {"remove": "cold"}, '"cold"'),
        ('"key"="1"', {"remove": "key=2"}, '"key"="1"'),
        ('"a"="1" "b"="2"', {"rename": ["a=b", "b=a"]}, '"a"="2" "b"="1"'),
        ('"a"="1" "b"="1"', {"rename": "a=b"}, '"b"="1"'),
        ('"a"="1" "b"="2"', {"rename": "a=b", "remove": "b"}, '"b"="1"'),
        ('"a=b" "cold" cold', {"rename": ['"a=b"=c', '"cold"=d']}, 'cold "c" "d"'),
        ("", {"add_features": "+a,-b"}, '"target-features"="+a,-b"'),
        ('"target-features"="-a,+b"', {"add_features": "a"}, '"target-features"="+b,+a"'),
        ('"target-features"="+a,+ab"', {"remove_features": "a"}, '"target-features"="+ab"'),
        ('"target-features"="+a"', {"remove_features": "a"}, ""),
        ('cold hot "a" "b"', {"keep_only": ["cold", "b"]}, 'cold "b"'),
        ("cold optnone noinline", {"keep_only": "optnone"}, "noinline optnone"),
        ("cold memory(argmem: read)", {"keep_only": "readonly"}, "memory(argmem: read)"),
        ('"a"="1" "c"', {"keep_only": "b", "rename": "a=b"}, '"b"="1"'),
        ('"a"="1" "c"', {"keep_only": "a", "rename": "a=b"}, '"b"="1"'),
        ("convergent cold", {"keep_only": "hot", "add": "nounwind"}, "nounwind"),
        (
            'cold "sign-return-address"="all" "sign-return-address-key"="a_key"',
            {"keep_only": "*-key"},
            '"sign-return-address"="all" "sign-return-address-key"="a_key"',
        ),
    ],
)
def test_edits_apply_together_with_removals_first(before, edits, after):
    assert edited(declared(before), **edits) == expected(declared(after))


def test_renaming_onto_a_key_with_another_value_is_refused():
    message = refusal(declared('"a"="1" "b"="2"'), rename="a=b")
    assert message.startswith("@f: ")
    assert message.endswith("""--remove '"b"'""")


def test_keep_only_goes_by_meaning_in_an_older_file():
    text = edited(declared("cold argmemonly readonly"), release=14, keep_only="memory")
    assert text == expected(declared("argmemonly readonly"), 14)


def test_keep_only_keeps_what_the_abi_and_validity_need():
    source = """
    declare zeroext <noundef> i8 @f(ptr <noalias> byval(i32) align 8, ptr <align 4> swifterror)
    define void @g(ptr %p, ptr swifterror %e) <cold> {
      call zeroext i8 @f(ptr <nonnull> byval(i32) align 8 %p, ptr swifterror %e) <cold>
      call void asm "", "=*m"(ptr <noundef> elementtype(i32) %p) <nounwind>
      ret void
    }
    define void @h() naked <nounwind> { unreachable }
    """
    before = source.replace("<", "").replace(">", "")
    after = "".join(part.partition("<")[0] for part in source.split(">"))
    assert edited(before, keep_only="hot") == expected(after)


@pytest.mark.parametrize("release", [19, 22])
def test_keep_only_keeps_convergent_only_where_tokens_need_it(release):
    source = """
    declare void @wave() convergent
    declare void @other() OLD
    define void @shader() convergent {
      %t = ENTRY
      call void @wave() convergent [%t]
      ret void
    }
    define void @plain() OLD {
      call void @other() OLD
      ret void
    }"""
    source = TOKEN_DECLARATIONS + source
    text = edited(source.replace("OLD", "convergent"), release=release, keep_only="cold")
    assert text == expected(source.replace("OLD", ""), release)
