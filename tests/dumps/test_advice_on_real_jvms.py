"""`heapdump advise` against what real JVMs free once the changes are made."""

import os
import re
from functools import cache
from pathlib import Path

import pytest

import layoutinspect as li
from layoutinspect.hotspot.regions import region_size, states_region_size
from tests.support.outside import jar, java, javac

pytest.importorskip("numba", reason="needs the extra [heapdump]")

SOURCES = Path(__file__).with_name("java")
DEFAULT, LEAN = "21 -XX:+UseG1GC", "25 -XX:+UseZGC -XX:+UseCompactObjectHeaders"
NODES = "com.fasterxml.jackson.databind.node"


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Runs a program, and gives its dump and the bytes that it printed, by kind and holder."""

    @cache
    def run(vm, main, *arguments, libraries=()):
        folder = tmp_path_factory.mktemp(main)
        classpath = os.pathsep.join(map(str, [folder, *libraries]))
        javac(8, [SOURCES / "Scales.java", SOURCES / f"{main}.java"], folder, "-cp", classpath)
        # Dead wood, the archive and the optimising compiler each add objects that are not the program's.
        flags = "-Xmx256m", "-XX:MarkSweepDeadRatio=0", "-Xshare:off", "-XX:TieredStopAtLevel=1", "-cp", classpath
        lines = map(str.split, java(vm, *flags, main, *arguments, folder / "heap.hprof").splitlines())
        return folder / "heap.hprof", {(kind, holder): int(saving) for kind, holder, saving in lines}

    return run


def savings(result):
    return {(each.kind, (each.holder or "").removeprefix("Planted$")): each.saving for each in result.advice}


# The parallel collector leaves a varying amount of garbage in place, which its histogram counts.
@pytest.mark.parametrize("vm", [DEFAULT, LEAN, "8 -XX:+UseSerialGC"])
def test_each_saving_and_the_total_are_what_the_jvm_frees(measured, vm):
    dump, real = measured(vm, "Planted")
    [result] = li.dump_advice(dump)
    planted = {key: saving for key, saving in real.items() if "." in key[1]}
    assert len(planted) == 12
    assert {key: savings(result).get(key, 0) for key in planted} == pytest.approx(planted, rel=0.02)
    assert result.saving_in_code == pytest.approx(real["all", "changes"], rel=0.02)
    assert sum(each.saving for each in result.advice if each.holder) > 1.1 * result.saving_in_code
    assert [each for each in result.advice if re.search("Padded|Guarded|^java", each.holder or "")] == []


def test_a_flag_saves_what_the_other_jvm_shows(measured):
    dump, before = measured(LEAN, "Planted")
    [result] = li.dump_advice(dump, LEAN)
    _, after = measured(result.best_vm, "Planted")
    [flag] = [each for each in result.advice if each.kind == "vm-flag"]
    assert (flag.holder, "other than ZGC" in flag.text) == (None, True)
    assert flag.saving == pytest.approx(before["live", "before"] - after["live", "before"], rel=0.02)
    assert result.saving == pytest.approx(before["live", "before"] - after["live", "after"], rel=0.02)


@pytest.mark.parametrize("vm", [DEFAULT, LEAN])
def test_the_top_three_changes_to_jacksons_trees(measured, vm):
    jars = tuple(
        jar(f"com.fasterxml.jackson.core:jackson-{each}:2.17.2") for each in ("core", "databind", "annotations")
    )
    changes = [("duplicate", f"{NODES}.{each}") for each in ("ObjectNode._children", "ArrayNode._children")]
    changes += [("duplicate", f"{NODES}.TextNode._value"), ("oversized-collection", f"{NODES}.ObjectNode._children")]
    dump, real = measured(vm, "Trees", *(word for each in changes for word in each), libraries=jars)
    top = [each for each in li.dump_advice(dump)[0].advice if each.holder][:3]
    assert [each.saving for each in top] == pytest.approx([real[each.kind, each.holder] for each in top], rel=0.02)


def test_humongous_arrays(measured):
    dump, real = measured(DEFAULT, "Chunks")
    key = "humongous", "Chunks.chunks"
    stated, serial = li.dump_advice(dump, ["-Xmx256m", "-XX:+UseSerialGC"])
    [inferred] = li.dump_advice(dump)
    assert savings(stated)[key] == savings(inferred)[key] == pytest.approx(real[key], rel=0.02)
    assert key not in savings(serial)
    assert any(f"at most {(1 << 17) - 2:,} elements" in each.text for each in stated.advice)
    assert [any("G1 made the dump" in each.text for each in one.rests_on) for one in (stated, inferred)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("release", [8, 11, 17, 25])
@pytest.mark.parametrize(
    "flags", ["-Xmx2049m -Xms8m", "-Xmx8000m -Xms256m", "-Xmx100g -Xms8m", "-Xmx1g", "-Xmx1g -XX:G1HeapRegionSize=5m"]
)
def test_region_size(release, flags):
    vm = f"{release} -XX:+UseG1GC {flags}"
    machine = li.resolve_vm(vm).machine
    [real] = re.findall(r" G1HeapRegionSize +:?= (\d+)", java(vm, "-XX:+PrintFlagsFinal", "-version"))
    assert (region_size(machine), states_region_size(machine)) == (int(real), True)


def test_the_region_size_can_depend_on_the_host():
    assert not any(states_region_size(li.resolve_vm(each).machine) for each in ("25", "11 -Xmx8000m"))
