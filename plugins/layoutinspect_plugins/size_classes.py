"""`+size-classes`: each page holds cells of one size, as in jemalloc and Go. Nothing is searched; rounding up costs."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Mapping

import layoutinspect as li
from layoutinspect_plugins.free_list import FirstFit

_LARGEST_PAGE = 8192
_LEAST_PAGES = 64


def _cell_for(size: int) -> int:
    """There are four sizes from one power of two to the next."""
    return li.align_up(size, max(1 << (size - 1).bit_length() >> 3, 1))


class _Page:
    def __init__(self, start: int, size: int, cell: int) -> None:
        self.start, self.size, self.cell = start, size, cell
        self.free = list(range(start, start + size - cell + 1, cell))[::-1]


class SizeClasses(li.Allocator):
    """An object of more than half a page has a page of its own, as long as it needs."""

    name = "size-classes"
    summary = "rounds each size up to a class with pages and a free list of its own; a collection sweeps"

    def __init__(self, machine: li.Machine) -> None:
        super().__init__(machine)
        self._page_size = self._asked = self._rounding = 0

    def check(self, vm: li.VM) -> None:
        if self.machine.heap.tlabs.enabled:
            raise li.VMError("a TLAB holds objects of all sizes, and a page those of one; leave out -XX:+UseTLAB")

    def reset(self, start: int, end: int) -> None:
        self._page_size = self._page_size or li.align_up(
            min(_LARGEST_PAGE, (end - start) // _LEAST_PAGES) or 1, self.machine.alignment
        )
        self._unused = FirstFit(self.machine)
        self._unused.reset(start, end)
        self._starts: list[int] = []
        self._pages: dict[int, _Page] = {}
        self._with_room: defaultdict[int, dict[int, _Page]] = defaultdict(dict)
        """By the size of their cells, and by their start."""
        self._current: dict[int, list[int]] = {}
        """For each size of cell, the free ones of the page that is being filled."""
        self._by_size: dict[int, tuple[list[int], int]] = {}
        """The same by the size that was asked for, with what rounding adds. A full page stays here until a sweep."""

    def allocate(self, size: int) -> int | None:
        try:
            free, rounding = self._by_size[size]
            address = free.pop()
        except LookupError:
            cell = _cell_for(size) if 2 * size <= self._page_size else size
            if not (free := self._current.get(cell) or self._next_page(cell)):
                return None
            address, rounding = free.pop(), cell - size
            self._by_size[size] = free, rounding
        self._asked += size
        if rounding:
            self._rounding += rounding
        return address

    def free(self, address: int, size: int) -> None:
        self._by_size.clear()
        end = address + size
        while address < end:
            at = bisect_right(self._starts, address) - 1
            if at < 0:  # a compaction put these before the first page
                address = self._starts[0] if self._starts else end
                continue
            page = self._pages[self._starts[at]]
            cells = range(address, min(end, page.start + page.size - page.cell + 1), page.cell)
            page.free += cells
            if self._current.get(page.cell) is not page.free:
                self._with_room[page.cell][page.start] = page
            if len(page.free) == page.size // page.cell:
                page.free.clear()
                del self._starts[at], self._pages[page.start]
                self._with_room[page.cell].pop(page.start, None)
                self._unused.free(page.start, page.size)
            address = page.start + page.size

    def metrics(self) -> Mapping[str, float]:
        """Over all that was ever allocated."""
        return {"internal_fragmentation": 1 - self._asked / (self._asked + self._rounding)} if self._asked else {}

    def _next_page(self, cell: int) -> list[int]:
        self.search_steps += 1
        if self._with_room[cell]:
            page = self._with_room[cell].popitem()[1]
        else:
            size = self._page_size // cell * cell if 2 * cell <= self._page_size else cell
            if (start := self._unused.allocate(size)) is None:
                return []
            page = self._pages[start] = _Page(start, size, cell)
            insort(self._starts, start)
        self._current[cell] = page.free
        return page.free


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [SizeClasses]
