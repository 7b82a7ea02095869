"""The memory that `Unsafe.allocateMemory` gives, and so direct buffers. Its addresses are invented."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import compress

from layoutinspect.heap.collector import reachable
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Objects
from layoutinspect.vm.machine import align_up

_ADDRESSES = {4: range(0x9000_0000, 0xFFFF_0000), 8: range(0x7E00_0000_0000, 0x7F00_0000_0000)}
_PHANTOM = "java.lang.ref.PhantomReference"
_GAP = 16  # malloc's alignment; it also keeps the end of a block from being the start of the next
_MOST = 1 << 30


class OffHeap:
    def __init__(self, objects: Objects) -> None:
        machine = objects.heap.vm.machine
        self._objects, self._addresses = objects, _ADDRESSES[machine.word_size]
        self._next = self._addresses.start
        self._starts: list[int] = []
        self._blocks: dict[int, bytearray] = {}
        self._limit = min(machine.heap.size, _MOST)  # as for direct buffers in HotSpot
        self._used = 0

    def allocate(self, size: int) -> int:
        """0 if there is no room."""
        if self._used + size > self._limit or self._next + size not in self._addresses:
            return 0
        address, self._next = self._next, align_up(self._next + size, _GAP) + _GAP
        self._starts.append(address)
        self._blocks[address] = bytearray(size)
        self._used += size
        return address

    def free(self, address: int) -> bytearray:
        if address not in self._blocks:
            raise UnsupportedError(f"Unsafe frees {address:#x}, which is not allocated")
        del self._starts[bisect_right(self._starts, address) - 1]
        self._used -= len(self._blocks[address])
        return self._blocks.pop(address)

    def locate(self, address: int, size: int) -> tuple[bytearray, int]:
        start = self._start_of(address, size)
        if start is None:
            raise UnsupportedError("Unsafe access outside the heap and the memory that it allocated is not supported")
        return self._blocks[start], address - start

    def held_by(self, roots: Sequence[int], ends: Callable[[], set[int]]) -> int:
        """The bytes of the blocks that a long points into, in the objects that the roots reach."""
        if not self._blocks:
            return 0
        heap, classes = self._objects.heap, self._objects.by_word
        # A cleaner leads to every other buffer.
        cleaners = {word for word, cls in classes.items() if any(each.name == _PHANTOM for each in cls.supertypes)}
        starts: set[int | None] = set()
        reached = reachable(heap, roots, cleaners, ends())
        longs_at = {
            klass: [each.offset for each in klass.layout.fields if each.descriptor == "J"]
            for klass in heap.classes.by_word.values()
        }
        holders = {klass for klass, offsets in longs_at.items() if offsets or klass.name == "long[]"}
        found = compress(reached.references, map(holders.__contains__, reached.klasses))
        for this in map(self._objects.hold, (*found, *reached.ends)):
            klass = heap.klass_at(this.offset)
            longs = this.elements if klass.name == "long[]" else (this.load(at, "J") for at in longs_at[klass])
            starts.update(self._start_of(each, 0) for each in longs if each in self._addresses)
        return sum(len(self._blocks[each]) for each in starts if each)

    def _start_of(self, address: int, size: int) -> int | None:
        at = bisect_right(self._starts, address) - 1
        is_inside = at >= 0 and size >= 0 and address + size <= self._starts[at] + len(self._blocks[self._starts[at]])
        return self._starts[at] if is_inside else None
