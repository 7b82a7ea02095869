"""The heap's side of a collection: it answers the collector, checks what that decided, and carries it out."""

from bisect import bisect_right
from collections.abc import Collection, Container, Iterable
from itertools import accumulate, chain, filterfalse
from operator import eq

from layoutinspect.errors import PluginError
from layoutinspect.heap.collector import root_references
from layoutinspect.heap.ledger import Extent, joined, overlap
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
        self.survivors: tuple[int, int] | None = None
        """The number and the bytes of all that were reachable at the last collection, if it found that out."""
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
        self._roots: list[int] = []
        """As references, each as often as it is held."""
        self._rooted: dict[int, None] | None = None
        self._references: dict[int, int] = {}
        """By address: those that `references` has given out, and all that are not direct."""
        self._traced: dict[int, int] = {}
        self._read: dict[int, int] = {}
        """The holder of each reference that the collector has looked at, by its index among the heap's slots."""
        self._live: dict[int, int] | None = None
        """All that is reachable, if the collector has traced that."""

    # What the collector may ask

    def space(self, start: int, end: int) -> HeapSpace:
        if (start, end) not in self.spaces:
            if not self.start <= start <= end <= self.end or (start | end) % self._heap.alignment:
                raise self._blame(f"made a space from {start:#x} to {end:#x}, which is misaligned or outside the heap")
            self.spaces[start, end] = HeapSpace(self._heap, self._sizes, start, end)
        return self.spaces[start, end]

    def roots(self) -> list[int]:
        self._roots = list(filter(None, root_references(self._heap)))
        self._rooted = dict.fromkeys(self._addresses(self._roots))
        return list(self._rooted)

    def trace(self, addresses: Iterable[int], within: range = EVERYWHERE) -> dict[int, int]:
        given = list(addresses)
        are_roots = self._rooted is not None and (given == list(self._rooted) or self._rooted.keys() == set(given))
        if not are_roots:
            self._require_known(given)
        sizes = self._trace(given, within, self._read)
        if are_roots and within is EVERYWHERE:
            self._live = sizes.copy()
        self._traced.update(sizes)
        self._sizes.update(sizes)
        return sizes

    def references(self, address: int, slots: range = EVERYWHERE) -> dict[int, int]:
        heap, offset, found = self._heap, address - self.start, {}
        for at in heap.slots_of(offset, heap.klass_at(offset), slots.start - address, slots.stop - address):
            if reference := self._slots[index := (offset + at) // self._width]:
                found[address + at] = self._address(reference)
                self._read[index] = address
        return found

    def referrers(self, addresses: Container[int]) -> list[tuple[int, int]]:
        targets = self._addresses(map(self._slots.__getitem__, self._read))
        return [
            (holder, self.start + index * self._width)
            for (index, holder), target in zip(self._read.items(), targets, strict=True)
            if target in addresses
        ]

    def size(self, address: int) -> int:
        offset = address - self.start
        return self._heap.extent_at(offset, self._heap.klass_at(offset))

    def destination(self, address: int) -> int:
        for space in self.spaces.values():
            if address in space.arrivals:
                return space.arrivals[address]
        return address

    def ages(self, addresses: Iterable[int]) -> dict[int, int]:
        given, start = list(addresses), self.start
        return dict(zip(given, self._heap.marks.ages([address - start for address in given]), strict=True))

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
        places, released = self._decisions()
        stays = any(map(eq, places, places.values()))
        self.moves = {old: new for old, new in places.items() if old != new} if stays else places
        freed = list(chain.from_iterable(released))  # an address after an odd number of these is in a freed extent
        live, unread = self._live, set[int]()
        if self.verifies:
            if live is None:
                read: dict[int, int] = {}
                live = self._trace(self.roots(), EVERYWHERE, read)
                unread = read.keys() - self._read.keys()
            staying = filterfalse(places.__contains__, live)
            self._check_survival([each for each in staying if bisect_right(freed, each) % 2])
        if not full and self._live is None:
            live = None  # the handles and colours of the dead must last while the collector may come upon them
        with heap.vm.calling(heap.access):
            forwarding = self._forwarding(live)
        if any(self._slots[index] in forwarding for index in unread):
            raise self._blame("moved an object and missed a reference to it; does its write barrier see every store?")
        if forwarding:
            self._rewrite(forwarding)
        self._copy(released)

        def moved_to(offset: int) -> int | None:
            if (address := self.start + offset) in places:
                return places[address] - self.start
            return None if bisect_right(freed, address) % 2 else offset

        heap.marks.follow(moved_to)
        self.traced_bytes = sum(self._sizes.values())
        self.survivors = None if live is None or heap.grows_objects else (len(live), sum(live.values()))
        self._begin()
        return full or (live is not None and len(self.spaces) == 1)

    def live(self) -> dict[int, int]:
        """Between collections: the size of each reachable object, by its address."""
        return self._trace(self.roots(), EVERYWHERE, {})

    def _decisions(self) -> tuple[dict[int, int], list[Extent]]:
        """Where objects go, and what was freed."""
        places: dict[int, int] = {}
        released: list[Extent] = []
        for space in self.spaces.values():
            if not places.keys().isdisjoint(space.arrivals):
                raise self._blame("moved one object into two spaces")
            places = places | space.arrivals if places else space.arrivals
            released += space.released
            space.arrivals, space.released = {}, []
        if list(places) != list(self._traced):  # as after copying all that was traced
            self._require_known(places)
        return places, joined(sorted(released))

    def _trace(self, addresses: list[int], within: range, read: dict[int, int]) -> dict[int, int]:
        """Most of the time of a collection is spent here, so the usual object costs no call."""
        heap, start, low, high = self._heap, self.start, within.start, within.stop
        slots, width, table = self._slots, self._width, heap.classes
        words, by_word = heap.memory.unsigned(table.size), table.by_word
        word_at, word_size, word_shift, word_mask = table.at, table.size, table.shift, table.mask
        extent_at, grows, is_bounded = heap.extent_at, heap.grows_objects, within is not EVERYWHERE
        is_direct, shift, base = heap.access.is_direct, heap.shift, heap.settings.reference_base
        sizes: dict[int, int] = {}
        pending = addresses.copy()
        while pending:
            if (address := pending.pop()) in sizes or (is_bounded and not low <= address < high):
                continue
            offset = address - start
            klass = by_word[words[(offset + word_at) // word_size] >> word_shift & word_mask]
            sizes[address] = extent_at(offset, klass) if klass.element_size or grows else klass.size
            for at in heap.slots_of(offset, klass) if klass.holds_references else klass.references:
                if reference := slots[index := (offset + at) // width]:
                    read[index] = address
                    pending.append((reference << shift) + base if is_direct else self._address(reference))
        return sizes

    def _address(self, reference: int) -> int:
        try:
            address = self.start + self._heap.offset_of(reference)
        except Exception as error:
            raise self._heap.vm.blame_crash(self._heap.access, error) from error
        self._references[address] = reference
        return address

    def _addresses(self, references: Iterable[int]) -> list[int]:
        shift, base = self._heap.shift, self._heap.settings.reference_base
        if self._heap.access.is_direct:
            return [(reference << shift) + base for reference in references]
        return list(map(self._address, references))

    def _check_survival(self, lost: list[int]) -> None:
        if not lost:
            return
        if culprits := self._traced.keys() & lost:
            why = "it was traced, and then neither kept nor moved"
        elif culprits := set(self.roots()).intersection(lost):
            why = "it lost a root"
        else:
            why = "it missed a reference from another object; does its write barrier see every store?"
        name = self._heap.klass_at(min(culprits or lost) - self.start).name
        raise self._blame(f"freed a {name} that is still reachable: {why}")

    def _forwarding(self, live: Collection[int] | None) -> dict[int, int]:
        """The new references by the old."""
        heap, access, references, places = self._heap, self._heap.access, self._references, self.moves
        if access.is_direct:
            base, shift = heap.settings.reference_base, heap.shift
            if not (base or shift):
                return places
            return {old - base >> shift: new - base >> shift for old, new in places.items()}
        if live is not None:
            access.retain({heap.pointer_of(references[address]) for address in live})
        if self._live is not None and access.colour_mask:
            places = {address: address for address in self._live} | places
        forwarding = {}
        for old, new in places.items():
            pointer = access.relocate(heap.pointer_of(references[old]), new)
            if access.resolve(pointer) != new:
                raise heap.vm.blame(access, "lost an object that moved")
            if (moved := heap.reference_for(pointer)) != references[old]:
                forwarding[references[old]] = moved
        return forwarding

    def _rewrite(self, forwarding: dict[int, int]) -> None:
        """In the roots, and wherever the collector has looked."""
        heap, slots, get = self._heap, self._slots, forwarding.get
        rewritten = sum(map(forwarding.__contains__, self._roots))
        for index in self._read:
            if moved := get(slots[index]):
                slots[index] = moved
                rewritten += 1
        for roots in heap.roots:
            roots(lambda reference: get(reference, reference))
        heap.statistics.references_rewritten += rewritten

    def _copy(self, released: list[Extent]) -> None:
        """All is read before anything is written, so an object may take the place of any other."""
        heap, start, sizes, data = self._heap, self.start, self._sizes, self._heap.memory.bytes
        contents = [data[(at := old - start) : at + sizes[old]] for old in self.moves]
        if heap.grows_objects:
            contents = [each.ljust(sizes.elsewhere(old), b"\0") for old, each in zip(self.moves, contents, strict=True)]
        places = list(self.moves.values())
        if places and places == list(accumulate(map(len, contents[:-1]), initial=places[0])):  # side by side
            contents, places = [b"".join(contents)], places[:1]
        for new, each in zip(places, contents, strict=True):
            data[(at := new - start) : at + len(each)] = each
        heap.statistics.objects_moved += len(self.moves)
        heap.statistics.bytes_copied += sum(map(len, contents))
        for first, last in overlap(released, heap.ledger.free()):
            heap.memory.clear(first - start, last - start)

    def _require_known(self, addresses: Iterable[int]) -> None:
        if unknown := set(filterfalse(self._traced.__contains__, addresses)).difference(
            self._rooted or (), self._references
        ):
            raise self._blame(f"used the address {unknown.pop()!r}, which the heap has not given it in this collection")

    def _blame(self, fault: str) -> PluginError:
        return self._heap.vm.blame(self.collector, fault)
