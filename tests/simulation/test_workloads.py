"""Programs and traces as the workloads of `simulate`."""

import re
from array import array
from pathlib import Path

import pytest
from msgspec.structs import replace

import layoutinspect as li
from layoutinspect.simulation.trace import MAGIC, Trace, write_trace
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, java_home, javac

COLLECTORS = ["+mark-compact", "+mark-sweep", "+semispace", "+generational", "+regions"]
VMS = [f"17 {each}" for each in (*COLLECTORS, "+size-classes", "+handles +lilliput2", "-XX:-UseCompressedOops")]
ON_ALL = [word for vm in VMS for word in ("--vm", vm)]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("churn")
    javac(17, [Path(__file__).with_name("Churn.java")], folder)
    call = "simulate", "--program", "Churn", 9000, "gc", "-cp", folder, "--java-home", java_home(17)
    return cli_json(*call, *ON_ALL, "--record", folder / "trace"), folder / "trace"


@pytest.fixture
def trace(tmp_path):
    cli("simulate", "HashMap.Node", "--count", 70_000, "--record", tmp_path / "trace")
    return tmp_path / "trace"


def test_a_program_on_each_vm(recorded):
    entries, _ = recorded
    compact, sweep, semispace, generational, regions, classes, *_ = entries
    assert {each["output"] for each in entries} == {"100300\n"}
    assert len({(each["allocated_bytes"], each["live_bytes"]) for each in entries[:6]}) == 1
    assert all(each["live_bytes"] < each["peak_bytes"] <= each["heap_size"] for each in entries)
    assert semispace["peak_bytes"] <= semispace["heap_size"] / 2 < compact["peak_bytes"]
    assert sweep["bytes_copied"] == compact["fragmentation"] == 0 < sweep["fragmentation"]
    assert generational["metrics"]["young_collections"] > 1 and generational["metrics"]["cards_scanned"] > 0
    assert regions["metrics"]["region_size"] == 1 << 20
    assert 0 < classes["metrics"]["internal_fragmentation"] < 0.2
    assert len(compact["timeline"]) == compact["collections"] > 2


def test_a_replay_does_what_the_program_did(recorded):
    entries, trace = recorded
    for ran, replayed in zip(entries, cli_json("simulate", "--replay", trace, *ON_ALL), strict=True):
        for key in ("heap_size", "allocated_bytes", "live_objects", "live_bytes", "collections"):
            assert replayed[key] == ran[key], (ran["vm"], key)
        for ours, theirs in zip(replayed["timeline"], ran["timeline"], strict=True):
            assert ours["after"] == pytest.approx(theirs["after"], rel=0.03), ran["vm"]


def test_a_seeded_workload_replays_exactly(tmp_path):
    vms = ["17", "17 +generational", "8 +free-list"]
    ran = li.simulate(["HashMap.Node", "byte[200]"], vms, count=30_000, record=tmp_path / "trace")
    assert [each.measures for each in li.simulate_replay(tmp_path / "trace", vms)] == [each.measures for each in ran]


def test_the_chart_and_the_maps(trace):
    for format in ("svg", "html"):
        page = cli("simulate", "--replay", trace, "--vm", "17", "--vm", "17 +semispace", "--format", format).stdout
        assert page.count("<polyline") == page.count("After the last collection") == 2


def test_a_cut_or_damaged_trace_is_refused(trace):
    whole = trace.read_bytes()
    last_block = max(Trace(trace)._blocks)
    for size in (0, 5, len(MAGIC), len(MAGIC) + 3, 100, last_block, len(whole) - 1):
        trace.write_bytes(whole[:size])
        assert f"trace: at byte {size if size >= len(MAGIC) else 0:,}: " in failure("simulate", "--replay", trace)
    trace.write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    assert f"at byte {last_block:,}: the block that starts here is damaged" in failure("simulate", "--replay", trace)
    assert "cannot read it" in failure("simulate", "--replay", trace.with_name("none"))


@pytest.mark.parametrize("event", [(9, 0, 0), (2 * 7, 0, 0), (2, 3, 0), (2, 0, 7), (0, 1, 7), (0, 0, 5000), (0, 9, 0)])
def test_an_event_that_makes_no_sense_is_refused(trace, event):
    write_trace(trace, replace(Trace(trace).header, events=3), array("I", (0, 0, 0, 1, 0, 2, *event)))
    assert "trace: at event 2: " in failure("simulate", "--replay", trace)


def test_recording_loses_no_file(trace):
    cli("simulate", "Object", "--count", 5, "--record", trace)
    assert Trace(trace).header.allocations == 5
    (source := trace.with_name("Main.java")).write_text("class Main {}")
    assert "would be lost" in failure("simulate", "Object", "--record", source)
    assert "two outputs" in failure("simulate", "Object", "--record", f"{trace}2", "-o", f"{trace}2")
    assert "cannot write it" in failure("simulate", "--replay", trace, "-o", trace)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "give --program or --replay"),
        (("--replay", "a", "Object"), "TARGET does not go with --replay"),
        (("--program", "A", "--count", 5), "--count does not go with --program"),
        (("--program", "objects.Point", "-cp", SAMPLES), "no main method"),
        (("--program", "objects.Moving", "-cp", SAMPLES, "--vm", "17 -Xmx64k"), "OutOfMemoryError.*65,536 bytes"),
    ],
)
def test_wrong_calls(words, message):
    assert re.search(message, failure("simulate", *words))


@pytest.mark.parametrize("collector", COLLECTORS)
def test_a_footprint_is_the_same_under_every_collector(collector):
    call = "objects.Lists#linked", [3000]
    sizes = li.footprint(*call, ["17", f"17 {collector} -Xmx400k"], classpath=SAMPLES, java_home=java_home(17))
    assert sizes[0].classes == sizes[1].classes


def test_a_collector_that_is_not_modelled_says_what_stands_in():
    vms = ["21", "21 -XX:+UseParallelGC", "21 -XX:+UseZGC", "21 -XX:+UseZGC +semispace", "21 -XX:+UseG1GC"]
    results = li.simulate("Object", vms, count=100)
    assert [each.collector for each in results] == [*["mark-compact"] * 3, "semispace", "regions"]
    texts = [" ".join(caveat.text for caveat in each.rests_on) for each in results]
    assert ["is not modelled" in each for each in texts] == [False, True, True, False, False]
    assert "no young generation" in texts[-1]
