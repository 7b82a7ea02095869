"""What a heap is made of, and how to find things in it. Allocation and collection both work on this.

A reference is a plain integer here, as a field holds it, and a collection may outdate it.
"""

import struct
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from layoutinspect.errors import HeapError, VMError
from layoutinspect.heap.classes import ClassTable, HeapClass
from layoutinspect.heap.ledger import Ledger, complement
from layoutinspect.heap.marking import HASH_SIZE, MarkWords
from layoutinspect.heap.memory import HeapMemory
from layoutinspect.heap.threads import Thread
from layoutinspect.layout.arrays import array_layout, max_array_length
from layoutinspect.vm.heap_policies import AccessMode, Allocator
from layoutinspect.vm.machine import align_up
from layoutinspect.vm.model import VM
from layoutinspect.vm.policies import Policy
from layoutinspect.vm.records import ClassLayout

OUT_OF_MEMORY = "java.lang.OutOfMemoryError"
MAX_THREADS = 1000

Visitor = Callable[[int], int]
RootSet = Callable[[Visitor], None]
"""Calls the visitor on each reference that it holds, and keeps the result in its place."""


class Statistics(Struct):
    tlab_refills: int = 0
    tlab_waste: int = 0
    """Bytes left unused in buffers that were retired to make way for another."""
    shared_allocations: int = 0
    """Objects put straight into the shared space although threads have buffers."""
    cas_retries: int = 0
    collections: int = 0
    objects_moved: int = 0
    bytes_copied: int = 0
    references_rewritten: int = 0


class HeapBase:
    # Python reads these fastest as slots, and they are read for every object. The rest have a dictionary.
    __slots__ = (
        "__dict__",
        "_bytes",
        "_is_direct",
        "_lengths",
        "_longest",
        "_reference_base",
        "_usual",
        "_write_header",
        "access",
        "alignment",
        "allocator",
        "bias",
        "grows_objects",
        "is_plain",
        "ledger",
        "length_at",
        "shift",
        "start",
        "thread",
        "uses_tlabs",
    )

    allocator: Allocator
    """That of the space in which objects are now made."""
    uses_tlabs: bool
    _largest: int
    _usual: int

    def __init__(self, vm: VM) -> None:
        self.vm = vm
        machine = vm.machine
        if machine.has_value_classes:
            raise VMError(
                f'--vm "{vm.spec}": the simulated heap cannot hold value objects or flat fields.'
                " Leave out --enable-preview; `show` and `footprint` give the sizes with it"
            )
        self.settings = settings = machine.heap
        self.alignment = machine.alignment
        reach = settings.reference_base + (1 << 8 * machine.reference_size + settings.reference_shift)
        if not settings.reference_base < settings.start <= reach - settings.size or settings.start % self.alignment:
            raise VMError(f'--vm "{vm.spec}": its references cannot reach all of its heap')
        self.memory = HeapMemory(settings.start, settings.size)
        self.classes = ClassTable(vm)
        self.marks = MarkWords(vm, self.memory, lambda offset: offset + self._hash_at(offset, self.klass_at(offset)))
        self.grows_objects = self.marks.format.grows_when_moved
        self.access = vm.fresh_policy(AccessMode)
        self.statistics = Statistics()
        self.roots: list[RootSet] = []
        self.before_collection: list[Callable[[], None]] = []
        self.after_collection: list[Callable[[], None]] = []
        self.narrate: Callable[[str], None] | None = None
        """Told of each step off the fast path."""

        with vm.calling(self.access):
            reserved = align_up(self.access.reserve(settings.size), self.alignment)
            if not 0 <= reserved < settings.size:
                raise vm.blame(self.access, f"reserves {reserved:,} bytes of a heap of {settings.size:,}")
            self.start, self.end = settings.start, settings.start + settings.size - reserved
            """The addresses that objects can have."""
            self.access.attach(self.memory, self.end, settings.start + settings.size)
        self.ledger = Ledger(self.start, self.end, self.memory.commit if self.memory.commits else None)

        self._bytes = self.memory.bytes
        self._write_header = struct.Struct(f"{vm.header.size}s").pack_into  # faster than a slice
        self._reference_base = settings.reference_base
        self._is_direct = self.access.is_direct
        self.shift, self.bias = settings.reference_shift, settings.start - settings.reference_base
        """With direct pointers, an object's offset is `(reference << shift) - bias`."""
        self.is_plain = self._is_direct and not self.shift  # the usual case, which is spared the shift
        self._class_words = self.memory.unsigned(self.classes.size)
        self._lengths = self.memory.views["i"]
        self.length_at = vm.header.array_length_offset()
        self._filler_array = self.classes.define(replace(array_layout(vm, "int", 0), name=settings.filler_array))
        bare = align_up(vm.header.size, self.alignment)
        self._filler_object = self.classes.define(
            ClassLayout(settings.filler_object, bare, vm.header.size, 0, (), bare)
        )
        self._longest = {
            size: max_array_length(vm, name) for size, name in ((1, "byte"), (2, "char"), (4, "int"), (8, "long"))
        }
        self.threads: list[Thread] = []
        self.thread = self.new_thread("main")
        """The one that is running."""

    def close(self) -> None:
        """Gives its memory back now, and not when Python next collects cycles. Its objects can no longer be read."""
        self.memory.close()

    def new_thread(self, name: str = "") -> Thread:
        if len(self.threads) == MAX_THREADS:
            raise HeapError(OUT_OF_MEMORY, f"unable to create more than {MAX_THREADS:,} threads")
        # The end of a buffer stays free for a filler, unless the smallest object can fill any rest.
        smallest = self._filler_object.size
        reserve = max(self.settings.tlabs.prefetch_reserve, smallest if smallest > self.alignment else 0)
        number = len(self.threads)
        self.threads.append(
            Thread(self.vm.machine, number, name or f"thread-{number}", align_up(reserve, self.alignment))
        )
        return self.threads[-1]

    def array_size(self, klass: HeapClass, length: int) -> int:
        return klass.elements_at + length * klass.element_size + self.alignment - 1 & -self.alignment

    def offset_of(self, reference: int) -> int:
        if self.is_plain:
            return reference - self.bias
        if self._is_direct:
            return (reference << self.shift) - self.bias
        return self.access.resolve((reference << self.shift) + self._reference_base) - self.start

    def pointer_of(self, reference: int) -> int:
        return (reference << self.shift) + self._reference_base

    def reference_for(self, pointer: int) -> int:
        """Checks a pointer that the access mode made."""
        settings, place = self.settings, pointer & ~self.access.colour_mask if isinstance(pointer, int) else -1
        if place % self.alignment or not 0 <= place - self.start < settings.size:
            raise self.vm.blame(self.access, f"made the pointer {pointer!r}, which is misaligned or outside the heap")
        return pointer - settings.reference_base >> self.shift

    def claim(self, giver: Policy, address: int | None, size: int) -> int:
        """The offset of memory that a policy has handed out, once the ledger agrees; -1 for None."""
        if address is None:
            return -1
        if not isinstance(address, int) or address % self.alignment:
            fault = f"is not aligned to {self.alignment}"
        elif self.ledger.take(address, size):
            return address - self.start
        else:
            fault = "overlaps memory in use" if self.start <= address <= self.end - size else "is outside the heap"
        raise self.vm.blame(giver, f"gave the address {address!r} for {size} bytes, which {fault}")

    def klass_at(self, offset: int) -> HeapClass:
        table = self.classes
        return table.by_word[self._class_words[(offset + table.at) // table.size] >> table.shift & table.mask]

    def length_of(self, offset: int) -> int:
        length: int = self._lengths[offset + self.length_at >> 2]
        return length

    def size_at(self, offset: int, klass: HeapClass) -> int:
        return self.array_size(klass, self.length_of(offset)) if klass.element_size else klass.size

    def extent_at(self, offset: int, klass: HeapClass, moving: bool = False) -> int:
        """Its size with the field for its hash, if it has one or gets one by `moving`."""
        if self.grows_objects and self.marks.hash_state(offset) > (0 if moving else 1):
            return max(klass.size, align_up(self._hash_at(offset, klass) + HASH_SIZE, self.alignment))
        if not klass.element_size:
            return klass.size
        length: int = self._lengths[offset + self.length_at >> 2]  # as `size_at`, spared its calls
        return klass.elements_at + length * klass.element_size + self.alignment - 1 & -self.alignment

    def _hash_at(self, offset: int, klass: HeapClass) -> int:
        if klass.element_size:
            return align_up(klass.elements_at + self.length_of(offset) * klass.element_size, HASH_SIZE)
        return align_up(klass.layout.end, HASH_SIZE)

    def slots_of(self, offset: int, klass: HeapClass, first: int = 0, end: int = 1 << 62) -> Sequence[int]:
        """Where in the object its references are, of those that have a byte from `first` up to `end`."""
        width = self.vm.machine.reference_size
        if klass.holds_references:
            base = klass.elements_at
            return range(max(base, first - first % width), min(base + width * self.length_of(offset), end), width)
        return [at for at in klass.references if first - width < at < end]

    def used_bytes(self) -> int:
        """By objects, dead or alive, and fillers."""
        in_buffers = sum(thread.hard_end - thread.top for thread in self.threads)
        return self.end - self.start - in_buffers - self.ledger.free_bytes()

    def is_filler(self, klass: HeapClass) -> bool:
        return klass is self._filler_array or klass is self._filler_object

    def walk(self) -> Iterator[tuple[int, HeapClass, int]]:
        """The offset, class and size of each object, dead ones and fillers too, by rising address."""
        buffers = [(self.start + each.top, self.start + each.hard_end) for each in self.threads if each.hard_end]
        for first, last in complement(sorted(self.ledger.free() + buffers), self.start, self.end):
            offset = first - self.start
            while offset < last - self.start:
                klass = self.klass_at(offset)
                size = self.extent_at(offset, klass)
                yield offset, klass, size
                offset += size

    def retire(self, thread: Thread) -> int:
        """Covers the rest of its buffer with a filler, so that the heap can still be walked. Returns its size."""
        offset, rest = thread.top, thread.hard_end - thread.top
        if rest:
            filler = self._filler_array if rest >= self._filler_array.size else self._filler_object
            self._write_header(self._bytes, offset, filler.header)
            if filler.element_size:
                self._lengths[offset + self.length_at >> 2] = (rest - filler.elements_at) // 4
        thread.top = thread.end = thread.hard_end = 0
        return rest
