import functools
import os
import re
from collections import defaultdict
from xml.etree import ElementTree

import pytest

import layoutinspect as li
from tests.benchmarks.harness import ATTACH_OFF, JOL
from tests.runtime.test_programs import SOURCES
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import SAMPLES, home_for, jar, java, java_home, javac

FACTORIES = {"Factories": SOURCES / "8" / "Factories.java", "GuavaFactories": SOURCES / "guava" / "GuavaFactories.java"}


@pytest.fixture(scope="module")
def classpath(tmp_path_factory):
    @functools.cache
    def compiled(release):
        libraries = os.pathsep.join(map(str, [jar(JOL), jar("com.google.guava:guava:33.4.0-jre")]))
        sources = [*FACTORIES.values(), SOURCES / "jol" / "JolFootprint.java"]
        return (
            f"{javac(release, sources, tmp_path_factory.mktemp('factories'), '-cp', libraries)}{os.pathsep}{libraries}"
        )

    return compiled


@pytest.mark.parametrize("owner", FACTORIES)
@pytest.mark.parametrize("vm", ["8", "17", "17 -Xmx40g", "17 -d32", "21 -XX:-CompactStrings", "25", "28"])
def test_it_equals_jols_graph_layout(classpath, vm, owner):
    paths, names = (
        classpath(int(vm.split()[0])),
        re.findall(r"public static Object (\w+)\(", FACTORIES[owner].read_text()),
    )
    # With an agent, JOL asks the JVM for each size and does not estimate it.
    agent = ("-Djdk.attach.allowAttachSelf", "-Djol.magicFieldOffset=true", ATTACH_OFF)
    theirs = defaultdict(set)
    for name, count, size, cls in re.findall(
        r"= (\S+) (\d+) (\d+) (\S+)", java(vm, *agent, "-cp", paths, "JolFootprint", owner, *names)
    ):
        theirs[name].add((cls, int(count), int(size)))
    jvm = li.Jvm(vm, classpath=paths, java_home=home_for(vm))
    ours = {
        name: {(each.name, each.count, each.bytes) for each in jvm.graph(jvm.call(owner, name)).classes}
        for name in names
    }
    assert {
        name: (ours[name] - theirs[name], theirs[name] - ours[name]) for name in names if ours[name] != theirs[name]
    } == {}


@pytest.mark.parametrize("vm", ["8", "17 -Xmx256k", "17 -Xmx40g", "21 -XX:-CompactStrings", "25 +handles", "28"])
def test_the_short_cuts_for_text_leave_the_heap_as_the_bytecode_does(vm, tmp_path, monkeypatch):
    classes = javac(8, [SOURCES / "8" / "Texts.java"], tmp_path)

    def run(cold_calls):
        monkeypatch.setattr("layoutinspect.runtime.natives.text.COLD_CALLS", cold_calls)
        with li.Jvm(vm, classpath=classes, java_home=home_for(vm)) as jvm:
            for _ in range(3):
                jvm.call("Texts", "build", 400)
            return jvm.heap.memory.bytes[: 2 << 20], jvm.heap.statistics

    assert run(50) == run(10**9)


def test_without_a_jdk(no_java):
    entries = cli_json("footprint", "Point", "3", "4", "-cp", SAMPLES, "--vm", "8", "--vm", "17", "--objects")
    assert [(entry["total"], [each["name"] for each in entry["classes"]]) for entry in entries] == [
        (80, ["char[]", "java.lang.String", "objects.Point"]),
        (72, ["byte[]", "java.lang.String", "objects.Point"]),
    ]
    assert [each["path"] for each in entries[0]["objects"]] == ["", ".label", ".label.value"]
    assert "install one" in failure("footprint", "Lists#array", "3", "-cp", SAMPLES)


def test_the_installed_jdk_sets_the_vm_only_if_its_code_runs(monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(java_home(11)))
    assert cli_json("footprint", "Point", "1", "2", "-cp", SAMPLES)[0]["vm"] == "25"
    assert cli_json("footprint", "ArrayList")[0]["vm"] == "11"
    assert "Mismatch: the JDK's classes are those of JDK 11" in cli("footprint", "ArrayList", "--vm", "21").stdout


def test_subtracting_gives_the_marginal_cost_across_a_collection():
    jvm = li.Jvm(classpath=SAMPLES, java_home=java_home(17))
    jvm.new_array("int", 100)
    subject = jvm.call("objects.Lists", "linked", 10)
    before = jvm.graph(subject)
    jvm.call(subject, "add", 1000)
    jvm.heap.collect()
    added = jvm.graph(subject) - before
    assert jvm.heap.statistics.objects_moved
    assert (added.total, sorted(each.path for each in added.objects())) == (40, [".last", ".last.item"])


def test_what_belongs_to_the_vm_is_left_out_and_said():
    (result,) = li.footprint("java.util.concurrent.TimeUnit#values", java_home=java_home(17))
    assert result.notes == []
    jvm = li.Jvm(java_home=java_home(17))
    graph = jvm.graph(jvm.call("java.util.Optional", "of", jvm.call("Thread", "currentThread")))
    assert (graph.total, dict(graph.left_out)) == (16, {"java.lang.Thread": 1})


@pytest.mark.parametrize(("size", "expected"), [(3, "LinkedList$Node"), (500, "this graph")])
def test_pictures(size, expected):
    picture = cli(
        "footprint", "Lists#linked", size, "-cp", SAMPLES, "--java-home", java_home(17), "--format", "svg"
    ).stdout
    assert expected in {each.text for each in ElementTree.fromstring(picture).iter()}


def test_long_paths_are_cut():
    (result,) = li.footprint("objects.Lists#linked", [2000], objects=True, classpath=SAMPLES, java_home=java_home(17))
    assert max(len(each.path) for each in result.objects) < 100
