"""Simulated threads, each with its allocation buffer and its stream of identity hashes."""

from layoutinspect.vm.machine import Machine, align_up

# Stacks and thread records are outside the heap, at invented addresses.
_NATIVE_AREA = {4: 0x0800_0000, 8: 0x7FF0_0000_0000}
_STACK_SIZE = 1 << 16
_REFILLS_PER_DOUBLING = 8
_WORD = 0xFFFF_FFFF


class Thread:
    """Its buffer is the offsets from `top` to `hard_end`. Objects may go up to `end`; the rest is the reserve."""

    __slots__ = (
        *("_hash_state", "_machine", "_refills", "_samples", "_share", "address", "allocated", "desired_size", "end"),
        *("hard_end", "locks_held", "name", "reserve", "top", "waste_limit"),
    )

    def __init__(self, machine: Machine, number: int, name: str, reserve: int) -> None:
        self.name = name
        self.address = _NATIVE_AREA[machine.word_size] + (number + 1) * _STACK_SIZE
        self.locks_held = 0
        self.top = self.end = self.hard_end = 0
        self.allocated = 0
        """Bytes taken from the shared space since the last collection."""
        self.reserve = reserve
        self._machine = machine
        tlabs = machine.heap.tlabs
        self._want(tlabs.size or tlabs.eden_size // (tlabs.expected_threads * tlabs.target_refills))
        self._refills = 0
        self._share = self.desired_size * tlabs.target_refills / max(tlabs.eden_size, 1)
        self._samples = 1
        # HotSpot seeds each thread from one Park-Miller generator.
        self._hash_state = (1234567 * pow(16807, number + 1, 2**31 - 1) % (2**31 - 1), 842502087, 0x8767, 273326509)

    def __repr__(self) -> str:
        return f"Thread({self.name})"

    def next_buffer_size(self) -> int:
        tlabs = self._machine.heap.tlabs
        excess = max(self._refills - tlabs.target_refills, 0)
        return self.desired_size << min(excess // _REFILLS_PER_DOUBLING, tlabs.doublings)

    def take_buffer(self, start: int, size: int) -> None:
        self._refills += 1
        self.top, self.end, self.hard_end = start, start + size - self.reserve, start + size
        self._reset_waste_limit()

    def resize(self, allocated_by_all: int) -> None:
        """At a collection: follow this thread's share of recent allocation."""
        tlabs = self._machine.heap.tlabs
        if self.allocated and 2 * allocated_by_all > tlabs.eden_size:
            self._samples += 1
            weight = max(tlabs.allocation_weight, 100 // self._samples) / 100  # early samples count for more
            self._share += weight * (self.allocated / allocated_by_all - self._share)
        if tlabs.resize:
            self._want(int(self._share * tlabs.eden_size) // tlabs.target_refills)
        self.allocated = self._refills = 0

    def next_random(self) -> int:
        """Marsaglia's xorshift128."""
        x, y, z, w = self._hash_state
        x ^= x << 11 & _WORD
        self._hash_state = y, z, w, w ^ w >> 19 ^ x ^ x >> 8
        return self._hash_state[3]

    def _want(self, size: int) -> None:
        machine = self._machine
        smallest = align_up(machine.heap.tlabs.min_size, machine.alignment) + self.reserve
        self.desired_size = align_up(max(size - size % machine.word_size, smallest), machine.alignment)
        self._reset_waste_limit()

    def _reset_waste_limit(self) -> None:
        word = self._machine.word_size
        self.waste_limit = self.desired_size // word // self._machine.heap.tlabs.refill_waste_fraction * word
