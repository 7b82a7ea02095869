"""Generated sets of heap and collector flags, against what each real JVM makes of them."""

import random
import re
import subprocess

import pytest

from layoutinspect import VMError, resolve_vm
from layoutinspect.vm.spec import with_flags
from tests.support.outside import home_for, jvm_flags

BASES = ["8", "9", "10", "11", "17", "17 -d32", "20", "21", "22", "23", "24", "25", "26", "27", "28"]
COLLECTORS = ["Serial", "Parallel", "G1"] * 3 + ["Z", "Shenandoah", "Epsilon", "ConcMarkSweep", "ParallelOld", "ParNew"]
# Whether a JVM can start also depends on its host's memory, and on sizes that no layout depends on.
NO_MATTER_OF_LAYOUT = re.compile(
    r"Could not reserve|insufficient memory|Failed to (allocate|reserve|commit)|Unable to allocate|Could not allocate"
    r"|[Tt]oo small|GC triggered before VM|OutOfMemoryError|Improperly specified VM option '\w+Percentage"
)


def shape(vm):
    resolved = resolve_vm(vm)
    return resolved.header.size, resolved.machine.reference_size, resolved.machine.alignment


def real_shape(vm, folder):
    """Or the JVM's words, if it does not start."""
    command = [home_for(vm) / "bin" / "java", *jvm_flags(vm), "-Xint", "-XX:+PrintFlagsFinal", "-version"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    flags = dict(re.findall(r"(\w+) +:?= (\w+)", done.stdout))
    if done.returncode:
        return re.sub(r".* :?= .*\n", "", done.stdout) + done.stderr
    flags.setdefault("UseCompressedClassPointers", "true")  # from 27 they always are
    word = 4 if "-d32" in vm else 8
    pointer, reference = (4 if flags.get(f"UseCompressed{of}") == "true" else word for of in ("ClassPointers", "Oops"))
    header = word if flags.get("UseCompactObjectHeaders") == "true" else word + pointer
    return header, reference, int(flags.get("ObjectAlignmentInBytes", 8))


def generate(chance, base):
    pick, release = chance.choice, int(base.split()[0])
    alignment = pick([8, 8, 8, 16, 32])

    def near_limit():
        below = pick([0, 1, 2, 4, 8, 32, 64, 512, 1024]) + pick([0, 0, 0, 2048]) + pick([-1, 0, 0, 1])
        return pick([1000, 3000, 5000]) if "-d32" in base else 4096 * alignment - below

    def size():
        return pick([f"{near_limit()}m"] * 6 + ["64m", "1g", "40g"])

    def switch(name):
        return f"-XX:{pick('++-')}{name}"

    # Each with its likelihood. A large initial heap is rare, since the JVM may fail to map it.
    flags = [
        (0.5, pick(["-Xmx", "-Xmx", "-mx", "-XX:MaxHeapSize="]) + size()),
        (0.1, pick(["-Xms", "-ms", "-XX:InitialHeapSize=", "-XX:MinHeapSize="]) + pick([size(), "32m"])),
        (0.1, "-Xms32m"),
        (0.05, pick(["-Xmn", "-XX:NewSize=", "-XX:MaxNewSize=", "-XX:OldSize="]) + pick(["16m", "16m", size()])),
        (0.6, f"-XX:+Use{pick(COLLECTORS)}GC"),
        (0.08, switch(f"Use{pick(COLLECTORS)}GC")),
        (0.4 if release <= 26 else 0.03, f"-XX:MaxRAM={near_limit() * pick([1, 2, 4, 4])}m"),
        (0.2, f"-XX:{pick(['Max', 'Max', 'Min'])}RAMPercentage={pick(['25.0', '50.0', '100.0', '.5', '0.05'])}"),
        (0.05, "-XX:InitialRAMPercentage=0.5"),
        (0.08, f"-XX:{pick(['Max', 'DefaultMax', 'Min'])}RAMFraction={pick([1, 2, 4, 2000])}"),
        (0.08, f"-XX:ErgoHeapSizeLimit={size()}"),
        (0.1, f"-XX:HeapBaseMinAddress={pick(['0', '1g', '4g', '31g', '64g'])}"),
        (0.08, f"-XX:G1HeapRegionSize={pick(['0', '4m', '32m', '64m'])}"),
        (0.2 if release >= 18 else 0.01, f"-XX:GCCardSizeInBytes={pick([128, 256, 512, 1024])}"),
        (0.05 if release >= 17 else 0, f"-XX:ShenandoahMaxRegionSize={pick([1, 8, 64])}m"),
        (0.05, f"-XX:CompressedClassSpaceSize={pick(['64m', '3g', '4g', '40g'])}"),
        (0.1, switch("UseCompressedOops")),
        (0.1, switch("UseCompressedClassPointers")),
        (0.4 if release >= 24 else 0.01, switch("UseCompactObjectHeaders")),
        (0.05, switch("AggressiveHeap")),
        (0.1, switch(pick(["UseLargePages", "UseNUMA", "IgnoreUnrecognizedVMOptions"]))),
        (0.1, switch(f"{pick(['Always', 'Never'])}ActAsServerClassMachine")),
        (0.08, f"-XX:ActiveProcessorCount={pick([-1, 1, 2, 4])}"),
        (0 if alignment == 8 or "-d32" in base else 1, f"-XX:ObjectAlignmentInBytes={alignment}"),
    ]
    words = [flag for likelihood, flag in flags if chance.random() < likelihood]
    chance.shuffle(words)
    if "-XX:+UseZGC" in words:
        words.append("-Xms32m")  # ZGC really takes its initial heap, which would exhaust the host's memory
    return " ".join([base, *(["-XX:+UnlockExperimentalVMOptions"] if chance.random() < 0.9 else []), *words])


def outcome(vm, folder):
    """`equal`, `assumed`, `refused` or `not started`; anything else is a fault."""
    try:
        machine = resolve_vm(vm).machine
    except VMError:
        return "refused"
    real = real_shape(vm, folder)
    if isinstance(real, str):
        is_excused = machine.confidence != "verified" or NO_MATTER_OF_LAYOUT.search(real)
        return "not started" if is_excused else f"{vm}: the JVM refuses it: {real[:300]}"
    if real == shape(vm):
        return "equal"
    if real in [shape(with_flags(vm, each.otherwise)) for each in machine.assumptions]:
        return "assumed"
    return f"{vm}: the JVM has {real}, and we have {shape(vm)}"


@pytest.mark.parametrize("base", BASES)
def test_generated_flags_give_the_real_shape_or_are_refused(base, tmp_path):
    chance = random.Random(base)
    outcomes = [outcome(generate(chance, base), tmp_path) for _ in range(40)]
    assert set(outcomes) <= {"equal", "assumed", "refused", "not started"}
    assert outcomes.count("equal") >= 10
