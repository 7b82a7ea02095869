"""What a workload did to a heap."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import closing
from math import isfinite
from statistics import fmean

from msgspec import Struct

from layoutinspect.heap.objects import define_array
from layoutinspect.heap.picture import HeapMap, heap_map
from layoutinspect.heap.raw import RawHeap
from layoutinspect.vm.marks import MarkFormat
from layoutinspect.vm.model import VM

_MOST_SAMPLES = 500


class Sample(Struct, frozen=True):
    """One collection: the bytes allocated up to then, and those in use before and after it."""

    allocated: int
    before: int
    after: int


class Measures(Struct, frozen=True, kw_only=True):
    """Taken after a last collection."""

    heap_size: int
    allocated_bytes: int
    peak_bytes: int
    """The most that objects, dead or alive, and fillers ever took."""
    live_objects: int
    live_bytes: int
    footprint: int
    """From the start of each space to the end of its last object, plus what the access mode uses."""
    holes: int
    fragmentation: float
    """The share of those stretches that is free."""
    tlab_refills: int
    tlab_waste: int
    shared_allocations: int
    cas_retries: int
    search_steps: int
    collections: int
    objects_moved: int
    bytes_copied: int
    references_rewritten: int
    loads_per_access: int
    metrics: dict[str, float]
    """The policies' own figures."""
    timeline: list[Sample]
    """Of a long run, evenly spaced ones."""


class Meter:
    """Watches a heap from its start."""

    def __init__(self, heap: RawHeap) -> None:
        self._heap = heap
        self._samples: list[Sample] = []
        self._taken = self._before = 0
        heap.before_collection.append(self._note_before)
        heap.after_collection.append(self._note_after)

    def finish(self, draws: bool) -> tuple[Measures, tuple[HeapMap, HeapMap] | None]:
        """Collects a last time. The maps are from before and after that."""
        heap = self._heap
        spaces = heap.collections.spaces.values()
        # A small heap is drawn whole, so that maps can be compared; of a roomy one, only the part that was used.
        span = heap.settings.size if heap.statistics.collections or len(spaces) > 1 else _top(heap) - heap.start
        before = _map(heap, heap.collections.live(), span) if draws else None
        heap.collect(full=True)
        live = heap.collections.live() if draws or not heap.collections.survivors else {}
        live_objects, live_bytes = heap.collections.survivors or (len(live), sum(live.values()))
        holes, statistics = _holes(heap), heap.statistics
        stretch = heap.used_bytes() + sum(holes)
        step = -(-len(self._samples) // _MOST_SAMPLES)
        measures = Measures(
            heap_size=heap.settings.size,
            allocated_bytes=self._samples[-1].allocated,
            peak_bytes=max(max(each.before, each.after) for each in self._samples),
            live_objects=live_objects,
            live_bytes=live_bytes,
            footprint=stretch + heap.access.bytes_in_use,
            holes=len(holes),
            fragmentation=round(1 - live_bytes / stretch, 4) if stretch else 0,
            search_steps=sum(space.allocator.search_steps for space in spaces),
            loads_per_access=_loads_per_access(heap.vm),
            metrics=metrics_of(heap),
            timeline=self._samples[::-step][::-1],
            **{name: getattr(statistics, name) for name in statistics.__struct_fields__},
        )
        return measures, (before, _map(heap, live, span)) if before else None

    def _note_before(self) -> None:
        self._before = self._heap.used_bytes()
        self._taken += self._before - (self._samples[-1].after if self._samples else 0)

    def _note_after(self) -> None:
        heap = self._heap
        allocated = self._taken - heap.statistics.tlab_waste - heap.abandoned_bytes
        self._samples.append(Sample(allocated, self._before, heap.used_bytes()))


def _map(heap: RawHeap, live: dict[int, int], span: int) -> HeapMap:
    return heap_map(heap, {address - heap.start for address in live}, span)


def _top(heap: RawHeap) -> int:
    return next((start for start, end in heap.ledger.free()[-1:] if end == heap.end), heap.end)


def _holes(heap: RawHeap) -> list[int]:
    """The sizes of the free blocks that have an object after them in their space."""
    starts = sorted({heap.start, heap.end, *(start for start, _ in heap.collections.spaces)})
    sizes = (end - max(start, starts[bisect_right(starts, end) - 1]) for start, end in heap.ledger.free())
    return list(filter(None, sizes))


def metrics_of(heap: RawHeap) -> dict[str, float]:
    """Each space has an allocator. Their whole numbers are added up, and the others averaged."""
    vm, found = heap.vm, defaultdict(list)
    allocators = [space.allocator for space in heap.collections.spaces.values()]
    for policy in (vm.header, vm.placement, vm.policy(MarkFormat), heap.access, heap.collector, *allocators):
        with vm.calling(policy):
            for name, value in policy.metrics().items():
                if not (isinstance(name, str) and isinstance(value, int | float) and isfinite(value)):
                    raise vm.blame(policy, f"gave the metric {name!r} as {value!r}; it must be a name and a number")
                found[name].append(value)
    return {
        name: sum(values) if all(isinstance(each, int) for each in values) else round(fmean(values), 4)
        for name, values in found.items()
    }


def _loads_per_access(vm: VM) -> int:
    """Counted on a heap of its own: the loads that find the object, and one for the field."""
    with closing(RawHeap(vm)) as heap:
        reference = heap.allocate_array(define_array(heap, "int"), 0)
        before = heap.memory.loads
        heap.offset_of(reference)
        return heap.memory.loads - before + 1
