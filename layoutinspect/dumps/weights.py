"""`heapdump stats` and `heapdump estimates`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Unpack

from layoutinspect.caveats import Caveat
from layoutinspect.classpath.parallel import Progress
from layoutinspect.dumps.choices import (
    Choice,
    chosen,
    is_only_flags,
    single_changes,
    unmodelled_flags,
    whole_vms,
    with_value_classes,
)
from layoutinspect.dumps.dumped import DumpedHeap
from layoutinspect.dumps.listed import ListedHeap
from layoutinspect.dumps.opening import open_dump, open_graph
from layoutinspect.dumps.piped import as_regular_file
from layoutinspect.dumps.results import DumpEstimates, DumpStats
from layoutinspect.errors import InputError, VMError
from layoutinspect.files import PathLike
from layoutinspect.hprof.signature import is_heap_dump
from layoutinspect.vm.flattening import NEEDS_VALUE_VM
from layoutinspect.vm.model import VM
from layoutinspect.vm.spec import resolve_vms
from layoutinspect.workspace import Options, VMs, Workspace, as_list

Heap = DumpedHeap | ListedHeap


def dump_stats(
    path: PathLike, vm: VMs = (), *, histogram: int | None = None, **options: Unpack[Options]
) -> list[DumpStats]:
    """Count, bytes and padding by class, of a heap dump or a class histogram.

    Without `vm`, on the VM that made it, as far as the file tells. Each `vm` overrules that.
    `histogram` chooses among several in the file: 1 is the first, and -1 the last.
    """
    vm = as_list(vm)
    workspace = Workspace((), whole_vms(vm), **options)
    progress = options.get("progress")
    with as_regular_file(path) as file:
        heap = read_heap(file, workspace, None, histogram, progress)
        choices = chosen(vm, heap.source, workspace.registry)
        if isinstance(heap, ListedHeap):  # its bytes are measured, so a VM can only explain them
            return [heap.made_by(each.vm).weigh(*each) for each in choices]
        with scales(file, heap, choices, workspace, progress) as weigh:
            return [weigh(*each) for each in choices]


def dump_estimates(
    path: PathLike,
    vm: VMs = (),
    *,
    source_vm: str | VM | None = None,
    histogram: int | None = None,
    **options: Unpack[Options],
) -> DumpEstimates:
    """The heap of a dump or a class histogram on each VM. `source_vm` says which VM made the file.

    Without `vm`, on those that differ from that VM in one thing.
    """
    vm = as_list(vm)
    workspace, stated = source_workspace(source_vm, options)
    resolve_vms(whole_vms(vm), workspace.registry)  # refuses a wrong VM before a long read
    progress = options.get("progress")
    with as_regular_file(path) as file:
        heap = read_heap(file, workspace, stated, histogram, progress)
        choices = [Choice(heap.vm, []), *_to_try(vm, heap, workspace)]
        with scales(file, heap, choices, workspace, progress) as weigh:
            source, *projections = (weigh(each.vm, resting_on(heap, each)) for each in choices)
        if workspace.value_globs and heap.vm.machine.has_value_classes:  # the change was not yet made in the dump
            [source] = dump_stats(file, stated or (), **options | {"value": ()})
    for each in projections:
        if each.vm.spec != heap.vm.spec and (each.classes, each.ranges) == (source.classes, source.ranges):
            each.notes.append("No object changes its size on this VM, and nothing but objects is weighed.")
    return DumpEstimates(source, projections)


def source_workspace(source_vm: str | VM | None, options: Options) -> tuple[Workspace, VM | None]:
    """With the VM that made the file, if that is stated."""
    if source_vm and is_only_flags(source_vm):
        raise InputError(f'the VM that made the file needs its release too, as in "17 {source_vm}"')
    workspace = Workspace((), source_vm or (), **options)
    if len(workspace.vms) > 1:
        raise InputError(f"one VM made the file, not {len(workspace.vms)}")
    return workspace, workspace.vms[0] if source_vm else None


def _to_try(vm: VMs, heap: Heap, workspace: Workspace) -> list[Choice]:
    if vm:
        choices = chosen(vm, heap.source, workspace.registry)
    elif workspace.value_globs:
        choices = [with_value_classes(heap.source, workspace.registry)]
    else:
        choices = single_changes(heap.source, workspace.registry)
    if workspace.value_globs and not any(each.vm.machine.has_value_classes for each in choices):
        raise InputError(NEEDS_VALUE_VM)
    for each, _ in choices:
        if cause := next(unmodelled_flags(each, heap.vm), None):
            raise VMError(
                f'--vm "{each.spec}": {cause}. If the VM that made the file had it too, say so with --source-vm'
            )
        if isinstance(heap, ListedHeap) and each.machine.has_value_classes != heap.vm.machine.has_value_classes:
            raise VMError(f'--vm "{each.spec}": a histogram does not tell which values are flat; give a heap dump')
    return choices


def project(heap: Heap, choice: Choice) -> DumpStats:
    return heap.weigh(choice.vm, resting_on(heap, choice))


def resting_on(heap: Heap, choice: Choice) -> list[Caveat]:
    """A projection rests on what its start does, however fully its own VM was stated."""
    return list(dict.fromkeys([*heap.source.caveats, *choice.caveats]))


@contextmanager
def scales(
    file: PathLike, heap: Heap, choices: list[Choice], workspace: Workspace, progress: Progress | None
) -> Iterator[Callable[[VM, list[Caveat]], DumpStats]]:
    """What weighs the heap on the chosen VMs. The references are read only if one of them needs that."""
    if isinstance(heap, DumpedHeap) and any(heap.needs_references(each.vm) for each in choices):
        with open_graph(file, workspace, progress, heap.vm if heap.source.is_stated else None) as graphed:
            yield graphed.weigh
    else:
        yield heap.weigh


def read_heap(
    given: PathLike, workspace: Workspace, stated: VM | None, histogram: int | None, progress: Progress | None
) -> Heap:
    with as_regular_file(given) as path:
        if not is_heap_dump(path) and not str(path).endswith(".hprof"):
            return ListedHeap(path, workspace, stated, histogram)
        if histogram is not None:
            raise InputError(f"{path}: --histogram chooses among class histograms, and this is a heap dump")
        with open_dump(path, progress) as dump:
            census, _ = dump.census()
        return DumpedHeap(path, census, workspace, stated)
