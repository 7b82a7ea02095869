"""The memory that `Unsafe.allocateMemory` gives, and so direct buffers. Its addresses are invented."""

from bisect import bisect_right

from layoutinspect.heap.graph import Graph
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import Objects
from layoutinspect.vm.machine import align_up

_ADDRESSES = {4: range(0x9000_0000, 0xFFFF_0000), 8: range(0x7E00_0000_0000, 0x7F00_0000_0000)}
_GAP = 16  # malloc's alignment; it also keeps the end of a block from being the start of the next
_DEFAULT_LIMIT = 1 << 30


class OffHeap:
    def __init__(self, objects: Objects) -> None:
        machine = objects.heap.vm.machine
        self._objects, self._addresses = objects, _ADDRESSES[machine.word_size]
        self._next = self._addresses.start
        self._starts: list[int] = []
        self._blocks: dict[int, bytearray] = {}
        self.limit = min(int(machine.flags.get("MaxDirectMemorySize", 0)) or _DEFAULT_LIMIT, _DEFAULT_LIMIT)
        self.used = 0

    def allocate(self, size: int) -> int:
        """0 if there is no room."""
        if self.used + size > self.limit or self._next + size not in self._addresses:
            return 0
        address, self._next = self._next, align_up(self._next + size, _GAP) + _GAP
        self._starts.append(address)
        self._blocks[address] = bytearray(size)
        self.used += size
        return address

    def free(self, address: int) -> bytearray:
        if address not in self._blocks:
            raise UnsupportedError(f"Unsafe frees {address:#x}, which is not allocated")
        del self._starts[bisect_right(self._starts, address) - 1]
        self.used -= len(self._blocks[address])
        return self._blocks.pop(address)

    def locate(self, address: int, size: int) -> tuple[bytearray, int]:
        start = self._start_of(address, size)
        if start is None:
            raise UnsupportedError("Unsafe access outside the heap and the memory that it allocated is not supported")
        return self._blocks[start], address - start

    def held_by(self, graph: Graph) -> int:
        """The bytes of the blocks that a long in the graph points into."""
        starts: set[int | None] = set()
        for reference, klass in zip(graph.references, graph.klasses, strict=True) if self._blocks else ():
            this = self._objects.hold(reference)
            longs = this.elements if klass.name == "long[]" else ()
            fields = (this.load(each.offset, "J") for each in klass.layout.fields if each.descriptor == "J")
            starts.update(self._start_of(each, 0) for each in (*longs, *fields) if each in self._addresses)
        return sum(len(self._blocks[each]) for each in starts if each)

    def _start_of(self, address: int, size: int) -> int | None:
        at = bisect_right(self._starts, address) - 1
        is_inside = at >= 0 and size >= 0 and address + size <= self._starts[at] + len(self._blocks[self._starts[at]])
        return self._starts[at] if is_inside else None
