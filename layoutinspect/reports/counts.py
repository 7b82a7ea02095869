"""What the objects of a histogram or a heap dump come to, for a build's classes on each VM."""

from typing import NamedTuple

from layoutinspect.caveats import Caveat
from layoutinspect.classpath.parallel import Progress
from layoutinspect.dumps.choices import chosen, unmodelled_flags
from layoutinspect.dumps.results import Range
from layoutinspect.dumps.weights import project, read_heap
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.hprof.census import STACK_CHUNK
from layoutinspect.layout.statics import MIRROR_CLASS
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import VMs, Workspace


class Weight(NamedTuple):
    layout: ClassLayout | None
    """None where the instances differ in size, or the class file is not at hand."""
    bytes: int
    estimated: bool
    range: Range


class Counts:
    """A class at hand weighs its count times its size. The rest is projected as by `heapdump estimates`."""

    def __init__(
        self, path: PathLike, histogram: int | None, vm: VMs, workspace: Workspace, progress: Progress | None
    ) -> None:
        self._workspace = workspace
        heap = read_heap(path, workspace, None, histogram, progress)
        self._source = heap.weigh(heap.vm)
        self._stats = {each.vm: project(heap, each) for each in chosen(vm, heap.source, workspace.registry)}
        self._projected = {vm: {each.name: each for each in stats.classes} for vm, stats in self._stats.items()}
        self.vms, self.own_vm = list(self._stats), heap.vm
        self.instances = {each.name: each.count for each in self._source.classes}
        self.problems = self._source.problems
        self.is_histogram = self._source.range is not None

    def weigh(self, name: str, vm: VM) -> Weight:
        projected, layout = self._projected[vm][name], self._layout(name, vm)
        if layout:
            total = self.instances[name] * layout.size
            # The file knows its own release's JDK classes better than our index does.
            is_known = projected.basis == "exact" and vm.machine.release == self.own_vm.machine.release
            if is_known and total == projected.bytes:
                return Weight(layout, total, False, (total, total))
            if not (is_known and self._is_in_jdk(name, vm)):
                low, high = self._stats[vm].range_of(projected) if layout.estimated else (total, total)
                return Weight(layout, total, layout.estimated, (min(low, total), max(high, total)))
        return Weight(None, projected.bytes, projected.basis != "exact", self._stats[vm].range_of(projected))

    def caveats(self, vm: VM) -> list[Caveat]:
        unmodelled = (Caveat("assumed", f"{cause}.") for cause in unmodelled_flags(vm, self.own_vm))
        return [*self._stats[vm].caveats, *unmodelled]

    def resized(self) -> list[str]:
        """The classes whose files do not give the size that was counted."""
        sized = ((each, self._layout(each.name, self.own_vm)) for each in self._source.classes)
        return [
            each.name
            for each, layout in sized
            if layout and each.count * layout.size != each.bytes and not self._is_in_jdk(each.name, self.own_vm)
        ]

    def _is_in_jdk(self, name: str, vm: VM) -> bool:
        return self._workspace.layouts(vm).found(name).in_jdk

    def _layout(self, name: str, vm: VM) -> ClassLayout | None:
        if name in (MIRROR_CLASS, STACK_CHUNK) or name.endswith("[]"):
            return None
        try:
            return self._workspace.layouts(vm).of(name)
        except InputError:
            return None
