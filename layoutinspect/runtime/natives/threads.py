"""The one Java thread."""

from typing import TYPE_CHECKING, NoReturn

from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.natives.system import current_time
from layoutinspect.runtime.natives.table import native, returning
from layoutinspect.runtime.natives.unsafe import UNSAFE

if TYPE_CHECKING:
    from layoutinspect.runtime.core import Runtime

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
def current_thread(runtime: "Runtime") -> int:
    if _MAIN not in runtime.singletons:
        runtime.singletons["the system thread group"] = group_ref = runtime.construct(_GROUP)
        name_ref = runtime.strings.intern("main")
        group_ref = runtime.construct(_GROUP, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", group_ref, name_ref)
        runtime.singletons["the main thread group"] = group_ref
        runtime.singletons[_MAIN] = this = runtime.new(THREAD)  # its constructor asks for the current thread
        if runtime.class_of(this).field("priority"):
            runtime.put(this, "priority", _NORMAL_PRIORITY)
        runtime.call(this, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", group_ref, name_ref)
        runtime.put(
            runtime.get(this, "holder") if runtime.class_of(this).field("holder") else this, "threadStatus", _RUNNABLE
        )
    return runtime.singletons[_MAIN]


@native(THREAD, "scopedValueCache setScopedValueCache")
def scoped_value_cache(runtime: "Runtime", *new: int) -> int:
    if new:
        runtime.singletons[_SCOPED_VALUES] = new[0]
    return runtime.singletons.get(_SCOPED_VALUES, 0)


@native(THREAD, "start(")
def start(runtime: "Runtime", *arguments: int) -> NoReturn:
    raise UnsupportedError("java.lang.Thread.start is not supported: Java code runs on one thread")


@native("java.util.concurrent.ForkJoinPool", "invoke(")
def invoke_task(runtime: "Runtime", this: int, task_ref: int) -> int:
    return int(runtime.call(task_ref, "invoke", "()Ljava/lang/Object;"))


@native(THREAD, "isAlive")
def is_alive(runtime: "Runtime", this: int) -> int:
    return int(this == runtime.singletons.get(_MAIN))


@native(THREAD, "sleep(J")
def sleep(runtime: "Runtime", milliseconds: int, nanoseconds: int = 0) -> None:
    if milliseconds < 0:
        runtime.throw("java.lang.IllegalArgumentException", "timeout value is negative")
    check_interrupt(runtime, "sleep interrupted")
    runtime.clock.charge(20)
    runtime.clock.sleep(milliseconds * 1_000_000 + nanoseconds)


@native(THREAD, "holdsLock")
def holds_lock(runtime: "Runtime", subject_ref: int) -> int:
    return int(runtime.heap.marks.owner(runtime.heap.offset_of(runtime.not_null(subject_ref))) is runtime.heap.thread)


@native(f"{THREAD}$ThreadIdentifiers", "next")
def next_identifier(runtime: "Runtime") -> int:
    runtime.natives.threads_made += 1
    return runtime.natives.threads_made


@native(THREAD, "interrupt0")
def interrupt(runtime: "Runtime", this: int) -> None:
    """Until JDK 14 the VM keeps the flag."""
    if is_alive(runtime, this):
        runtime.singletons[_INTERRUPTED] = this


@native(THREAD, "isInterrupted(Z)")
def is_interrupted(runtime: "Runtime", this: int, should_clear: int) -> int:
    was_interrupted = runtime.singletons.get(_INTERRUPTED) == this
    if was_interrupted and should_clear:
        del runtime.singletons[_INTERRUPTED]
    return int(was_interrupted)


@native(UNSAFE, "unpark")
def unpark(runtime: "Runtime", this: int, thread_ref: int) -> None:
    if is_alive(runtime, thread_ref):
        runtime.singletons[_PERMITTED] = thread_ref


@native(UNSAFE, "park")
def park(runtime: "Runtime", this: int, is_absolute: int, time: int) -> None:
    if runtime.singletons.pop(_PERMITTED, 0) or runtime.call(current_thread(runtime), "isInterrupted", "()Z"):
        return
    if not is_absolute and not time:
        raise UnsupportedError("Unsafe.park would never return: there is no other thread to end the wait")
    runtime.clock.sleep(max(0, (time - current_time(runtime)) * 1_000_000 if is_absolute else time))


def check_interrupt(runtime: "Runtime", message: str | None = None) -> None:
    if _MAIN in runtime.singletons and runtime.static(THREAD, "interrupted", "()Z")():
        runtime.throw("java.lang.InterruptedException", message)


@native("java.lang.Runtime", "addShutdownHook")
def add_shutdown_hook(runtime: "Runtime", this: int, hook_ref: int) -> None:
    if not runtime.class_of(hook_ref).name.startswith("java.util.logging."):  # that one only closes the console
        runtime.natives.shutdown_hooks.append(runtime.heap.hold(hook_ref))


@native("java.lang.Runtime", "removeShutdownHook")
def remove_shutdown_hook(runtime: "Runtime", this: int, hook_ref: int) -> int:
    before = runtime.natives.shutdown_hooks
    runtime.natives.shutdown_hooks = [each for each in before if each.reference != hook_ref]
    return int(len(runtime.natives.shutdown_hooks) < len(before))


def run_shutdown_hooks(runtime: "Runtime") -> None:
    """One after the other, on the main thread."""
    while runtime.natives.shutdown_hooks:
        runtime.call(runtime.natives.shutdown_hooks.pop(0).reference, "run", "()V")


def hand_to_handler(runtime: "Runtime", thrown_ref: int) -> bool:
    """False if the program has set no handler for uncaught exceptions."""
    if THREAD not in runtime.classes.boot.classes:
        return False
    this = current_thread(runtime)
    default = runtime.get_static(runtime.classes.jdk(THREAD), "defaultUncaughtExceptionHandler")
    if handler_ref := runtime.get(this, "uncaughtExceptionHandler") or default:
        runtime.call(handler_ref, "uncaughtException", "(Ljava/lang/Thread;Ljava/lang/Throwable;)V", this, thrown_ref)
    return bool(handler_ref)
