"""Which objects are the VM's own, and where those of the code differ from the ones that a real JVM would make."""

from collections.abc import Iterator

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import OBJECT
from layoutinspect.heap.graph import Graph
from layoutinspect.layout.methods import lineage
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import Ref
from layoutinspect.runtime.natives.references import CLEANERS
from layoutinspect.runtime.natives.throwables import ELEMENT, FRAMES_IN_A_PIECE, THROWABLE
from layoutinspect.runtime.strings import STRING

_ALIKE_IN_EVERY_RELEASE = (OBJECT, "java.lang.Record")
# Our natives make these with only as much inside as they need to work.
_HOLLOW = (
    "java.io.FileInputStream",
    "java.lang.BaseVirtualThread",
    "java.lang.ClassLoader",
    "java.lang.StackFrameInfo",
    "java.lang.invoke.MethodHandle",
    "java.lang.invoke.VarHandle",
    "java.lang.reflect.AccessibleObject",
    "java.net.URLConnection",
    "java.security.MessageDigest",
    "java.security.SecureRandom",
    ELEMENT,
)
_LINKED_CLEANERS = (*CLEANERS, "java.nio.BufferCleaner$PhantomCleaner", "jdk.internal.ref.PhantomCleanable")
# A class, its static field, and the field of that object which is filled at the first use.
_SHARED_CACHES = (("java.util.TimeZone", "defaultTimeZone", "zoneId"), ("java.time.ZoneOffset", "UTC", "rules"))


def of_the_vm(runtime: Runtime) -> set[int]:
    """It goes by the object, not by its class: a thread or a loader that the code made is the code's."""
    loaders = (each.reference for each in runtime.classes.loaders if not each.is_written_in_java)
    return {
        each.raw
        for each in (*runtime.singletons.values(), *loaders, *(cls.mirror for cls in runtime.classes.all))
        if each
    }


def holds_jdk_objects(runtime: Runtime, graph: Graph) -> bool:
    classes = (runtime.objects.by_word[klass.word] for klass in graph.counts if not klass.element_size)
    return any(each.in_jdk and each.name not in _ALIKE_IN_EVERY_RELEASE for cls in classes for each in lineage(cls))


def differences(runtime: Runtime, graph: Graph) -> Iterator[Caveat]:
    """Why a real JVM's total for the graph may be another."""
    by_word, heap = runtime.objects.by_word, runtime.heap
    ancestors = {klass: {each.name for each in lineage(by_word[klass.word])} for klass in graph.counts}

    def instances(name: str) -> Iterator[Ref]:
        if klasses := {klass for klass, names in ancestors.items() if name in names}:
            yield from (
                runtime.objects.hold(each)
                for each, klass in zip(graph.references, graph.klasses, strict=True)
                if klass in klasses
            )

    for name in _HOLLOW:
        if any(instances(name)):
            yield Caveat("partial", f"A {name} is counted without some of the objects that the JDK would put in it.")
    mirrored = (runtime.objects.mirrored.get(heap.klass_at(heap.offset_of(each)).word) for each in graph.ends)
    if defined := sorted(cls.name for cls in mirrored if cls and cls.loader.is_written_in_java):
        yield Caveat("partial", f"Classes that the code itself defined are not counted, such as {defined[0]}.")
    if any(any(instances(name)) for name in _LINKED_CLEANERS):
        yield Caveat(
            "assumed",
            "It holds a cleaner, which is linked to the others in the JVM, taken to be only this code's.",
        )
    for name, holder, cache in _SHARED_CACHES:
        shared = runtime.classes.jdk(name).get_static(holder) if any(instances(name)) else None
        if shared and shared.cls.field(cache) and not shared[cache] and shared in instances(name):
            yield Caveat(
                "assumed",
                f"It holds {name}.{holder}, which all code in a JVM shares, and whose {cache} nothing is taken to have"
                " asked for. JOL's own start-up can.",
            )
    if any(each["backtrace"] for each in instances(THROWABLE)):
        yield Caveat(
            "assumed",
            f"A throwable's backtrace grows with each {FRAMES_IN_A_PIECE} frames of the stack. The frames of"
            " whatever calls this code are taken to add no further piece.",
        )
    if runtime.vm.machine.flags.get("UseStringDeduplication"):
        arrays = [heap.hold(each) for each in {each["value"].raw for each in instances(STRING)} if each]
        distinct = {bytes(runtime.objects.hold(each.reference).elements): each.size for each in arrays}
        if saving := sum(each.size for each in arrays) - sum(distinct.values()):
            yield Caveat(
                "assumed", f"The strings are as first made; deduplication may later take off up to {saving:,} bytes."
            )
