"""What the roots reach."""

from collections.abc import Container, Iterable

from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.space import HeapBase

Reached = dict[int, tuple[int, HeapClass]]
"""The offset and class of each object, by its reference."""


def reachable(
    heap: HeapBase, roots: Iterable[int], boundary: Container[int] = (), ends: Container[int] = ()
) -> Reached:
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


def root_references(heap: HeapBase) -> list[int]:
    found: list[int] = []

    def note(reference: int) -> int:
        found.append(reference)
        return reference

    for roots in heap.roots:
        roots(note)
    return found
