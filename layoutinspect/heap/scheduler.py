"""Threads that allocate at the same time, interleaved by a seed."""

import random
from collections.abc import Generator, Iterator, Sequence

from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.raw import RawHeap
from layoutinspect.heap.threads import Thread

Request = tuple[HeapClass, int | None]
"""A class, and a length if it is an array class."""

Program = Generator[Request, int, None]
"""Yields what it wants allocated, and is sent the reference."""


def interleave(heap: RawHeap, programs: Sequence[Program], seed: int = 0) -> None:
    """Runs each program on a thread of its own to its end. The same seed gives the same heap."""
    threads = (heap.threads[at] if at < len(heap.threads) else heap.new_thread() for at in range(len(programs)))
    running = [(thread, _steps(heap, thread, program)) for thread, program in zip(threads, programs, strict=True)]
    chance, before = random.Random(seed).random, heap.thread
    try:
        while running:
            at = int(chance() * len(running))
            heap.thread, steps = running[at]
            if not next(steps, False):
                del running[at]
    finally:
        heap.thread = before


def _steps(heap: RawHeap, thread: Thread, program: Program) -> Iterator[bool]:
    """Another thread may run at each yield, also between reading the shared top and swapping it."""
    request = next(program, None)
    while request:
        klass, length = request
        size = klass.size if length is None else heap.array_size(klass, length)
        if thread.top + size > thread.end:
            while True:
                top = heap.ledger.cursor
                yield True
                if heap.ledger.cursor == top:
                    break
                heap.statistics.cas_retries += 1
        reference = heap.allocate(klass) if length is None else heap.allocate_array(klass, length)
        try:
            request = program.send(reference)
        except StopIteration:
            return
        yield True
