"""A heap dump as an object graph, with what its objects weigh on any VM."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from layoutinspect.caveats import Caveat
from layoutinspect.dumps.dumped import DumpedHeap
from layoutinspect.dumps.results import DumpStats
from layoutinspect.dumps.sizes import stack_chunk_size
from layoutinspect.files import PathLike
from layoutinspect.graph.columns import column
from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.model import Type
from layoutinspect.graph.objects import Scale
from layoutinspect.hprof.census import STACK_CHUNK
from layoutinspect.hprof.linking import Linked
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Workspace

if TYPE_CHECKING:  # its kernels take time to load, and few VMs need them
    from layoutinspect.dumps.projection import Projection


class GraphedHeap:
    def __init__(
        self, path: PathLike, linked: Linked, workspace: Workspace, stated: VM | None, advance: Callable[[], None]
    ) -> None:
        self.graph, self.census, self._linked = linked.graph, linked.census, linked
        self.heap = DumpedHeap(path, self.census, workspace, stated, cache(self._held))
        self._projection = cache(self._project)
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
        changes = self._projection(vm)
        return self.heap.weigh(vm, caveats, changes.census(self.census, self.graph) if changes else None)

    def classes(self, vm: VM) -> tuple[Indexes, list[str]]:
        """For each object a number, and for each number the name of the class that the object has on the VM."""
        names, changes = [each.name for each in self.graph.types], self._projection(vm)
        if not (changes and len(changes.recoded)):
            return self.graph.type_of, names
        type_of = column(len(self.graph), np.uint32)
        type_of[:] = self.graph.type_of
        type_of[changes.recoded] = len(names)
        return type_of, [*names, "byte[]"]

    def layout(self, type_: Type, vm: VM) -> ClassLayout:
        """Of a type of the kind `instance`."""
        return self.heap.sizes(vm).instance(type_.key)

    def scale(self, vm: VM) -> Scale:
        fixed, per_element = np.array([self._geometry(each, vm) for each in self.graph.types], np.int64).T.copy()
        return Scale(fixed, per_element, vm.machine.alignment)

    def weights(self, vm: VM) -> Numbers:
        """The bytes of each object. A flat value has none: they are its holder's."""
        graph, changes = self.graph, self._projection(vm)
        weights = graph.weigh(self.scale(vm))
        for type_ in graph.types:
            if type_.name == STACK_CHUNK and (size := type_.member("size")) and size.descriptor == "I":
                chunks, layout = np.flatnonzero(graph.type_of == type_.number), self.layout(type_, vm)
                words, kinds = np.unique(graph.values(chunks, size).astype(np.uint32), return_inverse=True)
                weights[chunks] = np.array([stack_chunk_size(vm, layout, each) for each in words.tolist()])[kinds]
        if changes:
            elements = self.heap.sizes(vm).elements("byte[]")
            sizes = elements.offset + changes.recoded_length
            weights[changes.recoded] = sizes + -sizes % vm.machine.alignment
            weights[changes.inlined] = 0
        return weights

    def _held(self, only_flat: bool) -> dict[tuple[str, str], str]:
        from layoutinspect.dumps.projection import held_classes

        return held_classes(self.graph, only_flat)

    def _project(self, vm: VM) -> "Projection | None":
        if not self.heap.needs_references(vm):
            return None
        from layoutinspect.dumps import projection

        def layout_of(type_: Type) -> ClassLayout | None:
            if type_.kind == "array":
                return self.heap.sizes(vm).array(type_.name)
            return self.layout(type_, vm) if type_.kind == "instance" else None

        changes = (
            projection.compacted_strings(self.graph) if self.heap.compacts_strings(vm) else projection.Projection()
        )
        if vm.machine.has_value_classes:
            changes = changes._replace(inlined=projection.inlined_values(self.graph, layout_of))
        return changes

    def _geometry(self, type_: Type, vm: VM) -> tuple[int, int]:
        if type_.kind == "instance":
            return self.heap.instance_size(vm, type_.key), 0
        if type_.kind == "class":
            return self.heap.sizes(vm).mirror(self.census.classes[type_.key])[0], 0
        if type_.kind == "array":
            elements = self.heap.sizes(vm).elements(type_.name)
            return elements.offset, elements.element_size
        return 0, 0
