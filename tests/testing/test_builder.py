import re
import subprocess
import sys

import pytest

import bcpy
from bcpy.ir.values import Instruction
from bcpy.testing import ModuleBuilder
from bcpy.testing.operations import CASTS, FLOAT_PREDICATES, INTEGER_PREDICATES
from bcpy_schemas import instructions
from tests.support import cli, llvm

RELEASES = tuple(range(14, 23))


def text_of(module):
    data = module.to_bytes()
    llvm.verify(data, module.llvm)
    return llvm.disassemble(data, module.llvm)


def through_opt(text, release):
    """LLVM 15 would keep the text's typed pointers, which it no longer writes by default."""
    flags = ["-opaque-pointers"] * (release == 15)
    return llvm.output_of(llvm.run("opt", release, *flags, "-o", "-", input=text))


def one_block(type="void ()", release=22, **options):
    module = ModuleBuilder(release, **options)
    function = module.function("f", type)
    return module, function.block(), function.arguments


@pytest.mark.parametrize("release", RELEASES)
def test_a_loop_with_memory_and_calls_reads_as_its_text_does(release):
    module = ModuleBuilder(release)
    pair = module.struct("pair", "{ i32, [2 x float] }")
    table = module.variable("table", pair, [7, [0.5, -2]], linkage="internal", align=16)
    log = module.function(
        "log", "void (i8, ...)", params=["signext"], calling_convention="spir_func"
    )
    function = module.function("f", "i32 (i32)", return_attributes="noundef")
    entry, loop, done = map(function.block, ("entry", "loop", "done"))
    slot = entry.alloca("i32", align=4)
    entry.switch(function.arguments[0], loop, {-1: done})
    i = loop.phi("i32", {entry: 0})
    cell = loop.getelementptr(pair, table, 0, 1, i, inbounds=True)
    loop.call(log, -3, loop.load("float", cell, align=4, volatile=True), attributes="cold")
    following = loop.binary("add", i, 1)
    loop.store(following, slot, align=4)
    loop.add_incoming(i, loop, following)
    loop.branch(loop.compare("ult", following, 2), loop, done)
    done.ret(done.select(True, 1, function.arguments[0]))

    expected = """
        %pair = type { i32, [2 x float] }
        @table = internal global %pair { i32 7, [2 x float] [float 0.5, float -2.0] }, align 16
        declare spir_func void @log(i8 signext, ...)
        define noundef i32 @f(i32 %0) {
        entry:
          %1 = alloca i32, align 4
          switch i32 %0, label %loop [ i32 -1, label %done ]
        loop:
          %2 = phi i32 [ 0, %entry ], [ %5, %loop ]
          %3 = getelementptr inbounds %pair, %pair* @table, i32 0, i32 1, i32 %2
          %4 = load volatile float, float* %3, align 4
          call spir_func void (i8, ...) @log(i8 signext -3, float %4) cold
          %5 = add i32 %2, 1
          store i32 %5, i32* %1, align 4
          %6 = icmp ult i32 %5, 2
          br i1 %6, label %loop, label %done
        done:
          %7 = select i1 true, i32 1, i32 %0
          ret i32 %7
        }"""
    assert text_of(module) == llvm.disassemble(through_opt(expected, release), release)


@pytest.mark.parametrize("release", RELEASES)
def test_the_encoding_is_that_of_the_release(release):
    def stored(data):
        module = bcpy.load(data).modules[0]
        function = module.functions["f"]
        attributes = function.attribute_list.slots()
        pointers = module.types.opaque_pointers
        return module.release, module.bundle_tags, module.data_layout, pointers, attributes

    triple = "amdgcn-amd-amdhsa"
    module = ModuleBuilder(release, triple=triple)
    module.function("f", "void (ptr)", attributes=["readonly", "uwtable"], params=["nocapture"])
    source = f'target triple = "{triple}"\ndeclare void @f(i8* nocapture) readonly uwtable'
    written = stored(module.to_bytes())
    theirs = stored(through_opt(source, release))
    if not theirs[2]:  # only newer releases fill in a target's layout
        theirs = (*theirs[:2], written[2], *theirs[3:])
    assert written == theirs


def test_every_predicate_is_the_one_named():
    module, block, (integer, number) = one_block("void (i32, float)")
    for predicate in INTEGER_PREDICATES:
        block.compare(predicate, integer, 1)
    for predicate in FLOAT_PREDICATES:
        block.compare(predicate, 1, number)
    block.ret()
    assert re.findall(r"cmp (\w+)", text_of(module)) == [*INTEGER_PREDICATES, *FLOAT_PREDICATES]


def test_a_cast_is_allowed_exactly_where_llvm_allows_it():
    types = ("i8", "i32", "float", "double", "ptr", "ptr addrspace(1)", "<2 x i16>", "<2 x float>")
    module, block, arguments = one_block(f"void ({', '.join(types)})")
    allowed = 0
    for cast in CASTS:
        for value in arguments:
            for target in types:
                try:
                    block.cast(cast, value, target)
                    allowed += 1
                except bcpy.UsageError:
                    continue
    block.ret()
    assert text_of(module).count(" to ") == allowed
    # Counted from the language reference, in the order of CASTS.
    assert allowed == sum((1, 1, 1, 1, 1, 5, 5, 5, 5, 4, 4, 2, 16))


@pytest.mark.parametrize(
    ("type", "literal", "printed"),
    [
        ("i8", 255, "i8 -1"),
        ("i1", True, "i1 true"),
        ("i64", -(2**63), "i64 -9223372036854775808"),
        ("i128", 2**63 - 1, "i128 9223372036854775807"),
        ("double", -0.0, "double -0.000000e+00"),
        ("half", 1, "half 0xH3C00"),
        ("[2 x i8]", b"a\xff", 'c"a\\FF"'),
        ("<2 x i32>", [1, "poison"], "<i32 1, i32 poison>"),
        ("{ ptr, i32 }", "null", "zeroinitializer"),
    ],
)
def test_a_literal_becomes_the_constant_of_its_type(type, literal, printed):
    module, block, _ = one_block(f"{type} ()")
    module.variable("g", type, literal)
    block.ret(literal)
    assert text_of(module).count(printed) == 2


def test_typed_pointers_get_the_casts_that_they_need():
    module, block, (pointer,) = one_block("void (ptr addrspace(1))", 14)
    module.variable("address", "ptr", block.function)
    block.store(1.5, pointer)
    block.ret()
    text = text_of(module)
    assert "bitcast i8 addrspace(1)* %0 to double addrspace(1)*" in text
    assert "@address = global i8* bitcast (" in text


def test_tokens_bundles_assembly_and_indirect_calls():
    module, block, (pointer,) = one_block("void (ptr)")
    block.function.attributes.add("convergent")
    token = block.entry_token()
    block.call(pointer, 1, type="void (i64)", token=token, bundles={"mine": [2]}, tail=True)
    assembly = block.call(module.inline_assembly("void (ptr)", "nop", "=*m"), pointer)
    assembly.site.params[0].attributes.add("elementtype(i8)")
    block.ret()
    text = text_of(module)
    assert 'tail call void %0(i64 1) [ "mine"(i32 2), "convergencectrl"(token %2) ]' in text
    assert 'asm sideeffect "nop", "=*m"(ptr elementtype(i8) %0)' in text


def test_any_other_instruction_can_be_appended_by_its_fields():
    module, block, (number,) = one_block("i32 (i32)")
    frozen = block.append(instructions.FREEZE, "i32", value=number)
    block.ret(frozen)
    assert isinstance(frozen, Instruction)
    assert "freeze i32 %0" in text_of(module)


def test_building_can_go_on_after_writing():
    module, block, _ = one_block()
    call = block.call(block.function)
    block.ret()
    first = module.to_bytes()
    assert module.to_bytes() == first
    call.site.attributes.add("cold")
    module.variable("later", "i32", 1)
    text = text_of(module)
    assert "call void @f() #0" in text and "@later = global i32 1" in text


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m, b, x: b.binary("fadd", x, 1), "fadd does not take i32"),
        (lambda m, b, x: b.binary("ad", x, 1), "did you mean"),
        (lambda m, b, x: b.binary("add", x, 1.5), "1.5 is not a constant of type i32"),
        (lambda m, b, x: b.binary("add", x, 2**32), "not a constant of type i32"),
        (lambda m, b, x: b.binary("add", x, m.constant("i8", 1)), "i8 is not i32"),
        (lambda m, b, x: b.load("i32", x), "i32 is no pointer type"),
        (lambda m, b, x: b.alloca(m.struct("hidden")), "%hidden has no size"),
        (lambda m, b, x: b.alloca("i32", align=3), "power of two"),
        (lambda m, b, x: b.getelementptr("{ i8 }", b.alloca("i8"), 0, 1), "no member of { i8 }"),
        (lambda m, b, x: b.call(b.function), "is given 0 arguments"),
        (lambda m, b, x: b.call(b.alloca("i8")), "needs the function's type"),
        (lambda m, b, x: b.switch(m.constant("i8", 0), b, {-1: b, 255: b}), "the same i8"),
        (lambda m, b, x: b.call(ModuleBuilder().function("g")), "belongs to another module"),
        (lambda m, b, x: b.ret(x), "returns void"),
        (lambda m, b, x: (b.ret(), b.ret()), "already ended"),
        (lambda m, b, x: m.function("f"), "@f is taken"),
        (lambda m, b, x: m.function("g", "i32"), "no function type"),
        (lambda m, b, x: m.function("g", "void (void)"), "not a valid type"),
        (lambda m, b, x: m.function("g", params=["noundef"]), "1 of 0 parameters"),
        (lambda m, b, x: m.variable("g", "i32", x), "not a constant"),
        (lambda m, b, x: ModuleBuilder(13), "14 to 22"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(mistake, message):
    module, block, (argument,) = one_block("void (i32)")
    with pytest.raises(bcpy.UsageError, match=re.escape(message)):
        mistake(module, block, argument)


def use_before_definition(module, block):
    left, right = block.function.block(), block.function.block()
    block.branch(True, left, right)
    value = left.alloca("i32")
    left.jump(right)
    right.store(1, value)
    return right


def phi_without_an_edge(module, block):
    other = block.function.block()
    block.branch(True, other, other)
    other.phi("i32", {block: 1})
    return other


def late_phi(module, block):
    other = block.function.block()
    block.jump(other)
    other.alloca("i8")
    other.phi("i32", {block: 1})
    return other


def branch_to_entry(module, block):
    other = block.function.block()
    block.branch(True, block, other)
    return other


def conflicting_attributes(module, block):
    module.function("g", attributes=["noinline", "alwaysinline"])
    return block


def internal_declaration(module, block):
    module.function("g", linkage="internal")
    return block


def stray_entry_token(module, block):
    block.entry_token()
    return block


def called_kernel(module, block):
    kernel = module.function("k", calling_convention="amdgpu_kernel")
    block.call(kernel)
    return block


def kernel_with_a_result(module, block):
    module.function("k", "i32 ()", calling_convention="spir_kernel")
    return block


def token_parameter(module, block):
    module.function("g", "void (token)")
    return block


def common_with_a_value(module, block):
    module.variable("g", "i32", 1, linkage="common")
    return block


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (use_before_definition, "does not dominate"),
        (phi_without_an_edge, "one value for each edge"),
        (late_phi, "not a phi"),
        (branch_to_entry, "target of a branch"),
        (conflicting_attributes, "@g: alwaysinline"),
        (internal_declaration, "internal linkage"),
        (stray_entry_token, "needs a convergent function"),
        (called_kernel, "calls a kernel"),
        (kernel_with_a_result, "must return void"),
        (token_parameter, "only an intrinsic"),
        (common_with_a_value, "common linkage"),
    ],
)
def test_invalid_ir_is_refused_unless_it_is_asked_for(fault, message):
    def build(**options):
        module, block, _ = one_block(**options)
        fault(module, block).ret()
        return module.to_bytes()

    with pytest.raises(bcpy.RefusedError, match=message):
        build()
    assert not llvm.accepts(build(validate=False), 22)


def test_what_is_too_new_is_refused_unless_it_is_asked_for():
    with pytest.raises(bcpy.RefusedError, match="needs LLVM 20"):
        ModuleBuilder(19).function("f", attributes="nodivergencesource")
    with pytest.raises(bcpy.RefusedError, match="need LLVM 17"):
        one_block(release=16)[1].anchor_token()
    module = ModuleBuilder(19, validate=False)
    module.function("f", attributes="nodivergencesource")
    assert b"Unknown attribute kind (100)" in llvm.run("opt", 19, input=module.to_bytes()).stderr


def test_what_bitcode_cannot_express_is_always_refused():
    module, block, _ = one_block(validate=False)
    with pytest.raises(bcpy.RefusedError, match="no terminator"):
        module.to_bytes()
    other = module.function("g").block()
    other.ret()
    block.jump(other)
    with pytest.raises(bcpy.RefusedError, match="another function"):
        module.to_bytes()


def test_the_builder_needs_neither_hypothesis_nor_bitstring():
    script = """
import sys
sys.modules["hypothesis"] = sys.modules["bitstring"] = None
from bcpy.testing import generate_module
print(generate_module(0)[:2])
import bcpy.testing.strategies
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=cli.ENVIRONMENT)
    assert done.stdout == b"b'BC'\n"
    assert b"[testing] extra" in done.stderr.splitlines()[-1]
