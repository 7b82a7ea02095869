"""One workload on the heaps of several VMs: a seeded one, a Java program, or a recording of either."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Unpack

from msgspec import Struct

from layoutinspect.caveats import Caveat
from layoutinspect.errors import HeapError, InputError
from layoutinspect.files import PathLike
from layoutinspect.findings import Findings, begin
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.objects import define
from layoutinspect.heap.picture import HeapMap
from layoutinspect.heap.raw import RawHeap
from layoutinspect.heap.scheduler import Request
from layoutinspect.hotspot.ergonomics import COLLECTOR_FLAGS
from layoutinspect.hotspot.garbage_first import Regions
from layoutinspect.hotspot.regions import region_size
from layoutinspect.pauses import few_collections
from layoutinspect.simulation.measures import Measures, Meter
from layoutinspect.simulation.recording import Recorder
from layoutinspect.simulation.replay import replay
from layoutinspect.simulation.synthetic import Workload
from layoutinspect.simulation.trace import Header, Trace, TracedClass, refuse_to_record, write_trace
from layoutinspect.vm.collectors import Collector
from layoutinspect.vm.machine import DEFAULT_HEAP_SIZE, align_up
from layoutinspect.vm.model import VM
from layoutinspect.vm.spec import resolve_vm, with_flags
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace

_HEAP_GRAIN = 2 << 20
_LEAST_REGIONS = 6


class ProgramRun(Struct, frozen=True):
    program: str
    arguments: tuple[str, ...]


class Replay(Struct, frozen=True):
    recorded: str
    count: int
    """Of allocations."""


class Simulation(Findings, kw_only=True):
    workload: Workload | ProgramRun | Replay
    measures: Measures | None = None
    """None if the workload could not be run; `problems` says why."""
    maps: tuple[HeapMap, HeapMap] | None = None
    """Before and after the last collection."""
    output: str | None = None
    """What a program has printed."""

    def __post_init__(self) -> None:
        if text := self._unlike_the_real_collector():
            self.caveats.append(Caveat("estimated", text))
        super().__post_init__()

    @property
    def collector(self) -> str:
        return self.vm.policy(Collector).name

    def _unlike_the_real_collector(self) -> str:
        name, machine = self.collector, self.vm.machine
        if name == machine.policies.get(Collector.kind):
            text = f"+{name} models this VM's collector, which would collect at other times and copy other amounts."
            lack = " It has no young generation, so these figures do not tell how G1 and Serial compare."
            return text + lack if name == Regions.name else text
        named = next((flag for flag in COLLECTOR_FLAGS if machine.flags.get(flag) and flag in self.vm.spec), None)
        if named and f"+{name}" not in self.vm.spec.split():
            return f"The collector of -XX:+{named} is not modelled. The figures are those of +{name}, with its layouts."
        return ""


@few_collections()
def simulate(
    targets: Paths,
    vm: VMs = (),
    *,
    count: int = 100_000,
    survival: float = 0.1,
    threads: int = 1,
    seed: int = 0,
    maps: bool = False,
    record: PathLike | None = None,
    **options: Unpack[Options],
) -> list[Simulation]:
    """Allocate `count` objects of classes drawn from the targets. Each lives to the end with the chance `survival`."""
    workload = Workload(count, survival, threads, seed)
    if record is not None:
        refuse_to_record(record)
    workspace = Workspace(targets, vm, **options)
    results = [Simulation(workload=workload, **begin(workspace, each)[1]) for each in workspace.vms]
    plans = [_usable_targets(workspace, result) for result in results]
    # Every VM must run the same workload.
    plan = [item for item in plans[0] if all(item in other for other in plans)]
    if not plan:
        return results
    allocated = count * max(sum(sizes[item] for item in plan) / len(plan) for sizes in plans)
    heap_size = heap_size_for(allocated, allocated * survival)

    def run(heap: RawHeap, layouts_of: VM) -> None:
        requests: list[Request] = [
            (define(heap, workspace, each, layouts_of), getattr(each, "length", None)) for each in plan
        ]
        workload.run(heap, requests)

    sized = with_heap_size(workspace, heap_size)
    for done, (result, each) in enumerate(zip(results, sized, strict=True), 1):
        if each.machine.flags.get("UseStringDeduplication"):
            result.notes.append("The objects have no contents, so string deduplication changes nothing here.")
        with _measured(each, result, maps) as heap:
            run(heap, result.vm)
        if progress := options.get("progress"):
            progress(done * count, len(results) * count)
    if record is not None and (first := next((each.vm for each in results if each.measures), None)):
        with closing(Recorder(first)) as recorder:
            run(recorder, first)
            save(
                record,
                recorder,
                "a seeded workload",
                workspace,
                heap_size,
                lambda klass: _traced(workspace, first, klass),
            )
    return results


@few_collections()
def simulate_replay(
    trace: PathLike, vm: VMs = (), *, maps: bool = False, **options: Unpack[Options]
) -> list[Simulation]:
    """Do the allocations, writes and deaths of a recording again. It needs neither the classes nor a JDK."""
    opened = Trace(trace)
    header, workspace = opened.header, Workspace((), vm, **options)
    results: list[Simulation] = []
    for each, sized in zip(workspace.vms, with_heap_size(workspace, header.heap_size), strict=True):
        jdk = f"JDK {'.'.join(map(str, header.jdk_version))}, as recorded"
        workload = Replay(header.source, header.allocations)
        result = Simulation(
            workload=workload, vm=each, jdk=jdk, notes=workspace.notes(each), warnings=workspace.warnings
        )

        def tell(events: int) -> None:
            if progress := options.get("progress"):
                progress(len(results) * header.events + events, len(workspace.vms) * header.events)

        with _measured(sized, result, maps) as heap:
            replay(opened, heap, workspace.layouts(each), tell)
        results.append(result)
    return results


def heap_size_for(allocated: float, live: float) -> int:
    """Small enough to be collected a few times."""
    return align_up(int(max(4.5 * live, allocated / 4)) + 1, _HEAP_GRAIN)


def is_sized(vm: VM) -> bool:
    return vm.machine.heap.size != DEFAULT_HEAP_SIZE or "HeapSize" in "".join(vm.machine.flags)


def with_heap_size(workspace: Workspace, size: int) -> list[VM]:
    """Its VMs, with one size for all that have none of their own."""
    unsized = [each for each in workspace.vms if not is_sized(each)]
    regions = [region_size(each.machine) or 0 for each in unsized if each.policy(Collector).name == Regions.name]
    size = max(size, _LEAST_REGIONS * max(regions, default=0))

    def sized(vm: VM) -> VM:
        if vm not in unsized or not _HEAP_GRAIN <= size <= DEFAULT_HEAP_SIZE:
            return vm
        smaller = resolve_vm(with_flags(vm.spec, f"-Xmx{size >> 20}m"), workspace.registry)
        return smaller if smaller.machine.reference_size == vm.machine.reference_size else vm

    return list(map(sized, workspace.vms))


def save(
    path: PathLike,
    recorder: Recorder,
    source: str,
    workspace: Workspace,
    heap_size: int,
    describe: Callable[[HeapClass], TracedClass],
) -> None:
    recorder.look_at_roots()
    header = Header(
        source=source,
        jdk_version=workspace.jdk(recorder.vm).version,
        heap_size=heap_size,
        events=len(recorder.events) // 3,
        allocations=recorder.allocations,
        classes=[
            TracedClass(element_type=each.layout.elements.type) if each.layout.elements else describe(each)
            for each in recorder.used_classes
        ],
    )
    write_trace(path, header, recorder.events)


@contextmanager
def _measured(vm: VM, result: Simulation, maps: bool) -> Iterator[RawHeap]:
    with closing(RawHeap(vm)) as heap:
        meter = Meter(heap)
        try:
            yield heap
            result.measures, result.maps = meter.finish(maps)
        except HeapError as error:
            result.record_failure("the workload", InputError(f"{error}, in a heap of {heap.settings.size:,} bytes"))


def _traced(workspace: Workspace, vm: VM, klass: HeapClass) -> TracedClass:
    layouts = workspace.layouts(vm).seen_by(klass.name)
    found = [layouts.found(klass.name)]
    while above := found[-1].shape.superclass:
        found.append(layouts.found(above))
    return TracedClass(tuple((each.shape, each.in_jdk) for each in reversed(found)))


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
