"""Picking single objects out of the stream by address."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from layoutinspect.graph.compiled import Numbers, kernel
from layoutinspect.hprof import scanner
from layoutinspect.hprof.reader import Batch

KEPT_BYTES = 1024


class StringFields(NamedTuple):
    """Where the fields of `java.lang.String` are among an instance's values. JDK 8 has no coder."""

    class_id: int = -1
    value: int = 0
    coder: int = -1


class Picked(NamedTuple):
    kind: int
    type: int
    length: int
    head: bytes
    """Starts with its contents, of which it has at most KEPT_BYTES."""


@kernel("i8[:, ::1], i8, i8")
def _has_between(objects: Numbers, lowest: int, highest: int) -> bool:
    found = False
    for row in range(len(objects)):
        found |= lowest <= objects[row, scanner.ID] <= highest
    return found


class Finder:
    """Finding a string makes it look for the string's array too, which is nearly always close by."""

    def __init__(self, addresses: Iterable[int], strings: StringFields, id_size: int) -> None:
        self.missing = set(addresses) - {0}
        self.found: dict[int, Picked] = {}
        self._strings = strings
        self._id_size = id_size
        self._lock = threading.Lock()

    def take(self, batch: Batch) -> None:
        while self.missing:
            with self._lock:
                wanted = list(self.missing)
            if not wanted or not _has_between(batch.objects, min(wanted), max(wanted)):
                return
            rows = batch.objects[np.isin(batch.objects[:, scanner.ID], wanted, kind="sort")].tolist()
            if not rows:
                return
            with self._lock:
                for kind, address, type_, length, at in rows:
                    size = scanner.content_size(kind, type_, length, self._id_size)
                    picked = Picked(kind, type_, length, batch.data[at : at + min(size, KEPT_BYTES)].tobytes())
                    self.found[address] = picked
                    self.missing.discard(address)
                    if (array := self._array_of(picked)) and array not in self.found:
                        self.missing.add(array)

    def text(self, address: int) -> str | None:
        """The start of a string."""
        string = self.found.get(address)
        array = string and self.found.get(self._array_of(string))
        if not string or not array:
            return None
        coder = self._strings.coder
        is_wide = coder >= 0 and string.head[coder : coder + 1] == b"\1"
        # A char[] is dumped big-endian, but the bytes of a wide string are in the machine's own order.
        return array.head.decode(
            "utf-16-be" if array.type == scanner.CHAR else "utf-16-le" if is_wide else "latin-1", "replace"
        )

    def _array_of(self, picked: Picked) -> int:
        if (picked.kind, picked.type) != (scanner.INSTANCE, self._strings.class_id):
            return 0
        return int.from_bytes(picked.head[self._strings.value :][: self._id_size], signed=self._id_size == 8)
