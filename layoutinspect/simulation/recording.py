"""A heap that notes what is done to it.

A death is not seen when it happens. So an object counts as a root up to the last event that names it, or the last time
that it was seen among the roots, and after that it lives for as long as the recorded writes keep it reachable.
"""

from array import array

from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.collector import root_references
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.simulation.trace import COLLECT, HASH, THREAD, numbered_slots
from layoutinspect.vm.model import VM

# In bytes allocated. Both grow with the work that they stand for, so recording takes linear time.
_LOOK_AT_ROOTS_EVERY, _BYTES_FOR_A_ROOT = 16 << 10, 32
_COLLECT_EVERY = 256 << 10


class Recorder(ObjectHeap):
    def __init__(self, vm: VM) -> None:
        super().__init__(vm)
        self._collector_has_barrier, self.has_barrier = self.has_barrier, True
        self.events = array("I", (0, THREAD, 0))  # so that no object is number 0
        self.used_classes: dict[HeapClass, int] = {}
        self.allocations = self.allocated_bytes = self.most_live_bytes = 0
        self._last_thread = self.thread
        self._next_look = self._next_collection = 0
        self._objects: dict[int, int] = {}
        """Their numbers, by their offsets."""
        self._slot_numbers: dict[HeapClass, dict[int, int]] = {}
        self._width = vm.machine.reference_size
        self._slots = self.memory.unsigned(self._width)
        self.after_collection.append(self._follow_moves)

    def allocate(self, klass: HeapClass, size: int = 0) -> int:
        if self.thread is not self._last_thread:
            self._last_thread = self.thread
            self.events.extend((0, THREAD, self.threads.index(self.thread)))
        if self.allocated_bytes + (size := size or klass.size) >= self._next_look:
            self._measure(size)
        reference = super().allocate(klass, size)
        self.allocations += 1
        self.allocated_bytes += size
        self._objects[self.offset_of(reference)] = len(self.events) // 3
        self.events.extend((2 * self.used_classes.setdefault(klass, len(self.used_classes)) + 1, 0, 0))
        return reference

    def allocate_array(self, klass: HeapClass, length: int) -> int:
        reference = super().allocate_array(klass, length)
        self.events[-2] = length
        return reference

    def barrier(self, offset: int, slot: int) -> None:
        if self._collector_has_barrier:
            super().barrier(offset, slot)
        klass, target = self.klass_at(offset), self._slots[slot // self._width]
        if klass not in self._slot_numbers:
            self._slot_numbers[klass] = {at: number for number, at in enumerate(numbered_slots(klass.layout))}
        at = slot - offset
        number = (
            (at - klass.elements_at) // self._width if klass.holds_references else self._slot_numbers[klass].get(at)
        )
        if number is not None:
            self.events.extend((2 * self._named(offset), number, target and self._named(self.offset_of(target))))

    def identity_hash(self, offset: int) -> int:
        self.events.extend((0, HASH, self._named(offset)))
        return super().identity_hash(offset)

    def collect(self, full: bool = False) -> None:
        self.look_at_roots()
        self.events.extend((0, COLLECT, 0))
        super().collect(full)

    def look_at_roots(self) -> None:
        """They last until the next event, or at the end for good."""
        roots = list(filter(None, root_references(self)))
        for reference in roots:
            self._named(self.offset_of(reference))
        self._next_look = self.allocated_bytes + max(_LOOK_AT_ROOTS_EVERY, _BYTES_FOR_A_ROOT * len(roots))

    def _measure(self, size: int) -> None:
        self.look_at_roots()
        if self.allocated_bytes + size >= self._next_collection:
            super().collect(full=True)
            live = self.used_bytes()
            self.most_live_bytes = max(self.most_live_bytes, live + size)
            self._next_collection = self.allocated_bytes + max(_COLLECT_EVERY, live // 2)

    def _named(self, offset: int) -> int:
        number = self._objects[offset]
        self.events[3 * number + 2] = len(self.events) // 3
        return number

    def _follow_moves(self) -> None:
        start, objects = self.start, self._objects
        objects |= {new - start: objects[old - start] for old, new in self.collections.moves.items()}
