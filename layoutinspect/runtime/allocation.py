"""What `new` and the array instructions do once their class is resolved."""

from collections.abc import Callable

from layoutinspect.classfile.shape import ACC_ABSTRACT
from layoutinspect.layout.methods import lineage
from layoutinspect.runtime.clock import Clock
from layoutinspect.runtime.library import Library
from layoutinspect.runtime.model import JavaClass, Method, Objects, Upcalls
from layoutinspect.runtime.tracing import Tracer

_LONG_ARRAY = 1000
_STEPS_FOR_AN_INNER_ARRAY = 20
_EMPTY_METHOD = 1  # instructions: just the return


class Allocation:
    """Translated code calls these, so they give raw references."""

    def __init__(self, objects: Objects, vm: Upcalls, clock: Clock, tracer: Tracer, library: Library) -> None:
        self._objects, self._vm, self._clock, self._tracer, self._library = objects, vm, clock, tracer, library
        self._heap = objects.heap

    def instances(self, cls: JavaClass, site: Method | None = None) -> Callable[[], int]:
        if cls.flags & ACC_ABSTRACT or cls.is_interface:
            self._vm.throw("java.lang.InstantiationError", cls.name)
        heap, klass = self._heap, cls.klass

        def allocate() -> int:  # Python calls this faster than a partial
            return heap.allocate(klass)

        is_finalizable = has_finalizer(cls)  # no finalizer is ever run, so registering shows in the trace alone
        if not is_finalizable and not self._tracer.listener:
            return allocate

        def allocate_and_tell() -> int:
            reference = allocate()
            self._tell(reference, site)
            if is_finalizable:
                self._tracer.trace("finalizer", cls, "the object is registered, because it overrides finalize()")
            return reference

        return allocate_and_tell

    def arrays(self, cls: JavaClass, site: Method | None = None) -> Callable[[int], int]:
        klass, heap, tracer = cls.klass, self._heap, self._tracer

        def allocate(length: int) -> int:
            if length < 0:
                self._vm.throw(
                    "java.lang.NegativeArraySizeException", str(length) if self._library.explains_bad_indices else None
                )
            reference = heap.allocate_array(klass, length)
            if length > _LONG_ARRAY:
                self._clock.charge_bytes(length)
            if tracer.listener:
                self._tell(reference, site)
            return reference

        return allocate

    def nested_arrays(self, cls: JavaClass, site: Method | None, *lengths: int) -> int:
        outer = self._objects.hold(self.arrays(cls, site)(min(lengths) if min(lengths) < 0 else lengths[0]))
        if len(lengths) > 1 and cls.component:
            for index in range(lengths[0]):
                self._clock.charge(_STEPS_FOR_AN_INNER_ARRAY)
                outer.elements[index] = self.nested_arrays(cls.component, site, *lengths[1:])
                outer.wrote(index)
        return outer.raw

    def _tell(self, reference: int, site: Method | None) -> None:
        if self._tracer.listener:
            made, cls = self._heap.hold(reference), self._objects.class_of(reference)
            name = cls.type_name.replace("[]", f"[{made.length}]", 1) if cls.component else cls.name
            handle = "" if self._heap.access.is_direct else f", behind the reference {made.reference:#x}"
            detail = f"{made.size} bytes at {made.address:#x}{handle}" + (f", in {site}" if site else "")
            self._tracer.tell("allocate", name, detail, site.owner.in_jdk if site else cls.in_jdk)


def has_finalizer(cls: JavaClass) -> bool:
    """An empty `finalize()` does not count, and switches off that of a superclass."""
    method = next((found for owner in lineage(cls) if (found := owner.methods.get(("finalize", "()V")))), None)
    body = method.body() if method and method.owner.superclass else None
    return body is not None and len(body.instructions) > _EMPTY_METHOD
