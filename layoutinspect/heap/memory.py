"""The heap's bytes."""

import gc
import mmap
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from layoutinspect.errors import VMError

_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)  # named from Python 3.13
UNSIGNED = {1: "B", 2: "H", 4: "I", 8: "Q"}
_WORTH_UNMAPPING = 1 << 20

FORMATS = {"Z": "B", "B": "b", "C": "H", "S": "h", "I": "i", "J": "q", "F": "f", "D": "d"}
"""The struct format of each primitive descriptor."""


def _reserve(size: int) -> mmap.mmap:
    def attempt() -> mmap.mmap:
        if sys.platform == "win32":
            from layoutinspect.heap.windows import Reserved

            return Reserved(size)
        return mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)

    try:
        return attempt()
    except OSError:
        gc.collect()  # heaps that were dropped without being closed are in cycles
        return attempt()


class HeapMemory:
    """Anonymous pages, which cost nothing until they are touched. An *offset* is an address less `start`."""

    def __init__(self, start: int, size: int) -> None:
        if sys.byteorder != "little":
            raise VMError("the simulated heap needs a little-endian host")
        self.start = start
        self.size = size
        try:
            self.bytes = _reserve(size)
        except (OSError, OverflowError) as error:
            raise VMError(f"cannot reserve {size:,} bytes for the simulated heap ({error}); lower -Xmx") from None
        self._commit: Callable[[int, int], int] | None = getattr(self.bytes, "commit", None)
        self.commits = self._commit is not None
        """If so, as on Windows, no byte may be touched before `commit` was called for it."""
        self._always_usable = 0 if self.commits else size
        whole: Any = memoryview(self.bytes)
        self.views: dict[str, Any] = {code: whole.cast(code) for code in "bBhHiIqQfd"}
        """The same bytes as an array of each type. Every field is aligned to its size, so each is an element."""
        self._unsigned = {size: self.views[code] for size, code in UNSIGNED.items()}
        self._shifted: list[Any] = []
        self.loads = 0
        """Calls of `load`, which is how the cost of an access mode is measured."""

    def close(self) -> None:
        for view in (*self.views.values(), *self._shifted):
            view.release()
        try:
            self.bytes.close()
        except BufferError:  # a slice of a view is left in the frames of some exception
            gc.collect()
            with suppress(BufferError):
                self.bytes.close()

    def commit(self, start: int, end: int) -> int:
        """Makes a range of addresses usable. Gives the address up to which it now is."""
        return self.start + (self._commit(start - self.start, end - self.start) if self._commit else self.size)

    def unsigned(self, size: int) -> Any:
        return self._unsigned[size]

    def unsigned_at(self, at: int, size: int) -> Any:
        """Element `offset // size` is the word at `offset + at`, which need not be aligned."""
        self._shifted.append(self.views["B"][at : self.size - (self.size - at) % size].cast(UNSIGNED[size]))
        return self._shifted[-1]

    def load(self, address: int, size: int) -> int:
        self.loads += 1
        value: int = self._unsigned[size][self._index(address, size)]
        return value

    def store(self, address: int, size: int, value: int) -> None:
        self._unsigned[size][self._index(address, size)] = value

    def clear(self, start: int, end: int) -> None:
        """Zeroes a range of offsets, and gives whole pages back."""
        if end - start < _WORTH_UNMAPPING:
            self.bytes[start:end] = bytes(end - start)
            return
        if sys.platform == "linux":
            first, last = start + -start % mmap.PAGESIZE, end - end % mmap.PAGESIZE
            self.bytes.madvise(mmap.MADV_DONTNEED, first, last - first)
            self.clear(start, first)
            start = last
        for at in range(start, end, _WORTH_UNMAPPING):
            size = min(end - at, _WORTH_UNMAPPING)
            self.bytes[at : at + size] = bytes(size)

    def _index(self, address: int, size: int) -> int:
        offset = address - self.start
        if offset % size or not 0 <= offset < self._always_usable:
            if offset % size or not 0 <= offset < self.size:
                raise IndexError(f"{address:#x} is outside the heap, or not aligned to {size}")
            self.commit(address, address + size)
        return offset // size
