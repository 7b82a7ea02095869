"""`stats` and `estimates`, with no JVM."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings, strategies as st

import layoutinspect as li
from tests.support.cli import cli, cli_json, failure
from tests.support.hprofwriter import Hprof, small_heap
from tests.support.outside import SAMPLES

COMPACT = "25 -XX:+UseCompactObjectHeaders"

HISTOGRAM = """4242:
 num     #instances         #bytes  class name (module)
-------------------------------------------------------
   1:          1000          64000  [Ljava.lang.Object; (java.base@17.0.9)
   2:          1000          32000  java.util.HashMap$Node (java.base@17.0.9)
   3:           500          20000  [J (java.base@17.0.9)
   4:           100           3200  layout.Inheritance$Child
   5:            10            480  java.util.HashMap (java.base@17.0.9)
   6:             3             72  java.lang.String (java.base@17.0.9)
Total          2613         119752
"""


@pytest.fixture
def save(tmp_path):
    pytest.importorskip("numba", reason="needs the extra [heapdump]")
    return lambda heap: heap.save(tmp_path / "app.hprof")


def rows(stats):
    return {each.name: each for each in stats.classes}


def test_stats(save):
    [entry] = cli_json("heapdump", "stats", save(small_heap()), "--top", 1)
    assert entry["vm"] == "17"
    assert {"name": "a.Node", "count": 10, "bytes": 320, "padding": 30, "basis": "exact"} in entry["classes"]
    assert entry["total"] == sum(each["bytes"] for each in entry["classes"])
    assert "the defaults are assumed" in entry["notes"][-1]


def test_estimates(save):
    path = save(small_heap())
    document = json.loads(cli("heapdump", "estimates", path, "--vm", "all", "--format", "json").stdout)
    assert [entry["vm"] for entry in document["vms"]] == [each.vm.spec for each in li.show("int[0]", "all")]
    assert all(entry["change"] == entry["total"] - document["source"]["total"] for entry in document["vms"])
    estimates = li.dump_estimates(path, ["8", "-Xmx40g"])
    old, wide = estimates.vms
    assert (rows(old)["a.Node"].bytes, wide.vm.spec, rows(wide)["a.Node"].bytes) == (320, "17 -Xmx40g", 400)
    assert old.jdk.startswith("JDK 8u")
    assert [(each.weight.name, each.change) for each in estimates.changes(wide)][1:] == [
        ("a.Node", 80),
        ("a.Node[]", 40),
        ("java.lang.String", 8),
    ]


def test_the_source_can_be_stated(save):
    path = save(small_heap())
    assert rows(li.dump_estimates(path, "17", source_vm="17 -Xmx40g").source)["a.Node"].bytes == 400
    assert "needs its release" in failure("heapdump", "estimates", path, "--source-vm", "-Xmx40g")
    assert "one VM made the file" in failure("heapdump", "estimates", path, "--source-vm", "all")


@settings(max_examples=15)
@given(st.sampled_from("BCIJ"), st.lists(st.integers(0, 700), min_size=1, max_size=8))
def test_arrays_add_up_to_their_layouts(tmp_path_factory, code, lengths):
    pytest.importorskip("numba", reason="needs the extra [heapdump]")
    heap, element = Hprof(version=None), {"B": "byte", "C": "char", "I": "int", "J": "long"}[code]
    for length in lengths:
        heap.array(code, [0] * length)
    path = heap.save(tmp_path_factory.mktemp("arrays") / "app.hprof")
    for stats in li.dump_stats(path, ["8 -Xmx40g", COMPACT, "17 -XX:ObjectAlignmentInBytes=256"]):
        layouts = [li.layout_of(f"{element}[{length}]", stats.vm) for length in lengths]
        row = rows(stats)[element + "[]"]
        assert (row.bytes, row.padding) == (sum(each.size for each in layouts), sum(each.waste for each in layouts))


def test_what_a_dump_leaves_out_is_counted(save):
    heap = Hprof()
    heap.instance(heap.define("java/util/concurrent/atomic/Striped64$Cell", "J value", boot=True))
    heap.instance(heap.define("java/lang/invoke/ResolvedMethodName", boot=True))
    heap.define("a/Settings", statics=[("L o", 0), ("J l", 0), ("B b", 0), ("L <resolved_references>", 0)])
    for stats in li.dump_stats(save(heap), ["17", "8"]):
        assert rows(stats)["java.util.concurrent.atomic.Striped64$Cell"].bytes == 280
        assert rows(stats)["java.lang.invoke.ResolvedMethodName"].bytes == 24
    mirrors = rows(li.dump_stats(save(heap))[0])["java.lang.Class"]
    assert (mirrors.count, mirrors.bytes) == (6, 4 * 112 + 120 + 136)


def test_names(save):
    heap = Hprof()
    heap.instance(heap.define("a/Twin", "I x"))
    heap.instance(heap.define("a/Twin", "J x", "J y"))
    heap.instance(heap.define("a/B$$Lambda+0x00007f"))
    heap.references(heap.define("[[I"), [])
    found = rows(li.dump_stats(save(heap))[0])
    assert (found["a.Twin"].count, found["a.Twin"].bytes) == (2, 16 + 32)
    assert {"a.B$$Lambda/0x00007f", "int[][]"} < found.keys()


@pytest.mark.parametrize(
    ("version", "sizes", "vm"),
    [
        ("21.0.3", (16, 24, 24), "21"),
        ("21.0.3", (24, 24, 32), "21 -XX:-UseCompressedOops"),
        ("1.8.0_402", (24, 32, 32), "8 -XX:-UseCompressedOops"),
        ("25", (16, 24, 16), COMPACT),
    ],
)
def test_the_spacing_tells_the_flags(save, version, sizes, vm):
    heap = Hprof(version=version)
    classes = heap.define("a/A", "L a"), heap.define("a/B", "J a", "I b"), heap.define("a/C", "L a", "L b")
    for class_id, size in [*zip(classes, sizes, strict=True)] * 3:
        heap.instance(class_id, size=size)
    assert li.dump_stats(save(heap))[0].vm.spec == vm


def test_unsafe_tells_the_flags(save):
    heap = small_heap(version="25.0.1")
    constants = [("I ARRAY_OBJECT_INDEX_SCALE", 8), ("J ARRAY_BYTE_BASE_OFFSET", 12)]
    heap.define("jdk/internal/misc/Unsafe", statics=constants, boot=True)
    assert li.dump_stats(save(heap))[0].vm.spec == "25 -XX:-UseCompressedOops -XX:+UseCompactObjectHeaders"


def test_with_no_version(save):
    [stats] = li.dump_stats(save(small_heap(version=None, id_size=4)))
    assert stats.vm.spec == "25 -d32"
    assert "No java.version was found in the dump: this assumes JDK 25." in stats.notes
    assert stats.jdk == "JDK 25 classes from the heap dump; the update is unknown"


def test_a_plugin_vm(save):
    class FatHeader(li.HeaderFormat):
        name = "fat-header"

        def parts(self):
            return [li.HeaderPart("all", 0, 32)]

    class Fat(li.VMFamily):
        name = "fat"

        def machine(self, base, flags):
            return li.Machine(name="Fat", release=17, policies={"header": "fat-header", "placement": "fill-holes"})

    class Plugin:
        @li.hookimpl
        def layoutinspect_policies(self):
            return [FatHeader]

        @li.hookimpl
        def layoutinspect_vms(self):
            return [Fat]

    [stats] = li.dump_estimates(save(small_heap()), "fat", plugins=[Plugin()]).vms
    assert (rows(stats)["a.Node"].bytes, rows(stats)["int[]"].bytes) == (560, 48)


def test_names_stay_text(save):
    heap, name = Hprof(), "=<script>|\x1b[2J"
    heap.instance(heap.define(name, "L x"))
    path = save(heap)

    def shown(format):
        return cli("heapdump", "estimates", path, "--vm", "-Xmx40g", "--format", format).stdout

    assert "&lt;script&gt;" in shown("html")
    assert "=<script>" not in shown("html")
    assert "<svg" in shown("html")
    assert "\\<script\\>\\|" in shown("markdown")
    assert "\\x1b[2J" in shown("text")
    assert "'=<script>|\\x1b[2J" in [row["name"] for row in csv.DictReader(io.StringIO(shown("csv")))]
    assert "17 -Xmx40g" in ElementTree.fromstring(shown("svg")).itertext()


@pytest.fixture
def histogram(tmp_path):
    (tmp_path / "counts.txt").write_text(HISTOGRAM)
    return tmp_path / "counts.txt"


def test_a_histogram_keeps_its_own_bytes(histogram):
    for vm in ((), "8"):
        [stats] = li.dump_stats(histogram, vm)
        assert (stats.vm.spec, stats.total, stats.complete) == (vm or "17", 119_752, True)
        assert (rows(stats)["java.util.HashMap$Node"].padding, rows(stats)["long[]"].padding) == (4000, None)


def test_a_histogram_is_projected_as_far_as_it_tells(histogram):
    [stats] = li.dump_estimates(histogram, "-Xmx40g").vms
    assert {name: (each.bytes, each.basis) for name, each in rows(stats).items()} == {
        "java.lang.Object[]": (108_000, "estimated"),
        "java.util.HashMap$Node": (40_000, "exact"),
        "long[]": (20_000, "exact"),
        "layout.Inheritance$Child": (3200, "unchanged"),
        "java.util.HashMap": (640, "exact"),
        "java.lang.String": (96, "exact"),
    }
    assert "layout.Inheritance$Child; give class files with -cp" in stats.notes[-1]
    child = "layout.Inheritance$Child"
    size = li.layout_of(child, "17", classpath=SAMPLES).size
    histogram.write_text(HISTOGRAM.replace("3200", str(size * 100)))
    [stats] = li.dump_estimates(histogram, "8 -Xmx40g", classpath=SAMPLES).vms
    assert rows(stats)[child].bytes == 100 * li.layout_of(child, stats.vm, classpath=SAMPLES).size
    assert rows(stats)[child].basis == "exact"


def test_a_bad_histogram(histogram):
    histogram.write_text(HISTOGRAM.partition("   3:")[0])
    assert cli_json("heapdump", "stats", histogram, status=2)[0]["total"] == 96_000
    assert "not a heap dump" in failure("heapdump", "duplicates", histogram)
    histogram.write_text("hello")
    assert "counts.txt: neither a heap dump nor a class histogram" in failure("heapdump", "stats", histogram)
