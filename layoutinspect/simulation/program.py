"""A Java program as the workload of `simulate`."""

from typing import Unpack

from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.findings import begin
from layoutinspect.heap.classes import HeapClass
from layoutinspect.heap.objects import ObjectHeap
from layoutinspect.layout.methods import lineage
from layoutinspect.runtime.arguments import Arguments, as_arguments
from layoutinspect.runtime.failures import ExecutionError
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm, open_for_running
from layoutinspect.simulation.measures import Meter
from layoutinspect.simulation.recording import Recorder
from layoutinspect.simulation.simulate import ProgramRun, Simulation, heap_size_for, is_sized, save, with_heap_size
from layoutinspect.simulation.trace import TracedClass, refuse_to_record
from layoutinspect.vm.machine import DEFAULT_HEAP_SIZE
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Options, VMs, Workspace


def simulate_program(
    program: PathLike,
    arguments: Arguments = (),
    vm: VMs = (),
    *,
    maps: bool = False,
    record: PathLike | None = None,
    max_steps: int = MAX_STEPS,
    **options: Unpack[Options],
) -> list[Simulation]:
    """Run a `main` method on each VM. To record it, or to choose a heap size, it is run once more."""
    if record is not None:
        refuse_to_record(record)
    workspace = open_for_running([program], vm, True, options)
    run = ProgramRun(workspace.main_class(workspace.vms[0]), tuple(map(str, as_arguments(arguments))))
    is_rehearsed = record is not None or not all(map(is_sized, workspace.vms))
    heap_size = _rehearse(workspace, run, record, max_steps) if is_rehearsed else DEFAULT_HEAP_SIZE
    results = []
    for each, sized in zip(workspace.vms, with_heap_size(workspace, heap_size), strict=True):
        results.append(Simulation(workload=run, **begin(workspace, each)[1]))
        _measure(workspace, sized, run, results[-1], maps, max_steps)
    return results


def _rehearse(workspace: Workspace, run: ProgramRun, record: PathLike | None, max_steps: int) -> int:
    """Returns a heap size for it."""
    recorder = Recorder(next((each for each in workspace.vms if not is_sized(each)), workspace.vms[0]))
    with Jvm(recorder.vm, within=workspace, max_steps=max_steps, heap=recorder) as jvm:
        jvm.run_main(run.program, run.arguments)
        heap_size = heap_size_for(recorder.allocated_bytes, recorder.most_live_bytes)

        def describe(klass: HeapClass) -> TracedClass:
            cls, mirrored = jvm.classes_behind(klass)
            shapes = tuple((each.shape, each.in_jdk) for each in lineage(cls))
            return TracedClass(shapes[::-1], mirrored=mirrored.shape if mirrored else None)

        if record is not None:
            save(record, recorder, run.program, workspace, heap_size, describe)
    return heap_size


def _measure(workspace: Workspace, vm: VM, run: ProgramRun, result: Simulation, maps: bool, max_steps: int) -> None:
    heap = ObjectHeap(vm)
    meter = Meter(heap)
    try:
        with Jvm(vm, within=workspace, max_steps=max_steps, heap=heap) as jvm:
            if status := jvm.run_main(run.program, run.arguments):
                result.notes.append(f"The program ended with the status {status}.")
            result.measures, result.maps = meter.finish(maps)
            result.output = jvm.output.decode("utf-8", "replace")
            for caveat in jvm.caveats:
                result.rest_on(caveat.kind, caveat.text)
    except ExecutionError as error:
        result.record_failure(run.program, InputError(f"{error}, in a heap of {heap.settings.size:,} bytes"))
