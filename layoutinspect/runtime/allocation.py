"""What `new` and the array instructions do once their class is resolved."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from layoutinspect.classfile.shape import ACC_ABSTRACT
from layoutinspect.layout.methods import lineage
from layoutinspect.runtime.model import JavaClass, Method

if TYPE_CHECKING:
    from layoutinspect.runtime.core import Runtime

_LONG_ARRAY = 1000
_STEPS_FOR_AN_INNER_ARRAY = 20
_EMPTY_METHOD = 1  # instructions: just the return


class Allocation:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._heap = runtime.heap

    def instances(self, cls: JavaClass, site: Method | None = None) -> Callable[[], int]:
        if cls.flags & ACC_ABSTRACT or cls.is_interface:
            self._runtime.throw("java.lang.InstantiationError", cls.name)
        allocate = partial(self._heap.allocate, cls.klass)
        is_finalizable = has_finalizer(cls)  # no finalizer is ever run, so registering shows in the trace alone
        if not is_finalizable and not self._runtime.listener:
            return allocate

        def allocate_and_tell() -> int:
            made_ref = allocate()
            self._tell(made_ref, site)
            if is_finalizable:
                self._runtime.trace("finalizer", cls, "the object is registered, because it overrides finalize()")
            return made_ref

        return allocate_and_tell

    def arrays(self, cls: JavaClass, site: Method | None = None) -> Callable[[int], int]:
        klass, heap, runtime = cls.klass, self._heap, self._runtime

        def allocate(length: int) -> int:
            if length < 0:
                runtime.throw(
                    "java.lang.NegativeArraySizeException",
                    str(length) if runtime.library.explains_bad_indices else None,
                )
            made_ref = heap.allocate_array(klass, length)
            if length > _LONG_ARRAY:
                runtime.clock.charge_bytes(length)
            if runtime.listener:
                self._tell(made_ref, site)
            return made_ref

        return allocate

    def nested_arrays(self, cls: JavaClass, site: Method | None, *lengths: int) -> int:
        outer_ref = self.arrays(cls, site)(min(lengths) if min(lengths) < 0 else lengths[0])
        if len(lengths) > 1 and cls.component:
            for index in range(lengths[0]):
                self._runtime.clock.charge(_STEPS_FOR_AN_INNER_ARRAY)
                inner_ref = self.nested_arrays(cls.component, site, *lengths[1:])
                self._runtime.elements(outer_ref)[index] = inner_ref
        return outer_ref

    def _tell(self, made_ref: int, site: Method | None) -> None:
        if self._runtime.listener:
            made, cls = self._heap.hold(made_ref), self._runtime.class_of(made_ref)
            name = cls.type_name.replace("[]", f"[{made.length}]", 1) if cls.component else cls.name
            reference = "" if self._heap.access.is_direct else f", behind the reference {made.reference:#x}"
            detail = f"{made.size} bytes at {made.address:#x}{reference}" + (f", in {site}" if site else "")
            self._runtime.tell("allocate", name, detail, site.owner.in_jdk if site else cls.in_jdk)


def has_finalizer(cls: JavaClass) -> bool:
    """An empty `finalize()` does not count, and switches off that of a superclass."""
    method = next((found for owner in lineage(cls) if (found := owner.methods.get(("finalize", "()V")))), None)
    body = method.body() if method and method.owner.superclass else None
    return body is not None and len(body.instructions) > _EMPTY_METHOD
