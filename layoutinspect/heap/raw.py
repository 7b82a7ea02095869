"""Allocation: from a thread's buffer, from the allocator, and when there is no room after a collection."""

from layoutinspect.errors import HeapError, LayoutInspectError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.collection import Collections
from layoutinspect.heap.space import OUT_OF_MEMORY, HeapBase
from layoutinspect.heap.spaces import HeapSpace
from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.model import VM

_CHECKED_BYTES = 1 << 20
"""Checking a pointer costs more than making it, so that is done for the objects in the heap's first megabyte."""


class RawHeap(HeapBase):
    """Free memory is kept zeroed, so allocating only has to write the header."""

    __slots__ = ()

    def __init__(self, vm: VM) -> None:
        super().__init__(vm)
        self.collections = Collections(self)
        self.collector = self.collections.collector
        self.has_barrier = type(self.collector).write_barrier is not Collector.write_barrier
        """If so, every store of a reference must be followed by `barrier` or `written`."""
        self.abandoned_bytes = 0
        """Of objects that got no pointer, and were made again."""
        self._follow_collector()
        enabled = self.settings.tlabs.enabled
        self.uses_tlabs = self.allocator.uses_tlabs if enabled is None else enabled

    def collect(self, full: bool = False) -> None:
        """The collection that a lack of room brings about; if `full`, that of `System.gc()`."""
        self._collect(full)

    def barrier(self, offset: int, slot: int) -> None:
        """The offsets in the heap of an object, and of a reference in it that was written."""
        try:
            self.collector.write_barrier(self.start + offset, self.start + slot)
        except Exception as error:
            raise self.vm.blame_crash(self.collector, error) from error

    def written(self, offset: int, first: int = 0, end: int = 1 << 62) -> None:
        """These bytes of the object were written, whether or not they hold references."""
        if self.has_barrier:
            for at in self.slots_of(offset, self.klass_at(offset), first, end):
                self.barrier(offset, offset + at)

    def identity_hash(self, offset: int) -> int:
        return self.marks.identity_hash(offset, self.thread)

    def allocate(self, klass: HeapClass, size: int = 0) -> int:
        """A reference to a new instance. `size` is for `allocate_array`."""
        size = size or klass.size
        if self.uses_tlabs:
            thread = self.thread
            offset = thread.top
            if (top := offset + size) <= thread.end:
                thread.top = top
            else:
                offset = self._find_room(klass, size)
        elif size > self._usual:
            offset = self._find_room(klass, size)
        else:
            try:
                address = self.allocator.allocate(size)
                offset = -1 if address is None else address - self.start
            except Exception as error:
                raise self.vm.blame_crash(self.allocator, error) from error
            ledger = self.ledger
            if offset == ledger.cursor and (top := offset + size) <= ledger.limit:
                ledger.cursor = top
            else:
                offset = self._overflow(size) if address is None else self.claim(self.allocator, address, size)
        if offset < 0:
            offset = self._collect_for(klass, size, f"no room for {size:,} bytes")
        write_header = self._write_header  # calling it as a method is slower
        write_header(self._bytes, offset, klass.header)
        if self._is_direct:
            return offset + self.bias if self.is_plain else offset + self.bias >> self.shift
        try:
            pointer = self.access.create(self.start + offset, klass.word)
        except LayoutInspectError:
            raise
        except Exception as error:
            raise self.vm.blame_crash(self.access, error) from error
        if pointer and offset > _CHECKED_BYTES:
            return pointer - self._reference_base >> self.shift if self.shift or self._reference_base else pointer
        return self._checked(pointer, offset) or self._allocate_after_collection(klass, size)

    def allocate_array(self, klass: HeapClass, length: int) -> int:
        if length < 0:
            raise HeapError("java.lang.NegativeArraySizeException", str(length))
        if length > self._longest[klass.element_size]:
            raise HeapError(OUT_OF_MEMORY, "Requested array size exceeds VM limit")
        size = klass.elements_at + length * klass.element_size + self.alignment - 1 & -self.alignment  # spares a call
        reference = self.allocate(klass, size)
        offset = reference - self.bias if self.is_plain else self.offset_of(reference)
        self._lengths[offset + self.length_at >> 2] = length
        return reference

    def _collect(self, full: bool) -> bool:
        """Whether a further collection would be of no use."""
        for listener in self.before_collection:
            listener()
        allocated = sum(thread.allocated for thread in self.threads)
        for thread in self.threads:
            self.retire(thread)
            thread.resize(allocated)
        was_thorough = self.collections.run(full)
        self._follow_collector()
        self.statistics.collections += 1
        for listener in self.after_collection:
            listener()
        self.collections.moves = {}
        return was_thorough

    def _follow_collector(self) -> None:
        space = getattr(self.collector, "space", None)
        if not isinstance(space, HeapSpace):
            raise self.vm.blame(self.collector, "has not set `space` to one that `heap.space()` made")
        self._space, self.allocator, self._largest = space, space.allocator, self.collector.largest & -self.alignment
        self._usual = min(self._largest, 1 << 29)  # Python compares small numbers fastest

    def _collect_for(self, klass: HeapClass, size: int, reason: str, full: bool = False) -> int:
        self._say(f"{reason}: collecting")
        was_thorough = self._collect(full)
        offset = self._find_room(klass, size)
        if offset >= 0:
            return offset
        if was_thorough:
            raise HeapError(OUT_OF_MEMORY, "Java heap space")
        return self._collect_for(klass, size, "there is still no room", full=True)

    def _find_room(self, klass: HeapClass, size: int) -> int:
        offset = -1
        if size <= self._largest:
            offset = self._refill_or_share(klass, size) if self.uses_tlabs else self._take(size)
        return offset if offset >= 0 else self._overflow(size)

    def _overflow(self, size: int) -> int:
        with self.vm.calling(self.collector):
            offset = self.claim(self.collector, self.collector.overflow(size), size)
        self._follow_collector()
        if offset >= 0:
            self._say(f"+{self.collector.name} finds room")
        return offset

    def _refill_or_share(self, klass: HeapClass, size: int) -> int:
        thread, statistics = self.thread, self.statistics
        free = thread.end - thread.top
        if not (klass.element_size or self.settings.tlabs.instances_refill):
            self._say("the TLAB is too small, and this release's interpreter does not refill it for an instance")
        elif free > thread.waste_limit:
            self._say(
                f"{free:,} bytes are left in the TLAB, over the waste limit of {thread.waste_limit:,}: keeping it"
            )
            thread.waste_limit += self.settings.tlabs.waste_increment
        else:
            if rest := self.retire(thread):
                statistics.tlab_waste += rest
                self._say(f"the TLAB is full: retiring it, with a filler of {rest:,} bytes")
            wanted = min(thread.next_buffer_size() + size, self._largest)
            offset = self._take(wanted) if size + thread.reserve <= wanted else -1
            if offset < 0:
                start, end = self.ledger.largest(self._space.start, self._space.end)
                if size + thread.reserve <= end - start < wanted:
                    wanted, offset = end - start, self._take(end - start)
            if offset >= 0:
                self._say(f"{thread.name} takes a TLAB of {wanted:,} bytes at {self.start + offset:#x}")
                statistics.tlab_refills += 1
                thread.allocated += wanted
                thread.take_buffer(offset, wanted)
                thread.top += size
                return offset
        offset = self._take(size)
        if offset >= 0:
            self._say("allocating in the shared space, by compare-and-swap")
            statistics.shared_allocations += 1
            thread.allocated += size
        return offset

    def _take(self, size: int) -> int:
        """An offset from the allocator, or -1."""
        return self.claim(self.allocator, self._space.allocate(size), size)

    def _checked(self, pointer: int | None, offset: int) -> int:
        """The reference for a new pointer of the access mode, or 0 for None."""
        if pointer is None:
            return 0
        reference = self.reference_for(pointer)
        try:
            address = self.access.resolve(pointer)
        except Exception as error:
            raise self.vm.blame_crash(self.access, error) from error
        if address != self.start + offset:
            raise self.vm.blame(self.access, f"made the pointer {pointer:#x}, which does not lead to its object")
        return reference

    def _allocate_after_collection(self, klass: HeapClass, size: int) -> int:
        """The object that got no pointer is garbage, and goes with this collection."""
        self.abandoned_bytes += size
        offset = self._collect_for(klass, size, f"+{self.access.name} has no pointer left", full=True)
        self._write_header(self._bytes, offset, klass.header)
        with self.vm.calling(self.access):
            reference = self._checked(self.access.create(self.start + offset, klass.word), offset)
        if not reference:
            if klass.element_size:  # it must still have its size, for a walk of the heap
                self._lengths[offset + self.length_at >> 2] = (size - klass.elements_at) // klass.element_size
            raise HeapError(OUT_OF_MEMORY, f"no room left for +{self.access.name}")
        return reference

    def _say(self, event: str) -> None:
        if self.narrate:
            self.narrate(event)
