"""Programs must print what the real JVM prints, under every policy and however often objects move."""

import functools
import itertools
import os
import re
from pathlib import Path

import pytest

import layoutinspect as li
from layoutinspect.hotspot.heap_policies import Bump
from tests.support.outside import java, java_home, javac

SOURCES = Path(__file__).parent / "java"
ENGLISH_UTF8 = ("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US")
QUICK_PROGRAMS = ["Maps", "Reflecting", "Atomics", "TryFinally", "Enums", "RuntimeChecks", "StackShuffles"]
RELEASES = (8, 11, 17, 21, 25, *((26, 27, 28) if os.environ.get("LAYOUTINSPECT_THOROUGH") else ()))
CLOSE_TO_THE_VM = [
    (26, "Annotated"),
    (26, "Encodings"),
    (27, "Reflecting"),
    (28, "Reflecting"),
    (28, "SlowLocalesAndZones"),
]
POLICIES = ["", "+handles -Xmx1m", "+free-list -Xmx1m", "+nervous"]


class Nervous(Bump):
    """Asks for a collection all the time, so that any reference that the collector misses goes stale."""

    name = "nervous"
    uses_tlabs = False
    requests = 0
    patience = 1

    def allocate(self, size):
        self.requests += 1
        if self.requests <= self.patience:
            return super().allocate(size)
        self.requests, self.patience = 0, self.patience + 1
        return None


class Restless(Bump):
    """Asks for a collection at every allocation."""

    name = "restless"
    uses_tlabs = False
    has_collected = False

    def allocate(self, size):
        self.has_collected = not self.has_collected
        return None if self.has_collected else super().allocate(size)


class Bookkeeper(li.Collector):
    """Frees nothing, and lists the references that its barrier has not seen."""

    name = "bookkeeper"

    def attach(self):
        super().attach()
        self.seen, self.missed = {}, []

    def write_barrier(self, holder, slot):
        self.seen[slot] = self.heap.references(holder, range(slot, slot + 1)).get(slot)

    def collect(self, full):
        for holder in self.heap.trace(self.heap.roots()):
            self.missed += (holder for slot, to in self.heap.references(holder).items() if self.seen.get(slot) != to)


class Plugin:
    @li.hookimpl
    def layoutinspect_policies(self):
        return [Nervous, Restless, Bookkeeper]


def sources(release):
    return sorted(path for level in (8, 17, 21) if level <= release for path in (SOURCES / str(level)).glob("*.java"))


def programs(release):
    classes = (
        body for path in sources(release) for body in re.split(r"^class ", path.read_text(), flags=re.MULTILINE)[1:]
    )
    return [body.split()[0] for body in classes if "void main" in body]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    return functools.cache(lambda release: javac(release, sources(release), tmp_path_factory.mktemp("programs")))


@pytest.mark.parametrize(
    ("release", "name"), sorted({*CLOSE_TO_THE_VM, *((each, name) for each in RELEASES for name in programs(each))})
)
def test_it_prints_what_the_real_jvm_prints(compiled, release, name):
    expected = java(str(release), *ENGLISH_UTF8, "-cp", compiled(release), name, "one", "two")
    for policies in POLICIES if release in (8, 17, 25) and not name.startswith("Slow") else POLICIES[:1]:
        jvm = li.Jvm(policies, classpath=compiled(release), java_home=java_home(release), plugins=[Plugin()])
        try:
            jvm.run_main(name, ["one", "two"])
        except li.ExecutionError as error:
            pytest.fail("\n".join([f"{jvm.vm.spec}: {error}", *error.stack]), pytrace=False)
        assert jvm.output.decode() == expected, policies
        assert jvm.heap.statistics.collections or policies != "+nervous"


@pytest.mark.parametrize("name", programs(17) if os.environ.get("LAYOUTINSPECT_THOROUGH") else QUICK_PROGRAMS)
def test_every_object_moves_at_every_allocation(compiled, name):
    jvm = li.Jvm("+restless", classpath=compiled(17), java_home=java_home(17), plugins=[Plugin()], max_steps=10**15)
    ballast = jvm.new_array("long", 1 << 20)

    def shrink():
        jvm.heap.memory.store(ballast.address + jvm.heap.length_at, 4, ballast.length - 1)

    jvm.heap.after_collection.append(shrink)
    jvm.run_main(name, ["one", "two"])
    assert jvm.output.decode() == java("17", *ENGLISH_UTF8, "-cp", compiled(17), name, "one", "two")
    assert jvm.heap.statistics.objects_moved > jvm.heap.statistics.collections > 10


@pytest.mark.parametrize(
    "vm", ["17 -d32", "17 -Xmx8g", "17 -Xmx31g", "17 -Xmx40g", "17 +lilliput2", "17 +compact-header", "8", "openj9"]
)
def test_other_headers_and_references(compiled, vm):
    for name in ("Maps", "Atomics", "Strings", "ArraysOfAllKinds"):
        jvm = li.Jvm(vm, classpath=compiled(17), java_home=java_home(17))
        jvm.run_main(name, ["one", "two"])
        assert jvm.output.decode() == java("17", *ENGLISH_UTF8, "-cp", compiled(17), name, "one", "two")


SMALL_HEAPS = [
    f"{collector} {others}"
    for collector in ("+mark-compact", "+mark-sweep", "+semispace", "-XX:+UseSerialGC -Xmn40k", "-XX:+UseG1GC")
    for others in ("", "+handles", "+lilliput2")
] + [
    "+generational -Xmn40k +class-first +size-classes",
    "+generational -Xmn40k +coloured-pointers -XX:-UseCompressedOops",
]


STORING_PROGRAMS = [
    "ArraysOfAllKinds",
    "Atomics",
    "Cloning",
    "Handles",
    "Lambdas",
    "Loaders",
    "Reflecting",
    "StackTraces",
]
SHORT_PROGRAMS = [name for name in programs(17) if not name.startswith("Slow")]


@pytest.mark.parametrize(
    ("name", "vm"),
    list(
        itertools.product(SHORT_PROGRAMS, SMALL_HEAPS)
        if os.environ.get("LAYOUTINSPECT_THOROUGH")
        else zip(SHORT_PROGRAMS[::2], SMALL_HEAPS, strict=False)
    ),
)
def test_every_collector(compiled, name, vm):
    jvm = li.Jvm(f"17 -Xmx1900k {vm}", classpath=compiled(17), java_home=java_home(17), max_steps=10**15)
    jvm.heap.collections.verifies = True
    collect_often(jvm.heap)
    jvm.run_main(name, ["one", "two"])
    assert jvm.output.decode() == printed_on_17(compiled(17), name)


@pytest.mark.parametrize("name", SHORT_PROGRAMS if os.environ.get("LAYOUTINSPECT_THOROUGH") else STORING_PROGRAMS)
def test_every_store_passes_the_barrier(compiled, name):
    """What the barrier was told must add up to the references in the heap."""
    jvm = li.Jvm("17 +bookkeeper", classpath=compiled(17), java_home=java_home(17), plugins=[Plugin()])
    jvm.run_main(name, ["one", "two"])
    jvm.heap.collect()
    assert jvm.heap.collector.missed == []


def collect_often(heap):
    """Most programs allocate too little to fill a heap, so collections come after 1 allocation, 4 more, 9 more..."""
    allocate, gaps = heap.allocate, (number**2 for number in itertools.count(1))
    turns = itertools.chain.from_iterable([True, *[False] * gap] for gap in gaps)

    def allocate_after_collection(klass, size=0):
        if next(turns):
            heap.collect()
        return allocate(klass, size)

    heap.allocate = allocate_after_collection


@functools.cache
def printed_on_17(classes, name):
    return java("17", *ENGLISH_UTF8, "-cp", classes, name, "one", "two")
