from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import example, given
from hypothesis import strategies as st

from bcpy.containers.extraction import ExtractionPaths
from bcpy.containers.model import Stream
from bcpy.containers.span import Span


def assign(paths, relative, *stream_paths):
    return paths.assign(relative, [Stream(Span(b"", 0, 0, path)) for path in stream_paths])


def test_paths_are_named_for_the_input_and_the_member():
    paths = ExtractionPaths()
    assert assign(paths, "sub/k.bc", ()) == ["sub/k.bc"]
    assert assign(paths, "k.o", (".llvmbc",)) == ["k.o.bc"]
    assert assign(paths, "k.o", (".llvmbc",)) == ["k.o-2.bc"]
    members = [("a.bc",), ("A.bc",), ("b.o", ".llvmbc", "#1")]
    assert assign(paths, "x.a", *members) == [
        "x.a.modules/a.bc",
        "x.a.modules/A-2.bc",
        "x.a.modules/b.o.1.bc",
    ]


@given(st.lists(st.text("aA./\\:-2\0\n\udc80") | st.text(), min_size=1))
@example(["../../x", "/etc/x", "..", "", "C:\\x", "nul", "a", "a", "a-2", "x" * 5000])
def test_any_names_give_distinct_files_inside_the_folder(names):
    paths = assign(ExtractionPaths(), "x.a", *[(name,) for name in names])
    assert len({path.lower() for path in paths}) == len(names)
    for path in paths:
        folder, name = PurePosixPath(path).parts
        assert PureWindowsPath(path).parts == (folder, name) == ("x.a.modules", name)
        assert name.isprintable()
        assert name[0] not in ".-"
        assert len(name.encode()) < 255
