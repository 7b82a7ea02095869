"""One run on a real JVM, and the footprint of its result on each VM."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from layoutinspect.caveats import Caveat
from layoutinspect.classpath.jdk import installed_jdk
from layoutinspect.dumps.opening import open_graph
from layoutinspect.errors import InputError
from layoutinspect.findings import begin
from layoutinspect.hotspot import humongous
from layoutinspect.runtime.arguments import Argument
from layoutinspect.simulation.live.launching import launch
from layoutinspect.simulation.live.request import request_for
from layoutinspect.simulation.making import ONLY_TOTALS, Wanted, left_out_note, require_extra
from layoutinspect.vm.flattening import PREVIEW_FLAG
from layoutinspect.vm.model import VM
from layoutinspect.vm.spec import resolve_vm, split_spec
from layoutinspect.workspace import Options, Paths, VMs, Workspace

_SHAPE_OBJECTS = re.compile(
    r"-D(?!com\.sun\.management\.).*|-XX:[+-]CompactStrings|-XX:(ActiveProcessorCount|AutoBoxCacheMax)=.*"
    r"|-[ed]a(:.*)?"
)
_LET_CODE_RUN = re.compile(
    r"-X(mx|ss|bootclasspath/a:).*|-XX:(MaxHeapSize|MaxDirectMemorySize)=.*|--add-(opens|exports|modules)=.*"
)


def measure_live(
    targets: Paths,
    owner: str | None,
    name: str,
    arguments: Sequence[Argument],
    vms: VMs,
    options: Options,
    timeout: float,
    wanted: Wanted = ONLY_TOTALS,
) -> list[dict[str, Any]]:
    """The keywords of a `Footprint` for each VM. With no `owner`, the class is the only target."""
    require_extra("--live")
    from layoutinspect.simulation.insight import insight
    from layoutinspect.simulation.live.result import DumpedResult

    workspace = Workspace(targets, vms, **options | {"java_home": options.get("java_home") or installed_jdk()})
    workspace.check_values_apply()
    if (home := workspace.home) is None:
        raise InputError("--live needs a JVM, and none was found: install one, and set JAVA_HOME or --java-home")
    if home.vm == "openj9":
        raise InputError(f"{home.root}: --live needs a HotSpot JVM, and this is OpenJ9")
    own, first = resolve_vm(home.vm, workspace.registry), workspace.vms[0]
    item, classes = owner or workspace.only_target(own), workspace.classes(own)
    request = request_for(workspace, classes, item, name, arguments)
    flags = [*_flags(first, _SHAPE_OBJECTS), *_flags(first, _LET_CODE_RUN)]
    if first.machine.enables_preview and first.machine.release == home.release and not workspace.value_globs:
        flags.append(PREVIEW_FLAG)
    target = f"{item}#{name}" if name else str(item)
    notes = {vm: workspace.notes(vm) for vm in workspace.vms}
    with TemporaryDirectory(prefix="layoutinspect-") as folder:
        dump, output = launch(home, flags, classes.paths, request, Path(folder), timeout)
        with open_graph(dump, workspace) as dumped:
            result, found = DumpedResult(dumped, workspace.registry), []
            for vm in workspace.vms:
                totals, caveats = result.classes(vm), [*result.rests_on(vm), *_other_flags(vm, first)]
                keywords: dict[str, Any] = begin(workspace, own)[1] | {
                    "vm": vm,
                    "jdk": workspace.jdk(vm).description,
                    "caveats": caveats,
                }
                keywords["notes"] = [
                    *notes[vm],
                    f"The code ran once on a real JDK {home.release}; what host or chance decides is as in that run.",
                    *left_out_note(result.left_out),
                ]
                lost, remarks = humongous.among(result.large_arrays(vm), vm.machine)
                keywords["notes"] += remarks
                total = sum(each.bytes for each in totals)
                found.append(
                    keywords
                    | {
                        "target": target,
                        "total": total,
                        "occupies": total + lost if lost else None,
                        "off_heap": result.off_heap,
                        "classes": totals,
                        "estimated": any(each.kind == "estimated" for each in caveats),
                        "output": output,
                    }
                    | insight(result, target, workspace.registry, keywords, wanted)
                )
            return found


def _flags(vm: VM, kind: re.Pattern[str]) -> list[str]:
    return list(filter(kind.fullmatch, split_spec(vm.spec)[1]))


def _other_flags(vm: VM, first: VM) -> Iterator[Caveat]:
    if others := sorted({*_flags(vm, _SHAPE_OBJECTS)} ^ {*_flags(first, _SHAPE_OBJECTS)}):
        yield Caveat("assumed", f'The code ran as on "{first.spec}"; {" ".join(others)} is taken to change no object.')
    if vm.machine.flags.get("UseStringDeduplication"):
        yield Caveat("assumed", "The strings are as first made; deduplication may later take some bytes off.")
