"""Simulated time, and the limits on steps and on the depth of calls."""

import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from layoutinspect.heap.raw import RawHeap
from layoutinspect.runtime.failures import LimitError
from layoutinspect.runtime.model import Upcalls

MAX_DEPTH = 10_000
_CHECK_EVERY = 500
_RECURSION_LIMIT = MAX_DEPTH + 20 * _CHECK_EVERY

# Memory counts against the steps too. Small objects are what makes a collection slow and large, so a loop that keeps
# making them must stop well before they fill the default heap.
_WEIGH_EVERY = 20 * _CHECK_EVERY
_BYTES_PER_STEP = 4
_BYTES_READ_PER_STEP = 64
_MOST_FOR_SMALL_OBJECTS = 20 * _WEIGH_EVERY
_LEAST_FOR_A_COLLECTION, _MOST_FOR_A_COLLECTION = 2_000, 5_000_000


class Clock:
    """Counts steps: calls and loop iterations. `tick` is C code, and enters Python only every few hundred steps."""

    def __init__(self, heap: RawHeap, vm: Upcalls, namespace: dict[str, Any], max_steps: int) -> None:
        self._heap, self._vm, self._namespace = heap, vm, namespace
        self._max_steps = max_steps
        self._is_overflowing = self._has_overflowed = False
        self.steps = 0
        self._deadline = 0
        self._nanoseconds = 0
        self._weighed_at = self._used = 0
        heap.after_collection.append(self._charge_collection)

    def read(self) -> int:
        """Simulated nanoseconds: a microsecond for each step, and for each reading."""
        self._nanoseconds += 1000
        return self._nanoseconds + 1000 * self.steps

    def charge(self, steps: int) -> None:
        """Before work that takes as long as so many steps. It stops the run if that is more than is left."""
        self.steps += steps
        if self.steps > self._deadline + _CHECK_EVERY:  # the current batch is counted, and may be unused
            self._stop()

    def charge_bytes(self, count: int) -> None:
        """Before Python's own code goes through so many bytes."""
        self.charge(count // _BYTES_READ_PER_STEP)

    def sleep(self, nanoseconds: int) -> None:
        self._nanoseconds += nanoseconds

    def restart(self) -> None:
        """Each call from outside gets the full allowance."""
        self._deadline = self.steps + self._max_steps
        self._rewind()

    def _charge_allocation(self) -> None:
        heap, self._weighed_at = self._heap, self.steps
        if not heap.statistics.collections:
            before, self._used = self._used, heap.used_bytes()
            self._deadline -= min((self._used - before) // _BYTES_PER_STEP, _MOST_FOR_SMALL_OBJECTS)

    def _charge_collection(self) -> None:
        heap = self._heap
        self._deadline -= _LEAST_FOR_A_COLLECTION + min(heap.collections.traced_bytes // 8, _MOST_FOR_A_COLLECTION)
        if self.steps >= self._deadline:
            self._rewind()  # the collection must end in order, so it is the next step that stops

    def _stop(self) -> NoReturn:
        self._rewind()
        raise LimitError(f"stopped after {self._max_steps:,} steps; if this is no endless loop, raise --max-steps")

    def _rewind(self) -> None:
        # A chain is spent once an exception has passed through it.
        batches: Callable[[], Iterator[None] | None] = self._next_batch
        self._namespace["tick"] = itertools.chain.from_iterable(iter(batches, None)).__next__

    def _next_batch(self) -> Iterator[None]:
        if self.steps >= self._weighed_at + _WEIGH_EVERY:
            self._charge_allocation()
        if self.steps >= self._deadline:
            self._stop()
        self.steps += _CHECK_EVERY
        if self._is_overflowing:
            return itertools.repeat(None, _CHECK_EVERY)
        if _is_deeper_than(MAX_DEPTH):
            self._rewind()
            self._is_overflowing = self._has_overflowed = True
            try:
                self._vm.throw("java.lang.StackOverflowError")
            finally:
                self._is_overflowing = False
                self._rewind()
        # Code that catches the error and dives again must not gain a batch of frames each time.
        self._has_overflowed = self._has_overflowed and _is_deeper_than(MAX_DEPTH - _CHECK_EVERY)
        return itertools.repeat(None, 1 if self._has_overflowed else _CHECK_EVERY)


class _DeepRecursion:
    """Python has one recursion limit for all threads. The first to run Java code raises it; the last puts it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = self._before = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._before, _RECURSION_LIMIT))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users and sys.getrecursionlimit() == _RECURSION_LIMIT:
                sys.setrecursionlimit(self._before)


deep_recursion = _DeepRecursion()


def _is_deeper_than(depth: int) -> bool:
    try:
        sys._getframe(depth)
    except ValueError:
        return False
    return True
