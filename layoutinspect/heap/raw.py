"""Allocation: from a thread's buffer, from the allocator, and when there is no room after a collection."""

from layoutinspect.errors import HeapError, LayoutInspectError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.collector import collect
from layoutinspect.heap.space import OUT_OF_MEMORY, Space


class RawHeap(Space):
    """Free memory is kept zeroed, so allocating only has to write the header."""

    __slots__ = ()

    def collect(self) -> None:
        collect(self)

    def allocate(self, klass: HeapClass, size: int = 0) -> int:
        """A reference to a new instance. `size` is for `allocate_array`."""
        size = size or klass.size
        if self.uses_tlabs:
            thread = self.thread
            offset = thread.top
            if (top := offset + size) <= thread.end:
                thread.top = top
            else:
                offset = self._refill_or_share(klass, size)
        else:
            try:
                address = self.allocator.allocate(size)
            except Exception as error:
                raise self.vm.blame_crash(self.allocator, error) from error
            ledger = self.ledger
            if address == ledger.cursor and (top := address + size) <= ledger.limit:
                ledger.cursor = top
                offset = address - self.start
            else:
                offset = self._claim(address, size)
        if offset < 0:
            offset = self._collect_for(klass, size, f"no room for {size:,} bytes")
        self._bytes[offset : offset + self._header_size] = klass.header
        if self._is_direct:
            return offset + self.bias >> self.shift
        return self._point_to(offset, klass) or self._allocate_after_collection(klass, size)

    def allocate_array(self, klass: HeapClass, length: int) -> int:
        if length < 0:
            raise HeapError("java.lang.NegativeArraySizeException", str(length))
        if length > self._longest[klass.element_size]:
            raise HeapError(OUT_OF_MEMORY, "Requested array size exceeds VM limit")
        reference = self.allocate(klass, self.array_size(klass, length))
        self._lengths[self.offset_of(reference) + self.length_at >> 2] = length
        return reference

    def _collect_for(self, klass: HeapClass, size: int, reason: str) -> int:
        self._say(f"{reason}: collecting")
        self.collect()
        offset = self._refill_or_share(klass, size) if self.uses_tlabs else self._take(size)
        if offset < 0:
            raise HeapError(OUT_OF_MEMORY, "Java heap space")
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
            wanted = thread.next_buffer_size() + size
            offset = self._take(wanted)
            if offset < 0 and size + thread.reserve <= (rest := self.ledger.largest()) < wanted:
                wanted, offset = rest, self._take(rest)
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
        with self.vm.calling(self.allocator):
            return self._claim(self.allocator.allocate(size), size)

    def _claim(self, address: int | None, size: int) -> int:
        if address is None:
            return -1
        if not isinstance(address, int) or address % self.alignment:
            fault = f"is not aligned to {self.alignment}"
        elif self.ledger.take(address, size):
            return address - self.start
        else:
            fault = "overlaps memory in use" if self.start <= address <= self.end - size else "is outside the heap"
        raise self.vm.blame(self.allocator, f"gave the address {address!r} for {size} bytes, which {fault}")

    def _point_to(self, offset: int, klass: HeapClass) -> int:
        """A reference from the access mode, or 0."""
        try:
            pointer = self.access.create(self.start + offset, klass.word)
            if pointer is None:
                return 0
            reference = self.reference_for(pointer)
            if self.access.resolve(pointer) != self.start + offset:
                raise self.vm.blame(self.access, f"made the pointer {pointer:#x}, which does not lead to its object")
            return reference
        except LayoutInspectError:
            raise
        except Exception as error:
            raise self.vm.blame_crash(self.access, error) from error

    def _allocate_after_collection(self, klass: HeapClass, size: int) -> int:
        """The object that got no pointer is garbage, and goes with this collection."""
        offset = self._collect_for(klass, size, f"+{self.access.name} has no pointer left")
        self._bytes[offset : offset + self._header_size] = klass.header
        reference = self._point_to(offset, klass)
        if not reference:
            if klass.element_size:  # it must still have its size, for a walk of the heap
                self._lengths[offset + self.length_at >> 2] = (size - klass.elements_at) // klass.element_size
            raise HeapError(OUT_OF_MEMORY, f"no room left for +{self.access.name}")
        return reference

    def _say(self, event: str) -> None:
        if self.narrate:
            self.narrate(event)
