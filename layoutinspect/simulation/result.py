"""What a footprint reaches on the simulated heap, as the object graph of a heap dump."""

from collections.abc import Mapping, Sequence

import numpy as np

from layoutinspect.classfile.descriptors import OBJECT, descriptor_of
from layoutinspect.classfile.shape import ACC_ABSTRACT, ClassShape, Field
from layoutinspect.graph.compiled import Numbers
from layoutinspect.graph.model import ROOT, Member, Type, with_edits
from layoutinspect.graph.objects import Graph, Scale
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.graph import Graph as Reached
from layoutinspect.hprof.types import REFERENCE, with_strength
from layoutinspect.layout.statics import MIRROR_CLASS
from layoutinspect.runtime.jvm import Jvm
from layoutinspect.vm.model import VM


class SimulatedResult:
    """Each object of the VM's own is there as a class with no members, so that a reference to it is not null."""

    def __init__(self, jvm: Jvm, reached: Reached) -> None:
        self._workspace, self._vm, heap = jvm.workspace, jvm.vm, jvm.heap
        self._klasses = list(reached.counts)
        types = {klass: self._type(number, klass) for number, klass in enumerate(self._klasses, 1)}
        ends = [
            Type(len(types) + at, MIRROR_CLASS, "class", lineage=(OBJECT,)) for at in range(1, len(reached.ends) + 1)
        ]
        numbers = {each: number for number, each in enumerate([*reached.references, *reached.ends], 1)}
        width, memory = jvm.vm.machine.reference_size, heap.memory.bytes
        slots = heap.memory.unsigned(width)
        places = {
            klass: [at for each, at in zip(type_.members, type_.offsets, strict=True) if each.is_reference]
            for klass, type_ in types.items()
        }
        data, targets = bytearray(8), [numbers[each] for each in reached.roots]
        rows = [(ROOT, len(targets), 0, 0, 0)]
        for offset, klass in zip(reached.offsets, reached.klasses, strict=True):
            length, first = heap.length_of(offset) if klass.element_size else 0, offset + klass.elements_at
            rows.append((types[klass].number, length, heap.start + offset, len(targets), len(data)))
            if klass.holds_references:
                targets += (numbers.get(each, ROOT) for each in slots[first // width :][:length].tolist())
            elif size := klass.element_size:
                data += np.frombuffer(memory[first : first + length * size], f"u{size}").byteswap().tobytes()
            else:
                # Backwards, every field is big-endian.
                data += memory[offset : offset + klass.size][::-1]
                targets += (numbers.get(slots[(offset + klass.size - at) // width - 1], ROOT) for at in places[klass])
        rows += ((each.number, 0, 0, len(targets), 0) for each in ends)
        type_of, lengths, address, starts, position = np.array(rows, np.int64).T.copy()
        self.graph = Graph(
            [Type(ROOT, "<roots>", "root", element=REFERENCE), *types.values(), *ends],
            type_of.astype(np.uint32),
            lengths.astype(np.uint32),
            address,
            np.append(starts, len(targets)).astype(np.uint32),
            np.array(targets, np.uint32),
            np.frombuffer(bytes(data), np.uint8),
            position,
        )

    def weights(self, vm: VM) -> Numbers:
        fixed, per_element = np.array([self._geometry(each, vm) for each in self.graph.types], np.int64).T.copy()
        return self.graph.weigh(Scale(fixed, per_element, vm.machine.alignment))

    def size(self, type_: Type, vm: VM, edits: Mapping[Member, str | None], added: Sequence[Member]) -> int:
        layouts, layout = self._workspace.layouts(vm), None
        for name in reversed(type_.lineage):
            found = layouts.classes.find(name)
            if found and found.in_jdk:
                layout = layouts.of(name)
                continue
            declared = (Field(each.name, each.descriptor) for each in type_.members if each.declared_by == name)
            shape = found.shape if found else ClassShape(name, OBJECT, ACC_ABSTRACT, tuple(declared))
            layout = layouts.lay_out(with_edits(shape, edits), bool(found and found.trusted), parent=layout)
        assert layout
        more = tuple(Field(each.name, each.descriptor) for each in added)
        subclass = ClassShape(f"{type_.name}$Subclass", type_.name, ACC_ABSTRACT, more)
        return layouts.lay_out(subclass, parent=layout).size if added else layout.size

    def is_contended(self, type_: Type) -> bool:
        return self._klasses[type_.number - 1].layout.contended

    def _geometry(self, type_: Type, vm: VM) -> tuple[int, int]:
        if type_.kind == "array":
            elements = self._workspace.layouts(vm).array(type_.name.removesuffix("[]"), 0).elements
            assert elements
            return elements.offset, elements.element_size
        if type_.kind != "instance":
            return 0, 0
        return self._klasses[type_.number - 1].size if vm is self._vm else self.size(type_, vm, {}, ()), 0

    def _type(self, number: int, klass: HeapClass) -> Type:
        if klass.element_size:
            element = REFERENCE if klass.holds_references else descriptor_of(klass.name.removesuffix("[]"))
            return Type(number, klass.name, "array", element=element)
        classes = self._workspace.classes(self._vm)
        # A class without a file, such as a lambda's, is known only by who declares its fields.
        declarers = [klass.name, *(each.declared_by for each in reversed(klass.layout.fields)), OBJECT]
        lineage = tuple(each.shape.name for each in classes.lineage(klass.name)) or tuple(dict.fromkeys(declarers))
        fields = sorted(klass.layout.fields, key=lambda each: lineage.index(each.declared_by))
        members = with_strength([Member(each.declared_by, each.name, each.descriptor) for each in fields], lineage)
        offsets = tuple(klass.size - each.end for each in fields)
        return Type(number, klass.name, "instance", tuple(members), offsets, lineage=lineage)
