"""Heaps whose objects change on another VM, held against that VM's own histogram."""

import subprocess
import sys
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.heaps import read_histogram, snapshot
from tests.support.outside import java_home, javac, run

pytest.importorskip("numba", reason="needs the extra [heapdump]")

SOURCES = Path(__file__).with_name("java")
PREVIEW = "28 --enable-preview"
TIGHT = " -XX:+UseSerialGC -XX:MarkSweepDeadRatio=0"  # no fillers, whose amount is chance
ROWS = 50_000
RECORDS = ["Boxes$Point", "Boxes$Span"]
VALUES = [*RECORDS, "Boxes$Unit", "Boxes$Metres"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("projection")


@pytest.fixture(scope="module")
def boxes(folder):
    return javac(21, [SOURCES / "Boxes.java"], folder / "boxes")


@pytest.fixture(scope="module")
def on_25(folder, boxes):
    return snapshot("25" + TIGHT, boxes, folder / "25", "Boxes", ROWS)[0]


@pytest.fixture(scope="module")
def on_28(folder, boxes):
    return snapshot(PREVIEW + TIGHT, boxes, folder / "28", "Boxes", ROWS)


@pytest.fixture(scope="module")
def declared(folder):
    """The dump and the histogram of the same program with `value` written in."""
    source, classes = folder / "Boxes.java", folder / "declared"
    source.write_text((SOURCES / "Boxes.java").read_text().replace("/*value*/", "value"))
    run(java_home(28) / "bin" / "javac", "--enable-preview", "--release", 28, "-d", classes, source)
    return *snapshot(PREVIEW + TIGHT, classes, folder / "values", "Boxes", ROWS), classes


def large(rows, unit=10_000):
    """The bytes of the classes that the program fills the heap with, roughly."""
    sizes = {}
    for row in rows:
        if row.name.startswith(("Boxes", "java.time", "java.lang.Integer", "java.lang.Long", "java.util.Optional")):
            sizes[row.name] = sizes.get(row.name, 0) + row.bytes
    return {name: round(size / unit) for name, size in sizes.items() if size > unit}


def assert_is_like(stats, histogram):
    real = read_histogram(histogram)
    assert stats.complete
    assert stats.total == pytest.approx(real.total_bytes, rel=0.02)
    assert large(stats.classes) == pytest.approx(large(real.rows), abs=1)


def test_boxes_and_dates_are_flattened_as_on_a_real_jvm(on_25, on_28, boxes):
    estimates = li.dump_estimates(on_25, PREVIEW, classpath=boxes)
    assert_is_like(estimates.vms[0], on_28[1])
    assert estimates.vms[0].total < 0.8 * estimates.source.total
    [retained] = li.dump_retained(on_25, PREVIEW, classpath=boxes)
    assert retained.total + retained.garbage == estimates.vms[0].total
    assert "java.time.LocalTime" not in large(retained.classes)


def test_without_class_files_the_types_of_fields_are_said_to_be_guesses(on_25):
    [stats] = li.dump_estimates(on_25, PREVIEW).vms
    assert any("Give the class files with -cp" in each.text for each in stats.rests_on)
    assert "java.time.LocalTime" not in large(stats.classes)


def test_what_if_records_were_values(on_25, boxes, declared):
    assert_is_like(li.dump_estimates(on_25, classpath=boxes, value=VALUES).vms[0], declared[1])
    assert "Boxes$Point" not in large(li.dump_estimates(on_25, value=RECORDS).vms[0].classes)
    for options, message in [
        ({"value": "Boxes$Row", "classpath": boxes}, "its field id is mutable"),
        ({"value": "Boxes$Row"}, "give it with -cp"),
        ({"value": VALUES, "classpath": boxes, "vm": "25"}, "needs a VM with value classes"),
    ]:
        with pytest.raises(li.InputError, match=message):
            li.dump_estimates(on_25, **options)


def test_what_if_on_a_vm_that_has_value_classes_already(on_28, boxes, declared):
    estimates = li.dump_estimates(on_28[0], classpath=boxes, value=VALUES)
    assert_is_like(estimates.source, on_28[1])
    assert_is_like(estimates.vms[0], declared[1])
    changes = {each.weight.name: each.change for each in estimates.changes(estimates.vms[0])}
    assert changes["Boxes$Metres"] == -16 * ROWS  # none is left
    assert sum(changes.values()) == estimates.vms[0].total - estimates.source.total
    assert "Boxes$Point" not in large(li.dump_estimates(on_28[0], value=RECORDS).vms[0].classes)


def test_a_dump_with_flat_values_is_weighed_as_its_jvm_does(on_28, declared):
    for dump, histogram, classpath in [(*on_28, ()), (*declared[:2], ()), declared]:
        [stats] = li.dump_stats(dump, classpath=classpath)
        assert stats.vm.spec == PREVIEW
        assert_is_like(stats, histogram)
    assert li.dump_duplicates(on_28[0])[0].total == li.dump_stats(on_28[0])[0].total


def test_a_histogram_cannot_be_flattened(on_25):
    with pytest.raises(li.VMError, match="give a heap dump"):
        li.dump_estimates(on_25.with_suffix(".txt"), PREVIEW)


def test_a_footprint_is_flattened_as_on_a_real_jvm(boxes, on_28, declared):
    for value, histogram in [((), on_28[1]), (VALUES, declared[1])]:
        [made] = li.footprint("Boxes#make", [500], PREVIEW, classpath=boxes, java_home=java_home(25), value=value)
        real = large(read_histogram(histogram).rows, ROWS)
        assert large(made.classes, 500) == real
        assert made.vm.spec == PREVIEW


def test_a_flat_footprint_needs_no_numpy():
    code = (
        "import sys, layoutinspect as li;"
        f"print(li.footprint('Integer[1000]', vm={PREVIEW!r})[0].total, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["8016", "False"]


def test_strings_become_compact(folder):
    classes = javac(8, [SOURCES / "Texts.java"], folder / "texts")
    heaps = {vm: snapshot(vm + TIGHT, classes, folder / f"texts{vm}", "Texts") for vm in ("8", "21")}
    estimates, real = li.dump_estimates(heaps["8"][0], "21"), read_histogram(heaps["21"][1]).total_bytes
    assert estimates.source.total > 1.2 * real
    assert estimates.vms[0].total == pytest.approx(real, rel=0.03)  # 21 starts with a megabyte more of its own
    [retained] = li.dump_retained(heaps["8"][0], "21", at="Texts.kept")
    sizes = {each.name: each.bytes for each in retained.classes}
    assert sizes["byte[]"] > 20 * sizes["char[]"] > 0
