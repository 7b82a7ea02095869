"""A collector after G1: equal regions, of which those with garbage are emptied, and whole ones for large objects."""

from bisect import insort
from collections import defaultdict
from collections.abc import Mapping

from layoutinspect.errors import VMError
from layoutinspect.hotspot.regions import region_size
from layoutinspect.hotspot.releases import MIB, facts
from layoutinspect.vm.collectors import Collector, Space

_WORTH_EMPTYING = 0.85  # of a region that is live; G1MixedGCLiveThresholdPercent
_REGIONS_IF_UNSIZED = 32


class Regions(Collector):
    """Regions are known by their number. It marks the whole heap each time, so it needs no remembered sets."""

    name = "regions"
    summary = "after G1: equal regions, emptied when they hold garbage; more than half a region takes whole ones"

    def attach(self) -> None:
        capacity, size = self.heap.end - self.heap.start, region_size(self.machine)
        if size and size <= capacity:
            count = capacity // size
            count = max(count - self._archive_regions(size), min(count, 2))
        else:  # not G1's machine, or a heap that G1 would refuse
            size = max(1 << (capacity // _REGIONS_IF_UNSIZED | 1).bit_length() - 1, 2 * self.machine.alignment)
            count = capacity // size
        if not count:
            raise VMError(f"the heap has no room for a region of {size:,} bytes")
        self._size, self.largest, self._free = size, size // 2, list(range(count))
        self._small: set[int] = set()
        self._humongous: dict[int, tuple[int, int]] = {}
        """The size and the number of regions of each, by its first region."""
        self._emptied = 0
        self.space = self._open()

    def overflow(self, size: int) -> int | None:
        if size > self.largest:
            return self._take_whole_regions(size)
        if not self._free:
            return None
        self.space = self._open()
        return self.space.allocate(size)

    def collect(self, full: bool) -> None:
        live = self.heap.trace(self.heap.roots())
        self.heap.grow_older(live)
        objects = defaultdict(list)
        for address in sorted(live):
            objects[(address - self.heap.start) // self._size].append(address)
        for first in self._humongous.keys() - objects.keys():
            for number in range(first, first + self._humongous.pop(first)[1]):
                self._release(number)
        for number in self._small - objects.keys():
            self._release(number)
        sparse = [
            number
            for number in sorted(self._small)
            if full or sum(live[address] for address in objects[number]) < _WORTH_EMPTYING * self._size
        ]
        target = None
        for number in sparse:
            target = self._evacuate(number, objects[number], target)
        # As in a real JVM, which always has small objects of its own, one region is never given to a large one.
        self.space = target or (self._region(max(self._small)) if self._small else self._open())

    def metrics(self) -> Mapping[str, float]:
        return {
            "region_size": self._size,
            "regions_in_use": len(self._small) + sum(count for _, count in self._humongous.values()),
            "regions_emptied": self._emptied,
            "humongous_objects": len(self._humongous),
            "humongous_waste": sum(count * self._size - size for size, count in self._humongous.values()),
        }

    def _archive_regions(self, size: int) -> int:
        """Those that the objects of the CDS archive keep from the program."""
        flags, pinned = self.machine.flags, facts(self.machine.release).g1_pinned_archive_regions
        if not flags.get("UseSharedSpaces") or (pinned and not flags.get("UseCompressedOops")):
            return 0
        return pinned or MIB // size  # it is about a megabyte, and shares its last region with other small objects

    def _evacuate(self, number: int, objects: list[int], target: Space | None) -> Space | None:
        """Into the target, then into a lower free region; what is left slides. Returns the next target."""
        left = target.receive(objects) if target else objects
        if left and self._free and self._free[0] < number:
            target = self._open()
            left = target.receive(left)
        if left:
            self._region(number).compact(left)
            return self._region(number)
        self._release(number)
        self._emptied += 1
        return target

    def _take_whole_regions(self, size: int) -> int | None:
        """The lowest run of free ones that is long enough. The rest of the last is lost."""
        count, free = -(-size // self._size), self._free
        for at in range(len(free) - count + 1):
            if free[at + count - 1] - (first := free[at]) == count - 1:
                del free[at : at + count]
                self._humongous[first] = size, count
                return self._region(first).start
        return None

    def _open(self) -> Space:
        self._small.add(number := self._free.pop(0))
        return self._region(number)

    def _release(self, number: int) -> None:
        self._region(number).clear()
        self._small.discard(number)
        insort(self._free, number)

    def _region(self, number: int) -> Space:
        start = self.heap.start + number * self._size
        return self.heap.space(start, start + self._size)
