"""`+mark-sweep` moves nothing; `+free-list`, `+next-fit` and `+best-fit` reuse the holes that the dead leave.

`search_steps` counts the blocks that a walk of a linked list would look at. The walk itself is avoided where its
outcome is already known, so that a fragmented heap does not take quadratic time.
"""

from bisect import bisect_left, insort

import layoutinspect as li


class FirstFit(li.Allocator):
    name = "free-list"
    summary = "first fit: the lowest free block that is large enough, split and later coalesced; a collection sweeps"

    def reset(self, start: int, end: int) -> None:
        # A block is split at its front, so its end is its lasting name.
        self._ends = [end] if start < end else []
        self._starts = [start] if start < end else []
        self._known_too_small: dict[int, int] = {}
        """For a size: no block that ends below this address can hold it."""

    def allocate(self, size: int) -> int | None:
        starts = self._starts
        if starts and (rest := (address := starts[0]) + size) < self._ends[0]:  # the usual case, spared two calls
            self.search_steps += 1
            starts[0] = rest
            return address
        return self._split(self._choose(size), size)

    def free(self, address: int, size: int) -> None:
        self._known_too_small.clear()
        start, end = address, address + size
        at = bisect_left(self._ends, start)
        if at < len(self._ends) and self._ends[at] == start:
            start = self._remove(at)[0]
        if at < len(self._ends) and self._starts[at] == end:
            end = self._remove(at)[1]
        self._insert(at, start, end)

    def _choose(self, size: int) -> int | None:
        at = self._first_fit(size, bisect_left(self._ends, self._known_too_small.get(size, 0)), len(self._ends))
        if self._ends:
            self._known_too_small[size] = self._ends[-1] + 1 if at is None else self._ends[at]
        self.search_steps += len(self._ends) if at is None else at + 1
        return at

    def _first_fit(self, size: int, first: int, last: int) -> int | None:
        starts, ends = self._starts, self._ends
        for at in range(first, last):
            if ends[at] - starts[at] >= size:
                return at
        return None

    def _split(self, at: int | None, size: int) -> int | None:
        if at is None:
            return None
        address = self._starts[at]
        if address + size == self._ends[at]:
            self._remove(at)
        else:
            self._starts[at] = address + size
        return address

    def _remove(self, at: int) -> tuple[int, int]:
        return self._starts.pop(at), self._ends.pop(at)

    def _insert(self, at: int, start: int, end: int) -> None:
        self._starts.insert(at, start)
        self._ends.insert(at, end)


class NextFit(FirstFit):
    name = "next-fit"
    summary = "a free list whose search goes on from where the last one stopped"

    _rover = 0

    def allocate(self, size: int) -> int | None:
        count = len(self._ends)
        first = bisect_left(self._ends, self._rover)
        at = self._first_fit(size, first, count)
        if at is None:
            at = self._first_fit(size, 0, first)
        if at is None:
            self.search_steps += count
        else:
            self.search_steps += (at - first) % count + 1
            self._rover = self._ends[at]
        return self._split(at, size)


class BestFit(FirstFit):
    name = "best-fit"
    summary = "a free list that takes the smallest block that is large enough"

    def reset(self, start: int, end: int) -> None:
        super().reset(start, end)
        self._by_size = [(end - start, end) for end in self._ends]

    def allocate(self, size: int) -> int | None:
        rank = bisect_left(self._by_size, (size, 0))
        if rank == len(self._by_size):
            self.search_steps += len(self._ends)
            return None
        room, end = self._by_size[rank]
        at = bisect_left(self._ends, end)
        self.search_steps += at + 1 if room == size else len(self._ends)  # only an exact fit ends the walk early
        if room > size:
            del self._by_size[rank]
            insort(self._by_size, (room - size, end))
        return self._split(at, size)

    def _remove(self, at: int) -> tuple[int, int]:
        start, end = super()._remove(at)
        del self._by_size[bisect_left(self._by_size, (end - start, end))]
        return start, end

    def _insert(self, at: int, start: int, end: int) -> None:
        super()._insert(at, start, end)
        insort(self._by_size, (end - start, end))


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
