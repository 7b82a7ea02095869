"""A collection: mark from the roots, then slide the survivors together or sweep the rest into the free list."""

from collections.abc import Container, Iterable

from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.ledger import Extent, Ledger, complement
from layoutinspect.heap.space import Space

Reached = dict[int, tuple[int, HeapClass]]
"""The offset and class of each object, by its reference."""


def reachable(heap: Space, roots: Iterable[int], boundary: Container[int] = (), ends: Container[int] = ()) -> Reached:
    """Objects whose class word is in `boundary`, or whose reference is in `ends`, are reached and not looked into."""
    reached: Reached = {}
    slots, width = heap.memory.unsigned(heap.vm.machine.reference_size), heap.vm.machine.reference_size
    offset_of, klass_at = heap.offset_of, heap.klass_at
    pending = list(roots)
    while pending:
        reference = pending.pop()
        if reference and reference not in reached:
            offset = offset_of(reference)
            klass = klass_at(offset)
            reached[reference] = offset, klass
            if klass.word in boundary or reference in ends:
                continue
            if klass.holds_references:
                first = (offset + klass.elements_at) // width
                pending += filter(None, slots[first : first + heap.length_of(offset)])
            else:
                for at in klass.references:
                    pending.append(slots[(offset + at) // width])
    return reached


def root_references(heap: Space) -> list[int]:
    found: list[int] = []

    def note(reference: int) -> int:
        found.append(reference)
        return reference

    for roots in heap.roots:
        roots(note)
    return found


def collect(heap: Space) -> None:
    allocated = sum(thread.allocated for thread in heap.threads)
    for thread in heap.threads:
        heap.retire(thread)
        thread.resize(allocated)
    with heap.vm.calling(heap.access):
        live = reachable(heap, root_references(heap))
        if not heap.access.is_direct:
            heap.access.retain({heap.pointer_of(reference) for reference in live})
    survivors = sorted((offset, heap.size_at(offset, klass), reference) for reference, (offset, klass) in live.items())
    places = _compact(heap, survivors, live) if heap.allocator.compacts else _sweep(heap, survivors)
    heap.marks.survive(list(places.values()), places.get)
    heap.statistics.collections += 1
    for listener in heap.after_collection:
        listener()


def _sweep(heap: Space, survivors: list[tuple[int, int, int]]) -> dict[int, int]:
    kept = [(heap.start + offset, heap.start + offset + size) for offset, size, _ in survivors]
    with heap.vm.calling(heap.allocator):
        for start, end in _clear_all_but(heap, kept + heap.ledger.free()):
            heap.allocator.free(start, end - start)
    heap.ledger = Ledger(complement(kept, heap.start, heap.end))
    return {offset: offset for offset, _, _ in survivors}


def _compact(heap: Space, survivors: list[tuple[int, int, int]], live: Reached) -> dict[int, int]:
    places, forwarding = {}, {}
    top, access = 0, heap.access
    with heap.vm.calling(access):
        for offset, size, reference in survivors:
            places[offset] = top
            if offset != top:
                heap.memory.bytes.move(top, offset, size)
                heap.statistics.objects_moved += 1
                pointer = access.relocate(heap.pointer_of(reference), heap.start + top)
                if not access.is_direct and access.resolve(pointer) != heap.start + top:
                    raise heap.vm.blame(access, "lost an object that moved")
                if (moved := heap.reference_for(pointer)) != reference:
                    forwarding[reference] = moved
            top += size
    if forwarding:
        _rewrite(heap, ((places[offset], klass) for offset, klass in live.values()), forwarding)
    first_free = heap.start + top
    untouched = [(max(start, first_free), end) for start, end in heap.ledger.free() if end > first_free]
    _clear_all_but(heap, [(heap.start, first_free), *untouched])
    with heap.vm.calling(heap.allocator):
        heap.allocator.reset(first_free, heap.end)
    heap.ledger = Ledger([(first_free, heap.end)])
    return places


def _clear_all_but(heap: Space, kept: list[Extent]) -> list[Extent]:
    dead = list(complement(sorted(kept), heap.start, heap.end))
    for start, end in dead:
        heap.memory.clear(start - heap.start, end - heap.start)
    return dead


def _rewrite(heap: Space, objects: Iterable[tuple[int, HeapClass]], forwarding: dict[int, int]) -> None:
    width = heap.vm.machine.reference_size
    slots, rewritten = heap.memory.unsigned(width), 0
    for offset, klass in objects:
        places: Iterable[int] = klass.references
        if klass.holds_references:
            places = range(klass.elements_at, klass.elements_at + width * heap.length_of(offset), width)
        for at in places:
            if moved := forwarding.get(slots[(offset + at) // width]):
                slots[(offset + at) // width] = moved
                rewritten += 1

    def forward(reference: int) -> int:
        nonlocal rewritten
        rewritten += reference in forwarding
        return forwarding.get(reference, reference)

    for roots in heap.roots:
        roots(forward)
    heap.statistics.references_rewritten += rewritten
