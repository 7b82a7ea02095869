"""`java.lang.Thread`, the ways of waiting, and the end of a program."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NoReturn

from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.errors import HeapError
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import Exited
from layoutinspect.runtime.model import NULL, Function, Method, Ref, Thrown
from layoutinspect.runtime.natives.system import RUNTIME, deadline_at
from layoutinspect.runtime.natives.table import made_for, native, returning
from layoutinspect.runtime.natives.throwables import elements_of
from layoutinspect.runtime.natives.unsafe import UNSAFE
from layoutinspect.runtime.threads import RUNNABLE, TERMINATED, THREAD, JavaThread, Wait, described, own_field

_GROUP = "java.lang.ThreadGroup"
_IN_A_GROUP = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"
_INTERRUPTED, _BAD_ARGUMENT = "java.lang.InterruptedException", "java.lang.IllegalArgumentException"
_NORMAL_PRIORITY = 5
_NANOSECONDS_FOR_YIELDING = 10_000

returning(None, THREAD, "setPriority0 clearInterruptEvent ensureMaterializedForStackWalk")
returning(0, THREAD, "findScopedValueBindings getNextThreadIdOffset")
returning(None, "jdk.internal.vm.Continuation jdk.internal.vm.ContinuationSupport", "<clinit> pin unpin")


@native(THREAD, "currentThread currentCarrierThread")
def current_thread(runtime: Runtime) -> Ref:
    thread = runtime.threads.current
    if not thread.this:
        runtime.singletons["the system thread group"] = group = runtime.construct(_GROUP)
        name = runtime.strings.intern("main")
        runtime.singletons["the main thread group"] = group = runtime.construct(_GROUP, _IN_A_GROUP, group, name)
        # Its constructor asks for the current thread.
        runtime.singletons["the main thread"] = thread.this = this = runtime.new(THREAD)
        if this.cls.field("priority"):
            this["priority"] = _NORMAL_PRIORITY
        runtime.call(this, "<init>", _IN_A_GROUP, group, name)
        if ("add", "(Ljava/lang/Thread;)V") in group.cls.methods:
            runtime.call(group, "add", "(Ljava/lang/Thread;)V", this)
        _come_alive(thread)
    return thread.this


def _come_alive(thread: JavaThread) -> None:
    thread.this["eetop"] = thread.native.address
    thread.set_status(RUNNABLE)


@native(THREAD, "start0")
def start(runtime: Runtime, this: Ref) -> None:
    current_thread(runtime)
    runtime.clock.charge(200)
    name, is_daemon = runtime.strings.text(own_field(this, "name")), bool(runtime.call(this, "isDaemon", "()Z"))
    _come_alive(runtime.threads.start(this, name, is_daemon, partial(_live, runtime)))
    runtime.threads.offer()


def _live(runtime: Runtime, thread: JavaThread) -> None:
    try:
        runtime.call(thread.this, "run", "()V")
    except (Thrown, HeapError) as error:
        _dispatch(runtime, runtime.caught(error))
    with suppress(Thrown, HeapError):
        _call_own(runtime, "exit", "()V")
    _end(runtime, thread)


def _call_own(runtime: Runtime, name: str, descriptor: str, *arguments: Ref) -> None:
    """A subclass may have a method of the same name as a private one of Thread."""
    runtime.invoke(runtime.classes.jdk(THREAD).methods[name, descriptor], current_thread(runtime), *arguments)


def _dispatch(runtime: Runtime, thrown: Ref) -> None:
    with suppress(Thrown, HeapError):
        _call_own(runtime, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V", thrown)


def _end(runtime: Runtime, thread: JavaThread) -> None:
    with runtime.threads.synchronized(thread.this):
        thread.this["eetop"] = 0
        thread.set_status(TERMINATED)
        runtime.threads.notify(thread.this, everyone=True)


@native(THREAD, "isAlive")
def is_alive(runtime: Runtime, this: Ref) -> int:
    return int(bool(this["eetop"]) and runtime.threads.of(this) is not None)


@native(THREAD, "setNativeName")
def rename(runtime: Runtime, this: Ref, name: Ref) -> None:
    if thread := runtime.threads.of(this):
        thread.native.name = runtime.strings.text(name)


@native(THREAD, "getThreads getAllThreads")
def all_threads(runtime: Runtime) -> Ref:
    current_thread(runtime)
    return runtime.array_of(THREAD, [each.this for each in runtime.threads.alive if each.this["eetop"]])


@native(THREAD, "getStackTrace0")
def stack_of(runtime: Runtime, this: Ref) -> Ref:
    thread = runtime.threads.of(this)
    return elements_of(runtime, runtime.threads.frames_of(thread) if thread else [])


@native(THREAD, "dumpThreads")
def stacks_of(runtime: Runtime, threads: Ref) -> Ref:
    stacks = [stack_of(runtime, each) for each in threads.references()]
    return runtime.array_of("[Ljava.lang.StackTraceElement;", stacks)


@native(THREAD, "scopedValueCache setScopedValueCache")
def scoped_value_cache(runtime: Runtime, *new: Ref) -> Ref:
    if new:
        runtime.threads.current.scoped_values = new[0]
    return runtime.threads.current.scoped_values


def _thread_identifiers() -> Iterator[int]:
    return count(1)


@native(f"{THREAD}$ThreadIdentifiers", "next")
def next_identifier(runtime: Runtime) -> int:
    return next(runtime.state(_thread_identifiers))


# Interrupts. Until JDK 14 the VM keeps the flag, and from then on the Thread.


@native(THREAD, "interrupt0")
def interrupt(runtime: Runtime, this: Ref) -> None:
    if thread := runtime.threads.of(this):
        thread.is_interrupted = thread.has_permit = True


@native(THREAD, "isInterrupted(Z)")
def is_interrupted(runtime: Runtime, this: Ref, should_clear: int) -> int:
    thread = runtime.threads.of(this)
    was_interrupted = thread is not None and thread.is_interrupted
    if thread and should_clear:
        thread.is_interrupted = False
    return int(was_interrupted)


def _has_interrupt(thread: JavaThread) -> bool:
    flag = own_field(thread.this, "interrupted") if thread.this else None
    return thread.is_interrupted if flag is None else bool(flag)


def _check_interrupt(runtime: Runtime, message: str | None = None) -> None:
    if _has_interrupt(runtime.threads.current):
        runtime.static(THREAD, "interrupted", "()Z")()
        runtime.throw(_INTERRUPTED, message)


# Waiting


@native(THREAD, "yield yield0")
def give_way(runtime: Runtime) -> None:
    runtime.clock.sleep(_NANOSECONDS_FOR_YIELDING)
    runtime.threads.give_way()


@native(THREAD, "sleep(J")
def sleep(runtime: Runtime, milliseconds: int, nanoseconds: int = 0) -> None:
    if milliseconds < 0:
        runtime.throw(_BAD_ARGUMENT, "timeout value is negative")
    if not 0 <= nanoseconds < 10**6:
        runtime.throw(_BAD_ARGUMENT, "nanosecond timeout value out of range")
    sleep_nanoseconds(runtime, milliseconds * 10**6 + nanoseconds)


@native(THREAD, "sleep0 sleepNanos0")
def sleep_nanoseconds(runtime: Runtime, nanoseconds: int) -> None:
    is_over = partial(_has_interrupt, runtime.threads.current)
    runtime.threads.block(Wait(is_over, lambda: "in Thread.sleep", runtime.clock.now + nanoseconds))
    _check_interrupt(runtime, "sleep interrupted")


@native(THREAD, "holdsLock")
def holds_lock(runtime: Runtime, subject: Ref) -> int:
    return int(runtime.heap.marks.owner(subject.not_null().offset) is runtime.heap.thread)


@made_for(OBJECT, "notify notifyAll")
def notify(runtime: Runtime, method: Method) -> Function:
    return partial(runtime.threads.notify, everyone=method.name == "notifyAll")


@native(OBJECT, "wait(J)")
def wait(runtime: Runtime, this: Ref, milliseconds: int) -> None:
    if milliseconds < 0:
        runtime.throw(_BAD_ARGUMENT, "timeout value is negative")
    runtime.heap.marks.require_owner(this.offset, runtime.heap.thread)
    _check_interrupt(runtime)
    deadline = runtime.clock.now + milliseconds * 10**6 if milliseconds else None
    if not runtime.threads.await_notice(this, deadline, partial(_has_interrupt, runtime.threads.current)):
        _check_interrupt(runtime)


@native(UNSAFE, "unpark")
def unpark(runtime: Runtime, this: Ref, subject: Ref) -> None:
    if thread := runtime.threads.of(subject):
        thread.has_permit = True
        runtime.threads.offer()


@native(UNSAFE, "park")
def park(runtime: Runtime, this: Ref, is_absolute: int, time: int) -> None:
    thread = runtime.threads.current
    deadline = deadline_at(runtime, time) if is_absolute else runtime.clock.now + time if time else None
    if not _has_interrupt(thread):
        runtime.threads.block(Wait(lambda: thread.has_permit, partial(_parked_for, runtime, thread), deadline))
    thread.has_permit = False


def _parked_for(runtime: Runtime, thread: JavaThread) -> str:
    blocker = thread.this["parkBlocker"] if thread.this else NULL
    if not blocker:
        return "to be unparked"
    owner = blocker["exclusiveOwnerThread"] if blocker.cls.field("exclusiveOwnerThread") else NULL
    return f"on {described(blocker)}" + (
        f', which "{runtime.strings.text(own_field(owner, "name"))}" holds' if owner else ""
    )


# The end


class _ShutdownHooks(list[Ref]):
    """In the order in which they were added."""


@native(RUNTIME, "addShutdownHook")
def add_shutdown_hook(runtime: Runtime, this: Ref, hook: Ref) -> None:
    if not hook.cls.name.startswith("java.util.logging."):  # that one only closes the console
        runtime.state(_ShutdownHooks).append(hook)


@native(RUNTIME, "removeShutdownHook")
def remove_shutdown_hook(runtime: Runtime, this: Ref, hook: Ref) -> int:
    hooks = runtime.state(_ShutdownHooks)
    was_there, hooks[:] = hook in hooks, [each for each in hooks if each != hook]
    return int(was_there)


@native(RUNTIME, "exit")
def exit_(runtime: Runtime, this: Ref, status: int) -> NoReturn:
    _run_shutdown_hooks(runtime)
    raise Exited(status)


def _run_shutdown_hooks(runtime: Runtime) -> None:
    hooks = runtime.state(_ShutdownHooks).copy()
    runtime.state(_ShutdownHooks).clear()
    for hook in hooks:
        runtime.call(hook, "start", "()V")
    runtime.threads.block(Wait(lambda: not any(map(runtime.threads.of, hooks)), lambda: "for the shutdown hooks"))


def end_main_thread(runtime: Runtime) -> None:
    """A JVM then goes on until only daemons are left."""
    threads = runtime.threads

    def awaited() -> list[JavaThread]:
        return [each for each in threads.alive[1:] if not each.is_daemon]

    if threads.main.this:
        _end(runtime, threads.main)
        try:
            reason = "for {} to end, as main has returned and that is no daemon"
            threads.block(Wait(lambda: not awaited(), lambda: reason.format(awaited()[0]), status=TERMINATED))
            _run_shutdown_hooks(runtime)
        finally:
            _come_alive(threads.main)  # for the next call from Python


def hand_to_handler(runtime: Runtime, thrown: Ref) -> bool:
    """False if the program has set no handler for uncaught exceptions, and no other thread keeps it running."""
    this = runtime.threads.main.this
    if not this and THREAD not in runtime.classes.boot.classes:
        return False
    default = runtime.classes.jdk(THREAD).get_static("defaultUncaughtExceptionHandler")
    goes_on = not all(each.is_daemon for each in runtime.threads.alive[1:])
    if is_handled := bool(default or goes_on or (this and this["uncaughtExceptionHandler"])):
        _dispatch(runtime, thrown)
    return is_handled
