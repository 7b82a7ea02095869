"""`heapdump advise`."""

from typing import Unpack

from layoutinspect.dumps.choices import whole_vms
from layoutinspect.dumps.opening import open_graph
from layoutinspect.dumps.results import DumpAdvice
from layoutinspect.files import PathLike
from layoutinspect.workspace import Options, VMs, Workspace, as_list

STAGES = 4
"""How often `advice_on` advances the progress bar."""


def dump_advice(path: PathLike, vm: VMs = (), *, values: bool = False, **options: Unpack[Options]) -> list[DumpAdvice]:
    """What to change so that the heap of a dump shrinks, with the bytes that each change saves.

    A dump's contents may be secrets, so the texts have none unless `values` is true.
    """
    vm = as_list(vm)
    workspace = Workspace((), whole_vms(vm), **options)
    with open_graph(path, workspace, options.get("progress"), later_stages=STAGES) as dumped:
        from layoutinspect.dumps.advised import advice_on

        return advice_on(dumped, workspace, vm, values)
