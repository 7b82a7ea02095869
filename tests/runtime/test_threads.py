"""Threads: whatever the seed, programs print what a real JVM prints."""

import functools
import gc
import os
import threading
import weakref

import pytest

import layoutinspect as li
from tests.runtime.test_programs import SOURCES, Plugin
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import java, java_home, javac

PROGRAMS = ["Monitors", "Pools", "Queues", "RacingInitialisers", "Endings"]
IS_THOROUGH = bool(os.environ.get("LAYOUTINSPECT_THOROUGH"))
RELEASES = (8, 11, 17, 21, 25, 28) if IS_THOROUGH else (8, 25)
SEEDS = range(20 if IS_THOROUGH else 2)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return javac(8, (SOURCES / "threads").glob("*.java"), tmp_path_factory.mktemp("threads"))


@pytest.fixture(scope="module")
def new_jvm(classes):
    return functools.partial(li.Jvm, classpath=classes, java_home=java_home(17))


@pytest.fixture(scope="module")
def on_17(classes):
    return "-cp", classes, "--java-home", java_home(17)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_prints_what_the_real_jvm_prints(classes, new_jvm, release, name):
    expected = java(str(release), "-cp", classes, name)
    for seed in SEEDS:
        # Collections all the time, so that a reference in a suspended frame goes stale if it is missed.
        vm = "+nervous" if seed % 2 else "-XX:ActiveProcessorCount=4 -XX:+UseSerialGC -Xmx8m -Xmn256k"
        with new_jvm(vm, java_home=java_home(release), seed=seed, plugins=[Plugin()]) as jvm:
            try:
                jvm.run_main(name)
            except li.ExecutionError as error:
                pytest.fail("\n".join([f"seed {seed}: {error}", *error.stack]), pytrace=False)
            assert jvm.output.decode() == expected, seed


def test_the_seed_decides_the_order(new_jvm):
    def order(seed):
        with new_jvm(seed=seed) as jvm:
            return jvm.text(jvm.call("Stuck", "order"))

    orders = list(map(order, range(4)))
    assert len(set(orders)) > 1
    assert order(3) == orders[3]


@pytest.mark.parametrize(
    ("case", "lines"),
    [
        (
            "locks",
            [
                '"main" waits on a java.util.concurrent.locks.ReentrantLock$NonfairSync, which "other" holds',
                '"other" waits for the lock of the class Stuck, which "main" holds',
            ],
        ),
        (
            "initialisers",
            ['"main" waits for "other" to initialise Stuck$Left', '"other" waits for "main" to initialise Stuck$Right'],
        ),
        ("pool", ['"main" waits for "pool-1-thread-1" to end, as main has returned']),
        ("wait", ['"main" waits to be notified on the class Stuck\n\tat Stuck.main(']),
    ],
)
def test_a_deadlock_says_who_waits_for_whom(on_17, case, lines):
    message = failure("run", "Stuck", case, *on_17, "--seed", "5")
    assert [each for each in ["deadlock", *lines] if each not in message] == []


def test_the_ways_in_which_another_thread_ends_the_run(on_17):
    assert 'in the thread "other"' in failure("run", "Stuck", "file", *on_17)
    assert "stopped after" in failure("run", "Stuck", "spin", *on_17, "--max-steps", "300000")
    cli("run", "Stuck", "exit", *on_17, status=7)
    result = cli("run", "Stuck", "throw", *on_17, status=1)
    assert 'Exception in thread "main" java.lang.Error: boom\n\tat Stuck.main(' in result.stderr
    assert result.stdout == "still here\n"


def test_a_jvm_is_usable_after_a_deadlock_and_leaves_no_thread(new_jvm):
    before = threading.active_count()
    with new_jvm() as jvm:
        with pytest.raises(li.DeadlockError):
            jvm.run_main("Stuck", ["pool"])
        assert jvm.call(jvm.call("Thread", "getAllStackTraces"), "size") == 1
        assert sorted(jvm.text(jvm.call("Stuck", "order"))) == list("0123")
        assert threading.active_count() == before


def test_a_dropped_jvm_ends_its_threads(new_jvm):
    jvm = new_jvm()
    jvm.new("java.util.Timer")
    jvm.call("Thread", "sleep", 1)
    heap = weakref.ref(jvm.heap.marks)
    del jvm
    gc.collect()
    assert heap() is None


def test_contention_inflates_the_lock_and_each_thread_has_a_buffer(new_jvm):
    with new_jvm() as jvm:
        assert jvm.static("Stuck", "shared").mark.state == "unlocked"
        assert jvm.call("Stuck", "contended").mark.state == "inflated"
        before = jvm.heap.statistics.tlab_refills
        jvm.call("Stuck", "agreed")
        assert jvm.heap.statistics.tlab_refills >= before + 3


@pytest.mark.parametrize(("factory", "depends"), [("winner", True), ("agreed", False)])
def test_a_footprint_that_depends_on_the_schedule_says_so(on_17, factory, depends):
    (entry,) = cli_json("footprint", f"Stuck#{factory}", *on_17, "--seed", "3")
    assert any("--seed" in each["text"] for each in entry["rests_on"]) == depends
