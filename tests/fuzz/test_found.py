"""One input of each kind that once ended in a traceback."""

import zlib
from array import array

import pytest

import layoutinspect as li
from layoutinspect.simulation.trace import MAGIC
from tests.fuzz.traces import HEADER, trace
from tests.support.cli import failure
from tests.support.hprofwriter import Hprof
from tests.support.values import FINAL, PREVIEW, STRICT, preview_class


def test_a_field_with_the_name_of_the_null_marker(tmp_path):
    (tmp_path / "A.class").write_bytes(preview_class("A", [("<null marker>", "I", STRICT | FINAL)]))
    [result] = li.show("A[3]", PREVIEW, classpath=tmp_path)
    assert result.classes[0].layout.elements.element_size == 8


@pytest.mark.parametrize(
    ("lineage", "cause"),
    [
        ([["A", None, 0, [["x", "int"]]]], "one of its fields has no valid type"),
        ([["A", None]] * 1002, "it has more than 1,000 superclasses"),
        ([["A", None, 0, [["x", "I"]] * 41]] * 1000, "the classes have more than 20,000,000 fields"),
    ],
)
def test_a_traced_class_that_cannot_be(tmp_path, lineage, cause):
    header = HEADER | {"events": 1, "classes": [{"lineage": [[shape, False] for shape in lineage]}]}
    (tmp_path / "a.trace").write_bytes(trace(header, [(1, 0, 0)]))
    assert f"a.trace: at class 0: {cause}" in failure("simulate", "--replay", tmp_path / "a.trace")


@pytest.mark.parametrize("header", [b'{"other":' + b"[" * 100_000, b'{"source":"\xff"}'], ids=["deep", "no text"])
def test_a_header_that_cannot_be_decoded(tmp_path, header):
    block = zlib.compress(header)
    (tmp_path / "a.trace").write_bytes(MAGIC + array("I", [len(block), zlib.crc32(block)]).tobytes() + block)
    assert "the header is damaged" in failure("simulate", "--replay", tmp_path / "a.trace")


def holding(tmp_path, name, *fields):
    """A dump with one live instance, whose references lead to an `int[]` and whose numbers are of no object."""
    pytest.importorskip("numba", reason="needs the extra [heapdump]")
    heap = Hprof()
    values = [{"L": heap.array("I", [1 << 30] * 4), "F": float("nan")}.get(each[0], 1 << 30) for each in fields]
    heap.define("a/App", statics=[("L one", heap.instance(heap.define(name, *fields, boot=True), *values))])
    return heap.save(tmp_path / "a.hprof")


@pytest.mark.parametrize(
    "declared",
    [
        ("java/util/ArrayDeque", "I elements", "I head", "I tail"),
        ("java/util/ArrayDeque", "L elements", "I head", "F tail"),
        ("java/util/Vector", "L elementData", "F elementCount"),
        ("java/util/concurrent/CopyOnWriteArrayList", "J array"),
        ("java/util/concurrent/ConcurrentHashMap", "L table", "J baseCount", "L counterCells"),
    ],
)
def test_a_collection_with_fields_of_other_types_is_passed_over(tmp_path, declared):
    [result] = li.dump_advice(holding(tmp_path, *declared))
    assert any(note.startswith("A collection is passed over") for note in result.notes)


@pytest.mark.parametrize(
    "declared",
    [
        ("java/lang/String", "I value"),
        ("java/util/HashMap$Node", "J key", "I hash"),
        ("java/util/IdentityHashMap", "I table"),
        ("java/util/IdentityHashMap", "L table"),
    ],
)
def test_basic_classes_with_fields_of_other_types_get_no_advice(tmp_path, declared):
    assert "not those of any known release" in failure("heapdump", "advise", holding(tmp_path, *declared))
