"""The objects of the simulated heap as columns, and their weight on a VM that the heap cannot imitate."""

from collections import Counter
from collections.abc import Callable

from layoutinspect.graph.flat import INLINED, flat_slots, mark_uses
from layoutinspect.graph.model import ROOT, Member, Type
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.graph import ClassTotal, Graph
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.vm.records import ClassLayout

_REFERENCE = "Ljava/lang/Object;"


class SimulatedGraph:
    """It has the columns of `Links`, as lists. What lies outside the graph is null."""

    def __init__(self, heap: ObjectHeap, graph: Graph) -> None:
        self._klasses = list(graph.counts)
        types = {klass: _type(number, klass) for number, klass in enumerate(self._klasses, 1)}
        numbers = {reference: number for number, reference in enumerate(graph.references, 1)}
        self.types = [Type(ROOT, "<roots>", "root", element=_REFERENCE), *types.values()]
        self.type_of, self.length = [ROOT], [0]
        self.targets = [numbers.get(each, ROOT) for each in graph.roots]
        self.starts = [0, len(self.targets)]
        width = heap.vm.machine.reference_size
        slots = heap.memory.unsigned(width)
        for offset, klass in zip(graph.offsets, graph.klasses, strict=True):
            length = heap.length_of(offset) if klass.element_size else 0
            places = [klass.elements_at + at * width for at in range(length)] if klass.holds_references else []
            self.targets += (numbers.get(slots[(offset + at) // width], ROOT) for at in (*places, *klass.references))
            self.type_of.append(types[klass].number)
            self.length.append(length)
            self.starts.append(len(self.targets))

    def classes(self, layout_of: Callable[[HeapClass, int], ClassLayout]) -> list[ClassTotal]:
        """Largest first. `layout_of` takes a class and an array's length."""
        plan = flat_slots(
            self.types, lambda each: layout_of(self._klasses[each.number - 1], 0) if each.number else None
        )
        uses = bytearray(len(self.type_of))
        mark_uses(self.type_of, self.starts, self.targets, *plan, uses)
        left = Counter((self.type_of[at], self.length[at]) for at in range(1, len(uses)) if uses[at] != INLINED)
        counts, sizes = Counter[str](), Counter[str]()
        for (type_, length), count in left.items():
            klass = self._klasses[type_ - 1]
            counts[klass.name] += count
            sizes[klass.name] += count * layout_of(klass, length).size
        totals = (ClassTotal(name, counts[name], sizes[name]) for name in counts)
        return sorted(totals, key=lambda each: (-each.bytes, each.name))


def _type(number: int, klass: HeapClass) -> Type:
    if klass.element_size:
        return Type(number, klass.name, "array", element=_REFERENCE if klass.holds_references else "")
    members = tuple(Member(each.declared_by, each.name, each.descriptor) for each in klass.layout.fields)
    return Type(number, klass.name, "instance", members, tuple(each.offset for each in klass.layout.fields))
