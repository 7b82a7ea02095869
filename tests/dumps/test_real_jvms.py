"""Dumps of real JVMs, held against the histograms of real JVMs."""

from functools import cache

import pytest

import layoutinspect as li
from tests.support.heaps import compile_shop, read_histogram, running, snapshot
from tests.support.outside import javac

pytest.importorskip("numba", reason="needs the extra [heapdump]")

COMPACT = "25 -XX:+UseCompactObjectHeaders"
TARGETS = ["8", "17 -XX:-UseCompressedOops", "17 -d32", COMPACT, "28"]
G1 = " -XX:+UseG1GC"  # a small machine would choose another collector, which maps no shared mirrors on 17


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return compile_shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def shop(tmp_path_factory, classes):
    return cache(lambda vm: snapshot(vm, classes, tmp_path_factory.mktemp("heap") / "shop", "Shop", 5000))


def own(rows):
    """The program's classes, and the array types that the JDK has none of."""
    return {
        row.name: (row.count, row.bytes)
        for row in rows
        if (row.name.startswith("Shop$") and "$$Lambda" not in row.name) or row.name == "float[]"
    }


@pytest.mark.parametrize("vm", TARGETS)
def test_a_projection_equals_the_real_histogram(shop, vm):
    [projected] = li.dump_estimates(shop("17" + G1)[0], vm).vms
    expected = own(read_histogram(shop(vm)[1]).rows)
    assert len(expected) > 12
    assert own(projected.classes) == expected


@pytest.mark.parametrize(
    "vm",
    [
        *TARGETS,
        "17" + G1,
        "11",
        "21 -XX:ObjectAlignmentInBytes=16",
        "25",
        "8 -XX:-CompactFields",
        "26",
        "27 -XX:-UseCompactObjectHeaders",
    ],
)
def test_the_vm_and_the_total_are_the_real_ones(shop, vm):
    dump, histogram = shop(vm)
    real = read_histogram(histogram)
    [stats], [listed] = li.dump_stats(dump), li.dump_stats(histogram)
    assert stats.vm.spec == listed.vm.spec == vm.removesuffix(G1)
    assert stats.complete
    fillers = sum(row.bytes for row in real.rows if "Filler" in row.name) if vm == "28" else 0  # it dumps none
    assert stats.total == pytest.approx(real.total_bytes - fillers, rel=0.001)
    assert listed.total == real.total_bytes
    ours = {each.name: each for each in stats.classes if each.basis == "exact"}
    comparable = [row for row in real.rows if row.name in ours and row.count == ours[row.name].count]
    assert len(comparable) > 200
    assert [row for row in comparable if row.bytes != ours[row.name].bytes] == []


@pytest.mark.parametrize(
    ("source", "target"),
    [("25", COMPACT), (COMPACT, "25"), ("17" + G1, "17 -XX:-UseCompressedOops"), ("17 -d32", "17" + G1)],
)
def test_the_range_of_a_histogram_holds_the_truth(shop, source, target):
    dump, histogram = shop(source)
    [listed], [dumped] = (li.dump_estimates(each, target).vms for each in (histogram, dump))
    low, high = listed.range
    assert low < dumped.total < high < low * 1.25
    real = own(read_histogram(shop(target)[1]).rows)
    ranges = {each.name: listed.range_of(each) for each in listed.classes}
    assert [name for name, (_, size) in real.items() if not ranges[name][0] <= size <= ranges[name][1]] == []


@pytest.mark.parametrize(("source", "flag"), [("25 -Xmx40g" + G1, "-Xmx31g"), ("25 -XX:+UseZGC", G1.strip())])
def test_leaving_wide_references(shop, source, flag):
    dump, histogram = shop(source)
    [projected] = li.dump_estimates(dump, flag).vms
    assert own(projected.classes) == own(read_histogram(shop("25")[1]).rows) != own(read_histogram(histogram).rows)


@pytest.mark.parametrize(
    "vm",
    [
        "17 -Xlog:gc*,gc+classhisto*=trace:file={}",
        "8 -XX:+PrintClassHistogramBeforeFullGC -XX:+PrintClassHistogramAfterFullGC -XX:+PrintGCDetails -Xloggc:{}",
    ],
)
def test_a_gc_log(classes, tmp_path, vm):
    with running(vm.format(tmp_path / "gc.log"), classes, "Shop", 100) as jcmd:
        jcmd("GC.run")
    with pytest.raises(li.InputError, match="choose with --histogram"):
        li.dump_stats(tmp_path / "gc.log")
    [stats] = li.dump_stats(tmp_path / "gc.log", histogram=-1)
    assert (stats.vm.spec, stats.rests_on, own(stats.classes)["Shop$Order"]) == (vm.split()[0], [], (100, 4000))


def test_the_jvms_own_gzip(classes, tmp_path):
    dump, histogram = snapshot("21", classes, tmp_path / "shop", "Shop", 5000, dump_options=["-gz=1"])
    assert dump.read_bytes()[:2] == b"\x1f\x8b"
    assert own(li.dump_stats(dump)[0].classes) == own(read_histogram(histogram).rows)


@pytest.mark.parametrize("vm", ["8", "17" + G1, COMPACT])
def test_duplicates(shop, vm):
    [result] = li.dump_duplicates(shop(vm)[0], values=True, top=60)
    assert result.rests_on == []
    groups = {(group.name, group.value): (group.copies, group.saving) for group in result.groups}
    assert groups["java.lang.String", '"hunter2€"'] == (1000, 999 * (24 + 32))
    assert groups["java.lang.Double", "{value=2.5}"][0] == 1000
    assert groups["short[]", "{1, 2, 1}"][0] == 500
    assert groups["float[]", "{0, 0, 0, 0, 0, 0, 0, 0, ...}"][0] == 3


PADDED = """
public class Padded {
    @jdk.internal.vm.annotation.Contended long value;
    public static void main(String[] arguments) throws Exception {
        Padded[] kept = new Padded[1000];
        java.util.Arrays.setAll(kept, at -> new Padded());
        System.out.println("ready");
        System.in.read();
        System.out.println(kept.length);
    }
}
"""


def test_contended_classes_of_the_program(tmp_path):
    (tmp_path / "Padded.java").write_text(PADDED)
    exports = "--add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED"
    classes = javac(17, [tmp_path / "Padded.java"], tmp_path / "classes", exports)
    dump, histogram = snapshot("17 -XX:-RestrictContended", classes, tmp_path / "padded", "Padded")
    assert ("Padded", 1000, 280_000) in read_histogram(histogram).rows
    for classpath, vm, basis in (((), "17", "estimated"), (classes, "17 -XX:-RestrictContended", "exact")):
        [stats] = li.dump_stats(dump, classpath=classpath)
        assert stats.vm.spec == vm
        assert li.ClassWeight("Padded", 1000, 280_000, 260_000, basis) in stats.classes


@pytest.mark.parametrize("vm", ["8", "17" + G1, "17 -d32", "25"])
def test_live_bytes_and_garbage_are_the_whole_heap(shop, vm):
    dump = shop(vm)[0]
    [result] = li.dump_retained(dump)
    assert result.complete
    assert result.total + result.garbage == li.dump_stats(dump)[0].total
    assert sum(each.bytes for each in result.classes) == result.total
    times = {each.holder: each.retained for each in result.holders}["Shop$Order.times"]
    assert times == 5000 * 16 + 1250 * 8 * (1 + 2 + 3)


def test_a_root_names_its_virtual_thread_and_frame(tmp_path):
    source = tmp_path / "Parked.java"
    source.write_text("""public class Parked {
        static void work() { long[] it = new long[500_000]; java.util.concurrent.locks.LockSupport.park(); it[0]++; }
        public static void main(String[] arguments) throws Exception {
            Thread thread = Thread.ofVirtual().name("worker").start(Parked::work);
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
            System.out.println("ready");
            System.in.read();
        }
    }""")
    dump, _ = snapshot("25", javac(21, [source], tmp_path / "classes"), tmp_path / "parked", "Parked")
    largest = li.dump_retained(dump)[0].objects[0]
    assert (largest.retained, largest.path) == (
        4_000_016,
        'a local variable of Parked.work:2 in virtual thread "worker"',
    )
