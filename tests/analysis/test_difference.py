import bcpy
from bcpy.analysis.difference import Difference, SlotChange, diff
from tests.cli.inputs import SAMPLE, assembled, with_opaque_body


def module(text=SAMPLE):
    return bcpy.load(assembled(text)).modules[0]


def caller(*calls):
    body = "\n".join(f"call void @{call}" for call in calls)
    return module(f"declare void @g()\ndeclare void @h()\ndefine void @f() {{ {body} ret void }}")


def test_the_order_of_functions_is_no_difference():
    a, b = "declare void @a() cold\n", "declare void @b() hot\n"
    assert diff(module(a + b), module(b + a)) == []


def test_a_function_on_one_side_is_a_difference():
    found = diff(module("declare void @a()"), module("declare void @b()"))
    assert [(each.name, each.only_in) for each in found] == [("a", "a"), ("b", "b")]


def test_equal_bodies_differ_when_their_lists_do():
    change = SlotChange("function", ("cold",), ("hot",))
    assert diff(caller("g() cold"), caller("g() hot")) == [
        Difference("call", "f", (change,), None, 0, "g")
    ]


def test_a_deleted_call_does_not_shift_the_others():
    [found] = diff(caller("g() cold", "h()", "g() hot"), caller("h()", "g() hot"))
    assert (found.only_in, found.instruction, found.callee) == ("a", 0, "g")


def test_an_edit_that_is_only_in_memory_shows():
    edited = module()
    edited.calls()[2].attributes.discard("cold")
    [found] = diff(module(), edited)
    assert (found.instruction, found.changes[0].removed) == (2, ("cold",))


def test_an_opaque_body_differs_only_if_its_calls_may():
    def opaque(text):
        return bcpy.load(with_opaque_body(assembled(text))).modules[0]

    assert diff(opaque(SAMPLE), opaque(SAMPLE)) == []
    assert diff(opaque(SAMPLE), opaque(SAMPLE.replace("cold", "hot"))) == [
        Difference("body", "main")
    ]
