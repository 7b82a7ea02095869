"""The heap at the level of objects, which stay valid and alive for as long as Python holds them."""

import struct
from typing import Protocol, Unpack
from weakref import WeakSet

from layoutinspect.classfile.descriptors import PRIMITIVE_DESCRIPTORS
from layoutinspect.errors import HeapError, InputError
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.held import Held, HeldSet
from layoutinspect.heap.memory import FORMATS
from layoutinspect.heap.raw import RawHeap
from layoutinspect.heap.space import Visitor
from layoutinspect.heap.threads import Thread
from layoutinspect.layout.arrays import array_layout
from layoutinspect.vm.marks import Mark
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Array, Options, Workspace


class Holder(Protocol):
    def visit(self, visit: Visitor) -> None: ...


class ObjectHeap(RawHeap):
    def __init__(self, vm: VM) -> None:
        super().__init__(vm)
        self.holders: WeakSet[Holder] = WeakSet()
        """Roots for as long as Python keeps them."""
        self.held = HeldSet()
        self.roots += self.held.visit, self._visit_holders

    def hold(self, reference: int) -> "HeapObject":
        """The object of a reference that no collection has outdated."""
        held = Held()
        held.raw = reference
        self.held.add(held)
        return HeapObject(self, held)

    def _visit_holders(self, visit: Visitor) -> None:
        for holder in self.holders:
            holder.visit(visit)


class Heap(ObjectHeap):
    """A heap for one VM. It makes objects as the `new` bytecode does, and runs no constructor."""

    def __init__(self, vm: str | VM = "", **options: Unpack[Options]) -> None:
        self._workspace = Workspace((), vm, **options)
        super().__init__(self._workspace.only_vm)
        self._defined: dict[str, HeapClass] = {}
        self._resolved: dict[str, str | Array] = {}

    def new(self, target: str) -> "HeapObject":
        """`target` is a class name, or an array such as `int[10]`."""
        klass, item = self.klass(target), self._resolved[target]
        return self.hold(self.allocate(klass) if isinstance(item, str) else self.allocate_array(klass, item.length))

    def klass(self, target: str) -> HeapClass:
        """For `allocate` and `allocate_array`."""
        if target not in self._resolved:
            self._resolved[target] = self._workspace.resolve(target, self.vm)
        item = self._resolved[target]
        name = item if isinstance(item, str) else item.element_type + "[]"
        if name not in self._defined:
            self._defined[name] = define(self, self._workspace, item, self.vm)
        return self._defined[name]


def define(heap: RawHeap, workspace: Workspace, item: str | Array, vm: VM) -> HeapClass:
    if isinstance(item, Array):
        return define_array(heap, item.element_type)
    layout = workspace.layout(item, vm)
    if layout.kind != "class":
        raise HeapError("java.lang.InstantiationError", item)
    return heap.classes.define(layout)


def define_array(heap: RawHeap, element_type: str) -> HeapClass:
    return heap.classes.define(array_layout(heap.vm, element_type, 0), element_type not in PRIMITIVE_DESCRIPTORS)


class HeapObject:
    """`object["field"]` and `array[3]` read and write the heap's bytes. A reference reads as a HeapObject or None."""

    __slots__ = ("_root", "heap")

    def __init__(self, heap: ObjectHeap, root: Held) -> None:
        self.heap = heap
        self._root = root

    def __repr__(self) -> str:
        return f"<{self.klass.name} at {self.address:#x}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HeapObject) and (self.heap, self.reference) == (other.heap, other.reference)

    @property
    def reference(self) -> int:
        """What a field that refers to it holds."""
        return self._root.raw

    @property
    def address(self) -> int:
        return self.heap.start + self._offset

    @property
    def klass(self) -> HeapClass:
        return self.heap.klass_at(self._offset)

    @property
    def size(self) -> int:
        return self.heap.extent_at(self._offset, self.klass)

    @property
    def length(self) -> int:
        if not self.klass.element_size:
            raise InputError(f"{self.klass.name} is not an array")
        return self.heap.length_of(self._offset)

    @property
    def layout(self) -> ClassLayout:
        layout = self.klass.layout
        return array_layout(self.heap.vm, layout.elements.type, self.length) if layout.elements else layout

    @property
    def mark(self) -> Mark:
        return self.heap.marks.read(self._offset)

    def read(self, limit: int | None = None) -> bytes:
        """Its bytes in memory order."""
        return self.heap.memory.bytes[self._offset : self._offset + min(self.size, limit or self.size)]

    def identity_hash(self) -> int:
        return self.heap.identity_hash(self._offset)

    def lock(self, thread: Thread | None = None) -> bool:
        """False if another thread holds it. This one then gets it when that one lets go."""
        return self.heap.marks.lock(self._offset, thread or self.heap.thread)

    def unlock(self, thread: Thread | None = None) -> None:
        self.heap.marks.unlock(self._offset, thread or self.heap.thread)

    def wait(self, thread: Thread | None = None) -> None:
        """A wait that times out."""
        self.heap.marks.wait(self._offset, thread or self.heap.thread)

    def __getitem__(self, key: str | int) -> "Value":
        return self.value_at(*self._slot(key))

    def __setitem__(self, key: str | int, value: "Value") -> None:
        at, descriptor = self._slot(key)
        memory = self.heap.memory
        if descriptor in FORMATS:
            number = ord(value) if descriptor == "C" and isinstance(value, str) and len(value) == 1 else value
            try:
                packed = struct.pack("<" + ("?" if descriptor == "Z" else FORMATS[descriptor]), number)
            except (struct.error, OverflowError):
                raise InputError(f"{value!r} does not fit {key!r} of {self.klass.name}") from None
            memory.bytes[self._offset + at : self._offset + at + len(packed)] = packed
        elif value is None or (isinstance(value, HeapObject) and value.heap is self.heap):
            memory.store(self.address + at, self.heap.vm.machine.reference_size, value.reference if value else 0)
            self.heap.written(self._offset, at, at + 1)
        else:
            raise InputError(f"{key!r} of {self.klass.name} takes an object of the same heap or None, not {value!r}")

    def value_at(self, offset: int, descriptor: str) -> "Value":
        if descriptor not in FORMATS:
            reference = self.heap.memory.load(self.address + offset, self.heap.vm.machine.reference_size)
            return self.heap.hold(reference) if reference else None
        value: int | float
        (value,) = struct.unpack_from("<" + FORMATS[descriptor], self.heap.memory.bytes, self._offset + offset)
        return bool(value) if descriptor == "Z" else chr(int(value)) if descriptor == "C" else value

    @property
    def _offset(self) -> int:
        return self.heap.offset_of(self.reference)

    def _slot(self, key: str | int) -> tuple[int, str]:
        layout = self.klass.layout
        if isinstance(key, str):
            field = layout.field(key)
            return field.offset, field.descriptor
        if not 0 <= key < self.length:
            raise IndexError(f"index {key} is out of bounds for length {self.length}")
        assert layout.elements is not None
        elements = layout.elements
        return elements.offset + key * elements.element_size, PRIMITIVE_DESCRIPTORS.get(elements.type, "L")


Value = bool | int | float | str | HeapObject | None
