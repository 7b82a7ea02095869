"""`java.lang.ref`. The collector treats every reference as strong; `System.gc()` first clears the weak ones."""

from collections.abc import Iterator

from layoutinspect.heap.collector import reachable, root_references
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import Function, Method, Ref
from layoutinspect.runtime.natives.system import SECRETS
from layoutinspect.runtime.natives.table import made_for, native, returning

REFERENCE, _PHANTOM = "java.lang.ref.Reference", "java.lang.ref.PhantomReference"
_CLEARED = ("java.lang.ref.WeakReference", _PHANTOM)
CLEANERS = ("sun.misc.Cleaner", "jdk.internal.ref.Cleaner", "sun.nio.Cleaner")

returning(None, REFERENCE, "reachabilityFence")


@made_for(REFERENCE, "<clinit>")
def initialiser(runtime: Runtime, method: Method) -> Function | None:
    """Before JDK 19 it starts a thread."""
    return (
        None if ("startReferenceHandlerThread", "(Ljava/lang/ThreadGroup;)V") in method.owner.methods else lambda: None
    )


@native(SECRETS, "getJavaLangRefAccess")
def reference_access(runtime: Runtime) -> object:
    """A real JVM initialises Reference as it starts."""
    runtime.initialise(runtime.classes.jdk(REFERENCE))
    return runtime.classes.jdk("jdk.internal.access.SharedSecrets").get_static("javaLangRefAccess")


@native(REFERENCE, "get0")
def get(runtime: Runtime, this: Ref) -> object:
    return this["referent"]


@native(f"{REFERENCE} {_PHANTOM}", "refersTo0")
def refers_to(runtime: Runtime, this: Ref, other: Ref) -> int:
    return int(this["referent"] == other)


@native(f"{REFERENCE} {_PHANTOM}", "clear0")
def clear(runtime: Runtime, this: Ref) -> None:
    this["referent"] = 0


@native("java.lang.Runtime", "gc")
def collect(runtime: Runtime, this: Ref) -> None:
    runtime.clock.charge(20_000)
    dead = list(map(runtime.objects.hold, _to_dead_objects(runtime)))
    for each in dead:
        clear(runtime, each)
    while dead:
        _hand_over(runtime, dead.pop())
    runtime.heap.collect(full=True)


def _hand_over(runtime: Runtime, this: Ref) -> None:
    """As the reference handler thread would."""
    if this.cls.name in CLEANERS:
        runtime.call(this, "clean", "()V")
    else:
        queue = this.load(runtime.classes.jdk(REFERENCE).fields["queue", "Ljava/lang/ref/ReferenceQueue;"].offset, "L")
        runtime.call(queue, "enqueue", "(Ljava/lang/ref/Reference;)Z", this)


def _to_dead_objects(runtime: Runtime) -> Iterator[int]:
    heap, hold, classes = runtime.heap, runtime.objects.hold, runtime.objects.by_word
    weak = {word for word, cls in classes.items() if any(each.name in _CLEARED for each in cls.supertypes)}
    if not weak:
        return
    referent = runtime.classes.jdk(REFERENCE).fields["referent", "Ljava/lang/Object;"].offset
    live: set[int] = set()
    found, pending = [], root_references(heap)
    while pending:
        reached, pending = reachable(heap, pending, weak), []
        runtime.clock.charge(len(reached.references))
        for reference, klass in zip(reached.references, reached.klasses, strict=True):
            if klass.word in weak and reference not in live:
                found.append(reference)
                pending += (hold(reference).load(at, "L").raw for at in klass.references if at != referent)
        live.update(reached.references)
        pending = [each for each in pending if each and each not in live]
    live.add(0)
    yield from (each for each in found if hold(each).load(referent, "L").raw not in live)
