"""A footprint on a VM with value classes. The code runs without them, and what it made is then flattened."""

from functools import cache

from layoutinspect.caveats import SHARED_VALUES, Caveat
from layoutinspect.graph.simulated import SimulatedGraph
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.graph import ClassTotal, Graph
from layoutinspect.runtime.jvm import Jvm
from layoutinspect.vm.command_line import CommandLine, as_text
from layoutinspect.vm.flattening import PREVIEW_FLAG
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.vm.spec import split_spec
from layoutinspect.workspace import Options, Workspace


class Flattened:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.vm = workspace, workspace.only_vm
        self._layouts = workspace.layouts(self.vm)
        self._layout = cache(self._lay_out)

    @staticmethod
    def of(target: str, vm: str | VM, options: Options) -> "Flattened | None":
        """None unless the VM has value classes."""
        if options.get("value") or PREVIEW_FLAG in split_spec(vm if isinstance(vm, str) else vm.spec)[1]:
            workspace = Workspace(target, vm or (), **options)
            if workspace.only_vm.machine.has_value_classes:
                return Flattened(workspace)
        return None

    @property
    def stand_in(self) -> str:
        """The VM to run the code on."""
        base, flags, policies = split_spec(self.vm.spec)
        kept = [each for each in flags if each != PREVIEW_FLAG]
        return f"{base} {as_text(CommandLine(kept, [], policies))}".strip()

    def classes(self, jvm: Jvm, graph: Graph) -> list[ClassTotal]:
        return SimulatedGraph(jvm.heap, graph).classes(self._layout)

    def caveats(self, jvm: Jvm) -> list[Caveat]:
        assert self._layouts.values
        caveats = [*self.workspace.caveats(self.vm), *self._layouts.values.caveats(), SHARED_VALUES]
        if (release := jvm.workspace.jdk(jvm.vm).release) != self.vm.machine.release:
            caveats.append(Caveat("assumed", f"The objects are those that the code of JDK {release} made."))
        return caveats

    def _lay_out(self, klass: HeapClass, length: int) -> ClassLayout:
        """A class without a file, such as a lambda's, stays as it was."""
        if klass.element_size:
            return self._layouts.array(klass.name.removesuffix("[]"), length)
        return self._layouts.of(klass.name) if self._layouts.classes.find(klass.name) else klass.layout
