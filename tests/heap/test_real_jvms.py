"""Mark words, hashes and addresses against real JVMs."""

import random
import re
from pathlib import Path

import pytest

import layoutinspect as li
from tests.support.outside import java, javac

COMPACT = "25 -XX:+UseCompactObjectHeaders"
NO_JIT = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*.*")  # its threads would take TLABs too
SCENARIOS = [
    *("new", "array", "new,hash", "new,lock", "new,lock,lock", "new,lock,unlock", "array,lock", "new,hash,lock"),
    *("new,lock,hash", "new,lock,hash,unlock", "new,lock,unlock,hash", "new,lock,wait", "new,lock,wait,unlock"),
    *("new,lock,contend", "new,gc", "new,gc,gc", "new,hash,gc", "new,gc,lock", "new,lock,gc,unlock"),
]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return javac(8, (Path(__file__).parent / "java").glob("*.java"), tmp_path_factory.mktemp("heap"))


def without_what_varies(mark):
    """Addresses, class ids and the hash differ from run to run, so only whether they are there is compared."""
    varying = [field for field in mark.fields if field.name not in ("tag", "age", "unused", "epoch")]
    return (
        mark.state,
        mark.word & ~sum(field.mask for field in varying),
        [bool(mark.values[each.name]) for each in varying],
    )


@pytest.mark.parametrize(
    "vm",
    [
        *("8", "8 -XX:BiasedLockingStartupDelay=0", "11", "11 -XX:-UseBiasedLocking", "17", "17 -XX:+UseBiasedLocking"),
        *("17 -d32", "17 -d32 -XX:+UseBiasedLocking", "21", "21 -XX:+UnlockExperimentalVMOptions -XX:LockingMode=2"),
        *("22", "23", "24", "25", "25 -XX:LockingMode=1", "25 -XX:LockingMode=0", COMPACT),
        *("26", "27", "27 -XX:-UseCompactObjectHeaders", "28", "28 -XX:-UseCompactObjectHeaders"),
    ],
)
def test_mark_words(programs, vm):
    # On 8 the start-up delay must outlast the run, even on a busy machine.
    delay = ["-XX:BiasedLockingStartupDelay=600000"] * (vm == "8")
    lines = java(vm, *delay, "-XX:+UseSerialGC", "-Xmn16m", "-Xmx64m", "-Xint", "-cp", programs, "Marks", *SCENARIOS)
    heap = li.Heap(vm)
    for scenario, line in zip(SCENARIOS, lines.splitlines()[-len(SCENARIOS) :], strict=True):
        kind, *steps = scenario.split(",")
        ours = heap.new("int[0]" if kind == "array" else "Object")
        actions = {"hash": ours.identity_hash, "gc": heap.collect}
        for step in steps:
            ours.lock(heap.new_thread()) if step == "contend" else (actions.get(step) or getattr(ours, step))()
        word, real_hash = line.split()
        real = li.decode_mark(int(word, 16), vm)
        assert without_what_varies(ours.mark) == without_what_varies(real), scenario
        if int(real_hash) and "hash" in real.values:
            assert real.values["hash"] == int(real_hash)


@pytest.mark.parametrize("vm", ["8", "17", "25", "17 -d32"])
def test_the_main_threads_hashes(programs, vm):
    real = [int(line.split()[1]) for line in java(vm, "-cp", programs, "Marks", *["new,hash"] * 3).splitlines()]
    heap = li.Heap(vm)
    ours = [heap.new("Object").identity_hash() for _ in range(3000)]
    assert [each for each in ours if each in real] == real  # the JVM takes some for itself


@pytest.mark.parametrize("sizing", ["-XX:TLABSize=4k -Xint", "-Xint", "-XX:TLABSize=16k", "-XX:-UseTLAB -Xint"])
@pytest.mark.parametrize(
    "base",
    ["8", "9", "10", "11", "17", "21", "25", COMPACT, "26", "27", "28", "17 -d32", "17 -XX:ObjectAlignmentInBytes=32"],
)
def test_address_steps(programs, base, sizing):
    vm = f"{base} -XX:+UseSerialGC -Xms256m -Xmx256m -Xmn80m {sizing}"
    chance = random.Random(vm)
    lengths = [chance.choice([-1, -1, chance.randrange(100), chance.randrange(9000)]) for _ in range(6000)]
    if (
        base in ("8", "9", "10") and "-Xint" not in sizing
    ):  # here the interpreter and compiled code treat instances apart
        lengths = [abs(length) for length in lengths]
    output = java(vm, *NO_JIT, "-XX:+PrintFlagsFinal", "-cp", programs, "Addresses", *lengths)
    real = [int(line) for line in output.splitlines()[-len(lengths) :]]
    prefetch = re.findall(r"(Allocate(?:Instance)?Prefetch(?:Distance|StepSize|Lines)) +:?= (\d+)", output)  # by CPU

    heap = li.Heap(" ".join([vm, *(f"-XX:{name}={value}" for name, value in prefetch)]))
    plain, array = heap.klass("Object"), heap.klass("byte[]")
    ours = [heap.allocate(plain) if length < 0 else heap.allocate_array(array, length) for length in lengths]

    assert [each - ours[0] for each in ours] == [each - real[0] for each in real]
    assert heap.statistics.tlab_refills >= (0 if "-UseTLAB" in vm else 4)


@pytest.mark.parametrize("size", ["1g", "2g", "3g", "30g", "31g"])
def test_oop_modes(size):
    vm = f"17 -XX:+UseSerialGC -Xmx{size}"
    log = java(vm, "-Xms16m", "-Xlog:gc+heap+coops=debug", "-version")
    settings = li.resolve_vm(vm).machine.heap
    mode = "Non-zero" if settings.reference_base else "Zero based" if settings.reference_shift else "32-bit"
    assert f"Compressed Oops mode: {mode}" in log
    if not settings.reference_base:
        assert f"Heap address: {settings.start:#018x}" in log


@pytest.mark.parametrize(
    ("flags", "ballast"),
    [
        ("", 0),
        ("", 900_000),  # more than half of a survivor space
        ("-XX:TargetSurvivorRatio=90", 900_000),
        ("-XX:MaxTenuringThreshold=3", 0),
        ("-XX:MaxTenuringThreshold=0", 0),
        ("-XX:+NeverTenure", 0),
    ],
)
@pytest.mark.parametrize("base", ["8", "17", "21", "25"])
def test_ages_and_promotion_under_serial(programs, base, flags, ballast):
    vm = f"{base} -XX:+UseSerialGC -Xms64m -Xmx64m -Xmn16m {flags}"
    real = java(vm, "-Xint", "-cp", programs, "Ages", ballast).splitlines()[-42:]
    heap, ours = li.Heap(vm), []
    garbage = heap.klass("byte[]")

    def young_collection():
        collections = heap.statistics.collections
        while heap.statistics.collections == collections:
            heap.allocate_array(garbage, 10_000)

    held = heap.new("Object"), heap.new(f"byte[{ballast}]")
    for _ in range(20):
        before = held[0].address
        young_collection()
        ours += held[0].mark.values["age"], int(held[0].address != before)
    plain, hashed = heap.new("Object"), heap.new("Object")
    hashed.identity_hash()
    young_collection()
    heap.collect(full=True)
    assert [*ours, plain.mark.values["age"], hashed.mark.values["age"]] == list(map(int, real))


@pytest.mark.parametrize("region", [1, 4, 8])
@pytest.mark.parametrize("base", ["17", "21", "25"])
def test_large_arrays_that_fit_under_g1(programs, base, region):
    vm = f"{base} -XX:+UseG1GC -Xmx100m -XX:G1HeapRegionSize={region}m"
    vm += " -XX:ParallelGCThreads=1"  # several put the JVM's own objects in varying regions, which can cost an array
    for length in (region << 17, (region << 17) - 2, region << 16):  # just over a region, just one, just over half
        heap, held = li.Heap(vm), []
        with pytest.raises(li.HeapError, match="Java heap space"):
            while True:
                held.append(heap.new(f"long[{length}]"))
        assert len(held) == pytest.approx(int(java(vm, "-cp", programs, "Fill", length)), rel=0.05)
