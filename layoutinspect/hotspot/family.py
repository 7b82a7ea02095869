"""From a release and its flags to a machine: the flags that imply other flags."""

import os
import re
from collections.abc import Sequence

from layoutinspect.errors import VMError
from layoutinspect.hotspot.flags import parse_flags
from layoutinspect.hotspot.heap_settings import heap_settings
from layoutinspect.hotspot.releases import GIB, INJECTIONS, MIB, NEWEST, OLDEST, Release, facts
from layoutinspect.vm.machine import Contention, FlagValue, Machine
from layoutinspect.vm.policies import VMFamily

_BASE = re.compile(r"(?:jdk|java)?-?(?:1\.(?=8))?([0-9]{1,4})((?:[._u][0-9]{1,4})*)", re.IGNORECASE)
_COLLECTORS = (
    "UseSerialGC",
    "UseParallelGC",
    "UseConcMarkSweepGC",
    "UseG1GC",
    "UseShenandoahGC",
    "UseZGC",
    "UseEpsilonGC",
)
_BOOT_APPEND = "-Xbootclasspath/a:"

Flags = dict[str, FlagValue]


class HotSpot(VMFamily):
    name = "hotspot"
    summary = f"OpenJDK's VM; name it by its release, {OLDEST} to {NEWEST}"

    def accepts(self, base: str) -> bool:
        return bool(_BASE.fullmatch(base))

    def machine(self, base: str, flags: Sequence[str]) -> Machine:
        number, update = _BASE.findall(base)[0]
        release = int(number)
        if not OLDEST <= release <= NEWEST:
            raise VMError(f"JDK {release} is not modelled; the releases are {OLDEST} to {NEWEST}")
        known = facts(release)
        word_size = 4 if [word for word in flags if word in ("-d32", "-d64")][-1:] == ["-d32"] else 8
        values, notes = parse_flags(flags, release, is_64_bit=word_size == 8)
        if update.strip(".0"):
            notes.append("The update number is passed over; for that update's own classes, give --java-home.")
        values[_collector(values, known)] = True
        values["UseCompiler"] = "-Xint" not in flags
        alignment = int(values.get("ObjectAlignmentInBytes", 8))
        _check_heap_size(values, word_size)
        if word_size == 8:
            values["UseCompressedOops"] = _compresses_oops(values, known, alignment, notes)
            _resolve_header(values, known, notes)
        if known.shares_classes_by_default and "-Xshare:off" not in flags and _differs_from_archive(values):
            notes.append(
                "This assumes -Xshare:off: JDK classes from the CDS archive keep the layout of the default flags."
            )
        return Machine(
            name=f"HotSpot {release}",
            release=release,
            policies={
                "header": "compact-header" if values.get("UseCompactObjectHeaders") else "classic-header",
                "placement": known.placement,
            },
            word_size=word_size,
            reference_size=4 if values.get("UseCompressedOops") else word_size,
            class_pointer_size=4 if values.get("UseCompressedClassPointers") else word_size,
            alignment=alignment,
            word_aligned_arrays=known.word_aligned_arrays,
            heap=heap_settings(values, known, word_size),
            flags=values,
            properties=dict(word[2:].partition("=")[::2] for word in flags if word.startswith("-D")),
            contention=Contention(
                known.contended_annotation if values.get("EnableContended", True) else "",
                bool(values.get("RestrictContended", True)),
                int(values.get("ContendedPaddingWidth", 128)),
            ),
            injections=INJECTIONS,
            events=known.events,
            boot_classpath=tuple(
                path
                for word in flags
                if word.startswith(_BOOT_APPEND)
                for path in word.removeprefix(_BOOT_APPEND).split(os.pathsep)
            ),
            confidence="verified" if word_size in known.measured_word_sizes else "extrapolated",
            notes=tuple(notes),
        )


def _collector(values: Flags, known: Release) -> str:
    if values.get("UseParallelOldGC"):
        values["UseParallelGC"] = True
    chosen = [name for name in _COLLECTORS if values.get(name)]
    if len(chosen) > 1:
        raise VMError(f"-XX:+{chosen[0]} and -XX:+{chosen[1]} choose two collectors")
    return chosen[0] if chosen else known.default_collector


def _check_heap_size(values: Flags, word_size: int) -> None:
    maximum = int(values.get("MaxHeapSize", 0))
    if maximum and int(values.get("InitialHeapSize", 0)) > maximum:
        raise VMError("the initial heap size (-Xms) is larger than the maximum (-Xmx)")
    if word_size == 4 and maximum >= 4 * GIB:
        raise VMError("-Xmx must be under 4g on a 32-bit JVM")


def _compressed_reach(values: Flags, known: Release, alignment: int) -> int:
    """The largest heap that 32-bit references can address, less what the collector may need for alignment."""
    if values.get("UseG1GC"):
        margin = known.g1_heap_margin_with_region_size if "G1HeapRegionSize" in values else known.g1_heap_margin
    else:
        margin = (32 if values.get("UseShenandoahGC") else 2) * MIB
    return 4 * GIB * alignment - margin


def _compresses_oops(values: Flags, known: Release, alignment: int, notes: list[str]) -> bool:
    if not values.get("UseCompressedOops", True):
        return False
    if values.get("UseZGC"):
        notes.append("ZGC turns compressed oops off.")
        return False
    reach = _compressed_reach(values, known, alignment)
    heap = max(int(values.get(name, 0)) for name in ("MaxHeapSize", "InitialHeapSize", "MinHeapSize"))
    sized_by_ram = "MaxHeapSize" not in values and not values.keys().isdisjoint(
        ("MaxRAM", "MaxRAMPercentage", "MaxRAMFraction")
    )
    if heap <= reach and sized_by_ram and known.ram_flags_outrank_compressed_oops and "UseCompressedOops" not in values:
        reach -= int(values.get("HeapBaseMinAddress", 2 * GIB))
        percent = float(values.get("MaxRAMPercentage", 100 / int(values.get("MaxRAMFraction", 4))))
        heap = int(int(values.get("MaxRAM", 0)) * percent / 100)
        heap = min(heap, int(values.get("ErgoHeapSizeLimit", 0)) or heap)
        if "MaxRAM" not in values:
            notes.append(
                f"The heap's size depends on the machine. This assumes at most {reach // MIB:,} MiB, above which"
                " compressed oops go off; give -Xmx or -XX:MaxRAM to be sure."
            )
    if heap > reach:
        notes.append(f"A heap above {reach // MIB:,} MiB turns compressed oops off.")
    return heap <= reach


def _resolve_header(values: Flags, known: Release, notes: list[str]) -> None:
    compressed = bool(values.get("UseCompressedClassPointers", True))
    if compressed and known.class_pointers_need_compressed_oops and not values["UseCompressedOops"]:
        notes.append("In this release, class pointers are compressed only if oops are.")
        compressed = False
    compact = bool(values.get("UseCompactObjectHeaders", known.compact_headers_by_default))
    if compact and not compressed:
        notes.append("Compact headers are off, because they need compressed class pointers.")
    values.update(UseCompressedClassPointers=compressed, UseCompactObjectHeaders=compact and compressed)


def _differs_from_archive(values: Flags) -> bool:
    defaults = {"EnableContended": True, "ContendedPaddingWidth": 128, "UseEmptySlotsInSupers": True}
    return any(values.get(name, default) != default for name, default in defaults.items())
