"""Java threads. One runs at a time, and a seed decides whose turn is next.

The main thread is the caller's own stack, and every other is a greenlet, so there is no host thread. A switch lets
other code allocate, so it happens only at safepoints: in natives, at `monitorenter` and at the end of a loop.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

from layoutinspect.errors import HeapError, InputError
from layoutinspect.heap.threads import Thread
from layoutinspect.layout.methods import lineage
from layoutinspect.runtime.clock import Clock
from layoutinspect.runtime.failures import DeadlockError, ExecutionError, LimitError
from layoutinspect.runtime.frames import JavaFrame, java_frames, stack_lines
from layoutinspect.runtime.host import OLDEST_FIRST, Host
from layoutinspect.runtime.model import NULL, JavaClass, Objects, Ref
from layoutinspect.runtime.tracing import Tracer

if TYPE_CHECKING:
    from greenlet import greenlet

THREAD = "java.lang.Thread"
# The values of Thread.threadStatus, which are those of JVMTI.
RUNNABLE, TERMINATED, BLOCKED, WAITING, TIMED_WAITING = 0x5, 0x2, 0x401, 0x91, 0xA1

_TURN_BITS = 4, 14  # a turn lasts from 2**4 to 2**14 steps
_LONG_TURN_BITS = 20  # in a fixed order, turns end only so that a spinning thread cannot starve the rest
_CHANCE_OF_A_SWITCH = 0.2
_STEPS_FOR_A_SWITCH = 30
_STEPS_FOR_IDLING = 500  # so that a timer cannot keep a stuck program going for long
_SHOWN_THREADS, _SHOWN_FRAMES = 20, 8


class Wait(NamedTuple):
    is_over: Callable[[], object]
    reason: Callable[[], str]
    """What follows "waits" in a report."""
    deadline: int | None = None
    """In the clock's nanoseconds."""
    status: int = WAITING


class JavaThread:
    def __init__(self, native: Thread, this: Ref = NULL, is_daemon: bool = False) -> None:
        self.native = native
        """Its allocation buffer, and what mark words know it by."""
        self.this = this
        """The main thread has no Thread object until code asks for it."""
        self.is_daemon = is_daemon
        self.stack: greenlet | None = None
        self.wait: Wait | None = None
        self.has_permit = self.is_interrupted = False
        self.is_abandoned = False
        """Its frames are being unwound by us, so it may not hold the monitors that they give up."""
        self.scoped_values = NULL
        self.initialising: list[JavaClass] = []

    def __str__(self) -> str:
        return f'"{self.native.name}"'

    def set_status(self, status: int) -> None:
        if self.this:
            (own_field(self.this, "holder") or self.this)["threadStatus"] = status


def own_field(this: Ref, name: str) -> Any:
    """One of Thread itself, which a subclass may hide. None if this release has no such field."""
    slot = next(each for each in lineage(this.cls) if each.name == THREAD).field(name)
    return this.load(slot.offset, slot.descriptor) if slot else None


class Threads:
    def __init__(self, objects: Objects, clock: Clock, tracer: Tracer, host: Host) -> None:
        self._objects, self._heap, self._clock, self._tracer, self._host = objects, objects.heap, clock, tracer, host
        self.main = self.current = JavaThread(self._heap.thread)
        self.alive = [self.main]
        self._random = random.Random(host.seed)
        self._order = ""
        self._spare: list[Thread] = []
        self._awaiting_notice: list[tuple[JavaThread, Ref]] = []

    def of(self, this: Ref) -> JavaThread | None:
        return next((each for each in self.alive if this and each.this == this), None)

    def suspended_frames(self) -> Iterator[FrameType]:
        """The innermost of each thread but the running one."""
        return (each.stack.gr_frame for each in self.alive if each.stack and each.stack.gr_frame)

    def frames_of(self, thread: JavaThread) -> list[JavaFrame]:
        innermost = thread.stack.gr_frame if thread.stack else None
        return list(java_frames(innermost)) if innermost or thread is self.current else []

    def start(self, this: Ref, name: str, is_daemon: bool, run: Callable[[JavaThread], None]) -> JavaThread:
        from greenlet import greenlet

        def live() -> None:
            try:
                run(thread)
            except ExecutionError as error:
                error.stack = error.stack or [*stack_lines(error), f"\tin the thread {thread}"]
                raise
            finally:
                self.alive.remove(thread)
            self._heap.retire(thread.native)
            self._spare.append(thread.native)

        thread = JavaThread(self._spare.pop() if self._spare else self._heap.new_thread(), this, is_daemon)
        thread.native.name, thread.stack = name, greenlet(live)
        self.alive.append(thread)
        self._order = self._host.order_of_threads()
        self._begin_turn()
        return thread

    def stop_others(self) -> None:
        """No more of their Java code runs, as when a JVM exits."""
        for thread in self.alive[1:]:
            thread.is_abandoned = True
            self._enter(thread)
            if thread.stack:  # it has begun
                with suppress(InputError):
                    self._adopted(thread).throw()
            thread.set_status(TERMINATED)
        self._enter(self.main)
        del self.alive[1:], self._awaiting_notice[:]
        self._clock.end_turn_after(None)

    # Giving way

    def offer(self) -> None:
        """At a place where the order of threads tends to matter."""
        if len(self.alive) > 1 and (self._order or self._random.random() < _CHANCE_OF_A_SWITCH):
            self._switch()

    def contend(self) -> None:
        """Before a compare-and-set. Real ones seldom fail, and only odd seeds invite it."""
        if self._host.seed % 2 and not self._order:
            self.offer()

    def give_way(self) -> None:
        """To any other thread that can run."""
        if len(self.alive) > 1:
            self._switch(avoided=self.current)
        self._begin_turn()

    def block(self, wait: Wait) -> None:
        if wait.is_over():
            return
        thread = self.current
        thread.wait = wait
        thread.set_status(TIMED_WAITING if wait.deadline is not None else wait.status)
        try:
            self._switch()
        finally:
            thread.wait = None
        thread.set_status(RUNNABLE)

    # Monitors

    def lock(self, subject: Ref) -> None:
        if not self._heap.marks.lock(subject.offset, self._heap.thread):
            self.await_lock(subject)

    def unlock(self, subject: int) -> None:
        """Never a safepoint: the result of a synchronized method is a raw reference by now."""
        try:
            self._heap.marks.unlock(self._heap.offset_of(subject), self._heap.thread)
        except HeapError:
            if not self.current.is_abandoned:
                raise

    @contextmanager
    def synchronized(self, subject: Ref) -> Iterator[None]:
        self.lock(subject)
        try:
            yield
        finally:
            self.unlock(subject.raw)

    def await_lock(self, subject: Ref) -> None:
        """The mark words have queued this thread, and hand it the lock in its turn."""
        marks, native = self._heap.marks, self._heap.thread

        def reason() -> str:
            owner = marks.owner(subject.offset)
            return f'for the lock of {described(subject)}, which "{owner.name if owner else ""}" holds'

        self.block(Wait(lambda: marks.owner(subject.offset) is native, reason, status=BLOCKED))

    def await_notice(self, subject: Ref, deadline: int | None, is_interrupted: Callable[[], bool]) -> bool:
        """`Object.wait`. True if it was notified."""
        marks, native, thread, depth = self._heap.marks, self._heap.thread, self.current, 0
        marks.wait(subject.offset, native)
        while marks.owner(subject.offset) is native:
            marks.unlock(subject.offset, native)
            depth += 1
        waiting, entry = self._awaiting_notice, (thread, subject)

        def reason() -> str:
            awaited = self.of(subject)
            return f"for {awaited} to end" if awaited else f"to be notified on {described(subject)}"

        waiting.append(entry)
        self.block(Wait(lambda: entry not in waiting or is_interrupted(), reason, deadline))
        was_notified = entry not in waiting
        if not was_notified:
            waiting.remove(entry)
        for _ in range(depth):
            self.lock(subject)
        return was_notified

    def notify(self, subject: Ref, everyone: bool) -> None:
        self._heap.marks.require_owner(subject.offset, self._heap.thread)
        waiting = [each for each in self._awaiting_notice if each[1] == subject]
        for entry in waiting if everyone else waiting[:1]:
            self._awaiting_notice.remove(entry)
            entry[0].set_status(BLOCKED)

    # Scheduling

    def _switch(self, avoided: JavaThread | None = None) -> None:
        native, depth = self._heap.thread, self._tracer.depth
        try:
            self._clock.charge(_STEPS_FOR_A_SWITCH + len(self.alive))
            chosen = self._choose(avoided)
            if self.current is self.main:
                self._run_others(chosen)
            elif chosen is not self.current:
                assert self.main.stack is not None
                self.main.stack.switch(chosen)
        except BaseException as error:
            self.current.is_abandoned = True
            if isinstance(error, LimitError) and self.current is self.main and self.main.wait:
                error.stack = [*error.stack, *self._report()]
            raise
        finally:
            self._heap.thread, self._tracer.depth = native, depth

    def _run_others(self, chosen: JavaThread) -> None:
        """All switches pass through here, so that a thread's failure is raised on the caller's stack."""
        try:
            while chosen is not self.main:
                self._enter(chosen)
                self._tracer.depth = 0
                chosen = self._adopted(chosen).switch() or self._choose()
        finally:
            self._enter(self.main)

    def _adopted(self, thread: JavaThread) -> "greenlet":
        from greenlet import getcurrent

        assert thread.stack is not None
        try:
            thread.stack.parent = self.main.stack = getcurrent()
        except ValueError:
            raise InputError("a Jvm whose code has started threads must stay on one Python thread") from None
        return thread.stack

    def _enter(self, thread: JavaThread) -> None:
        """A site that a thread linked to a class that it is still initialising would let others skip the wait."""
        if thread is not self.current:
            for owner, is_usable in ((self.current, False), (thread, True)):
                for cls in owner.initialising:
                    for set_usable in cls.early_sites:
                        set_usable(is_usable)
        self.current, self._heap.thread = thread, thread.native

    def _choose(self, avoided: JavaThread | None = None) -> JavaThread:
        while not (ready := [each for each in self.alive if self._is_ready(each.wait)]):
            deadlines = [each.wait.deadline for each in self.alive if each.wait and each.wait.deadline is not None]
            if not deadlines:
                error = DeadlockError("deadlock: every thread waits, and none of them for a limited time")
                error.stack = self._report()
                raise error
            self._clock.charge(_STEPS_FOR_IDLING)
            self._clock.sleep(max(min(deadlines) - self._clock.now, 0))
        if avoided:
            others = [each for each in ready if each is not avoided] or ready
            return self._random.choice(others)
        if self._order:
            return ready[0 if self._order == OLDEST_FIRST else -1]
        return self._random.choice(ready)

    def _is_ready(self, wait: Wait | None) -> bool:
        return not wait or (wait.deadline is not None and wait.deadline <= self._clock.now) or bool(wait.is_over())

    def _begin_turn(self) -> None:
        bits = _LONG_TURN_BITS if self._order else self._random.uniform(*_TURN_BITS)
        self._clock.end_turn_after(int(2**bits) if len(self.alive) > 1 else None)

    def _report(self) -> list[str]:
        lines = []
        for thread in self.alive[:_SHOWN_THREADS]:
            lines.append(f"{thread} waits {thread.wait.reason()}" if thread.wait else f"{thread} can run")
            frames = self.frames_of(thread)
            lines += (f"\tat {each}" for each in ([f for f in frames if not f.in_jdk] or frames)[:_SHOWN_FRAMES])
        hidden = len(self.alive) - _SHOWN_THREADS
        return [*lines, f"and {hidden:,} more threads"] if hidden > 0 else lines


def described(subject: Ref) -> str:
    return f"the class {subject.mirrored.name}" if subject.cls.name == "java.lang.Class" else f"a {subject.cls.name}"
