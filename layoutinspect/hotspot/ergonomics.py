"""What HotSpot decides by itself from its flags and its host: the collector, and what is compressed."""

from layoutinspect.errors import VMError
from layoutinspect.hotspot.releases import GIB, MIB, Release
from layoutinspect.vm.machine import Assumption, FlagValue

COLLECTOR_FLAGS = (
    "UseSerialGC",
    "UseParallelGC",
    "UseConcMarkSweepGC",
    "UseG1GC",
    "UseShenandoahGC",
    "UseZGC",
    "UseEpsilonGC",
)
_RAM_FLAGS = (
    "MaxRAM",
    *(f"{bound}RAM{unit}" for bound in ("Max", "Min", "Initial") for unit in ("Percentage", "Fraction")),
)
_LARGE_PAGE_FLAGS = ("UseLargePages", "UseTransparentHugePages", "UseHugeTLBFS", "UseSHM", "AggressiveHeap")
_PAGE, _LARGEST_PAGE = 4096, GIB
_SMALL_HEAP = 130_862_280
"""If MinRAMPercentage gives less than this, it sizes the heap in place of MaxRAMPercentage."""
_COMPACT_HEADER_REACH = 8192 * GIB
"""A collector that forwards objects through the mark word has only so many bits beside the class."""
_WIDE_OOPS = "-XX:-UseCompressedOops"


class Ergonomics:
    """Adds to `flags` what they imply."""

    def __init__(self, flags: dict[str, FlagValue], known: Release, word_size: int) -> None:
        self._flags, self._known = flags, known
        self.notes: list[str] = []
        self.assumptions: list[Assumption] = []
        self._check_heap_sizes(word_size)
        named = self._named_collector()
        self._collector = named or self._default_collector()
        self._host_picks_collector = not named and self._is_server() is None
        flags[self._collector] = True
        if word_size == 8:
            flags["UseCompressedOops"] = self._compresses_oops()
            self._resolve_header()

    def _number(self, name: str, default: int = 0) -> int:
        return int(self._flags.get(name, default))

    def _check_heap_sizes(self, word_size: int) -> None:
        least, initial, most = (self._number(f"{bound}HeapSize") for bound in ("Min", "Initial", "Max"))
        if most and max(least, initial) > most:
            raise VMError("the initial or minimum heap size (-Xms) is larger than the maximum (-Xmx)")
        if initial and least > initial:
            raise VMError("the minimum heap size is larger than the initial one")
        if word_size == 4 and max(least, initial, most, self._number("NewSize")) >= 4 * GIB:
            raise VMError("-Xmx, -Xms and -Xmn must be under 4g on a 32-bit JVM")

    def _named_collector(self) -> str | None:
        flags = self._flags
        if flags.get("AggressiveHeap"):
            flags.update(UseParallelGC=True, TLABSize=256 << 10, ResizeTLAB=False)
        if flags.get("UseParallelOldGC"):
            flags["UseParallelGC"] = True
        chosen = [name for name in COLLECTOR_FLAGS if flags.get(name)]
        if flags.get("UseParNewGC") and "UseConcMarkSweepGC" not in chosen:
            if self._known.parnew_needs_cms:
                raise VMError("-XX:+UseParNewGC needs -XX:+UseConcMarkSweepGC in this release")
            chosen.append("UseParNewGC")
        if len(chosen) > 1:
            raise VMError(f"-XX:+{chosen[0]} and -XX:+{chosen[1]} choose two collectors")
        return chosen[0] if chosen else None

    def _is_server(self) -> bool | None:
        """None if only the host can tell."""
        if self._flags.get("NeverActAsServerClassMachine"):
            return False
        if self._flags.get("AlwaysActAsServerClassMachine") or not self._known.small_hosts_get_serial:
            return True
        processors = self._number("ActiveProcessorCount")
        return processors > 1 if processors else None

    def _default_collector(self) -> str:
        default = "UseSerialGC" if self._is_server() is False else self._known.default_collector
        if self._flags.get(default) is False and self._known.default_collector_can_be_off:
            raise VMError(f"-XX:-{default} leaves no collector; choose another")
        return default

    def _reach(self, collector: str, page: int = _PAGE) -> int:
        """The largest heap that 32-bit references can address, less what it may need for alignment."""
        margins = [page]
        if collector not in self._known.collectors_without_cards:
            margins.append(self._number("GCCardSizeInBytes", 512) * _PAGE)
        if collector == "UseG1GC":
            is_sized = "G1HeapRegionSize" in self._flags
            margins.append(self._known.largest_g1_region if is_sized else self._known.g1_heap_margin)
        elif collector == "UseShenandoahGC":
            margins.append(self._number("ShenandoahMaxRegionSize", 32 * MIB) * self._known.shenandoah_margin_regions)
        return 4 * GIB * self._number("ObjectAlignmentInBytes", 8) - max(margins)

    def _stated_heap(self) -> int:
        return max(self._number(f"{bound}HeapSize") for bound in ("Min", "Initial", "Max"))

    def _share_of_ram(self, bound: str, default_fraction: int) -> int:
        fraction = self._number(f"{bound}RAMFraction", default_fraction)
        return int(self._number("MaxRAM") * float(self._flags.get(f"{bound}RAMPercentage", 100 / fraction)) / 100)

    def _heap_from_ram(self) -> int:
        """0 without MaxRAM."""
        small = self._share_of_ram("Min", 2)
        heap = small if small < _SMALL_HEAP else self._share_of_ram("Max", 4)
        return min(heap, self._number("ErgoHeapSizeLimit") or heap)

    def _ram_outranks_compression(self) -> bool:
        """Otherwise a heap that is sized from RAM is cut down to what compressed oops reach."""
        flags = self._flags
        return (
            self._known.ram_flags_outrank_compressed_oops
            and any(name in flags for name in _RAM_FLAGS)
            and not ("MaxHeapSize" in flags or "UseCompressedOops" in flags or flags.get("AggressiveHeap"))
        )

    def _limit_from_ram(self, reach: int) -> int:
        """A heap that is sized from RAM must also leave the lowest addresses free."""
        lowest = max(self._number("HeapBaseMinAddress"), 2 * GIB)
        return reach - lowest if lowest + _SMALL_HEAP < reach else reach

    def _exceeded_limit(self, reach: int) -> int | None:
        if self._stated_heap() > reach:
            return reach
        if self._ram_outranks_compression():
            stated = self._stated_heap() if self._known.initial_heap_counts_as_ram_sized else 0
            if max(self._heap_from_ram(), stated) > self._limit_from_ram(reach):
                return self._limit_from_ram(reach)
        return None

    def _compresses_oops(self) -> bool:
        if not self._flags.get("UseCompressedOops", True):
            return False
        if self._collector == "UseZGC":
            self.notes.append("ZGC turns compressed oops off.")
            return False
        reach = self._reach(self._collector)
        limit = self._exceeded_limit(reach)
        if limit is None:
            self._check_generations(reach)
            self._assume_modest_host(reach)
            return True
        self.notes.append(f"A heap above {limit // MIB:,} MiB turns compressed oops off.")
        if self._host_picks_collector and self._exceeded_limit(self._reach("UseSerialGC")) is None:
            text = "This assumes G1. With one processor the JVM picks Serial, which keeps compressed oops at this size."
            self.assumptions.append(Assumption(text, "-XX:+UseSerialGC"))
        return False

    def _check_generations(self, reach: int) -> None:
        """Some collectors grow the heap to hold them, after compression was decided."""
        if "MaxHeapSize" not in self._flags and self._number("NewSize") + self._number("OldSize") > reach - 2 * GIB:
            raise VMError("generations this large (-Xmn, NewSize, OldSize) need -Xmx to tell the size of the heap")

    def _assume_modest_host(self, reach: int) -> None:
        flags, limit = self._flags, None
        is_capped = 0 < self._number("ErgoHeapSizeLimit") <= self._limit_from_ram(reach)
        if flags.get("AggressiveHeap") and "MaxHeapSize" not in flags:
            limit, remedy = reach, "-Xmx"
        elif self._ram_outranks_compression() and "MaxRAM" not in flags and not is_capped:
            limit, remedy = self._limit_from_ram(reach), "-Xmx or -XX:MaxRAM"
        if limit is not None:
            text = (
                f"The heap's size depends on the machine. This assumes at most {limit // MIB:,} MiB, above which"
                f" compressed oops go off; give {remedy} to be sure."
            )
            self.assumptions.append(Assumption(text, _WIDE_OOPS))
        wants_large_pages = any(flags.get(name) for name in _LARGE_PAGE_FLAGS)
        if wants_large_pages and self._exceeded_limit(self._reach(self._collector, _LARGEST_PAGE)) is not None:
            text = "This assumes large pages of 2 MiB. Larger ones can turn compressed oops off at this heap size."
            self.assumptions.append(Assumption(text, _WIDE_OOPS))

    def _resolve_header(self) -> None:
        flags = self._flags
        compressed = bool(flags.get("UseCompressedClassPointers", True))
        if compressed and self._known.class_pointers_need_compressed_oops and not flags["UseCompressedOops"]:
            self.notes.append("In this release, class pointers are compressed only if oops are.")
            compressed = False
        compact = bool(flags.get("UseCompactObjectHeaders", self._known.compact_headers_by_default))
        if compact and not compressed:
            self.notes.append("Compact headers are off, because they need compressed class pointers.")
            compact = False
        if compact and self._collector not in ("UseZGC", "UseEpsilonGC") and self._is_beyond_compact_headers():
            self.notes.append("Compact headers are off, because this collector needs a heap under 8 TiB for them.")
            compact = False
        flags.update(UseCompressedClassPointers=compressed, UseCompactObjectHeaders=compact)

    def _is_beyond_compact_headers(self) -> bool:
        is_sized_from_ram = "MaxHeapSize" not in self._flags and not self._flags["UseCompressedOops"]
        return max(self._stated_heap(), self._heap_from_ram() if is_sized_from_ram else 0) >= _COMPACT_HEADER_REACH
