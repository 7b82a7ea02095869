"""From a release and its flags to a machine."""

import os
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from layoutinspect.errors import VMError
from layoutinspect.hotspot.ergonomics import Ergonomics
from layoutinspect.hotspot.flags import FLATTENING_FLAGS, parse_flags
from layoutinspect.hotspot.heap_settings import heap_settings
from layoutinspect.hotspot.regions import region_size
from layoutinspect.hotspot.releases import INJECTIONS, MIB, NEWEST, OLDEST, Release, facts
from layoutinspect.vm.machine import Assumption, Contention, FlagValue, Machine, align_up
from layoutinspect.vm.policies import VMFamily

# The words around a release in the names that vendors, SDKMAN, Linux packages and container images give to HotSpot.
_BUILD_WORD = (
    "(?:java|jdk|jre|openjdk|hotspot|eclipse|temurin|tem|adoptium|adoptopenjdk|adopt|amazon|corretto|amzn|azul|zulu"
    "|bellsoft|liberica|librca|microsoft|ms|oracle|open|sapmachine|sapmchn|redhat|ea|lts|headless|slim|alpine|jammy"
    "|noble|amd64|x64|x86_64|arm64|aarch64)"
)
_BASE = re.compile(
    rf"(?:{_BUILD_WORD}[-:@]?)*(?:1\.(?=8))?([0-9]{{1,4}})((?:[._u][0-9]{{1,4}})*)"
    rf"(?:(?:\+|-ea\+|-b)[0-9]+)?(?:-{_BUILD_WORD})*",
    re.IGNORECASE,
)
_COLLECTORS = {"UseSerialGC": "generational", "UseG1GC": "regions"}
"""A flag chooses one only if it is written out."""
_BOOT_PATH = re.compile(r"-Xbootclasspath(?:/[ap])?:(.*)")
_REPLACES_BOOT_PATH = ("-Xbootclasspath:", "-Xbootclasspath/p:")
_REPLACES_JDK_CLASSES = (*_REPLACES_BOOT_PATH, "--patch-module=java.", "--patch-module=jdk.", "--upgrade-module-path=")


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
        word_size = 4 if _last_of(flags, "-d32", "-d64") == "-d32" else 8
        values, notes = parse_flags(flags, release, is_64_bit=word_size == 8)
        _check_limits(flags, values, known)
        if update.strip(".0"):
            notes.append("The update number is passed over; for that update's own classes, give --java-home.")
        values["UseCompiler"] = _last_of(flags, "-Xint", "-Xmixed", "-Xcomp") != "-Xint"
        values["UseSharedSpaces"] = (
            known.shares_classes_by_default
            and _last_of(flags, "-Xshare:off", "-Xshare:auto", "-Xshare:on") != "-Xshare:off"
        )
        collector = next((policy for flag, policy in _COLLECTORS.items() if values.get(flag)), None)
        has_value_classes = known.previews_value_classes and "--enable-preview" in flags
        if not has_value_classes:
            notes += (f"{name} has no effect without --enable-preview." for name in FLATTENING_FLAGS if name in values)
        ergonomics = Ergonomics(values, known, word_size)
        assumptions = [*ergonomics.assumptions, *_assumptions_on_jdk_classes(flags, values, known)]
        is_vendors_own = "UseShenandoahGC" in values and not known.has_own_shenandoah
        machine = Machine(
            name=f"HotSpot {release}",
            release=release,
            policies={
                "header": "compact-header" if values.get("UseCompactObjectHeaders") else "classic-header",
                "placement": known.placement,
                **({"collector": collector} if collector else {}),
                **({"flattening": "atomic-flattening"} if has_value_classes else {}),
            },
            word_size=word_size,
            reference_size=4 if values.get("UseCompressedOops") else word_size,
            class_pointer_size=4 if values.get("UseCompressedClassPointers") else word_size,
            alignment=int(values.get("ObjectAlignmentInBytes", 8)),
            word_aligned_arrays=known.word_aligned_arrays,
            fills_gap_among_statics=known.fills_gap_among_statics,
            heap=heap_settings(values, known, word_size),
            flags=values,
            properties=_implied_properties(values),
            contention=Contention(
                known.contended_annotation if values.get("EnableContended", True) else "",
                bool(values.get("RestrictContended", True)),
                int(values.get("ContendedPaddingWidth", 128)),
            ),
            has_value_classes=has_value_classes,
            injections=INJECTIONS,
            events=known.events,
            boot_classpath=tuple(
                path for word in flags if (match := _BOOT_PATH.fullmatch(word)) for path in match[1].split(os.pathsep)
            ),
            enables_preview="--enable-preview" in flags,
            early_build=known.early_build,
            confidence="verified" if word_size in known.measured_word_sizes and not is_vendors_own else "extrapolated",
            notes=(*notes, *ergonomics.notes, *(each.text for each in assumptions)),
            assumptions=tuple(assumptions),
        )
        if collector and (region := region_size(machine)) and machine.heap.size >= 2 * MIB:
            whole_regions = {**values, "MaxHeapSize": align_up(machine.heap.size, region)}
            return replace(machine, heap=heap_settings(whole_regions, known, word_size))
        return machine


def _last_of(flags: Sequence[str], *rivals: str) -> str | None:
    return next((word for word in reversed(flags) if word in rivals), None)


def _check_limits(flags: Sequence[str], values: Mapping[str, FlagValue], known: Release) -> None:
    limits = {"G1HeapRegionSize": known.largest_g1_region, "CompressedClassSpaceSize": known.largest_class_space}
    for name, limit in limits.items():
        if int(values.get(name, 0)) > limit:
            raise VMError(f"-XX:{name} is at most {limit // MIB}m in this release")
    for word in flags:
        if word.startswith(_REPLACES_BOOT_PATH) and not known.replaces_boot_classpath:
            raise VMError(f"{word} is refused by this release, which has only -Xbootclasspath/a:")


def _implied_properties(values: Mapping[str, FlagValue]) -> dict[str, str]:
    return (
        {"java.lang.Integer.IntegerCache.high": str(values["AutoBoxCacheMax"])} if "AutoBoxCacheMax" in values else {}
    )


def _assumptions_on_jdk_classes(
    flags: Sequence[str], values: Mapping[str, FlagValue], known: Release
) -> list[Assumption]:
    texts = [
        f"This assumes that {word} changes no field of a JDK class."
        for word in flags
        if word.startswith(_REPLACES_JDK_CLASSES)
    ]
    archived = {"EnableContended": True, "ContendedPaddingWidth": 128, "UseEmptySlotsInSupers": True}
    if values["UseSharedSpaces"] and any(values.get(name, default) != default for name, default in archived.items()):
        texts.append("This assumes -Xshare:off: JDK classes from the CDS archive keep the layout of the default flags.")
    return [Assumption(text) for text in texts]
