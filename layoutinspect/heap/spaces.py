"""The spaces that a collector divides the heap into. They keep the ledger true, and only note what is to move."""

from collections.abc import Iterable

from layoutinspect.heap.ledger import Extent, complement, overlap
from layoutinspect.heap.space import HeapBase
from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.heap_policies import Allocator


class Sizes(dict[int, int]):
    """Of objects by their address, during one collection."""

    def __init__(self, heap: HeapBase) -> None:
        self._heap = heap

    def __missing__(self, address: int) -> int:
        offset = address - self._heap.start
        size = self[address] = self._heap.extent_at(offset, self._heap.klass_at(offset))
        return size

    def elsewhere(self, address: int) -> int:
        """Once it has moved."""
        offset = address - self._heap.start
        return self._heap.extent_at(offset, self._heap.klass_at(offset), moving=True)


class HeapSpace:
    """See `Space` for what each method means."""

    def __init__(self, heap: HeapBase, sizes: Sizes, start: int, end: int) -> None:
        self._heap, self._sizes, self.start, self.end = heap, sizes, start, end
        self.arrivals: dict[int, int] = {}
        """The new address in this space of each object that this collection has placed, by its old one."""
        self.released: list[Extent] = []
        """What this collection has freed."""
        self.allocator = heap.vm.fresh_policy(Allocator)
        self._reset(start, end)

    def allocate(self, size: int) -> int | None:
        try:
            return self.allocator.allocate(size)
        except Exception as error:
            raise self._heap.vm.blame_crash(self.allocator, error) from error

    def among(self, addresses: Iterable[int]) -> list[int]:
        start, end = self.start, self.end
        return [address for address in addresses if start <= address < end]

    def receive(self, addresses: Iterable[int]) -> list[int]:
        heap = self._heap
        if self.allocator.compacts:
            return self._pack(addresses, *heap.ledger.largest(self.start, self.end))
        left, size_of = [], self._sizes.elsewhere if heap.grows_objects else self._sizes.__getitem__
        for address in addresses:
            if (place := self.allocate(size := size_of(address))) is None:
                left.append(address)
                continue
            heap.claim(self.allocator, place, size)
            self.arrivals[address] = place
            if place == address and (unused := size - self._sizes[address]):  # it stays, so it does not grow
                heap.ledger.set_free(place + size - unused, place + size, [(place + size - unused, place + size)])
        return left

    def compact(self, addresses: Iterable[int]) -> None:
        own = self._own(addresses)
        self._release()
        # An object grows by no more than it slides, so all of them fit.
        self._pack(own, self.start, self.end)

    def sweep(self, addresses: Iterable[int]) -> None:
        heap, sizes = self._heap, self._sizes
        if self.allocator.compacts:
            raise heap.vm.refusal(
                heap.vm.policy(Collector), f"it sweeps, and +{self.allocator.name} cannot reuse holes"
            )
        kept = [(address, address + sizes[address]) for address in self._own(addresses)]
        kept += ((place, place + sizes.elsewhere(old)) for old, place in self.arrivals.items() if place != old)
        free = list(complement(sorted(kept), self.start, self.end))
        dead = list(overlap(free, list(complement(heap.ledger.free(self.start, self.end), self.start, self.end))))
        self.released += dead
        with heap.vm.calling(self.allocator):
            for start, end in dead:
                self.allocator.free(start, end - start)
        heap.ledger.set_free(self.start, self.end, free)

    def clear(self) -> None:
        self._release()
        self._reset(self.start, self.end)

    def _own(self, addresses: Iterable[int]) -> list[int]:
        own = sorted(addresses if isinstance(addresses, dict) else set(addresses))
        if own and not self.start <= own[0] <= own[-1] < self.end:
            vm = self._heap.vm
            raise vm.blame(vm.policy(Collector), "asked a space to keep an object that is in another")
        return own

    def _release(self) -> None:
        ledger = self._heap.ledger
        self.released += complement(ledger.free(self.start, self.end), self.start, self.end)
        self.arrivals.clear()
        ledger.set_free(self.start, self.end, [(self.start, self.end)])

    def _pack(self, addresses: Iterable[int], start: int, end: int) -> list[int]:
        left, top, sizes, arrivals, grows = [], start, self._sizes, self.arrivals, self._heap.grows_objects
        for address in addresses:
            following = top + (sizes.elsewhere(address) if grows and address != top else sizes[address])
            if following <= end:
                arrivals[address], top = top, following
            else:
                left.append(address)
        self._heap.ledger.take(start, top - start)
        self._reset(top, end)
        return left

    def _reset(self, start: int, end: int) -> None:
        with self._heap.vm.calling(self.allocator):
            self.allocator.reset(start, end)
