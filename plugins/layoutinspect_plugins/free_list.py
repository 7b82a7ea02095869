"""`+mark-sweep` moves nothing; `+free-list`, `+next-fit` and `+best-fit` reuse the holes that the dead leave.

`search_steps` counts the blocks that a walk of a linked list would look at. The walk itself is avoided where its
outcome is already known, so that a fragmented heap does not take quadratic time.
"""

from bisect import bisect_left, insort
from itertools import chain

import layoutinspect as li


class FirstFit(li.Allocator):
    name = "free-list"
    summary = "first fit: the lowest free block that is large enough, split and later coalesced; a collection sweeps"

    __slots__ = ("search_steps",)  # quicker to count in than an attribute with a default

    def __init__(self, machine: li.Machine) -> None:
        super().__init__(machine)
        self.search_steps = 0

    def reset(self, start: int, end: int) -> None:
        self._freed: list[tuple[int, int]] = []
        """While a sweep goes on, all the blocks are here."""
        self._set_blocks([(start, end)])

    def allocate(self, size: int) -> int | None:
        starts, ends = self._starts, self._ends
        if starts and (rest := (address := starts[0]) + size) < ends[0]:  # the usual case
            self.search_steps += 1
            starts[0] = rest
            return address
        if self._freed:
            self._coalesce()
            starts, ends = self._starts, self._ends
        at, count = self._too_small_before.get(size, 0), len(ends)
        if at < count and (rest := (address := starts[at]) + size) < ends[at]:  # where the last of its size went
            self.search_steps += at + 1 - bisect_left(self._used_up, at)
            starts[at] = rest
            return address
        while at < count and ends[at] - starts[at] < size:
            at += 1
        self._too_small_before[size] = at
        self.search_steps += self._rank(at + 1 if at < count else count)
        return self._split(at, size) if at < count else None

    def free(self, address: int, size: int) -> None:
        if not self._freed:
            self._freed += zip(self._starts, self._ends, strict=True)
            self._set_blocks([])
        self._freed.append((address, address + size))

    def _coalesce(self) -> None:
        self._set_blocks(sorted(self._freed))
        self._freed = []

    def _set_blocks(self, blocks: list[tuple[int, int]]) -> None:
        starts: list[int] = []
        ends: list[int] = []
        for start, end in blocks:
            if start < end and ends and ends[-1] == start:
                ends[-1] = end
            elif start < end:
                starts.append(start)
                ends.append(end)
        self._starts, self._ends = starts, ends
        self._used_up: list[int] = []
        """The blocks that a linked list would have dropped. Here they keep their numbers until the next sweep."""
        self._too_small_before: dict[int, int] = {}
        """For a size: no block before this one can hold it."""

    def _rank(self, at: int) -> int:
        """How many blocks a walk passes on its way to this one."""
        return at - bisect_left(self._used_up, at)

    def _split(self, at: int, size: int) -> int:
        address = self._starts[at]
        self._starts[at] = address + size
        if address + size == self._ends[at]:
            insort(self._used_up, at)
        return address


class NextFit(FirstFit):
    name = "next-fit"
    summary = "a free list whose search goes on from where the last one stopped"

    _rover = 0
    _last_used: int
    """The block that the rover is in; -1 after a sweep."""

    def allocate(self, size: int) -> int | None:
        starts, ends, first = self._starts, self._ends, self._last_used
        if first >= 0 and (rest := (address := starts[first]) + size) < ends[first]:  # the usual case
            self.search_steps += 1
            starts[first] = rest
            return address
        if self._freed:
            self._coalesce()
            starts, ends = self._starts, self._ends
        first, count = bisect_left(ends, self._rover), self._rank(len(ends))
        for at in chain(range(first, len(ends)), range(first)):
            if ends[at] - starts[at] >= size:
                self.search_steps += (self._rank(at) - self._rank(first)) % count + 1
                self._rover, self._last_used = ends[at], at
                return self._split(at, size)
        self.search_steps += count
        return None

    def _set_blocks(self, blocks: list[tuple[int, int]]) -> None:
        super()._set_blocks(blocks)
        self._last_used = -1


class BestFit(FirstFit):
    name = "best-fit"
    summary = "a free list that takes the smallest block that is large enough"

    _smallest: int
    """The first of `_by_size`, or -1. Cutting it keeps it first, so its size there is only corrected for a search."""

    def allocate(self, size: int) -> int | None:
        starts, at = self._starts, self._smallest
        if at >= 0 and (rest := (address := starts[at]) + size) < self._ends[at]:  # the usual case
            self.search_steps += len(self._by_size)
            starts[at] = rest
            return address
        if at >= 0:
            self._by_size[0] = self._ends[at] - starts[at], at
        if self._freed:
            self._coalesce()
        by_size = self._by_size
        place, count = bisect_left(by_size, (size, 0)), len(by_size)
        if place == count:
            self.search_steps += count
            return None
        room, at = by_size.pop(place)
        self.search_steps += self._rank(at) + 1 if room == size else count  # only an exact fit ends the walk early
        if room > size:
            insort(by_size, (room - size, at))
        self._smallest = by_size[0][1] if by_size else -1
        return self._split(at, size)

    def _set_blocks(self, blocks: list[tuple[int, int]]) -> None:
        super()._set_blocks(blocks)
        self._by_size = sorted((end - self._starts[at], at) for at, end in enumerate(self._ends))
        self._smallest = -1


class MarkSweep(li.Collector):
    name = "mark-sweep"
    summary = "one space; marks what the roots reach, moves nothing, and gives the rest to the allocator"
    allocator = FirstFit.name

    def check(self, vm: li.VM) -> None:
        if (allocator := vm.policy(li.Allocator)).compacts:
            raise li.VMError(f"+{allocator.name} cannot reuse the holes that a sweep leaves; take +{self.allocator}")

    def collect(self, full: bool) -> None:
        live = self.heap.trace(self.heap.roots())
        self.heap.grow_older(live)
        self.space.sweep(live)


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [FirstFit, NextFit, BestFit, MarkSweep]
