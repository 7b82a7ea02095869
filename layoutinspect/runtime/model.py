"""Classes, methods, loaders and objects at run time."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, NoReturn, Protocol

from layoutinspect.classfile.code import BootstrapMethod, Handler, bootstrap_methods, code_of
from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS, type_name
from layoutinspect.classfile.instructions import Instruction, decode
from layoutinspect.classfile.pool import MemberRef
from layoutinspect.classfile.reader import ClassFile, Member
from layoutinspect.classfile.shape import ACC_INTERFACE, ACC_STATIC, ClassShape
from layoutinspect.classpath.loader import Found
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.held import Held
from layoutinspect.heap.memory import FORMATS
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.heap.threads import Thread
from layoutinspect.layout.methods import Signature, lineage, superinterfaces
from layoutinspect.runtime.failures import UnsupportedError

Function = Callable[..., Any]
ClassState = Literal["loaded", "linked", "being initialised", "initialised", "erroneous"]


class Ref(Held):
    """A Java reference in Python's hands. It stays right whatever is allocated; `ref["name"]` is a field."""

    __slots__ = ("objects",)

    objects: "Objects"

    @property
    def offset(self) -> int:
        return self.objects.heap.offset_of(self.raw)

    @property
    def cls(self) -> "JavaClass":
        return self.objects.class_of(self.raw)

    @property
    def mirrored(self) -> "JavaClass":
        """Of a `java.lang.Class`."""
        return self.objects.mirrored[self.objects.heap.klass_at(self.offset).word]

    @property
    def elements(self) -> Any:
        """A view of an array's raw contents, valid until the next allocation. `wrote` must follow a store."""
        cls, offset = self.cls, self.offset
        view, size = self.objects.views[cls.name[1]]
        first = (offset + cls.klass.elements_at) // size
        return view[first : first + self.objects.heap.length_of(offset)]

    def wrote(self, first: int, count: int = 1) -> None:
        """Passes elements through the write barrier, if they are references."""
        if (heap := self.objects.heap).has_barrier:
            klass = self.cls.klass
            start = klass.elements_at + first * klass.element_size
            heap.written(self.offset, start, start + count * klass.element_size)

    def references(self) -> "list[Ref]":
        """The elements of an array of objects."""
        return list(map(self.objects.hold, self.elements))

    def not_null(self) -> "Ref":
        return self

    def load(self, offset: int, descriptor: str) -> Any:
        view, size = self.objects.views[descriptor[0]]
        return self.objects.value(descriptor, view[(self.offset + offset) // size])

    def store(self, offset: int, descriptor: str, value: "Ref | float") -> None:
        view, size = self.objects.views[descriptor[0]]
        view[(self.offset + offset) // size] = raw(value)
        if self.objects.heap.has_barrier and is_reference(descriptor):
            self.objects.heap.barrier(self.offset, self.offset + offset)

    def __getitem__(self, name: str) -> Any:
        slot = self._slot(name)
        return self.load(slot.offset, slot.descriptor)

    def __setitem__(self, name: str, value: "Ref | float") -> None:
        slot = self._slot(name)
        self.store(slot.offset, slot.descriptor, value)

    def _slot(self, name: str) -> "Slot":
        if slot := self.cls.field(name):
            return slot
        raise UnsupportedError(f"this JDK's {self.cls.name} has no field {name}, which the interpreter relies on")


class NullError(Exception):
    """Python code used NULL as an object. Java sees a NullPointerException."""


class _Null(Ref):
    raw = 0

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> NoReturn:
        raise NullError if name == "objects" else AttributeError(name)

    def not_null(self) -> NoReturn:
        raise NullError


NULL: Ref = _Null()


class Thrown(Exception):
    """A Java exception in flight."""

    def __init__(self, throwable: Ref) -> None:
        self.throwable = throwable


class Objects:
    """From the raw references of one heap to Refs and classes."""

    def __init__(self, heap: ObjectHeap) -> None:
        self.heap = heap
        self.by_word: dict[int, JavaClass] = {}
        self.mirrored: dict[int, JavaClass] = {}
        """Each mirror has a class word of its own, because each has its own size."""
        views = {descriptor: heap.memory.views[code] for descriptor, code in FORMATS.items()}
        views |= dict.fromkeys("L[", heap.memory.unsigned(heap.vm.machine.reference_size))
        self.views = {descriptor: (view, view.itemsize) for descriptor, view in views.items()}
        self._keep = heap.held.add

    def hold(self, reference: int) -> Ref:
        if not reference:
            return NULL
        held = Ref()
        held.raw, held.objects = reference, self
        self._keep(held)
        return held

    def value(self, descriptor: str, value: Any) -> Any:
        return self.hold(value) if descriptor[0] in "L[" else value

    def class_of(self, reference: int) -> "JavaClass":
        return self.by_word[self.heap.klass_at(self.heap.offset_of(reference)).word]

    def allocate(self, cls: "JavaClass") -> Ref:
        """With no initialisation, no check and no trace."""
        return self.hold(self.heap.allocate(cls.klass))

    def allocate_array(self, cls: "JavaClass", length: int) -> Ref:
        return self.hold(self.heap.allocate_array(cls.klass, length))


def raw(value: Any) -> Any:
    return value.raw if isinstance(value, Ref) else value


class Loader:
    def __init__(
        self, name: str, parent: "Loader | None", find: Callable[[str], Found | None], child_first: bool = False
    ) -> None:
        self.name = name
        self.parent = parent
        self.find = find
        self.child_first = child_first
        self.classes: dict[str, JavaClass] = {}
        """Those that it defined, and those that it was given by delegating."""
        self.reference = NULL
        """Its ClassLoader object, once Java code has asked for one."""
        self.is_written_in_java = False
        self.assertions: dict[str, bool] = {}
        """Where they were switched on or off: by class, by package with a final dot, and "" for the default."""


class Symbols(Protocol):
    """What a method's instructions point into."""

    def class_name(self, index: int) -> str: ...

    def member(self, index: int) -> MemberRef: ...


class Body(NamedTuple):
    instructions: Sequence[Instruction]
    symbols: Symbols
    handlers: Sequence[Handler] = ()
    line: Callable[[int], int | None] = lambda bci: None


class Method:
    __slots__ = ("descriptor", "dispatch", "flags", "function", "made_body", "member", "name", "owner")

    def __init__(
        self, owner: "JavaClass", name: str, descriptor: str, flags: int, member: Member | None = None
    ) -> None:
        self.owner = owner
        self.name = name
        self.descriptor = descriptor
        self.flags = flags
        self.member = member
        self.made_body: Body | None = None
        """For a method that has no class file."""
        self.function: Function | None = None
        """Made at the first call."""
        self.dispatch: dict[int, Function] | None = None
        """What a virtual call runs, by the receiver's class word."""

    def __str__(self) -> str:
        return f"{self.owner.name}.{self.name}"

    @property
    def signature(self) -> Signature:
        return self.name, self.descriptor

    def body(self) -> Body | None:
        file = self.owner.file
        code = code_of(file, self.member) if file and self.member else None
        if not (file and code):
            return self.made_body
        return Body(decode(code, open_ended=True), file.pool, code.handlers, code.line)


class Slot(NamedTuple):
    """A field. Its offset is in an instance, or for a static one in the mirror."""

    owner: "JavaClass"
    name: str
    descriptor: str
    flags: int
    offset: int

    @property
    def is_static(self) -> bool:
        return bool(self.flags & ACC_STATIC)


class JavaClass:
    """A class is its name plus its loader. Arrays are named as for `Class.forName`, and primitives as in Java."""

    klass: HeapClass
    """Absent for a primitive."""

    def __init__(
        self,
        shape: ClassShape,
        loader: Loader,
        superclass: "JavaClass | None" = None,
        interfaces: Sequence["JavaClass"] = (),
        file: ClassFile | None = None,
        in_jdk: bool = False,
    ) -> None:
        self.shape = shape
        self.name = shape.name
        self.flags = shape.flags
        self.loader = loader
        self.superclass = superclass
        self.interfaces = interfaces
        self.file = file
        self.in_jdk = in_jdk
        self.package = self.name.rpartition(".")[0], loader
        self.module = "java.base"
        """Meaningful for JDK classes only."""
        self.is_opaque = False
        """Known from the embedded index only, so that its methods and interfaces are unknown."""
        self.is_hidden = False
        self.is_primitive = False
        self.component: JavaClass | None = None
        self.array: JavaClass | None = None
        self.fields: dict[Signature, Slot] = {}
        self._by_name: dict[str, Slot | None] = {}
        self.mirror = NULL
        self.state: ClassState = "loaded"
        self.initialiser: Thread | None = None
        self.waiting: list[Thread] = []
        self.on_failure: list[Callable[[], None]] = []
        """Undoes what was cached on the assumption that its initialisation would succeed."""
        self.failure = ""
        """What its initialiser threw."""
        self.instance_test: dict[int, bool] | None = None

    def __repr__(self) -> str:
        return f"<{self.name} from the {self.loader.name} loader>"

    @property
    def is_interface(self) -> bool:
        return bool(self.flags & ACC_INTERFACE)

    @property
    def is_record(self) -> bool:
        return self.file is not None and self.shape.superclass == "java.lang.Record"

    @property
    def descriptor(self) -> str:
        if self.component:
            return self.name.replace(".", "/")
        return PRIMITIVE_DESCRIPTORS.get(self.name, "V") if self.is_primitive else f"L{self.name.replace('.', '/')};"

    @property
    def type_name(self) -> str:
        return type_name(self.descriptor) if self.component else self.name

    @cached_property
    def methods(self) -> dict[Signature, Method]:
        members = self.file.methods if self.file else ()
        return {member[:2]: Method(self, *member[:3], member) for member in members}

    @cached_property
    def bootstrap_methods(self) -> list[BootstrapMethod]:
        return bootstrap_methods(self.file) if self.file else []

    @cached_property
    def supertypes(self) -> frozenset["JavaClass"]:
        return frozenset((*lineage(self), *superinterfaces(self)))

    def is_subtype_of(self, other: "JavaClass") -> bool:
        if self.component and other.component:
            return self.component.is_subtype_of(other.component)
        return other in self.supertypes

    def find_field(self, signature: Signature) -> Slot | None:
        """Field resolution (JVMS 5.4.3.2)."""
        for owner in lineage(self):
            if slot := owner.fields.get(signature):
                return slot
            for interface in superinterfaces(owner) if owner.interfaces else ():
                if slot := interface.fields.get(signature):
                    return slot
        return None

    def field(self, name: str) -> Slot | None:
        """By name alone, for natives."""
        if not self._by_name.get(name):  # a static field comes only with the mirror
            slots = (slot for owner in lineage(self) for slot in owner.fields.values() if slot.name == name)
            self._by_name[name] = next(slots, None)
        return self._by_name[name]

    def get_static(self, name: str) -> Any:
        slot = self.field(name)
        return self.mirror.load(slot.offset, slot.descriptor) if slot else NULL

    def put_static(self, name: str, value: Ref | float) -> None:
        """Does nothing if this release has no such field."""
        if slot := self.field(name):
            self.mirror.store(slot.offset, slot.descriptor, value)

    def add_method(self, name: str, descriptor: str, flags: int, body: Body) -> None:
        method = self.methods[name, descriptor] = Method(self, name, descriptor, flags)
        method.made_body = body


def name_in(descriptor: str) -> str:
    """The name of the class of a reference descriptor."""
    return (descriptor[1:-1] if descriptor[0] == "L" else descriptor).replace("/", ".")


def is_reference(descriptor: str) -> bool:
    return descriptor[0] in "L["


class Upcalls(Protocol):
    """All that the lower parts of the runtime need of the higher ones, which can run Java code."""

    has_jdk: bool

    def throw(self, class_name: str, message: str | None = None, cause: tuple[str, str] | None = None) -> NoReturn: ...

    def function(self, method: Method) -> Function: ...

    def stand_in(self, cls: JavaClass, signature: Signature) -> None: ...

    def ask_loader(self, loader: Loader, name: str) -> JavaClass | None: ...
