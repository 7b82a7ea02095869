"""The deep size of what a constructor or a factory returns."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Unpack

from layoutinspect.caveats import Caveat
from layoutinspect.classpath.jdk import installed_jdk
from layoutinspect.errors import InputError
from layoutinspect.findings import Findings
from layoutinspect.heap.graph import ClassTotal, Graph, Located
from layoutinspect.heap.objects import HeapObject, Value
from layoutinspect.heap.picture import HeapMap, heap_map
from layoutinspect.runtime.arguments import Argument, Arguments, as_arguments
from layoutinspect.runtime.failures import ExecutionError, NeedsJdkError
from layoutinspect.runtime.host import Fact
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm
from layoutinspect.simulation.flattened import Flattened
from layoutinspect.simulation.making import each_vm, make, on_jvm, setting
from layoutinspect.vm.flattening import NEEDS_VALUE_VM
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Array, Options, VMs, Workspace

MOST_DRAWN_OBJECTS = 40


class Footprint(Findings, kw_only=True):
    target: str
    total: int
    classes: list[ClassTotal]
    estimated: bool
    """Whether JDK classes of another release had a part in it."""
    output: str
    """What the code printed."""
    objects: list[Located] | None = None
    map: HeapMap | None = None


def footprint(
    target: str,
    arguments: Arguments = (),
    vm: VMs = (),
    *,
    objects: bool = False,
    picture: bool = False,
    max_steps: int = MAX_STEPS,
    **options: Unpack[Options],
) -> list[Footprint]:
    """`target` is a class, an array, or `Class#staticMethod`. The code runs for each VM, on that VM's heap."""
    owner, _, factory = target.rpartition("#") if "#" in target else (target, "", "")
    if target.endswith("#"):
        raise InputError(f"{target}: name a static method after the #")
    given = as_arguments(arguments)

    def job(flat: Flattened | None, jvm: Jvm) -> Footprint:
        call = _Call(jvm.workspace.only_target(jvm.vm), factory, given, max_steps)
        return _measure(jvm, call, setting(flat or jvm), objects, picture, flat)

    vms = [(each, Flattened.of(owner, each, options)) for each in each_vm(vm)]
    if not any(flat for _, flat in vms) and options.get("value"):
        raise InputError(NEEDS_VALUE_VM)
    if any(flat for _, flat in vms) and (objects or picture):
        raise InputError("with value classes there are only totals by class: the objects have no addresses to show")
    return [
        on_jvm(partial(job, flat), owner, flat.stand_in, max_steps, **options | {"value": ()})
        if flat
        else on_jvm(partial(job, None), owner, each, max_steps, **options)
        for each, flat in vms
    ]


class DeepSizes:
    """Footprints of many classes of one build. Each is made on a JVM of its own, from files that are parsed once."""

    def __init__(self, workspace: Workspace, vm: VM) -> None:
        self._workspace, self._vm = workspace, vm

    def of(self, name: str, factory: str, arguments: Sequence[Argument]) -> Footprint:
        """With no `factory`, a constructor is called. The faults of the workspace as a whole are not repeated."""
        call = _Call(name, factory, as_arguments(arguments), MAX_STEPS)
        try:
            return self._within(self._workspace, call)
        except NeedsJdkError:
            if self._with_jdk_code is None:
                raise
        return self._within(self._with_jdk_code, call)

    @cached_property
    def _with_jdk_code(self) -> Workspace | None:
        """Only running code takes a JDK of another release, so it needs a workspace of its own."""
        given = self._workspace
        options = given.options.copy()
        options["java_home"] = options.get("java_home") or installed_jdk()
        return Workspace(given.targets, self._vm, home_is_for_all=True, **options) if options["java_home"] else None

    def _within(self, workspace: Workspace, call: "_Call") -> Footprint:
        findings = {"vm": self._vm, "jdk": workspace.jdk(self._vm).description, "notes": workspace.notes(self._vm)}
        with Jvm(self._vm, within=workspace) as jvm:
            return _measure(jvm, call, findings)


class _Call(NamedTuple):
    item: str | Array
    factory: str
    arguments: Sequence[Argument]
    max_steps: int

    def __str__(self) -> str:
        return f"{self.item}#{self.factory}" if self.factory else str(self.item)

    def graph(self, jvm: Jvm) -> Graph:
        made: Value
        if not self.factory:
            made = make(jvm, self.item, self.arguments)
        elif isinstance(self.item, str):
            made = jvm.call(self.item, self.factory.removesuffix("()"), *self.arguments)
        else:
            raise InputError(f"{self}: an array has no static methods")
        if not isinstance(made, HeapObject):
            raise InputError(f"{self} returned {'no object' if made is None else f'the primitive {made!r}'}")
        return jvm.graph(made)


def _depends_on(fact: Fact, jvm: Jvm, call: _Call, classes: list[ClassTotal]) -> bool:
    """Much code asks about its host, and little of that changes a size. So the call is made again on other hosts."""
    for value in fact.alternatives:
        try:
            with Jvm(jvm.vm, within=jvm.workspace, max_steps=call.max_steps, otherwise={fact: value}) as other:
                if call.graph(other).classes != classes:
                    return True
        except (ExecutionError, InputError):
            return True
    return not fact.alternatives


def _measure(
    jvm: Jvm,
    call: _Call,
    findings: dict[str, Any],
    objects: bool = False,
    picture: bool = False,
    flat: Flattened | None = None,
) -> Footprint:
    graph = call.graph(jvm)
    classes, caveats = graph.classes, jvm.caveats_of(graph)
    caveats += (Caveat("assumed", each.assumption) for each in jvm.assumed if _depends_on(each, jvm, call, classes))
    if flat:
        classes = flat.classes(jvm, graph)
        caveats = [*(each for each in caveats if each.kind != "estimated"), *flat.caveats(jvm)]
    result = Footprint(
        target=str(call),
        total=sum(each.bytes for each in classes),
        classes=classes,
        estimated=any(each.kind == "estimated" for each in caveats),
        output=jvm.output.decode("utf-8", "replace"),
        caveats=caveats,
        **findings,
    )
    if graph.left_out:
        names = ", ".join(f"{count} {name}" for name, count in sorted(graph.left_out.items()))
        result.notes.append(f"Reached, and not counted because they belong to the VM: {names}.")
    if objects or (picture and len(graph) <= MOST_DRAWN_OBJECTS):
        result.objects = graph.objects()
    if picture and len(graph) > MOST_DRAWN_OBJECTS:
        offsets = graph.offsets
        last = max(offsets)
        result.map = heap_map(jvm.heap, set(offsets), last + jvm.heap.size_at(last, jvm.heap.klass_at(last)))
    return result
