"""Simulated time, and the limits on steps and on the depth of calls."""

import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

from layoutinspect.heap.raw import RawHeap
from layoutinspect.pauses import few_collections
from layoutinspect.runtime.failures import LimitError
from layoutinspect.runtime.model import Upcalls

P = ParamSpec("P")
T = TypeVar("T")

MAX_DEPTH = 10_000
_CHECK_EVERY = 500
_RECURSION_LIMIT = 2 * MAX_DEPTH + 20 * _CHECK_EVERY  # a thread's frames count on top of the main thread's
_NANOSECONDS_PER_STEP, _NANOSECONDS_PER_READING = 50, 1000
_SHORT_BATCH = 16

# Memory counts against the steps too. Small objects are what makes a collection slow and large, so a loop that keeps
# making them must stop well before they fill the default heap.
_WEIGH_EVERY = 20 * _CHECK_EVERY
_BYTES_PER_STEP = 4
BYTES_READ_PER_STEP = 64
_MOST_FOR_SMALL_OBJECTS = 20 * _WEIGH_EVERY
_LEAST_FOR_A_COLLECTION, _MOST_FOR_A_COLLECTION = 2_000, 5_000_000


class Clock:
    """Counts steps: calls and loop iterations. `tick` is C code, and enters Python only every few hundred steps.

    It gives True once the running thread's turn is over.
    """

    def __init__(self, heap: RawHeap, vm: Upcalls, namespace: dict[str, Any], max_steps: int) -> None:
        self._heap, self._vm, self._namespace = heap, vm, namespace
        self._max_steps = max_steps
        self._is_overflowing = self._has_overflowed = False
        self.steps = 0
        self._deadline = 0
        self._nanoseconds = 0
        self._turn_ends: int | None = None
        self._weighed_at = self._used = 0
        heap.after_collection.append(self._charge_collection)

    @property
    def now(self) -> int:
        """Simulated nanoseconds."""
        return self._nanoseconds + _NANOSECONDS_PER_STEP * self.steps

    def read(self) -> int:
        self._nanoseconds += _NANOSECONDS_PER_READING
        return self.now

    @property
    def is_turn_over(self) -> bool:
        return self._turn_ends is not None and self.steps >= self._turn_ends and not self._is_overflowing

    def end_turn_after(self, steps: int | None) -> None:
        self._turn_ends = None if steps is None else self.steps + steps

    def charge(self, steps: int) -> None:
        """Before work that takes as long as so many steps. It stops the run if that is more than is left."""
        self.steps += steps
        if self.steps > self._deadline + _CHECK_EVERY:  # the current batch is counted, and may be unused
            self._stop()

    def charge_bytes(self, count: int) -> None:
        """Before Python's own code goes through so many bytes."""
        self.charge(count // BYTES_READ_PER_STEP)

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
        batches: Callable[[], Iterator[bool] | None] = self._next_batch
        self._namespace["tick"] = itertools.chain.from_iterable(iter(batches, None)).__next__

    def _next_batch(self) -> Iterator[bool]:
        if self.steps >= self._weighed_at + _WEIGH_EVERY:
            self._charge_allocation()
        if self.steps >= self._deadline:
            self._stop()
        is_turn_over, size = self.is_turn_over, _CHECK_EVERY
        if self._turn_ends is not None:
            size = min(max(self._turn_ends - self.steps, _SHORT_BATCH), size)
        self.steps += size
        if self._is_overflowing:
            return itertools.repeat(False, size)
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
        return itertools.repeat(is_turn_over, 1 if self._has_overflowed else size)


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


def runs_java(function: Callable[P, T]) -> Callable[P, T]:
    """Spares it Python's collections, and gives it half a megabyte for its frames.

    CPython keeps frames in chunks of 16 KiB, and maps and unmaps one at each call across the end of another. For a
    frame of over 512 KiB it maps a whole megabyte, and the rest of that serves the frames that follow.
    """

    def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        with few_collections():
            return function(*arguments, **keywords)

    run.__code__ = run.__code__.replace(co_stacksize=1 << 16)
    return wraps(function)(run)


def _is_deeper_than(depth: int) -> bool:
    try:
        sys._getframe(depth)
    except ValueError:
        return False
    return True
