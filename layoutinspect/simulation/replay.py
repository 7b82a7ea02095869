"""A trace, done again on the heap of any VM."""

from collections.abc import Callable, Sequence
from itertools import count

from layoutinspect.heap.raw import RawHeap
from layoutinspect.heap.space import MAX_THREADS, Visitor
from layoutinspect.layout.engine import Layouts
from layoutinspect.simulation.trace import COLLECT, HASH, THREAD, Trace, numbered_slots

_MOST_LENGTHS = 1000


def replay(trace: Trace, heap: RawHeap, layouts: Layouts, progress: Callable[[int], None]) -> None:
    kinds = {
        2 * number + 1: (each, numbered_slots(each.layout)) for number, each in enumerate(trace.define(heap, layouts))
    }
    references, now = {0: 0}, 0
    held: dict[int, tuple[int, Sequence[int]]] = {}
    """For each object that a later event names: the last such event, and where its references are."""

    def let_go() -> None:
        for number in [number for number, each in held.items() if each[0] < now]:
            del held[number], references[number]

    def visit(visitor: Visitor) -> None:
        nonlocal references
        before = list(references.values())
        if (after := list(map(visitor, before))) != before:
            references = dict(zip(references, after, strict=True))

    heap.before_collection.append(let_go)
    heap.roots.append(visit)
    allocate, allocate_array, offset_of = heap.allocate, heap.allocate_array, heap.offset_of
    barrier = heap.barrier if heap.has_barrier else None
    width = heap.vm.machine.reference_size
    slots, first = heap.memory.unsigned(width), 0
    data, keeps_garbage = heap.memory.bytes, heap.uses_tlabs and heap.access.is_direct
    garbage: dict[int, dict[int, tuple[int, bytes, int]]] = {each: {} for each in kinds}
    """The size of objects, their header and its size, by their class and length."""
    thread = heap.thread
    places: Sequence[int]
    for block in trace.blocks():
        numbers = iter(block)
        for now, what, which, other in zip(count(first), numbers, numbers, numbers):
            try:
                if what & 1:
                    # Most objects are never named again. If it fits the TLAB, it only needs the header of its like.
                    if keeps_garbage and not other and (like := garbage[what].get(which)):
                        size, header, header_size = like
                        if (end := (top := thread.top) + size) <= thread.end:
                            data[top : top + header_size] = header
                            thread.top = end
                            continue
                    klass, places = kinds[what]
                    reference = allocate_array(klass, which) if klass.element_size else allocate(klass)
                    if other:
                        if klass.holds_references:
                            places = range(klass.elements_at, klass.elements_at + which * width, width)
                        references[now], held[now] = reference, (other, places)
                    elif keeps_garbage and len(garbage[what]) < _MOST_LENGTHS:
                        top, end = offset_of(reference), klass.elements_at or len(klass.header)
                        garbage[what][which] = heap.size_at(top, klass), data[top : top + end], end
                elif what:
                    offset = offset_of(references[what >> 1])
                    slot = offset + held[what >> 1][1][which]
                    slots[slot // width] = references[other]
                    if barrier:
                        barrier(offset, slot)
                elif which == THREAD and other < MAX_THREADS:
                    while other >= len(heap.threads):
                        heap.new_thread()
                    heap.thread = thread = heap.threads[other]
                elif which == HASH and other:
                    heap.identity_hash(offset_of(references[other]))
                elif which == COLLECT:
                    heap.collect(full=True)
                else:
                    raise trace.refusal(f"event {now:,}", "there is no such kind of event")
            except LookupError as error:
                if error.__traceback__ and error.__traceback__.tb_next:  # it is no fault of the trace
                    raise
                raise trace.refusal(
                    f"event {now:,}", "it names a class, an object or a slot that is not there"
                ) from None
        progress(first := now + 1)
    now += 1
    let_go()
