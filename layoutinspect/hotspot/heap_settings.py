"""Where HotSpot puts its heap, and how it sizes generations and TLABs."""

from collections.abc import Mapping

from layoutinspect.hotspot.releases import GIB, MIB, Release
from layoutinspect.vm.machine import DEFAULT_HEAP_SIZE, FlagValue, HeapSettings, Tlabs, align_up

_GENERATION_GRAIN = 1 << 16
_UNSCALED_REACH = 4 * GIB
_WIDE_HEAP_END = 0x7F00_0000_0000


def heap_settings(flags: Mapping[str, FlagValue], known: Release, word_size: int) -> HeapSettings:
    def number(name: str, default: int) -> int:
        return int(flags.get(name, default))

    interpreted = not flags["UseCompiler"]
    alignment = number("ObjectAlignmentInBytes", 8)
    size = number("MaxHeapSize", 0) or max(DEFAULT_HEAP_SIZE, number("InitialHeapSize", 0))
    size = align_up(size, 2 * MIB if size >= 2 * MIB else alignment)  # a real JVM refuses the smaller ones
    start, base, shift = _placement(flags, known, size, word_size, alignment)

    young, survivor = _young_and_survivor(flags, size, size)
    # Compiled code prefetches beyond the object that it allocates. These defaults are those of common x86 servers.
    prefetched = number("AllocatePrefetchDistance", 256) + number("AllocatePrefetchStepSize", 64) * (
        max(number("AllocatePrefetchLines", 3), number("AllocateInstancePrefetchLines", 1)) + 2
    )
    prefetches = known.tlabs_reserve_for_prefetch and not (interpreted and known.interpreter_reserves_nothing)
    tlabs = Tlabs(
        enabled=bool(flags["UseTLAB"]) if "UseTLAB" in flags else None,
        eden_size=young - 2 * survivor,
        size=number("TLABSize", 0),
        min_size=number("MinTLABSize", 2048),
        prefetch_reserve=prefetched if prefetches else 0,
        target_refills=max(2, 100 // (2 * number("TLABWasteTargetPercent", 1))),
        expected_threads=known.tlab_expected_threads,
        doublings=known.tlab_doublings if flags.get("ResizeTLAB", True) else 0,
        refill_waste_fraction=number("TLABRefillWasteFraction", 64),
        waste_increment=number("TLABWasteIncrement", 4) * word_size,
        allocation_weight=number("TLABAllocationWeight", 35),
        instances_refill=known.interpreter_refills_tlabs or not interpreted,
        resize=bool(flags.get("ResizeTLAB", True)),
    )
    return HeapSettings(
        size=size,
        start=start,
        reference_base=base,
        reference_shift=shift,
        tlabs=tlabs,
        filler_array=known.filler_array,
        filler_object=known.filler_object,
        hash_mode=number("hashCode", 5),
        deflates_at_collection=known.deflates_at_safepoints,
    )


def young_generation(flags: Mapping[str, FlagValue], capacity: int, alignment: int) -> tuple[int, int]:
    """The sizes of eden and of a survivor space, as Serial starts with them."""
    young, survivor = _young_and_survivor(flags, capacity, capacity - min(_GENERATION_GRAIN, capacity // 4))
    survivor = survivor or min(_GENERATION_GRAIN, young // 8 // alignment * alignment)
    return (young - 2 * survivor) // alignment * alignment, survivor


def _young_and_survivor(flags: Mapping[str, FlagValue], size: int, most: int) -> tuple[int, int]:
    initial = min(int(flags.get("InitialHeapSize", 0)) or size, size)
    young = min(int(flags.get("NewSize", 0)) or initial // (int(flags.get("NewRatio", 2)) + 1), most)
    young = young // _GENERATION_GRAIN * _GENERATION_GRAIN or young
    return young, young // (int(flags.get("SurvivorRatio", 8)) + 2) // _GENERATION_GRAIN * _GENERATION_GRAIN


def _placement(
    flags: Mapping[str, FlagValue], known: Release, size: int, word_size: int, alignment: int
) -> tuple[int, int, int]:
    """The heap's first address, and the base and shift of references."""
    lowest = int(flags.get("HeapBaseMinAddress", 2 * GIB)) or MIB
    if word_size == 4:
        return _UNSCALED_REACH - size, 0, 0
    if not flags.get("UseCompressedOops"):
        return max(_WIDE_HEAP_END - size, lowest), 0, 0
    if lowest + size <= _UNSCALED_REACH:
        return _UNSCALED_REACH - size, 0, 0
    reach, shift = _UNSCALED_REACH * alignment, alignment.bit_length() - 1
    if lowest + size <= reach:
        return reach - size, 0, shift
    base = 2 * reach
    return base + known.heap_guard, base, shift  # the guard keeps 0 free to mean null
