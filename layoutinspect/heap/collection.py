"""The heap's side of a collection: it answers the collector, checks what that decided, and carries it out."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import chain

from layoutinspect.errors import PluginError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.collector import Reached, reachable, root_references
from layoutinspect.heap.ledger import Extent, complement
from layoutinspect.heap.space import HeapBase
from layoutinspect.heap.spaces import HeapSpace, Sizes
from layoutinspect.vm.collectors import EVERYWHERE, Collector
from layoutinspect.vm.heap_policies import Memory
from layoutinspect.vm.registry import BUILT_IN


class Collections:
    """What a collector has as `self.heap`. See `ManagedHeap` for what each method means."""

    def __init__(self, heap: HeapBase) -> None:
        self._heap, self.start, self.end = heap, heap.start, heap.end
        self.memory: Memory = heap.memory
        self.spaces: dict[Extent, HeapSpace] = {}
        self.collector = collector = heap.vm.fresh_policy(Collector)
        self.verifies = heap.vm.origin(collector) != BUILT_IN
        """Whether the heap traces for itself, to see that nothing is lost. That costs as much as a whole collection."""
        self.traced_bytes = 0
        """By the last collection."""
        self.moves: dict[int, int] = {}
        """The new addresses by the old, while the listeners of a collection run."""
        self._width = heap.vm.machine.reference_size
        self._slots = heap.memory.unsigned(self._width)
        self._sizes = Sizes(heap)
        self._begin()
        collector.heap = self
        with heap.vm.may_refuse(collector):
            collector.attach()

    def _begin(self) -> None:
        self._sizes.clear()
        self._roots: list[int] | None = None
        self._references: dict[int, int] = {}
        """The reference to each address that the collector was given."""
        self._traced: Reached = {}
        self._live: Reached | None = None
        """All that is reachable, if that is known."""
        self._read: set[int] = set()
        """The slots that the collector has looked at by itself."""

    # What the collector may ask

    def space(self, start: int, end: int) -> HeapSpace:
        if (start, end) not in self.spaces:
            if not self.start <= start <= end <= self.end or (start | end) % self._heap.alignment:
                raise self._blame(f"made a space from {start:#x} to {end:#x}, which is misaligned or outside the heap")
            self.spaces[start, end] = HeapSpace(self._heap, self._sizes, start, end)
        return self.spaces[start, end]

    def roots(self) -> list[int]:
        heap = self._heap
        self._roots = list(filter(None, root_references(heap)))
        with heap.vm.calling(heap.access):
            found = {self.start + heap.offset_of(reference): reference for reference in self._roots}
        self._references |= found
        return list(found)

    def trace(self, addresses: Iterable[int], within: range = EVERYWHERE) -> dict[int, int]:
        heap, start, given = self._heap, self.start, list(map(self._reference, addresses))
        with heap.vm.calling(heap.access):
            reached = reachable(heap, given, within=within)
        if within is EVERYWHERE and self._roots is not None and set(given) == set(self._roots):
            self._live = reached
        self._traced = self._traced | reached if self._traced else reached
        self._references |= {start + offset: reference for reference, (offset, _) in reached.items()}
        grows, extent_at = heap.grows_objects, heap.extent_at
        sizes = {
            start + offset: extent_at(offset, klass) if klass.element_size or grows else klass.size
            for offset, klass in reached.values()
        }
        self._sizes.update(sizes)
        return sizes

    def references(self, address: int, slots: range = EVERYWHERE) -> dict[int, int]:
        heap, offset, found = self._heap, address - self.start, {}
        for at in heap.slots_of(offset, heap.klass_at(offset), slots.start - address, slots.stop - address):
            if reference := self._slots[index := (offset + at) // self._width]:
                found[address + at] = target = self.start + heap.offset_of(reference)
                self._references[target] = reference
                self._read.add(index)
        return found

    def size(self, address: int) -> int:
        offset = address - self.start
        return self._heap.extent_at(offset, self._heap.klass_at(offset))

    def destination(self, address: int) -> int:
        for space in self.spaces.values():
            if address in space.arrivals:
                return space.arrivals[address]
        return address

    def age(self, address: int) -> int:
        return self._heap.marks.age(address - self.start)

    def grow_older(self, addresses: Iterable[int]) -> None:
        start = self.start
        self._heap.marks.grow_older([address - start for address in addresses])

    def reset_ages(self, addresses: Iterable[int]) -> None:
        start = self.start
        self._heap.marks.reset_ages([address - start for address in addresses])

    # What the heap does about it

    def run(self, full: bool) -> bool:
        """Whether all that can be freed has been."""
        heap = self._heap
        if any(space.released or space.arrivals for space in self.spaces.values()):
            raise self._blame("freed or moved objects outside a collection")
        self._begin()  # a barrier may have asked about references
        with heap.vm.calling(self.collector):
            self.collector.collect(full)
        if self.verifies and self._live is None:
            with heap.vm.calling(heap.access):
                self._live = reachable(heap, root_references(heap))
        places, released = self._decisions()
        self.moves = {old: new for old, new in places.items() if old != new}
        is_freed = _membership(released)
        # The handles and colours of dead objects must last for as long as the collector may come upon them.
        live = self._live if full or self._traced.keys() == (self._live or {}).keys() else None
        if self.verifies:
            self._check_survival(places, is_freed)
        with heap.vm.calling(heap.access):
            forwarding = self._forwarding(live)
        if forwarding:
            self._rewrite(forwarding)
        self._copy(released)
        start = self.start
        heap.marks.follow(
            lambda old: places[start + old] - start if start + old in places else None if is_freed(start + old) else old
        )
        self.traced_bytes = sum(self._sizes.values())
        self._begin()
        return full or (live is not None and len(self.spaces) == 1)

    def _decisions(self) -> tuple[dict[int, int], list[Extent]]:
        """Where objects go, and what was freed."""
        places: dict[int, int] = {}
        released: list[Extent] = []
        for space in self.spaces.values():
            if not places.keys().isdisjoint(space.arrivals):
                raise self._blame("moved one object into two spaces")
            places |= space.arrivals
            released += space.released
            space.arrivals, space.released = {}, []
        if not places.keys() <= self._references.keys():
            self._reference(min(places.keys() - self._references.keys()))
        return places, list(complement(complement(sorted(released), self.start, self.end), self.start, self.end))

    def _check_survival(self, places: dict[int, int], is_freed: Callable[[int], bool]) -> None:
        start, live = self.start, self._live or {}
        lost = {each for each, (at, _) in live.items() if start + at not in places and is_freed(start + at)}
        if not lost:
            return
        if culprits := lost & self._traced.keys():
            why = "it was traced, and then neither kept nor moved"
        elif culprits := lost.intersection(root_references(self._heap)):
            why = "it lost a root"
        else:
            culprits, why = lost, "it missed a reference from another object; does its write barrier see every store?"
        raise self._blame(f"freed a {live[min(culprits)][1].name} that is still reachable: {why}")

    def _forwarding(self, live: Reached | None) -> dict[int, int]:
        """The new references by the old."""
        heap, access, references = self._heap, self._heap.access, self._references
        if access.is_direct:
            base, shift = heap.settings.reference_base, heap.shift
            return {old - base >> shift: new - base >> shift for old, new in self.moves.items()}
        places = {references[old]: new for old, new in self.moves.items()}
        if live is not None:
            access.retain({heap.pointer_of(reference) for reference in live})
            if access.colour_mask:
                self._traced = self._traced | live
                places = {reference: self.start + offset for reference, (offset, _) in live.items()} | places
        forwarding = {}
        for reference, address in places.items():
            pointer = access.relocate(heap.pointer_of(reference), address)
            if access.resolve(pointer) != address:
                raise heap.vm.blame(access, "lost an object that moved")
            if (moved := heap.reference_for(pointer)) != reference:
                forwarding[reference] = moved
        return forwarding

    def _indexes(self, objects: Iterable[tuple[int, HeapClass]]) -> list[int]:
        """Of all their references, among the heap's slots."""
        width, slots_of = self._width, self._heap.slots_of
        return [
            (offset + at) // width
            for offset, klass in objects
            for at in (slots_of(offset, klass) if klass.holds_references else klass.references)
        ]

    def _rewrite(self, forwarding: dict[int, int]) -> None:
        """In the roots, and wherever the collector has looked."""
        heap, slots, rewritten = self._heap, self._slots, 0
        indexes: Iterable[int] = self._indexes(self._traced.values())
        if self._read:
            indexes = self._read.union(indexes)
        if self.verifies and self._live:
            unseen = self._indexes(self._live[each] for each in self._live.keys() - self._traced.keys())
            if any(slots[index] in forwarding and index not in self._read for index in unseen):
                raise self._blame(
                    "moved an object and missed a reference to it; does its write barrier see every store?"
                )
        for index in indexes:
            if moved := forwarding.get(slots[index]):
                slots[index] = moved
                rewritten += 1

        def forward(reference: int) -> int:
            nonlocal rewritten
            rewritten += reference in forwarding
            return forwarding.get(reference, reference)

        for roots in heap.roots:
            roots(forward)
        heap.statistics.references_rewritten += rewritten

    def _copy(self, released: list[Extent]) -> None:
        """All is read before anything is written, so an object may take the place of any other."""
        heap, start, sizes, data = self._heap, self.start, self._sizes, self._heap.memory.bytes
        contents = [data[old - start : old - start + sizes[old]] for old in self.moves]
        if heap.grows_objects:
            contents = [each.ljust(sizes.elsewhere(old), b"\0") for old, each in zip(self.moves, contents, strict=True)]
        for new, each in zip(self.moves.values(), contents, strict=True):
            data[new - start : new - start + len(each)] = each
        heap.statistics.objects_moved += len(contents)
        heap.statistics.bytes_copied += sum(map(len, contents))
        kept = chain(complement(released, start, self.end), complement(heap.ledger.free(), start, self.end))
        for first, last in complement(sorted(kept), start, self.end):
            heap.memory.clear(first - start, last - start)

    def _reference(self, address: int) -> int:
        if address not in self._references:
            raise self._blame(f"used the address {address!r}, which the heap has not given it in this collection")
        return self._references[address]

    def _blame(self, fault: str) -> PluginError:
        return self._heap.vm.blame(self.collector, fault)


def _membership(extents: list[Extent]) -> Callable[[int], bool]:
    bounds = list(chain.from_iterable(extents))
    return lambda address: bisect_right(bounds, address) % 2 == 1
