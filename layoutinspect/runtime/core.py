"""One running JVM: its parts, and the few operations that natives are written in."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classfile.shape import ACC_ABSTRACT
from layoutinspect.classpath.jdk import IndexSource
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.errors import HeapError
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.heap.raw import OUT_OF_MEMORY, Visitor
from layoutinspect.layout.engine import Layouts
from layoutinspect.runtime import arithmetic
from layoutinspect.runtime.allocation import Allocation
from layoutinspect.runtime.calls import Calls
from layoutinspect.runtime.failures import JavaError, NeedsJdkError, Thrown, UnsupportedError
from layoutinspect.runtime.frames import Clock, JavaFrame, visit_frames
from layoutinspect.runtime.host import Host
from layoutinspect.runtime.initialisation import initialise
from layoutinspect.runtime.library import library_of
from layoutinspect.runtime.loading import Classes
from layoutinspect.runtime.model import Event, Function, JavaClass, Loader, Method, Slot, is_reference
from layoutinspect.runtime.natives.table import Natives
from layoutinspect.runtime.sites import Sites
from layoutinspect.runtime.strings import STRING, Strings
from layoutinspect.runtime.throwing import Throwing
from layoutinspect.runtime.translate.addressing import Addressing

Output = Callable[[bytes], object]


class Runtime:
    def __init__(
        self,
        layouts: Layouts,
        child_first: ClassPath | None,
        streams: tuple[Output, Output],
        listener: Callable[[Event], None] | None,
        max_steps: int,
        host: Host,
    ) -> None:
        self.vm = layouts.vm
        self.heap = heap = ObjectHeap(layouts.vm)
        self.class_paths = layouts.classes, child_first
        self.jdk = layouts.classes.jdk
        self.library = library_of(self.jdk.release)
        self.has_jdk = not isinstance(self.jdk.sources[0], IndexSource)
        self.host = host
        self.streams = streams
        self.listener = listener
        self.initialiser_depth = 0
        self.lambda_count = 0
        self.thrown = 0
        self.singletons: dict[str, int] = {}
        """Objects that the VM makes and keeps, such as the main thread. No footprint counts them."""
        self.stack_frames: list[JavaFrame] = []
        """A throwable keeps its stack trace as positions in this list."""
        self.frame_numbers: dict[tuple[Method, int], int] = {}
        self.addressing = Addressing(heap)
        self.natives = Natives(self)
        self.classes = Classes(self, layouts, child_first)
        self.calls = Calls(self)
        self.allocation = Allocation(self)
        self.clock = Clock(self, max_steps)
        self.throwing = Throwing(self)
        self.namespace: dict[str, Any] = {
            **arithmetic.HELPERS,
            **self.addressing.globals(),
            **self.throwing.globals(),
            "element_tests": self.calls.element_tests,
        }
        """The builtins of translated code: all that it can reach."""
        self._views = {
            descriptor: (heap.memory.views[self.addressing.code(descriptor)], self.addressing.size(descriptor))
            for descriptor in "ZBCSIJFDL["
        }
        self._originals: dict[Method, Function] = {}
        self._is_throwing: set[str] = set()
        self.strings = Strings(self)
        heap.roots += self._visit, lambda visit: visit_frames(self, visit)
        heap.after_collection.append(lambda: self.tell("collect", "", self._collected(), False))

    def boot(self) -> None:
        """Far less than a real JVM does: the rest of the JDK is set up when it is first used."""
        if self.has_jdk:
            self.initialise(self.classes.jdk(STRING), "start-up")
            # Made now, because there will be no room when it is needed.
            self.singletons[OUT_OF_MEMORY] = self.heap.allocate(self.classes.jdk(OUT_OF_MEMORY).klass)
            message_ref = self.strings.new("Java heap space")
            self.put(self.singletons[OUT_OF_MEMORY], "detailMessage", message_ref)

    def close(self) -> None:
        """The parts refer to each other, so without this the heap and the open files wait for Python's collector."""
        heap = self.heap
        for loader in self.classes.loaders:
            del loader.find
        vars(self.classes).clear()
        vars(self).clear()
        heap.close()

    # Tracing

    def trace(self, kind: Any, cls: JavaClass, detail: str) -> None:
        self.tell(kind, cls.name, detail, cls.in_jdk)

    def tell(self, kind: Any, name: str, detail: str, in_jdk: bool) -> None:
        if self.listener:
            self.listener(Event(kind, name, detail, in_jdk, self.initialiser_depth))

    # Classes

    def class_of(self, reference: int) -> JavaClass:
        return self.classes.by_word[self.heap.klass_at(self.heap.offset_of(self.not_null(reference))).word]

    def mirrored(self, mirror: int) -> JavaClass:
        return self.classes.mirrored[self.heap.klass_at(self.heap.offset_of(self.not_null(mirror))).word]

    def initialise(self, cls: JavaClass, trigger: str = "the VM") -> JavaClass:
        if not initialise(self, cls, trigger):
            raise UnsupportedError(
                f"{self.heap.thread.name} would wait for {cls.name}, and Java code cannot be suspended"
            )
        return cls

    def ask_loader(self, loader: Loader, name: str) -> JavaClass | None:
        name_ref = self.strings.new(name)
        try:
            found_ref = self.call(loader.reference, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", name_ref)
        except Thrown:
            if self.class_of(self.thrown).name != "java.lang.ClassNotFoundException":
                raise
            return None
        return self.mirrored(found_ref) if found_ref else None

    # Calls

    def function(self, method: Method) -> Function:
        """Allocates nothing on the heap."""
        if method.function is None:
            method.function = self.natives.replacement(method) or self._translated(method)
        return method.function

    def original(self, method: Method) -> Function:
        """The bytecode of a method that has a replacement."""
        if method not in self._originals:
            self._originals[method] = self._translated(method)
        return self._originals[method]

    def call(self, this: int, name: str, descriptor: str, *arguments: float) -> Any:
        """A virtual call."""
        return self.function(self.calls.resolve(self.class_of(this), (name, descriptor)))(this, *arguments)

    def static(self, class_name: str, name: str, descriptor: str) -> Function:
        """A static method of the JDK, with its class initialised."""
        return self.function(self.calls.resolve(self.initialise(self.classes.jdk(class_name)), (name, descriptor)))

    def new(self, cls: JavaClass | str) -> int:
        """An instance on which no constructor has run."""
        resolved = self.classes.jdk(cls) if isinstance(cls, str) else cls
        allocate = self.allocation.instances(resolved)
        self.initialise(resolved, f"new {resolved.name}")
        return allocate()

    def construct(self, cls: JavaClass | str, descriptor: str = "()V", *arguments: Any) -> int:
        are_references = list(map(is_reference, method_type(descriptor).parameters))
        argument_refs = [each if kept else 0 for each, kept in zip(arguments, are_references, strict=True)]
        this = self.new(cls)
        current = (
            new if kept else old for old, new, kept in zip(arguments, argument_refs, are_references, strict=True)
        )
        self.call(this, "<init>", descriptor, *current)
        return this

    # Fields and arrays

    def load(self, reference: int, offset: int, descriptor: str) -> Any:
        view, size = self._views[descriptor[0]]
        return view[(self.heap.offset_of(reference) + offset) // size]

    def store(self, reference: int, offset: int, descriptor: str, value: float) -> None:
        view, size = self._views[descriptor[0]]
        view[(self.heap.offset_of(reference) + offset) // size] = value

    def get(self, reference: int, name: str) -> Any:
        slot = self._slot(reference, name)
        return self.load(reference, slot.offset, slot.descriptor)

    def put(self, reference: int, name: str, value: float) -> None:
        slot = self._slot(reference, name)
        self.store(reference, slot.offset, slot.descriptor, value)

    def get_static(self, cls: JavaClass, name: str) -> int:
        slot = cls.field(name)
        return int(self.load(cls.mirror, slot.offset, slot.descriptor)) if slot else 0

    def put_static(self, cls: JavaClass, name: str, value: float) -> None:
        """Does nothing if this release has no such field."""
        if slot := cls.field(name):
            self.store(cls.mirror, slot.offset, slot.descriptor, value)

    def elements(self, array: int) -> Any:
        """A writable view of an array, valid until the next allocation."""
        cls, offset = self.class_of(array), self.heap.offset_of(array)
        view, size = self._views[cls.name[1]]
        first = (offset + cls.klass.elements_at) // size
        return view[first : first + self.heap.length_of(offset)]

    def array_of(self, component: JavaClass | str, element_refs: list[int]) -> int:
        element = self.classes.jdk(component) if isinstance(component, str) else component
        self.clock.charge(len(element_refs))
        array_ref = self.heap.allocate_array(self.classes.array_of(element).klass, len(element_refs))
        view = self.elements(array_ref)
        for index, reference in enumerate(element_refs):
            view[index] = reference
        return array_ref

    def byte_array(self, data: bytes | None) -> int:
        if data is None:
            return 0
        self.clock.charge_bytes(len(data))
        array_ref = self.heap.allocate_array(self.classes.jdk("[B").klass, len(data))
        self.elements(array_ref).cast("B")[:] = data
        return array_ref

    def bytes_of(self, array: int, start: int, count: int) -> bytes:
        view = self.elements(array)
        if not 0 <= start <= start + count <= len(view):
            self.throw("java.lang.IndexOutOfBoundsException")
        self.clock.charge_bytes(count)
        return bytes(view[start : start + count])

    def singleton(self, name: str, make: Callable[[], int]) -> int:
        if name not in self.singletons:
            self.singletons[name] = make()
        return self.singletons[name]

    # Exceptions

    def not_null(self, reference: int) -> int:
        return reference or self.throw("java.lang.NullPointerException")

    def throw(self, class_name: str, message: str | None = None, cause: tuple[str, str] | None = None) -> NoReturn:
        if not self.has_jdk and not class_name.endswith("Error"):
            raise NeedsJdkError(f"the {class_name} that is thrown here")
        if not self.has_jdk or class_name in self._is_throwing:
            raise JavaError(class_name, f"{class_name}: {message}" if message else class_name)
        self._is_throwing.add(class_name)
        try:
            thrown_ref = self._throwable(class_name, message)
            if cause:
                cause_ref = self._throwable(*cause)
                self.put(thrown_ref, "cause", cause_ref)
            self.rethrow(thrown_ref)
        finally:
            self._is_throwing.remove(class_name)

    def rethrow(self, throwable: int) -> NoReturn:
        self.thrown = throwable
        raise Thrown

    def caught(self, error: Thrown | HeapError) -> int:
        """The throwable of an exception in flight. What the heap refused becomes one only now."""
        if isinstance(error, HeapError):
            if self.has_jdk and error.java_name == OUT_OF_MEMORY and "VM limit" not in error.detail:
                return self.singletons[OUT_OF_MEMORY]
            has_message = self.library.explains_monitors or error.java_name == OUT_OF_MEMORY
            with suppress(Thrown):
                self.throw(error.java_name, error.detail if has_message else None)
        throwable, self.thrown = self.thrown, 0
        return throwable

    def _throwable(self, class_name: str, message: str | None) -> int:
        if message is None:
            return self.construct(class_name)
        return self.construct(class_name, "(Ljava/lang/String;)V", self.strings.new(message))

    def _collected(self) -> str:
        totals = self.heap.statistics
        return f"so far: objects moved {totals.objects_moved:,}, references rewritten {totals.references_rewritten:,}"

    def _slot(self, reference: int, name: str) -> Slot:
        cls = self.class_of(reference)
        slot = cls.field(name)
        if slot is None:
            raise UnsupportedError(f"this JDK's {cls.name} has no field {name}, which the interpreter relies on")
        return slot

    def _translated(self, method: Method) -> Function:
        body = method.body()
        if body:
            return Sites(self, method, body).compile()

        def refuse(*arguments: object) -> NoReturn:
            if method.flags & ACC_ABSTRACT:
                self.throw("java.lang.AbstractMethodError", str(method))
            raise UnsupportedError(
                f"the native method {method}{method.descriptor} is not supported; inspected code cannot reach"
                " files, the network, processes or other threads"
            )

        return refuse

    def _visit(self, visit: Visitor) -> None:
        self.thrown = visit(self.thrown)
        self.singletons.update({name: visit(reference) for name, reference in self.singletons.items()})
        for cls in self.classes.all:
            cls.mirror = visit(cls.mirror)
        for loader in self.classes.loaders:
            loader.reference = visit(loader.reference)
