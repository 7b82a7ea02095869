"""Whether hot fields can share a cache line, wherever the object starts."""

from collections.abc import Mapping
from itertools import pairwise

from msgspec import Struct

from layoutinspect.vm.records import ClassLayout, PlacedField

HEADER, NEXT_OBJECT = "(header)", "(next object)"
IN_WORDS = {HEADER: "the header", NEXT_OBJECT: "the next object"}


class Distance(Struct, frozen=True):
    """Between two things that must not share a line, with nothing else of the kind in between."""

    first: str
    second: str
    first_offset: int
    second_offset: int
    gap: int
    """The bytes between them."""
    needed: int
    """The smallest gap that is safe at every start address."""
    shared_at: list[int]
    """The object's start addresses, modulo the line, at which they share one."""
    starts: int
    """How many start addresses within a line the alignment allows."""


def distances(
    layout: ClassLayout, groups: Mapping[PlacedField, int | None], line: int, alignment: int
) -> list[Distance]:
    """Fields of one group may share a line. The group None is for those that are written but need no isolation.

    Neighbours are enough: things that share a line share it with all between them. For the same reason the header
    stands for the object in front.
    """
    step = min(alignment, line)
    starts = range(0, line, step)
    stretches = [
        (HEADER, 0, layout.header_size, None),
        *((each.name, each.offset, each.end, groups[each]) for each in sorted(groups, key=lambda each: each.offset)),
        (NEXT_OBJECT, layout.size, layout.size, None),
    ]
    found = []
    for (first, first_offset, end, first_group), (second, offset, _, group) in pairwise(stretches):
        if first_group != group:
            last = end - 1
            shared_at = [start for start in starts if (start + last) // line == (start + offset) // line]
            needed = last // step * step + line - end
            found.append(Distance(first, second, first_offset, offset, offset - end, needed, shared_at, len(starts)))
    return found
