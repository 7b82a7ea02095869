"""The layout of every class of a build."""

from collections.abc import Callable, Iterable
from typing import Unpack

from msgspec import field

from layoutinspect.errors import InputError
from layoutinspect.findings import Findings, begin
from layoutinspect.pauses import few_collections
from layoutinspect.vm.model import VM
from layoutinspect.vm.records import ClassLayout
from layoutinspect.workspace import Array, Options, Paths, VMs, Workspace


class Report(Findings, kw_only=True):
    classes: list[ClassLayout] = field(default_factory=list)


@few_collections()
def report(paths: Paths, vm: VMs = (), **options: Unpack[Options]) -> list[Report]:
    """One report for each VM, from one reading of the files."""
    workspace = Workspace(paths, vm, lambdas="all", **options)
    return [report_on(workspace, each) for each in workspace.vms]


def report_on(workspace: Workspace, vm: VM, choose: Callable[[list[str]], Iterable[str]] | None = None) -> Report:
    """A class that `choose` leaves out is not laid out, so it cannot be unresolved either."""
    workspace.check_values_apply()
    items, common = begin(workspace, vm)
    if choose:
        chosen = set(choose([item for item in items if isinstance(item, str)]))
        items = [item for item in items if item in chosen]
    result = Report(**common)
    layout_of, add = workspace.layouts(vm).of, result.classes.append
    for item in items:
        try:
            add(workspace.layout(item, vm) if isinstance(item, Array) else layout_of(item))
        except InputError as error:
            result.record_failure(item, error)
    result.add_caveats(workspace.layouts(vm).caveats())
    return result
