"""The exceptions that instructions raise, and the search for a handler."""

from typing import NoReturn

from layoutinspect.errors import HeapError
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.frames import INFO, RESOLVE, FrameInfo, calling_frame
from layoutinspect.runtime.model import JavaClass, Method, Ref, Thrown


class Throwing:
    """Translated code calls these by name."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._explained_nulls: dict[tuple[Method, int], str | None] = {}

    def globals(self) -> dict[str, object]:
        named = {name: getattr(self, name) for name in dir(self) if name.startswith(("throw", "monitor", "catch"))}
        return {**named, "CATCHABLE": (Thrown, HeapError)}

    def catch(self, error: Thrown | HeapError) -> tuple[int, int]:
        """The handler's bci and the throwable. With no handler in the catching method, it is thrown on."""
        runtime, entry = self._runtime, error.__traceback__
        assert entry is not None
        info: FrameInfo = entry.tb_frame.f_globals[INFO]
        bci = info.bci(entry.tb_lineno)
        thrown = runtime.caught(error)
        runtime.namespace["tick"]()  # a handler can cover itself
        for start, end, target, catches in info.body.handlers:
            if start <= bci < end:
                wanted = catches and runtime.classes.require(catches, info.method.owner.loader)
                if not wanted or thrown.cls.is_subtype_of(wanted):
                    return target, thrown.raw
        raise error if isinstance(error, Thrown) else Thrown(thrown)

    def monitorenter(self, subject: int) -> None:
        heap = self._runtime.heap
        self._runtime.clock.charge(10)
        heap.marks.lock(heap.offset_of(subject), heap.thread)

    def monitorexit(self, subject: int) -> None:
        heap = self._runtime.heap
        heap.marks.unlock(heap.offset_of(subject), heap.thread)

    def throw(self, throwable: int) -> NoReturn:
        raise Thrown(self._runtime.objects.hold(throwable))

    def throw_null(self, site: int | None = None) -> NoReturn:
        """A call's `site` is linked first, since a linkage error comes before a null receiver."""
        frame = calling_frame()
        if site is not None:
            frame.f_globals[RESOLVE](site)
        info: FrameInfo = frame.f_globals[INFO]
        place = info.method, info.bci(frame.f_lineno)
        if place not in self._explained_nulls and self._runtime.library.explains_nulls:
            from layoutinspect.runtime.nulls import explain_null

            self._explained_nulls[place] = explain_null(*place)
        self._runtime.throw("java.lang.NullPointerException", self._explained_nulls.get(place))

    def throw_division(self) -> NoReturn:
        self._runtime.throw("java.lang.ArithmeticException", "/ by zero")

    def throw_bounds(self, array: int, index: int) -> NoReturn:
        refuse_index(self._runtime, self._runtime.objects.hold(array), index)

    def throw_store(self, value: int) -> NoReturn:
        self._runtime.throw("java.lang.ArrayStoreException", self._runtime.objects.class_of(value).name)

    def throw_cast(self, value: int, test: object) -> NoReturn:
        refuse_cast(self._runtime, self._runtime.objects.class_of(value), self._runtime.calls.tested[id(test)])


def refuse_index(runtime: Runtime, array: Ref, index: int) -> NoReturn:
    message = f"Index {index} out of bounds for length {len(array.elements)}"
    runtime.throw(
        "java.lang.ArrayIndexOutOfBoundsException", message if runtime.library.explains_bad_indices else str(index)
    )


def refuse_cast(runtime: Runtime, actual: JavaClass, wanted: JavaClass) -> NoReturn:
    message = f"{actual.name} cannot be cast to {wanted.name}"
    if runtime.library.explains_bad_indices:
        places = _place(runtime, actual), _place(runtime, wanted)
        where = f"{actual.name} is in {places[0]}; {wanted.name} is in {places[1]}"
        if places[0] == places[1]:
            where = f"{actual.name} and {wanted.name} are in {places[0]}"
        message = f"class {actual.name} cannot be cast to class {wanted.name} ({where})"
    runtime.throw("java.lang.ClassCastException", message)


def _place(runtime: Runtime, cls: JavaClass) -> str:
    while cls.component:
        cls = cls.component
    module, loader = f"module {cls.module}" if cls.in_jdk else "unnamed module", cls.loader
    if not loader.is_written_in_java:
        return f"{module} of loader '{loader.name}'"
    name = loader.name if loader.name == loader.reference.cls.name else f"'{loader.name}'"
    return f"{module} of loader {name} @{runtime.heap.identity_hash(loader.reference.offset):x}"
