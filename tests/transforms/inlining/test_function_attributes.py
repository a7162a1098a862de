import pytest

import bcpy
from tests.support import llvm
from tests.support.passes import checked, opt

PAIRS = [
    ("ssp", "sspstrong"),
    ("sspreq", "ssp"),
    ("", "sspreq"),
    ("mustprogress", ""),
    ("mustprogress", "mustprogress noimplicitfloat speculative_load_hardening"),
    ("", 'null_pointer_is_valid "no-jump-tables"="true" "probe-stack"="inline-asm"'),
    ('"probe-stack"="ours"', '"probe-stack"="theirs" "stack-probe-size"="512"'),
    ('"stack-probe-size"="4096"', '"stack-probe-size"="512"'),
    ('"stack-probe-size"="512"', '"stack-probe-size"="4096"'),
    ('"min-legal-vector-width"="128"', '"min-legal-vector-width"="512"'),
    ('"min-legal-vector-width"="128"', ""),
    ("", '"min-legal-vector-width"="128"'),
    ('"no-nans-fp-math"="true" "no-infs-fp-math"="true"', '"no-infs-fp-math"="true"'),
    ('"no-signed-zeros-fp-math"="true" "less-precise-fpmad"="true"', "cold nounwind"),
]


def attributes(data):
    callers = [f for f in bcpy.load(data).modules[0].function_list if f.name.startswith("caller")]
    return [set(caller.attributes) for caller in callers]


@pytest.mark.parametrize("release", [16, 22])
def test_attributes_merge_as_they_do_in_llvms_always_inliner(release):
    source = "".join(
        f"define void @callee{n}() alwaysinline {callee} {{ ret void }}\n"
        f"define void @caller{n}() {caller} {{\n call void @callee{n}()\n ret void\n}}\n"
        for n, (caller, callee) in enumerate(PAIRS)
    )
    data = llvm.assemble(source, release)
    expected = attributes(llvm.assemble(opt(data, "always-inline", release), release))
    assert attributes(checked(data, "inline", release).data) == expected != attributes(data)
