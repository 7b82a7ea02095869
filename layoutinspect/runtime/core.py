"""The parts of one running JVM put together, and the few operations that natives are written in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn, TypeVar

from layoutinspect.classfile.descriptors import method_type
from layoutinspect.classpath.jdk import IndexSource
from layoutinspect.classpath.loader import ClassPath
from layoutinspect.errors import HeapError
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.heap.space import OUT_OF_MEMORY
from layoutinspect.layout.engine import Layouts
from layoutinspect.layout.methods import Signature
from layoutinspect.runtime.allocation import Allocation
from layoutinspect.runtime.calls import Calls
from layoutinspect.runtime.clock import Clock
from layoutinspect.runtime.failures import JavaError, NeedsJdkError
from layoutinspect.runtime.host import Host
from layoutinspect.runtime.library import library_of
from layoutinspect.runtime.loading import Classes
from layoutinspect.runtime.model import (
    NULL,
    Function,
    JavaClass,
    Loader,
    Method,
    NullError,
    Objects,
    Ref,
    Thrown,
    is_reference,
    raw,
)
from layoutinspect.runtime.offheap import OffHeap
from layoutinspect.runtime.prepared import Prepared
from layoutinspect.runtime.roots import FrameRoots
from layoutinspect.runtime.strings import Strings
from layoutinspect.runtime.threads import JavaThread, Threads
from layoutinspect.runtime.tracing import Tracer
from layoutinspect.runtime.translate.addressing import Addressing

Output = Callable[[bytes], object]
T = TypeVar("T")


class Runtime(ABC):
    """Where a method's code comes from is left to `Interpreter`, so that natives and sites can stand on this."""

    def __init__(
        self,
        layouts: Layouts,
        child_first: ClassPath | None,
        streams: tuple[Output, Output],
        tracer: Tracer,
        max_steps: int,
        host: Host,
        heap: ObjectHeap,
        prepared: Prepared,
    ) -> None:
        self.prepared = prepared
        self.vm, self.host, self.streams, self.tracer = layouts.vm, host, streams, tracer
        self.class_paths = layouts.classes, child_first
        self.jdk = layouts.classes.jdk
        self.library = library_of(self.jdk.release)
        self.has_jdk = not isinstance(self.jdk.sources[0], IndexSource)
        self.singletons: dict[str, Ref] = {}
        """Objects that the VM makes and keeps, such as the main thread. No footprint counts them."""
        self.namespace: dict[str, Any] = {}
        """The builtins of translated code: all that it can reach."""
        self._states: dict[object, Any] = {}
        self._is_throwing: set[tuple[JavaThread, str]] = set()
        self.heap = heap
        self.objects = objects = Objects(heap)
        self.off_heap = OffHeap(objects)
        self.addressing = Addressing(heap)
        self.clock = Clock(heap, self, self.namespace, max_steps)
        self.threads = Threads(objects, self.clock, tracer, host)
        self.frames = FrameRoots(self.namespace, self.threads.suspended_frames)
        heap.roots.insert(0, self.frames.visit)  # first, since it lets go of ended frames and of what they hold
        self.calls = Calls(objects, self)
        self.allocation = Allocation(objects, self, self.clock, tracer, self.library)
        self.classes = Classes(objects, self, self.clock, tracer, layouts, child_first, prepared)
        self.strings = Strings(objects, self.classes, self.clock)

    @abstractmethod
    def function(self, method: Method) -> Function:
        """As translated code calls it, with raw references. Getting it allocates nothing on the heap."""

    @abstractmethod
    def translated(self, method: Method) -> Function:
        """The same of a method's bytecode, even if it has a replacement."""

    @abstractmethod
    def original(self, method: Method, *arguments: Any) -> Any:
        """Invokes the bytecode of a method that has a replacement."""

    @abstractmethod
    def stand_in(self, cls: JavaClass, signature: Signature) -> None:
        """With no JDK, gives a class one of the few methods that need none."""

    @abstractmethod
    def initialise(self, cls: JavaClass, trigger: str = "the VM") -> JavaClass: ...

    def state(self, kind: Callable[[], T]) -> T:
        """This JVM's one instance of a class, in which natives keep what they remember."""
        if kind not in self._states:
            self._states[kind] = kind()
        found: T = self._states[kind]
        return found

    def singleton(self, name: str, make: Callable[[], Ref]) -> Ref:
        if name not in self.singletons:
            self.singletons.setdefault(name, make())  # another thread may have been quicker
        return self.singletons[name]

    # Between Python and Java

    def bridge(self, function: Function, descriptor: str, has_receiver: bool = True) -> Function:
        """A function on Refs, made fit for translated code to call."""
        parameters, returns = method_type(descriptor)
        taken = ("L", *parameters) if has_receiver else parameters
        places, hold = [at for at, each in enumerate(taken) if is_reference(each)], self.objects.hold

        def enter(*arguments: Any) -> Any:
            values = list(arguments)
            for at in places:
                values[at] = hold(values[at])
            try:
                return raw(function(*values))
            except NullError:
                self.throw("java.lang.NullPointerException")

        return enter if places or is_reference(returns) else function

    def invoke(self, method: Method, *arguments: Any, code: Function | None = None) -> Any:
        """Exactly this method, unless `code` is to run in its place."""
        result = (code or self.function(method))(*map(raw, arguments))
        return self.objects.value(method_type(method.descriptor).returns, result)

    def invoke_virtual(self, method: Method, this: Ref, *arguments: Any) -> Any:
        return self.invoke(method, this, *arguments, code=self.calls.dispatch(method)[this.cls.klass.word])

    def call(self, this: Ref, name: str, descriptor: str, *arguments: Any) -> Any:
        return self.invoke(self.calls.resolve(this.cls, (name, descriptor)), this, *arguments)

    def static(self, class_name: str, name: str, descriptor: str) -> Function:
        """A static method of the JDK, with its class initialised."""
        return partial(
            self.invoke, self.calls.resolve(self.initialise(self.classes.jdk(class_name)), (name, descriptor))
        )

    def ask_loader(self, loader: Loader, name: str) -> JavaClass | None:
        try:
            found = self.call(
                loader.reference, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", self.strings.new(name)
            )
        except Thrown as error:
            if error.throwable.cls.name != "java.lang.ClassNotFoundException":
                raise
            return None
        return found.mirrored if found else None

    # Objects and arrays

    def new(self, cls: JavaClass | str) -> Ref:
        """An instance on which no constructor has run."""
        resolved = self.classes.jdk(cls) if isinstance(cls, str) else cls
        allocate = self.allocation.instances(resolved)
        self.initialise(resolved, f"new {resolved.name}")
        return self.objects.hold(allocate())

    def construct(self, cls: JavaClass | str, descriptor: str = "()V", *arguments: Any) -> Ref:
        made = self.new(cls)
        self.call(made, "<init>", descriptor, *arguments)
        return made

    def new_array(self, cls: JavaClass, *lengths: int) -> Ref:
        return self.objects.hold(self.allocation.nested_arrays(cls, None, *lengths))

    def array_of(self, component: str, elements: Sequence[Ref]) -> Ref:
        self.clock.charge(len(elements))
        array = self.objects.allocate_array(self.classes.array_of(self.classes.jdk(component)), len(elements))
        view = array.elements
        for index, element in enumerate(elements):
            view[index] = element.raw
        array.wrote(0, len(elements))
        return array

    def byte_array(self, data: bytes | None) -> Ref:
        if data is None:
            return NULL
        self.clock.charge_bytes(len(data))
        array = self.objects.allocate_array(self.classes.jdk("[B"), len(data))
        array.elements.cast("B")[:] = data
        return array

    def bytes_of(self, array: Ref, start: int, count: int) -> bytes:
        if not 0 <= start <= start + count <= len(array.elements):
            self.throw("java.lang.IndexOutOfBoundsException")
        self.clock.charge_bytes(count)
        return bytes(array.elements[start : start + count])

    # Exceptions

    def throw(self, class_name: str, message: str | None = None, cause: tuple[str, str] | None = None) -> NoReturn:
        if not self.has_jdk and not class_name.endswith("Error"):
            raise NeedsJdkError(f"the {class_name} that is thrown here")
        throwing = self.threads.current, class_name
        if not self.has_jdk or throwing in self._is_throwing:
            raise JavaError(class_name, f"{class_name}: {message}" if message else class_name)
        self._is_throwing.add(throwing)
        try:
            thrown = self._throwable(class_name, message)
            if cause:
                thrown["cause"] = self._throwable(*cause)
            raise Thrown(thrown)
        finally:
            self._is_throwing.remove(throwing)

    def caught(self, error: Thrown | HeapError) -> Ref:
        """The throwable of an exception in flight. What the heap refused becomes one only now."""
        if isinstance(error, Thrown):
            error.__traceback__ = None  # the frames that it unwound must not keep their objects alive
            return error.throwable
        if self.has_jdk and error.java_name == OUT_OF_MEMORY and "VM limit" not in error.detail:
            return self.singletons[OUT_OF_MEMORY]
        has_message = self.library.explains_monitors or error.java_name == OUT_OF_MEMORY
        try:
            self.throw(error.java_name, error.detail if has_message else None)
        except Thrown as thrown:
            return thrown.throwable

    def _throwable(self, class_name: str, message: str | None) -> Ref:
        if message is None:
            return self.construct(class_name)
        return self.construct(class_name, "(Ljava/lang/String;)V", self.strings.new(message))
