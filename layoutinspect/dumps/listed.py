"""A heap known from a class histogram, which has true sizes but neither fields nor the lengths of arrays."""

from collections.abc import Sequence
from copy import copy
from functools import cache, reduce
from operator import or_
from pathlib import Path

from layoutinspect.caveats import Caveat
from layoutinspect.classpath.jdk import INDEXED_RELEASES
from layoutinspect.classpath.source import Problem
from layoutinspect.dumps import bounds, origin
from layoutinspect.dumps.choices import Source
from layoutinspect.dumps.histogram import MAX_MEBIBYTES, HistogramRow, parse_histogram
from layoutinspect.dumps.results import Basis, ClassWeight, DumpStats, Range, ranked
from layoutinspect.dumps.sizes import KeptJdkLayouts, array_size, elements_of
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike, read_text
from layoutinspect.hotspot.releases import OLDEST
from layoutinspect.hprof.census import STACK_CHUNK, STRING, parse_version
from layoutinspect.layout.statics import MIRROR_CLASS
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Workspace

_OF_MANY_SIZES = (MIRROR_CLASS, STACK_CHUNK)
_FILLER_ARRAYS = ("jdk.internal.vm.FillerElement[]", "jdk.internal.vm.FillerArray[]")
_TELLING_ROWS = 300
_CONVINCING_SHARE = 0.8
"""Of the known sizes. Another update, or an agent, changes a few."""


class ListedHeap:
    def __init__(self, path: PathLike, workspace: Workspace, stated: VM | None, number: int | None) -> None:
        self._path, self._workspace = path, workspace
        text = read_text(path, "a class histogram", MAX_MEBIBYTES)
        try:
            self._histogram = parse_histogram(text, number)
        except InputError as error:
            raise InputError(
                f"{path}: {str(error).replace('not a class', 'neither a heap dump nor a class', 1)}"
            ) from None
        self._rows = [row for row in self._histogram.rows if row.count]
        self._layouts = cache(lambda vm, library: KeptJdkLayouts(vm, workspace.classes(library)))
        self._notes: list[str] = []
        evident, doubts = self._own_vm()
        self.vm = stated or evident
        if stated:
            self._notes, doubts = [], [] if doubts else origin.contradictions(stated, evident)
        self.source = Source(self.vm, stated is not None, doubts)

    def made_by(self, vm: VM) -> "ListedHeap":
        """The same rows, taken to come from that VM."""
        heap = copy(self)
        if vm.spec != self.vm.spec:
            heap.vm, heap._notes = vm, ["The bytes are the histogram's own; `heapdump estimates` projects them."]
        return heap

    def weigh(self, vm: VM, caveats: Sequence[Caveat] = ()) -> DumpStats:
        weights, ranges = [], {}
        for row in self._rows:
            weight = self._array(row, vm) if row.name.endswith("[]") else self._class(row, vm)
            if weight.basis != "exact":
                low, high = ranges[row.name] = self._range(row, vm)
                if not low <= weight.bytes <= high:
                    weight = ClassWeight(row.name, row.count, min(max(weight.bytes, low), high), None, "estimated")
            weights.append(weight)
        stats = DumpStats(
            vm=vm,
            jdk=self._workspace.jdk(self.vm).description,
            notes=[*self._workspace.notes(vm), *self._notes],
            caveats=[*caveats, *origin.same_objects(self.vm, vm)],
            classes=ranked(weights),
            ranges={name: (low, high) for name, (low, high) in ranges.items() if low < high},
            warnings=self._workspace.warnings,
        )
        release = self.vm.machine.release
        if vm.machine.release != release:
            stats.notes.append(
                f"JDK classes keep the fields that they have in JDK {release}, which made the histogram."
            )
        if ranges:
            stats.rest_on(
                "estimated",
                "A histogram has neither array lengths nor fields, so on another VM only a range is known."
                " Class files on -cp narrow it, and a heap dump gives the bytes.",
            )
        unknown = [row for row in self._rows if row.name in ranges and not row.name.endswith("[]")]
        if unknown := [row for row in unknown if not self._layout(row.name, self.vm, self.vm)]:
            stats.notes.append(
                f"Classes whose fields are unknown: {len(unknown):,}, with {sum(row.bytes for row in unknown):,}"
                f" bytes. The largest is {unknown[0].name}; give class files with -cp."
            )
        if unknown and vm.machine.release != release:
            text = f"Classes whose fields are unknown are taken to inherit the same fields as on JDK {release}."
            stats.rest_on("assumed", text)
        if self._histogram.cut_off:
            cause = "it is cut off; only the rows that are there are counted"
            stats.problems.append(Problem(Path(self._path).name, cause, str(self._path)))
        return stats

    def _layout(self, name: str, vm: VM, library: VM) -> ClassLayout | None:
        try:
            return self._layouts(vm, library).of(name)
        except InputError:
            return None

    def _range(self, row: HistogramRow, vm: VM) -> Range:
        if row.name.endswith("[]"):
            return bounds.of_arrays(row, _array_type(row), self.vm, vm)
        if row.name == STACK_CHUNK:
            before, after = (self._layout(row.name, each, self.vm) for each in (self.vm, vm))
            if before and after and origin.geometry(vm) != origin.geometry(self.vm):
                return bounds.of_stack_chunks(row, self.vm, vm, before.size, after.size)
        return bounds.of_instances(row, self.vm, vm, of_one_size=row.name not in _OF_MANY_SIZES)

    def _class(self, row: HistogramRow, vm: VM) -> ClassWeight:
        before, after = (self._layout(row.name, each, self.vm) for each in (self.vm, vm))
        if after and not self._layouts(vm, self.vm).found(row.name).in_jdk:  # it would extend that VM's JDK classes
            after = self._layout(row.name, vm, vm) or after
        is_own = vm.spec == self.vm.spec
        if before is None or after is None:
            return ClassWeight(*row, None, "exact" if is_own else "unchanged")
        total = max(row.bytes + row.count * (after.size - before.size), row.count * vm.header.size)
        if before.size * row.count == row.bytes:
            basis: Basis = "estimated" if before.estimated and not is_own else "exact"
            return ClassWeight(row.name, row.count, total, after.waste * row.count, basis)
        return ClassWeight(*row, None) if is_own else ClassWeight(row.name, row.count, total, None, "estimated")

    def _array(self, row: HistogramRow, vm: VM) -> ClassWeight:
        """Unless the two VMs lay them out alike, this assumes that no length is likelier than the next."""
        before, after = (_Geometry(each, _array_type(row)) for each in (self.vm, vm))
        if before.key == after.key:
            return ClassWeight(*row, None)
        if row.bytes <= row.count * before.smallest:
            total = row.count * after.smallest
        else:
            length = max(row.bytes / row.count - before.overhead, 0) / before.width
            total = round(row.count * (after.overhead + length * after.width))
            total = max(total - total % vm.machine.alignment, row.count * after.smallest)
        return ClassWeight(row.name, row.count, total, None, "estimated")

    def _release(self) -> int | None:
        """If the histogram tells."""
        if version := parse_version(self._histogram.java_base):
            self._notes.append(f"The histogram's java.base is {self._histogram.java_base}.")
            return version[0]
        counts = {row.name: row.count for row in self._rows}
        strings_hold_chars = counts.get("char[]", 0) > max(counts.get("byte[]", 0), counts.get(STRING, 0) // 2)
        if self._histogram.predates_modules or (STRING in counts and strings_hold_chars):
            return OLDEST
        return None

    def _own_vm(self) -> tuple[VM, list[Caveat]]:
        registry, usual = self._workspace.registry, self._workspace.vms[0].machine.release
        told = self._release()
        releases = [origin.modelled(told)] if told else dict.fromkeys([origin.modelled(usual), *INDEXED_RELEASES])
        bits = reduce(or_, (row.bytes for row in self._rows), 0)
        telling = [row for row in self._rows if row.name not in _OF_MANY_SIZES and "[" not in row.name][:_TELLING_ROWS]
        alignments = [each for each in origin.ALIGNMENTS if each <= max(bits & -bits, origin.ALIGNMENTS[0])]

        def sizes(vm: VM) -> list[bool]:
            layouts = ((row, self._layout(row.name, vm, vm)) for row in telling)
            return [layout.size * row.count == row.bytes for row, layout in layouts if layout]

        vms = [
            vm
            for release in releases
            for each in alignments
            for vm in origin.candidates(release, (8, 4), each, registry)
        ]
        explained = {vm: sum(sizes(vm)) for vm in vms}
        best = max(vms, key=explained.__getitem__)
        has_rival = any(explained[vm] == explained[best] and origin.geometry(vm) != origin.geometry(best) for vm in vms)
        vm = origin.with_placement_flags(best, lambda vm: sizes(vm).count(False), registry)
        fits, doubts = sizes(vm), origin.stand_ins(told) if told else []
        evidence = f'It is taken to be from VM "{vm.spec}", which explains {sum(fits)} of {len(fits)} known sizes.'
        if not any(fits):
            doubts.append(Caveat("assumed", f'No size in the histogram tells its VM, so VM "{vm.spec}" is assumed.'))
        elif not told or has_rival or sum(fits) < _CONVINCING_SHARE * len(fits):
            doubts.append(Caveat("assumed", f"The histogram does not settle its VM. {evidence}"))
        else:
            self._notes.append(evidence)
        return vm, doubts


def _array_type(row: HistogramRow) -> str:
    return "int[]" if row.name in _FILLER_ARRAYS else row.name


class _Geometry:
    def __init__(self, vm: VM, array_type: str) -> None:
        elements, alignment = elements_of(vm, array_type), vm.machine.alignment
        self.width = elements.element_size
        self.key = elements.offset, self.width, alignment
        self.smallest = array_size(vm, elements, 0)
        self.overhead = sum(array_size(vm, elements, n) - n * self.width for n in range(alignment)) / alignment
        """The header, and the mean padding."""
