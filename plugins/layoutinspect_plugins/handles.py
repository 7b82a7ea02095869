"""`+handles`: references point into a pool of handles, as in the first JVMs."""

import struct
from collections.abc import Collection
from itertools import chain
from operator import length_hint

import layoutinspect as li

_OPENED_AT_ONCE = 1 << 16


class Handles(li.AccessMode):
    """A handle is two words: the address of the instance, and its class."""

    name = "handles"
    summary = (
        "a reference points to a handle, so it stays the same when the object moves; each access costs a load more"
    )

    def reserve(self, capacity: int) -> int:
        return capacity // 3  # enough for objects of 32 bytes on average

    def attach(self, memory: li.Memory, start: int, end: int) -> None:
        self._memory, self._word = memory, self.machine.word_size
        self._bytes, self._origin = memory.bytes, memory.start
        self._write = struct.Struct("<QQ" if self._word == 8 else "<II").pack_into
        stride = li.align_up(2 * self._word, self.machine.alignment)
        self._pool = range(start - memory.start, end - memory.start - stride + 1, stride)
        """Where the handles are in `memory.bytes`."""
        self._opened = 0
        """How many of them may be touched."""
        self._set_free([], range(0))

    @property
    def bytes_in_use(self) -> int:  # type: ignore[override]
        return (self._opened - sum(map(length_hint, self._unused))) * self._pool.step

    def create(self, address: int, class_word: int) -> int | None:
        write = self._write
        for at in self._free:
            write(self._bytes, at, address, class_word)
            return self._origin + at
        if not (more := self._pool[self._opened : self._opened + _OPENED_AT_ONCE]):
            return None
        self._memory.commit(self._origin + more[0], self._origin + more[-1] + more.step)
        self._opened += len(more)
        self._set_free([], more)
        return self.create(address, class_word)

    def resolve(self, pointer: int) -> int:
        return self._memory.load(pointer, self._word)

    def relocate(self, pointer: int, address: int) -> int:
        self._memory.store(pointer, self._word, address)
        return pointer

    def retain(self, live: Collection[int]) -> None:
        used = self._pool.index(max(live) - self._origin) + 1 if live else 0
        holes = [at for at in self._pool[:used] if self._origin + at not in live]
        self._set_free(holes, self._pool[used : self._opened])

    def _set_free(self, holes: list[int], rest: range) -> None:
        self._unused = iter(holes), iter(rest)
        self._free = chain(*self._unused)


@li.hookimpl
def layoutinspect_policies() -> list[type[li.Policy]]:
    return [Handles]
