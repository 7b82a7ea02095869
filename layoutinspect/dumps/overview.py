"""`heapdump report`: the answers of the other commands, from one reading of a dump."""

from typing import Unpack

from layoutinspect.dumps import advise
from layoutinspect.dumps.choices import Choice, single_changes
from layoutinspect.dumps.opening import open_graph
from layoutinspect.dumps.results import DumpEstimates, DumpReport
from layoutinspect.dumps.retained import STAGES, retained_on
from layoutinspect.dumps.weights import resting_on, source_workspace
from layoutinspect.errors import InputError
from layoutinspect.files import PathLike
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Options


def dump_report(
    path: PathLike,
    *,
    source_vm: str | VM | None = None,
    top: int = 20,
    values: bool = False,
    **options: Unpack[Options],
) -> DumpReport:
    """What fills a heap dump, who holds it, what to change and what it would weigh on other VMs.

    A dump's contents may be secrets, so the advice has none unless `values` is true.
    """
    workspace, stated = source_workspace(source_vm, options)
    with open_graph(path, workspace, options.get("progress"), stated, STAGES + advise.STAGES) as dumped:
        from layoutinspect.dumps.advised import advice_on
        from layoutinspect.graph.branches import branches
        from layoutinspect.graph.retention import Retained, Retention

        heap = dumped.heap
        own = Choice(heap.vm, heap.source.caveats)
        choices = [own, *single_changes(heap.source, workspace.registry)]
        source, *others = (dumped.weigh(each.vm, resting_on(heap, each)) for each in choices)
        retention = Retention(dumped.graph, dumped.advance)
        weighed = Retained(retention, dumped.weights(own.vm))
        retained = retained_on(dumped, weighed, own, top)
        tree = branches(retention, weighed, retained.classes)
        del retention, weighed  # advice needs the room
        dumped.advance()
        try:
            [advice] = advice_on(dumped, workspace, values=values)
        except InputError as error:
            advice = None
            retained.rest_on("partial", f"There is no advice on this dump, because {error}.")
    return DumpReport(DumpEstimates(source, others), retained, tree, advice)
