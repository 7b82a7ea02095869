"""The one Java thread."""

from collections.abc import Iterator
from itertools import count
from typing import NoReturn

from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.model import NULL, Ref
from layoutinspect.runtime.natives.system import ShutdownHooks, current_time
from layoutinspect.runtime.natives.table import native, returning
from layoutinspect.runtime.natives.unsafe import UNSAFE

THREAD, _GROUP = "java.lang.Thread", "java.lang.ThreadGroup"
_MAIN = "the main thread"
_NORMAL_PRIORITY = _RUNNABLE = 5
_SCOPED_VALUES = "the cache of scoped values"
_PERMITTED = "the unparked thread"
_INTERRUPTED = "the interrupted thread"

returning(None, THREAD, "setPriority0 yield yield0 clearInterruptEvent setNativeName")
returning(None, THREAD, "ensureMaterializedForStackWalk")
returning(1, THREAD, "activeCount")
returning(0, THREAD, "findScopedValueBindings getNextThreadIdOffset")
returning(None, "jdk.internal.vm.Continuation jdk.internal.vm.ContinuationSupport", "<clinit> pin unpin")


@native(THREAD, "currentThread currentCarrierThread")
def current_thread(runtime: Runtime) -> Ref:
    if _MAIN not in runtime.singletons:
        runtime.singletons["the system thread group"] = group = runtime.construct(_GROUP)
        name = runtime.strings.intern("main")
        group = runtime.construct(_GROUP, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", group, name)
        runtime.singletons["the main thread group"] = group
        runtime.singletons[_MAIN] = this = runtime.new(THREAD)  # its constructor asks for the current thread
        if this.cls.field("priority"):
            this["priority"] = _NORMAL_PRIORITY
        runtime.call(this, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", group, name)
        (this["holder"] if this.cls.field("holder") else this)["threadStatus"] = _RUNNABLE
    return runtime.singletons[_MAIN]


@native(THREAD, "scopedValueCache setScopedValueCache")
def scoped_value_cache(runtime: Runtime, *new: Ref) -> Ref:
    if new:
        runtime.singletons[_SCOPED_VALUES] = new[0]
    return runtime.singletons.get(_SCOPED_VALUES, NULL)


@native(THREAD, "start(")
def start(runtime: Runtime, *arguments: int) -> NoReturn:
    raise UnsupportedError("java.lang.Thread.start is not supported: Java code runs on one thread")


@native("java.util.concurrent.ForkJoinPool", "invoke(")
def invoke_task(runtime: Runtime, this: Ref, task: Ref) -> object:
    return runtime.call(task, "invoke", "()Ljava/lang/Object;")


@native(THREAD, "isAlive")
def is_alive(runtime: Runtime, this: Ref) -> int:
    return int(this == runtime.singletons.get(_MAIN))


@native(THREAD, "sleep(J")
def sleep(runtime: Runtime, milliseconds: int, nanoseconds: int = 0) -> None:
    if milliseconds < 0:
        runtime.throw("java.lang.IllegalArgumentException", "timeout value is negative")
    check_interrupt(runtime, "sleep interrupted")
    runtime.clock.charge(20)
    runtime.clock.sleep(milliseconds * 1_000_000 + nanoseconds)


@native(THREAD, "holdsLock")
def holds_lock(runtime: Runtime, subject: Ref) -> int:
    return int(runtime.heap.marks.owner(subject.not_null().offset) is runtime.heap.thread)


def _thread_identifiers() -> Iterator[int]:
    return count(1)


@native(f"{THREAD}$ThreadIdentifiers", "next")
def next_identifier(runtime: Runtime) -> int:
    return next(runtime.state(_thread_identifiers))


@native(THREAD, "interrupt0")
def interrupt(runtime: Runtime, this: Ref) -> None:
    """Until JDK 14 the VM keeps the flag."""
    if is_alive(runtime, this):
        runtime.singletons[_INTERRUPTED] = this


@native(THREAD, "isInterrupted(Z)")
def is_interrupted(runtime: Runtime, this: Ref, should_clear: int) -> int:
    was_interrupted = runtime.singletons.get(_INTERRUPTED) == this
    if was_interrupted and should_clear:
        del runtime.singletons[_INTERRUPTED]
    return int(was_interrupted)


@native(UNSAFE, "unpark")
def unpark(runtime: Runtime, this: Ref, thread: Ref) -> None:
    if is_alive(runtime, thread):
        runtime.singletons[_PERMITTED] = thread


@native(UNSAFE, "park")
def park(runtime: Runtime, this: Ref, is_absolute: int, time: int) -> None:
    if runtime.singletons.pop(_PERMITTED, 0) or runtime.call(current_thread(runtime), "isInterrupted", "()Z"):
        return
    if not is_absolute and not time:
        raise UnsupportedError("Unsafe.park would never return: there is no other thread to end the wait")
    runtime.clock.sleep(max(0, (time - current_time(runtime)) * 1_000_000 if is_absolute else time))


def check_interrupt(runtime: Runtime, message: str | None = None) -> None:
    if _MAIN in runtime.singletons and runtime.static(THREAD, "interrupted", "()Z")():
        runtime.throw("java.lang.InterruptedException", message)


@native("java.lang.Runtime", "addShutdownHook")
def add_shutdown_hook(runtime: Runtime, this: Ref, hook: Ref) -> None:
    if not hook.cls.name.startswith("java.util.logging."):  # that one only closes the console
        runtime.state(ShutdownHooks).append(hook)


@native("java.lang.Runtime", "removeShutdownHook")
def remove_shutdown_hook(runtime: Runtime, this: Ref, hook: Ref) -> int:
    hooks = runtime.state(ShutdownHooks)
    was_there, hooks[:] = hook in hooks, [each for each in hooks if each != hook]
    return int(was_there)


def run_shutdown_hooks(runtime: Runtime) -> None:
    """One after the other, on the main thread."""
    while runtime.state(ShutdownHooks):
        runtime.call(runtime.state(ShutdownHooks).pop(0), "run", "()V")


def hand_to_handler(runtime: Runtime, thrown: Ref) -> bool:
    """False if the program has set no handler for uncaught exceptions."""
    if THREAD not in runtime.classes.boot.classes:
        return False
    this = current_thread(runtime)
    default = runtime.classes.jdk(THREAD).get_static("defaultUncaughtExceptionHandler")
    if handler := this["uncaughtExceptionHandler"] or default:
        runtime.call(handler, "uncaughtException", "(Ljava/lang/Thread;Ljava/lang/Throwable;)V", this, thrown)
    return bool(handler)
