"""How HotSpot allocates and compacts, and how its references reach objects."""

from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.heap_policies import AccessMode, Allocator


class Bump(Allocator):
    name = "bump"
    summary = "moves a pointer through the free end of the heap, in TLABs; a collection compacts"

    compacts = True
    uses_tlabs = True

    def reset(self, start: int, end: int) -> None:
        self._top, self._end = start, end

    def allocate(self, size: int) -> int | None:
        address = self._top
        if address + size > self._end:
            return None
        self._top = address + size
        return address


class MarkCompact(Collector):
    name = "mark-compact"
    summary = "one space; marks what the roots reach, and slides it to the start"

    def collect(self, full: bool) -> None:
        live = self.heap.trace(self.heap.roots())
        self.heap.grow_older(live)
        self.space.compact(live)


class Direct(AccessMode):
    name = "direct"
    summary = "a reference is the object's address, and is rewritten when the object moves"

    is_direct = True

    def create(self, address: int, class_word: int) -> int:
        return address

    def resolve(self, pointer: int) -> int:
        return pointer

    def relocate(self, pointer: int, address: int) -> int:
        return address
