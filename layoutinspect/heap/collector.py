"""What the roots reach."""

from array import array
from collections.abc import Container, Iterable, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple

from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.memory import HeapMemory
from layoutinspect.heap.space import HeapBase

_SEEN, _END = 1, 2


class Reached(NamedTuple):
    references: Sequence[int]
    klasses: list[HeapClass]
    """That of each of `references`."""
    ends: set[int]


def reachable(heap: HeapBase, roots: Iterable[int], boundary: Container[int] = (), ends: Iterable[int] = ()) -> Reached:
    """Objects whose class word is in `boundary` are not looked into. Nor are the `ends`, which are listed apart."""
    references, klasses, reached_ends = array("Q"), [], set()
    width, table, alignment = heap.vm.machine.reference_size, heap.classes, heap.alignment
    slots, words, by_word = heap.memory.unsigned(width), heap.memory.unsigned(table.size), table.by_word
    word_at, word_size, word_shift, word_mask = table.at, table.size, table.shift, table.mask
    offset_of, is_plain, bias = heap.offset_of, heap.is_plain, heap.bias
    pending = list(filter(None, roots))
    with closing(HeapMemory(0, heap.settings.size // alignment + 8 & -8)) as marks:  # a set would outweigh the heap
        is_seen = marks.views["B"]
        if marks.commits:
            edges = [heap.start, *chain.from_iterable(heap.ledger.free()), heap.end]
            for start, end in zip(edges[::2], edges[1::2], strict=True):
                marks.commit((start - heap.start) // alignment, (end - heap.start) // alignment)
        for each in ends:
            is_seen[offset_of(each) // alignment] = _END
        while pending:
            reference = pending.pop()
            offset = reference - bias if is_plain else offset_of(reference)  # spares a call
            if mark := is_seen[place := offset // alignment]:
                if mark == _END:
                    reached_ends.add(reference)
                continue
            is_seen[place] = _SEEN
            klass = by_word[words[(offset + word_at) // word_size] >> word_shift & word_mask]
            references.append(reference)
            klasses.append(klass)
            if boundary and klass.word in boundary:
                continue
            if klass.references:
                for at in klass.references:
                    if target := slots[(offset + at) // width]:
                        pending.append(target)
            elif klass.holds_references:
                first = (offset + klass.elements_at) // width
                pending += filter(None, slots[first : first + heap.length_of(offset)])
    return Reached(references, klasses, reached_ends)


def root_references(heap: HeapBase) -> list[int]:
    found: list[int] = []

    def note(reference: int) -> int:
        found.append(reference)
        return reference

    for roots in heap.roots:
        roots(note)
    return found
