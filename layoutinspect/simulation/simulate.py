"""One seeded workload on the heaps of several VMs."""

import random
from array import array
from collections.abc import Sequence
from contextlib import closing
from typing import Unpack

from msgspec import Struct

from layoutinspect.errors import HeapError, InputError
from layoutinspect.findings import Findings, begin
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.collector import reachable, root_references
from layoutinspect.heap.objects import define
from layoutinspect.heap.picture import HeapMap, heap_map
from layoutinspect.heap.raw import RawHeap
from layoutinspect.heap.scheduler import Program, Request, interleave
from layoutinspect.heap.space import MAX_THREADS, Visitor
from layoutinspect.vm.machine import DEFAULT_HEAP_SIZE, align_up
from layoutinspect.vm.model import VM
from layoutinspect.vm.spec import resolve_vm, with_flags
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace

MAX_COUNT = 100_000_000
_HEAP_GRAIN = 2 << 20


class Workload(Struct, frozen=True):
    count: int
    survival: float
    threads: int
    seed: int


class Measures(Struct, frozen=True, kw_only=True):
    """Taken after a last collection."""

    heap_size: int
    allocated_bytes: int
    live_objects: int
    live_bytes: int
    footprint: int
    """From the heap's start to the end of the last live object, plus what the access mode uses."""
    holes: int
    fragmentation: float
    """The share of that stretch that is free."""
    tlab_refills: int
    tlab_waste: int
    shared_allocations: int
    cas_retries: int
    search_steps: int
    collections: int
    objects_moved: int
    references_rewritten: int
    loads_per_access: int


class Simulation(Findings, kw_only=True):
    workload: Workload
    measures: Measures | None = None
    """None if the workload could not be run; `problems` says why."""
    maps: tuple[HeapMap, HeapMap] | None = None
    """Before and after the last collection."""


def simulate(
    targets: Paths,
    vm: VMs = (),
    *,
    count: int = 100_000,
    survival: float = 0.1,
    threads: int = 1,
    seed: int = 0,
    maps: bool = False,
    **options: Unpack[Options],
) -> list[Simulation]:
    """Allocate `count` objects of classes drawn from the targets. Each lives to the end with the chance `survival`."""
    for what, value, most in (("count", count, MAX_COUNT), ("number of threads", threads, MAX_THREADS)):
        if not 1 <= value <= most:
            raise InputError(f"the {what} must be from 1 to {most:,}, not {value:,}")
    if not 0 <= survival <= 1:
        raise InputError(f"the survival rate must be from 0 to 1, such as 0.1, not {survival:g}")
    workload = Workload(count, survival, threads, seed)
    workspace = Workspace(targets, vm, **options)
    results = [Simulation(workload=workload, **begin(workspace, each)[1]) for each in workspace.vms]
    plans = [_usable_targets(workspace, result) for result in results]
    # Every VM must run the same workload.
    plans = [{item: size for item, size in plan.items() if all(item in other for other in plans)} for plan in plans]
    heap_size = _heap_size_for(workload, max((sum(plan.values()) / len(plan) for plan in plans if plan), default=0))
    progress = options.get("progress")
    for done, (result, plan) in enumerate(zip(results, plans, strict=True), 1):
        if plan:
            with closing(RawHeap(_with_heap_size(workspace, result.vm, heap_size))) as heap:
                try:
                    requests = [
                        (define(heap, workspace, each, result.vm), getattr(each, "length", None)) for each in plan
                    ]
                    _run(heap, requests, result, maps)
                except HeapError as error:
                    cause = f"{error}, in a heap of {heap.settings.size:,} bytes"
                    result.record_failure("the workload", InputError(cause))
        if progress:
            progress(done * count, len(results) * count)
    return results


def _usable_targets(workspace: Workspace, result: Simulation) -> dict[str | Array, int]:
    """The size of each. Of the classes in a folder or jar, those that have no instances are passed over."""
    layouts = {}
    for item in workspace.select(result.vm).items:
        try:
            layouts[item] = workspace.layout(item, result.vm)
        except InputError as error:
            result.record_failure(item, error)
    in_files = set(workspace.classes(result.vm).target_names)
    usable = {item: each for item, each in layouts.items() if each.kind in ("class", "array") or item not in in_files}
    return {item: each.size for item, each in (usable or layouts).items()}


def _heap_size_for(workload: Workload, mean_size: float) -> int:
    """Small enough to be collected a few times, and the same for every VM."""
    return align_up(int(workload.count * mean_size * max(4.5 * workload.survival, 0.25)) + 1, _HEAP_GRAIN)


def _with_heap_size(workspace: Workspace, vm: VM, size: int) -> VM:
    if vm.machine.heap.size != DEFAULT_HEAP_SIZE or size > DEFAULT_HEAP_SIZE or "HeapSize" in "".join(vm.machine.flags):
        return vm
    sized = resolve_vm(with_flags(vm.spec, f"-Xmx{size >> 20}m"), workspace.registry)
    return sized if sized.machine.reference_size == vm.machine.reference_size else vm


class _Mutator:
    """One thread's share. A survivor with a reference field points at the survivor before it."""

    def __init__(self, heap: RawHeap, requests: Sequence[Request], workload: Workload, number: int) -> None:
        self._heap = heap
        self._requests = requests
        self._survival = workload.survival
        self._count = len(range(number, workload.count, workload.threads))
        self._chance = random.Random(f"{workload.seed}/{number}").random
        self._roots = array("Q")
        self.allocated = 0
        heap.roots.append(self._visit)

    def run(self) -> Program:
        heap, requests, chance = self._heap, self._requests, self._chance
        sizes = [klass.size if length is None else heap.array_size(klass, length) for klass, length in requests]
        for _ in range(self._count):
            choice = int(chance() * len(requests))
            reference = yield requests[choice]
            self.allocated += sizes[choice]
            if chance() < self._survival:
                self._keep(reference, requests[choice][0])

    def _keep(self, reference: int, klass: HeapClass) -> None:
        heap = self._heap
        if klass.references and self._roots:
            address = heap.start + heap.offset_of(reference) + klass.references[0]
            heap.memory.store(address, heap.vm.machine.reference_size, self._roots.pop())
        self._roots.append(reference)

    def _visit(self, visit: Visitor) -> None:
        self._roots[:] = array("Q", map(visit, self._roots))


def _run(heap: RawHeap, requests: Sequence[Request], result: Simulation, maps: bool) -> None:
    workload = result.workload
    if heap.vm.machine.flags.get("UseStringDeduplication"):
        result.notes.append("The objects have no contents, so string deduplication changes nothing here.")
    loads = _loads_per_access(heap.vm, requests[0][0])
    mutators = [_Mutator(heap, requests, workload, number) for number in range(workload.threads)]
    interleave(heap, [each.run() for each in mutators], workload.seed)
    # A small heap is drawn whole, so that maps can be compared; of a roomy one, only the part that was used.
    span = heap.settings.size if heap.statistics.collections else _top(heap) - heap.start
    before = heap_map(heap, _live(heap), span) if maps else None
    heap.collect()
    live = _live(heap)
    result.maps = (before, heap_map(heap, live, span)) if before else None
    stretch, live_bytes, statistics = _top(heap) - heap.start, sum(live.values()), heap.statistics
    result.measures = Measures(
        heap_size=heap.settings.size,
        allocated_bytes=sum(each.allocated for each in mutators),
        live_objects=len(live),
        live_bytes=live_bytes,
        footprint=stretch + heap.access.bytes_in_use,
        holes=sum(end < heap.end for _, end in heap.ledger.free()),
        fragmentation=round(1 - live_bytes / stretch, 4) if stretch else 0,
        search_steps=heap.allocator.search_steps,
        loads_per_access=loads,
        **{name: getattr(statistics, name) for name in statistics.__struct_fields__},
    )


def _live(heap: RawHeap) -> dict[int, int]:
    return {offset: heap.size_at(offset, klass) for offset, klass in reachable(heap, root_references(heap)).values()}


def _top(heap: RawHeap) -> int:
    return next((start for start, end in heap.ledger.free()[-1:] if end == heap.end), heap.end)


def _loads_per_access(vm: VM, klass: HeapClass) -> int:
    """Counted on a heap of its own: the loads that find the object, and one for the field."""
    with closing(RawHeap(vm)) as heap:
        reference = heap.allocate(heap.classes.define(klass.layout))
        before = heap.memory.loads
        heap.offset_of(reference)
        return heap.memory.loads - before + 1
