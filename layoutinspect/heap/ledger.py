"""The heap's own record of what is free, against which every answer of an allocator is checked."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator

Extent = tuple[int, int]
"""A start and an end."""


class Ledger:
    """Most allocations follow the one before, so the extent in use is held open as `cursor` and `limit`.

    Those two count from the heap's start, since Python is faster with small numbers.
    """

    __slots__ = ("_commit", "_ends", "_open", "_origin", "_starts", "cursor", "limit")

    def __init__(self, start: int, end: int, commit: Callable[[int, int], int] | None = None) -> None:
        """`commit` is that of a memory which needs it. Then `limit` never lies beyond what was committed."""
        self._starts, self._ends, self._origin, self._commit = [start], [end], start, commit
        self._open = self.cursor = self.limit = 0

    def take(self, start: int, size: int) -> bool:
        """False unless all of the range was free."""
        starts, ends, origin = self._starts, self._ends, self._origin
        if start - origin == self.cursor and self.cursor + size <= self.limit:
            self.cursor += size
            return True
        starts[self._open] = origin + self.cursor
        at = bisect_right(starts, start) - 1
        if at < 0 or start + size > ends[at]:
            return False
        if start > starts[at]:
            starts.insert(at + 1, start)
            ends.insert(at, start)
            at += 1
        limit = min(ends[at], self._commit(start, start + size)) if self._commit else ends[at]
        self._open, self.cursor, self.limit = at, start + size - origin, limit - origin
        return True

    def set_free(self, start: int, end: int, extents: list[Extent]) -> None:
        """From now on exactly these sorted extents of the range are free."""
        starts, ends = self._starts, self._ends
        starts[self._open] = self._origin + self.cursor
        first, last = bisect_left(ends, start), bisect_right(starts, end)
        outside = [(starts[first], start), (end, ends[last - 1])] if first < last else []
        new = joined([*outside[:1], *extents, *outside[1:]]) or [(start, start)]  # there must be one to hold open
        starts[first:last], ends[first:last] = [low for low, _ in new], [high for _, high in new]
        self._open = first
        self.cursor = self.limit = starts[first] - self._origin

    def free(self, start: int = 0, end: int = 1 << 64) -> list[Extent]:
        """Within a range."""
        starts, ends = self._starts, self._ends
        starts[self._open] = self._origin + self.cursor
        near = slice(bisect_right(ends, start), bisect_left(starts, end))
        found = [each for each in zip(starts[near], ends[near], strict=True) if each[0] < each[1]]
        if found:
            found[0] = max(found[0][0], start), found[0][1]
            found[-1] = found[-1][0], min(found[-1][1], end)
        return found

    def free_bytes(self) -> int:
        self._starts[self._open] = self._origin + self.cursor
        return sum(self._ends) - sum(self._starts)

    def largest(self, start: int, end: int) -> Extent:
        return max(self.free(start, end), key=lambda extent: extent[1] - extent[0], default=(end, end))


def complement(extents: Iterable[Extent], start: int, end: int) -> Iterator[Extent]:
    """What sorted extents leave of a range."""
    for first, last in extents:
        if first > start:
            yield start, first
        if last > start:
            start = last
    if start < end:
        yield start, end


def joined(extents: Iterable[Extent]) -> list[Extent]:
    """Sorted extents, with those that touch made one, and no empty ones."""
    result: list[Extent] = []
    end = -1
    for extent in extents:
        low, high = extent
        if high > low > end:
            result.append(extent)
            end = high
        elif high > end >= low:
            result[-1] = result[-1][0], (end := high)
    return result


def overlap(some: Iterable[Extent], others: list[Extent]) -> Iterator[Extent]:
    """What two sorted lists of extents have in common."""
    at, count = 0, len(others)
    for low, high in some:
        while at < count and (other := others[at])[0] < high:
            first, last = other
            if last > low:
                yield (first if first > low else low), (last if last < high else high)
            if last > high:
                break
            at += 1
