from collections import Counter

import pytest
from hypothesis import given, settings, strategies as st

import layoutinspect as li
from tests.support.cli import cli, cli_json
from tests.support.hprofwriter import Hprof

pytest.importorskip("numba", reason="needs the extra [heapdump]")


@pytest.fixture(params=[4, 8])
def dump(tmp_path, request):
    heap = Hprof(request.param)
    shared = heap.array("B", b"hunter2")
    for array in (shared, shared, None):
        heap.string("hunter2", array)
    for text in ("€", "€", "\xac\x20"):  # the same bytes, under two coders
        heap.string(text)
    box, point = heap.define("java/lang/Integer", "I value", boot=True), heap.define("a/Point", "I x", "L next")
    for number in (4711, 4711, 4711, 5):
        heap.instance(box, number)
        heap.instance(point, number, shared)
        heap.instance(heap.object)
        heap.array("J", [number, 2])
    heap.instance(point, 5, 0)
    heap.array("B", b"hunter2")
    return heap.save(tmp_path / "app.hprof")


def test_each_kind(dump):
    [entry] = cli_json("heapdump", "duplicates", dump, "--vm", "17")
    assert [tuple(each.values()) for each in entry["classes"]] == [
        ("java.lang.String", "string", 2, 3, 2 * 24 + 24 + 24 + 24),
        ("long[]", "array", 1, 2, 64),
        ("a.Point", "instance", 1, 2, 48),
        ("java.lang.Integer", "box", 1, 2, 32),
    ]
    assert entry["saving"] == 264 == sum(group["saving"] for group in entry["groups"])


@pytest.mark.parametrize("format", ["text", "json", "markdown", "csv", "html"])
def test_contents_are_not_printed_unasked(dump, format):
    output = cli("heapdump", "duplicates", dump, "--format", format).output
    assert "java.lang.String" in output
    assert "hunter2" not in output
    assert "4711" not in output


def test_contents_when_asked(dump):
    [result] = li.dump_duplicates(dump, "17", values=True)
    assert [group.value for group in result.groups] == [
        '"hunter2"',
        "{4711, 2}",
        '"€"',
        "{x=4711, next=0x10005008}",
        "{value=4711}",
    ]
    assert "hunter2" in cli("heapdump", "duplicates", dump, "--values").stdout
    assert li.dump_duplicates(dump, "17", top=2, values=True)[0].groups == result.groups[:2]


@settings(max_examples=25)
@given(st.lists(st.builds(lambda zeros, tail: bytes(zeros) + tail, st.integers(0, 17), st.sampled_from([b"", b"\1"]))))
def test_only_equal_arrays_are_grouped(tmp_path_factory, arrays):
    heap = Hprof()
    for array in arrays:
        heap.array("B", array)
    [result] = li.dump_duplicates(heap.save(tmp_path_factory.mktemp("arrays") / "app.hprof"), top=100)
    expected = [(len(array), copies) for array, copies in Counter(arrays).items() if copies > 1]
    assert sorted((group.length, group.copies) for group in result.groups) == sorted(expected)
