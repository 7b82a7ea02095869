import re

import pytest

from layoutinspect import VMError, resolve_vm
from layoutinspect.hotspot.flags import FLAGS
from layoutinspect.vm.spec import with_flags
from tests.support.cli import cli, cli_json, failure
from tests.support.outside import java
from tests.vm.test_ergonomics import real_shape, shape as model

BASES = ["8", "11", "17", "17 -d32", "21", "23", "24", "25", "26", "27", "28"]


@pytest.mark.parametrize(
    ("vm", "expected"),
    [
        ("1.8", (12, 4, 8)),
        ("8 -Xmx32g", (16, 8, 8)),
        ("17 -Xmx32g", (12, 8, 8)),
        ("17 -Xmx40g -XX:ObjectAlignmentInBytes=16", (12, 4, 16)),
        ("17 -Xms40g", (12, 8, 8)),
        ("17 -ms40g", (12, 8, 8)),
        ("17 -Xmx32750m -XX:+AggressiveHeap", (12, 4, 8)),
        ("25 -XX:+UseCompactObjectHeaders -Xmx9t", (12, 8, 8)),
        ("17 -d32", (8, 4, 8)),
        ("17 -XX:AllocatePrefetchDistance=-1", (12, 4, 8)),
        ("17 -XX:MaxRAMPercentage=.5", (12, 4, 8)),
        ("21 -XX:+UseZGC", (12, 8, 8)),
        ("-XX:+UseCompactObjectHeaders", (8, 4, 8)),
        ("25 -XX:+UseCompactObjectHeaders -XX:-UseCompactObjectHeaders", (12, 4, 8)),
        ("27", (8, 4, 8)),
        ("27 -XX:-UseCompactObjectHeaders", (12, 4, 8)),
        ("17 -XX:+IgnoreUnrecognizedVMOptions -XX:+UseCompactObjectHeaders", (12, 4, 8)),
        (
            "21 -server -Xss1m \\\n -Dname='a b' --add-opens java.base/java.lang=ALL-UNNAMED -Xlog:gc*:file=C:\\gc.log"
            ' -XX:OnOutOfMemoryError="kill -9 %p" -XX:+UseStringDeduplication -XX:SoftMaxHeapSize=1g -Xmx64G',
            (12, 8, 8),
        ),
    ],
)
def test_what_flags_imply(vm, expected):
    assert model(vm) == expected


@pytest.mark.parametrize(
    ("vm", "cause"),
    [
        ("25 -XX:+UseCompactObjectHeader", "did you mean UseCompactObjectHeaders"),
        ("25 -XX:+UseCompactHeaders", "did you mean UseCompactObjectHeaders"),
        ("17 -XX:-UseCompressedOOPs", "did you mean UseCompressedOops"),
        ("17 -XX:ObjectAlignment=16", "did you mean ObjectAlignmentInBytes"),
        ("17 -xx:-UseCompressedOops", "-XX:+UseCompressedOops"),
        ("17 -xmx40g", "-Xmx"),
        ("17 \N{EN DASH}Xmx40g", "plain -"),
        ("17 -XX:+UseCompactObjectHeaders", "came in JDK 24"),
        ("24 -XX:+UseCompactObjectHeaders", "UnlockExperimentalVMOptions"),
        ("17 -XX:FieldsAllocationStyle=0", "last worked in JDK 14"),
        ("17 -XX:ObjectAlignmentInBytes=24", "one of 8, 16"),
        ("17 -XX:UseCompressedOops=false", "is a switch"),
        ("17 -Xmx40gb", "whole number"),
        ("17 -d32 -XX:+UseCompressedOops", "32-bit"),
        ("17 -XX:+UseG1GC -XX:+UseZGC", "two collectors"),
        ("17 @jvm.options", "no file of flags called"),
        ("17 -Xss1m,Xmx40g", "not a JVM flag"),
        ("17 --vm.Xmx40g", "not a JVM flag"),
        ("17 -Xgcpolicy:balanced", "not a JVM flag"),
        ("17 -XX:+UseG1GC-Xmx40g", "run together"),
        ('17 "-Dx=1 -Xmx40g"', "part of the value"),
        ('17 "-Xss1m $JAVA_OPTS"', "neither a JVM flag"),
        ("17 Xmx40g", "neither a JVM flag"),
        ("17 -cp -Xmx40g", "needs a value"),
        ("17 -Xmx4g -jar", "needs a value"),
        ("17 -Xms1g -XX:MinHeapSize=40g", "minimum heap size"),
        ("17 -Xmn40g", "need -Xmx"),
        ("semeru-17", "no VM called"),
        ("openj9 -Xgcpolicy:balanced", "not part of the OpenJ9 model"),
        ("7", "8 to 28"),
        ("banana", "no VM called 'banana'"),
        ("17 +banana", "no policy called 'banana'"),
        ("17 +fill-holes +group-by-size", "choose one"),
        ("17 -d32 +compact-header", "64-bit mark word"),
        ("17 -Dx='", "quotation mark"),
    ],
)
def test_a_wrong_vm_is_one_message(vm, cause):
    message = failure("show", "Object", "--vm", vm)
    assert cause in message
    assert message.count("\n") == 1


def test_confidence_is_stated():
    vms = ["17", "19", "13", "8 -d32", "8 +fill-holes"]
    entries = cli_json("show", "Object", *(f"--vm={vm}" for vm in vms))
    assert [entry["vm"] for entry in entries] == vms
    assert [entry["confidence"] for entry in entries] == ["verified", *["extrapolated"] * 3, "unverified"]
    assert "extrapolated" in cli("show", "Object", "--vm", "19").stdout


def test_an_early_build_is_named():
    released, early = cli_json("show", "Object", "--vm=27", "--vm=28-ea+18")
    assert released["confidence"] == early["confidence"] == "verified"
    assert "early" not in released["description"]
    assert "an early build, 28-ea+18" in early["description"]


def test_preview_features_are_recorded():
    assert [resolve_vm(vm).machine.enables_preview for vm in ("28", "28 --enable-preview")] == [False, True]


@pytest.mark.parametrize("bound", ["Max", "Min", "Initial"])
def test_what_depends_on_the_machine_is_said(bound):
    vm = f"21 -XX:{bound}RAMPercentage=75.0"
    assert "depends on the machine" in cli("show", "Object", "--vm", vm).stdout
    [assumption] = resolve_vm(vm).machine.assumptions
    assert (model(vm), model(with_flags(vm, assumption.otherwise))) == ((12, 4, 8), (12, 8, 8))


@pytest.mark.parametrize(
    "vm", ["21", "21 -XX:MaxRAMPercentage=75 -Xmx4g", "21 -XX:MaxRAM=8g", "11 -XX:MaxRAMFraction=1"]
)
def test_what_is_stated_is_not_assumed(vm):
    assert resolve_vm(vm).machine.assumptions == ()


@pytest.mark.parametrize("base", BASES)
def test_flags_mean_what_they_mean_to_the_real_jvm(base, tmp_path):
    cases = [
        *("-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-XX:+UseCompactObjectHeaders"),
        *("-XX:ObjectAlignmentInBytes=16", "-XX:FieldsAllocationStyle=0", "-XX:-CompactFields"),
        *("-XX:-UseEmptySlotsInSupers", "-XX:ContendedPaddingWidth=12", "-XX:+UseZGC -Xmx256m", "-XX:+UseEpsilonGC"),
        *("-XX:+UseConcMarkSweepGC", "-XX:+UseParallelOldGC", "-Xmx1g -Xms2g", "-Xmx32g -XX:+UseCompressedOops"),
    ]
    if "-d32" not in base:
        cases += [f"-XX:+UseG1GC -Xmx{size}m" for size in (32256, 32257, 32736, 32737)]
        cases += [f"-XX:+UseSerialGC -Xmx{size}m" for size in (32766, 32767)]
        cases += ["-XX:+UseG1GC -XX:G1HeapRegionSize=4m -Xmx32300m", "-XX:MaxRAM=100g -XX:MaxRAMFraction=2"]
        cases += [f"-XX:+UseG1GC -XX:MaxRAM={size}g" for size in (100, 120)]
        cases += ["-Xmx32750m -XX:+AggressiveHeap -Xms64m -Xmn16m", "-XX:MinHeapSize=40g -Xms1g"]
        cases += ["-XX:MaxRAM=116g -XX:HeapBaseMinAddress=4g", "-XX:MaxRAM=100g -XX:DefaultMaxRAMFraction=2"]
        cases += ["-XX:+UseSerialGC -XX:GCCardSizeInBytes=1024 -Xmx32766m", "-XX:ActiveProcessorCount=1 -Xmx32750m"]
        cases += ["-XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC -Xms32m -Xmx32767m"]
    if base in ("26", "27", "28"):
        cases += [f"-XX:+UseShenandoahGC -Xms32m -Xmx{size}m" for size in (32704, 32705, 32736, 32737)]
        cases += ["-XX:LockingMode=1", "-XX:+UnlockDiagnosticVMOptions -XX:-UseObjectMonitorTable"]
    for flags in cases:
        vm = f"{base} {flags}"
        try:
            ours = model(vm)
        except VMError:
            ours = None
        real = real_shape(vm, tmp_path)
        assert ours == (None if isinstance(real, str) else real), vm


@pytest.mark.parametrize("base", BASES)
def test_no_real_flag_is_taken_for_a_misspelling(base):
    listing = java(
        base, "-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions", "-XX:+PrintFlagsFinal", "-version"
    )
    names = set(re.findall(r"(\w+) +:?= ", listing)) - set(FLAGS)
    names = {name for name in names if not name.endswith(("Flattening", "NonTearable"))}
    assert len(names) > 500
    assert model(" ".join([base, *(f"-XX:+{name}" for name in sorted(names))])) == model(base)
