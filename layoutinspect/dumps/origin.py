"""Working out which VM made a dump or a histogram, as neither says."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from layoutinspect.caveats import SHARED_VALUES, Caveat
from layoutinspect.errors import VMError
from layoutinspect.hotspot.releases import NEWEST, OLDEST
from layoutinspect.vm.flattening import PREVIEW_FLAG
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import Registry
from layoutinspect.vm.spec import resolve_vm, with_flags

_REFERENCE_FLAGS = ("", " -XX:-UseCompressedOops")
_HEADER_FLAGS = (
    "",
    " -XX:+UseCompactObjectHeaders",
    " -XX:+UnlockExperimentalVMOptions -XX:+UseCompactObjectHeaders",
    " -XX:-UseCompactObjectHeaders",
    " -XX:-UseCompressedClassPointers",
)
_PLACEMENT_FLAGS = (
    "-XX:-RestrictContended",
    "-XX:-EnableContended",
    *(f"-XX:ContendedPaddingWidth={width}" for width in (64, 256)),
    "-XX:-UseEmptySlotsInSupers",
    "-XX:-CompactFields",
    *(f"-XX:FieldsAllocationStyle={style}" for style in (0, 2)),
)

ALIGNMENTS = (8, 16, 32, 64, 128, 256)

Misfits = Callable[[VM], int]
"""How many classes have a size on a VM that the evidence speaks against."""


def modelled(release: int) -> int:
    return min(max(release, OLDEST), NEWEST)


def stand_ins(release: int) -> list[Caveat]:
    if release == modelled(release):
        return []
    return [Caveat("assumed", f"JDK {release} is not modelled, so JDK {modelled(release)} stands in.")]


def same_objects(own: VM, other: VM, with_references: bool = False) -> Iterator[Caveat]:
    """Another release's library would make other objects, which no file can tell."""
    release = own.machine.release
    if other.machine.release != release:
        strings = ", so strings stay in char[]" if release == OLDEST and not with_references else ""
        strings = ", so strings stay compact" if other.machine.release == OLDEST else strings
        yield Caveat("assumed", f"The heap keeps the objects that JDK {release} made{strings}.")
    if other.machine.has_value_classes and not with_references:
        yield Caveat("estimated", "Without the references between objects, a flat value still counts as an object too.")
    elif other.machine.has_value_classes and not own.machine.has_value_classes:
        yield SHARED_VALUES


def contradictions(stated: VM, evident: VM) -> list[Caveat]:
    if (stated.machine.release, *geometry(stated)) == (evident.machine.release, *geometry(evident)):
        return []
    return [Caveat("assumed", f'VM "{stated.spec}" is taken as stated, though the file points to "{evident.spec}".')]


def geometry(vm: VM) -> tuple[int, ...]:
    return vm.machine.word_size, vm.header.size, vm.machine.reference_size, vm.machine.alignment


def candidates(
    release: int, word_sizes: Iterable[int], alignment: int, registry: Registry, previews: bool = False
) -> list[VM]:
    """One VM for each way that the release can size headers and references, the most usual first."""
    aligned = "" if alignment == ALIGNMENTS[0] else f" -XX:ObjectAlignmentInBytes={alignment}"
    by_word = {4: [" -d32"], 8: [oops + header + aligned for header in _HEADER_FLAGS for oops in _REFERENCE_FLAGS]}
    distinct: dict[tuple[int, ...], VM] = {}
    base = f"{release} {PREVIEW_FLAG}" if previews else str(release)
    for vm in _existing((base + flags for word in word_sizes for flags in by_word[word]), registry):
        distinct.setdefault(geometry(vm), vm)
    return list(distinct.values())


def with_placement_flags(vm: VM, misfits: Misfits, registry: Registry) -> VM:
    """Adds each of the rarer flags that explains some sizes."""
    left = misfits(vm)
    for flag in _PLACEMENT_FLAGS:
        for flagged in _existing([with_flags(vm.spec, flag)] if left else [], registry):
            if (fewer := misfits(flagged)) < left:
                vm, left = flagged, fewer
    return vm


def _existing(specs: Iterable[str], registry: Registry) -> Iterator[VM]:
    for spec in specs:
        with suppress(VMError):
            yield resolve_vm(spec, registry)
