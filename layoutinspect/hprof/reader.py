"""Streaming a dump through the scanner, a window at a time and on several cores."""

import hashlib
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from layoutinspect.classpath.parallel import Progress
from layoutinspect.graph import columns
from layoutinspect.graph.compiled import Bytes, Numbers
from layoutinspect.hprof import scanner
from layoutinspect.hprof.signature import HEADER_SIZE, Signature
from layoutinspect.hprof.streams import Gzipped, Plain

WINDOW = 1 << 20
SHARE = 32 << 20
"""The bytes that a thread takes at a time, where the segments allow it."""
_LONGEST_CLASS_DUMP = 5 << 19
_ENDLESS = 1 << 62


class Cursor(NamedTuple):
    """The start of a record, in the inflated file."""

    offset: int = HEADER_SIZE
    segment_end: int = 0
    is_whole: bool = False
    """Whether the file may end once the present segment has."""


class Batch(NamedTuple):
    """The scanner's rows for one window. They are overwritten by the next."""

    start: Cursor
    base: int
    """Where `data` starts in the inflated file."""
    data: Bytes
    objects: Numbers
    others: Numbers
    large_digest: int
    """If asked for, a hash of the contents of the last object, when that is a large one."""


class Consumer(Protocol):
    def take(self, batch: Batch) -> None: ...


C = TypeVar("C", bound=Consumer)


class _Window:
    def __init__(self) -> None:
        size = WINDOW + _LONGEST_CLASS_DUMP
        self.data = np.empty(size, np.uint8)
        self.objects = np.empty((size // scanner.SMALLEST_OBJECT + 1, scanner.COLUMNS), np.int64)
        self.others = np.empty((size // scanner.SMALLEST_OTHER + 1, scanner.COLUMNS), np.int64)


class Reader:
    def __init__(self, signature: Signature) -> None:
        self.path = signature.path
        self.id_size = signature.id_size
        self._gzipped = signature.gzipped
        self._size = Path(self.path).stat().st_size
        self._faults: list[tuple[int, str]] = []

    @property
    def fault(self) -> str:
        """The first thing that kept a part of the file from being read."""
        return min(self._faults)[1] if self._faults else ""

    def batches(self, start: Cursor) -> Generator[Batch, None, None]:
        """In the order of the file, on one core."""
        return self._batches(_Window(), start, _ENDLESS, False, lambda _: None)

    def read(
        self, start: Cursor, consumer: Callable[[], C], progress: Progress | None = None, digests: bool = False
    ) -> list[C]:
        """Gives each batch to one of several consumers, each of which has a thread to itself."""
        shares, lock, stopping = self._shares(start), threading.Lock(), threading.Event()
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            with lock:
                done += count
                if progress and done < self._size:
                    progress(done, self._size)

        def next_share() -> tuple[Cursor, int] | None:
            with lock:
                return next(shares, None)

        def work() -> C:
            window, mine = _Window(), consumer()
            try:
                while share := next_share():
                    for batch in self._batches(window, *share, digests, advance):
                        mine.take(batch)
                        if stopping.is_set():
                            return mine
            except BaseException:
                stopping.set()
                raise
            return mine

        threads = 1 if self._gzipped else min(columns.threads(), self._size // SHARE + 1)
        with closing(shares), ThreadPoolExecutor(threads) as pool:
            try:
                consumers = [job.result() for job in [pool.submit(work) for _ in range(threads)]]
            finally:
                stopping.set()
        if progress:
            progress(self._size, self._size)
        return consumers

    def _shares(self, start: Cursor) -> Generator[tuple[Cursor, int], None, None]:
        """Stretches that can be scanned apart. Only a top-level record says how long it is."""
        if not self._gzipped:
            with Path(self.path).open("rb", buffering=0) as file:
                at = max(start.offset, start.segment_end)
                while file.seek(at) and len(header := file.read(scanner.RECORD_HEADER)) == scanner.RECORD_HEADER:
                    length = int.from_bytes(header[5:])
                    if header[0] == scanner.HEAP_DUMP_SEGMENT and length and at - start.offset >= SHARE:
                        yield start, at
                        start = Cursor(at)
                    if not length or header[0] > scanner.HEAP_DUMP_SEGMENT:
                        break
                    at += scanner.RECORD_HEADER + length
        yield start, _ENDLESS

    def _batches(
        self, window: _Window, start: Cursor, stop: int, digests: bool, advance: Callable[[int], None]
    ) -> Generator[Batch, None, None]:
        data, view = window.data, window.data.data
        base, at, end = start.offset, 0, 0  # `base` is the offset of data[0] in the file
        segment_end = start.segment_end - base
        is_whole, status = start.is_whole, scanner.MORE
        with closing((Gzipped if self._gzipped else Plain)(self.path)) as stream:
            stream.skip(base)
            reported = 0 if self._gzipped else base
            while True:
                if status == scanner.MORE:
                    kept = max(end - at, 0)
                    if not stream.skip(max(at - end, 0)):
                        is_whole = False
                        break
                    data[:kept] = data[at:end]
                    base, segment_end, at = base + at, segment_end - at, 0
                    end = kept + stream.read_into(view[kept : kept + min(WINDOW, stop - base - kept)])
                    advance(stream.consumed() - reported)
                    reported = stream.consumed()
                    if end == kept:
                        is_whole = (is_whole or base == stop) and not kept and segment_end <= 0
                        break
                cursor, origin = Cursor(base + at, min(base + segment_end, _ENDLESS), is_whole), base
                status, at, segment_end, count, other_count = scanner.scan(
                    data, at, end, segment_end, self.id_size, window.objects, window.others
                )
                objects, others, digest = window.objects[:count], window.others[:other_count], 0
                if len(others):
                    is_whole = _ends_whole(others, is_whole)
                if status == scanner.AFTER_LARGE:
                    head, rest = view[objects[-1, scanner.DATA] : min(at, end)], max(at - end, 0)
                    is_there, digest = _digest(head, stream, rest) if digests else (stream.skip(rest), 0)
                    if not is_there:
                        yield Batch(cursor, origin, data, objects[:-1], others, 0)
                        is_whole = False
                        break
                    base, segment_end, at = base + rest, segment_end - rest, at - rest
                yield Batch(cursor, origin, data, objects, others, digest)
                if status in scanner.FAULTS:
                    self._faults.append((base + at, f"it is damaged at byte {base + at:,}: {scanner.FAULTS[status]}"))
                    return
            if stream.damage or not is_whole:
                self._faults.append((base + at, stream.damage or "it is cut off"))


def _ends_whole(others: Numbers, so_far: bool) -> bool:
    """Whether the file may end after these records: segments need their end mark, and one whole dump has none."""
    kinds = others[:, scanner.KIND]
    marks = kinds[
        (kinds == scanner.HEAP_DUMP) | (kinds == scanner.HEAP_DUMP_SEGMENT) | (kinds == scanner.HEAP_DUMP_END)
    ]
    return bool(marks[-1] != scanner.HEAP_DUMP_SEGMENT) if len(marks) else so_far


def _digest(head: memoryview, stream: Plain, rest: int) -> tuple[bool, int]:
    hasher, buffer = hashlib.sha256(head), memoryview(bytearray(min(rest, WINDOW)))
    while rest and (count := stream.read_into(buffer[:rest])):
        hasher.update(buffer[:count])
        rest -= count
    return not rest, int.from_bytes(hasher.digest()[:8], signed=True)
