"""A heap dump as an object graph, with what its objects weigh on any VM."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from layoutinspect.caveats import Caveat
from layoutinspect.dumps.dumped import DumpedHeap
from layoutinspect.dumps.results import DumpStats
from layoutinspect.dumps.sizes import elements_of, stack_chunk_size
from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.model import Type
from layoutinspect.graph.objects import Scale
from layoutinspect.hprof.census import STACK_CHUNK
from layoutinspect.hprof.linking import Linked
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout


class GraphedHeap:
    def __init__(self, linked: Linked, heap: DumpedHeap, advance: Callable[[], None]) -> None:
        self.graph, self.census, self.heap, self._linked = linked.graph, linked.census, heap, linked
        self.advance = advance
        """Tells the progress bar that one of the later stages is done."""

    def findings(self, vm: VM, caveats: Sequence[Caveat] = ()) -> dict[str, Any]:
        """The keywords with which a result that rests on references starts."""
        found = self.heap.findings(vm, caveats)
        found["caveats"] = list(dict.fromkeys(found["caveats"]))
        if len(dangling := self._linked.dangling):
            [source], [label] = self.graph.origins(dangling[:1])
            where = f"{self.graph.members[label]} of" if label else "an element of"
            cause = (
                f"it has dangling references ({len(dangling):,}), such as {where} the {self.graph.type(source).name} at"
                f" {int(self.graph.address[source]) % 2**64:#x}; what they led to is missing from every figure"
            )
            found["problems"].append(self.heap.problem(cause))
        return found

    @property
    def unseen_stacks(self) -> list[Caveat]:
        if not self.census.stack_words or self._linked.roots.has_virtual_threads:
            return []
        text = "This JVM does not dump the frames of unmounted virtual threads: what only they hold counts as garbage."
        return [Caveat("partial", text)]

    def weigh(self, vm: VM, caveats: Sequence[Caveat] = ()) -> DumpStats:
        return self.heap.weigh(vm, caveats)

    def classes(self, vm: VM) -> tuple[Indexes, list[str]]:
        """For each object a number, and for each number the name of the class that the object has on the VM."""
        return self.graph.type_of, [each.name for each in self.graph.types]

    def layout(self, type_: Type, vm: VM) -> ClassLayout:
        """Of a type of the kind `instance`."""
        return self.heap.sizes(vm).instance(type_.key)

    def scale(self, vm: VM) -> Scale:
        fixed, per_element = np.array([self._geometry(each, vm) for each in self.graph.types], np.int64).T.copy()
        return Scale(fixed, per_element, vm.machine.alignment)

    def weights(self, vm: VM) -> Numbers:
        """The bytes of each object."""
        graph = self.graph
        weights = graph.weigh(self.scale(vm))
        for type_ in graph.types:
            if type_.name == STACK_CHUNK and self.census.stack_words and type_.member("size"):
                chunks, layout = np.flatnonzero(graph.type_of == type_.number), self.layout(type_, vm)
                words, kinds = np.unique(graph.values(chunks, "size").astype(np.uint32), return_inverse=True)
                weights[chunks] = np.array([stack_chunk_size(vm, layout, each) for each in words.tolist()])[kinds]
        return weights

    def _geometry(self, type_: Type, vm: VM) -> tuple[int, int]:
        if type_.kind == "instance":
            return self.heap.instance_size(vm, type_.key), 0
        if type_.kind == "class":
            return self.heap.sizes(vm).mirror(self.census.classes[type_.key])[0], 0
        if type_.kind == "array":
            elements = elements_of(vm, type_.name)
            return elements.offset, elements.element_size
        return 0, 0
