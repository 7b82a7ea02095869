"""The part of a heap dump that the launcher's result reaches."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from layoutinspect.caveats import Caveat
from layoutinspect.dumps.advised import DumpOrigin
from layoutinspect.dumps.graphed import GraphedHeap
from layoutinspect.graph.compiled import Numbers
from layoutinspect.graph.links import ELEMENT
from layoutinspect.graph.model import ROOT, Strength
from layoutinspect.graph.objects import Graph
from layoutinspect.graph.reach import Reach
from layoutinspect.heap.graph import ClassTotal
from layoutinspect.hotspot.humongous import LEAST_HUMONGOUS, LargeArray
from layoutinspect.layout.statics import MIRROR_CLASS
from layoutinspect.simulation.live.launching import LAUNCHER
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import Registry

_ALIKE_IN_EVERY_RELEASE = ("java.lang.Object", "java.lang.Record")
_WITH_A_LOADER = {"java.lang.Module": "loader", "java.security.ProtectionDomain": "classloader"}
_ADDRESS_IN_NAME = re.compile(r"[/+](0x[0-9a-f]+|[0-9]+)(?=(\[\])*$)")


class DumpedResult(DumpOrigin):
    """It changes the graph: the result becomes the only root, and what is the VM's own leads nowhere."""

    def __init__(self, dumped: GraphedHeap, registry: Registry) -> None:
        super().__init__(dumped, registry)
        self.graph = graph = dumped.graph
        launcher = graph.mirrors(LAUNCHER)[:1]
        result, is_of_the_vm = graph.values(launcher, "result")[0], _of_the_vm(graph)
        graph.targets[: graph.starts[1]] = ROOT
        graph.targets[graph.starts[1] - 1] = result
        _cut(graph, is_of_the_vm)
        is_reached = Reach(graph).strength != Strength.GARBAGE
        _cut(graph, ~is_reached)
        self._is_counted = is_reached & ~is_of_the_vm
        self._is_counted[ROOT] = False
        ends = graph.referrers(np.flatnonzero(is_reached & is_of_the_vm))
        is_field = np.array([label == ELEMENT or not each.is_of_the_vm for label, each in enumerate(graph.members)])
        self.left_out = Counter(graph.type(each).name for each in np.unique(ends.targets[is_field[ends.labels]]))

    def weights(self, vm: VM) -> Numbers:
        weights = super().weights(vm)
        weights[~self._is_counted] = 0
        return weights

    def classes(self, vm: VM) -> list[ClassTotal]:
        """Largest first."""
        weights, (type_of, names) = self.weights(vm), self._dumped.classes(vm)
        objects = np.flatnonzero(weights)
        by_type = np.bincount(type_of[objects]).tolist(), np.bincount(type_of[objects], weights[objects]).tolist()
        counts, sizes = Counter[str](), Counter[str]()
        for dumped_name, count, size in zip(names, *by_type, strict=False):
            name = _ADDRESS_IN_NAME.sub("", dumped_name)  # that of a hidden class differs from run to run
            counts[name] += count
            sizes[name] += int(size)
        totals = (ClassTotal(name, count, sizes[name]) for name, count in counts.items() if count)
        return sorted(totals, key=lambda each: (-each.bytes, each.name))

    def large_arrays(self, vm: VM) -> Iterator[LargeArray]:
        weights = self.weights(vm)
        for each in np.flatnonzero(weights > LEAST_HUMONGOUS).tolist():
            if (type_ := self.graph.type(each)).kind == "array":
                yield LargeArray(int(weights[each]), self._heap.sizes(vm).elements(type_.name))

    @property
    def off_heap(self) -> int:
        """The bytes of the direct buffers. A dump does not show other native memory."""
        blocks = self.graph.instances("java.nio.DirectByteBuffer$Deallocator")
        return int(self.graph.values(blocks[self._is_counted[blocks]], "size").sum())

    def rests_on(self, vm: VM) -> list[Caveat]:
        own = self._heap.vm.machine
        found: list[Caveat] = self._heap.findings(vm, ())["caveats"]
        if vm.machine.has_value_classes:
            self.weights(vm)
            typed = self._heap.sizes(vm).typed
            return [*found, *(typed.caveats() if typed else ())]
        caveats: list[Caveat] = self._heap.findings(self._heap.vm, ())["caveats"]
        if own.has_value_classes:
            caveats.append(Caveat("estimated", "The code ran with value classes; each flat value counts as an object."))
        if vm.machine.release != own.release and self._holds_jdk_objects():
            text = f"The objects are those that the code of JDK {own.release} made."
            caveats.append(
                Caveat("estimated", f"{text} For exact results, give a JDK {vm.machine.release} as --java-home.")
            )
        return caveats

    def _holds_jdk_objects(self) -> bool:
        types = (self.graph.types[each] for each in np.unique(self.graph.type_of[self._is_counted]).tolist())
        names = {name for each in types for name in each.lineage}.difference(_ALIKE_IN_EVERY_RELEASE)
        return not names.isdisjoint(self._dumped.census.boot_classes)


def _of_the_vm(graph: Graph) -> NDArray[np.bool_]:
    """By object: classes, packages, what the launcher lists, and what belongs to the built-in loaders."""
    found = np.array([each.name in (MIRROR_CLASS, "java.lang.Package") for each in graph.types])[graph.type_of]
    found[graph.contents(graph.values(graph.mirrors(LAUNCHER)[:1], "ofTheVm")[0])] = True
    for name, field in _WITH_A_LOADER.items():
        objects = graph.instances(name)
        loaders = graph.values(objects, field)
        found[objects] = found[loaders] | (loaders == ROOT)
    found[ROOT] = False
    return found


def _cut(graph: Graph, is_source: NDArray[np.bool_]) -> None:
    """Makes all their references null."""
    graph.targets[np.repeat(is_source, np.diff(graph.starts))] = ROOT
