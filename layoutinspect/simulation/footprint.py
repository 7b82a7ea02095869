"""The deep size of what a constructor or a factory returns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from msgspec.structs import replace

from layoutinspect.caveats import Caveat
from layoutinspect.classpath.jdk import installed_jdk
from layoutinspect.errors import InputError
from layoutinspect.findings import Findings
from layoutinspect.heap.graph import ClassTotal, Graph, Located
from layoutinspect.heap.objects import HeapObject, Value
from layoutinspect.heap.picture import HeapMap, heap_map
from layoutinspect.hotspot.humongous import LEAST_HUMONGOUS, LargeArray, among
from layoutinspect.pauses import few_collections
from layoutinspect.runtime.arguments import Argument, Arguments, as_arguments
from layoutinspect.runtime.failures import ExecutionError, JavaError, NeedsJdkError
from layoutinspect.runtime.host import Fact
from layoutinspect.runtime.jvm import MAX_STEPS, Jvm
from layoutinspect.simulation.flattened import Flattened
from layoutinspect.simulation.making import (
    ONLY_TOTALS,
    Wanted,
    each_vm,
    from_static,
    left_out_note,
    make,
    on_jvm,
    require_extra,
    setting,
)
from layoutinspect.vm.flattening import NEEDS_VALUE_VM
from layoutinspect.vm.model import VM
from layoutinspect.workspace import Array, Options, VMs, Workspace, as_list

if TYPE_CHECKING:
    from layoutinspect.dumps.results import DumpAdvice
    from layoutinspect.graph.model import RetainedHolder

LIVE_TIMEOUT_SECONDS = 60
MOST_DRAWN_OBJECTS = 40
_Sizes = tuple[list[ClassTotal], int]


class Footprint(Findings, kw_only=True):
    target: str
    total: int
    classes: list[ClassTotal]
    estimated: bool
    """Whether JDK classes of another release had a part in it."""
    output: str
    """What the code printed."""
    off_heap: int = 0
    """The bytes of its direct buffers and the like, which are not in `total`."""
    occupies: int | None = None
    """The bytes of heap that it takes, if G1's regions make them more than `total`."""
    objects: list[Located] | None = None
    map: HeapMap | None = None
    holders: "list[RetainedHolder] | None" = None
    """What each field alone keeps, largest first."""
    advice: "DumpAdvice | None" = None


@few_collections()
def footprint(
    target: str = "",
    arguments: Arguments = (),
    vm: VMs = (),
    *,
    expression: str | None = None,
    live: bool = False,
    timeout: float = LIVE_TIMEOUT_SECONDS,
    retained: bool = False,
    advise: bool = False,
    objects: bool = False,
    picture: bool = False,
    max_steps: int = MAX_STEPS,
    seed: int = 0,
    **options: Unpack[Options],
) -> list[Footprint]:
    """`target` is a class, an array, `Class#staticMethod` or `Class#staticField`; or `expression` is Java code.

    The code runs for each VM, on that VM's simulated heap. With `live` it runs once, on a real JVM of this machine.
    """
    given, wanted = as_arguments(arguments), Wanted(retained, advise)
    if (expression is None) == (not target and not given):
        raise InputError("give either a target such as CLASS#method, or an expression with -e")
    if live and (objects or picture):
        raise InputError("with --live there are only totals by class: the objects have no addresses to show")
    if any(wanted):
        require_extra("--advise" if advise else "--retained")
    if expression is not None:
        from layoutinspect.simulation.expression import FACTORY, OWNER, with_expression

        vm = as_list(vm)
        target, options = (
            f"{OWNER}#{FACTORY}",
            with_expression(expression, vm, options, live and not options.get("value")),
        )
    owner, _, factory = target.rpartition("#") if "#" in target else (target, "", "")
    if target.endswith("#"):
        raise InputError(f"{target}: name a static method or field after the #")
    if live:
        from layoutinspect.simulation.live.measuring import measure_live

        results = [
            Footprint(**each) for each in measure_live(owner, None, factory, given, vm, options, timeout, wanted)
        ]
    else:
        with _offering("--live"):
            results = _interpreted(owner, factory, given, vm, objects, picture, max_steps, seed, wanted, options)
    for each in results if expression else ():
        each.target = " ".join(str(expression).split())
    return results


@contextmanager
def _offering(option: str) -> Iterator[None]:
    """The real JVM is never a fallback, because there the code can touch the host."""
    try:
        yield
    except ExecutionError as error:
        is_the_codes_own = isinstance(error, JavaError) and not error.java_name.endswith("Error")
        if not (is_the_codes_own or isinstance(error, NeedsJdkError)):
            error.args = (
                f"{str(error).removesuffix('.')}. With {option} the code runs on a real JVM, on this machine",
            )
        raise


def _interpreted(
    owner: str,
    factory: str,
    given: Sequence[Argument],
    vm: VMs,
    objects: bool,
    picture: bool,
    max_steps: int,
    seed: int,
    wanted: Wanted,
    options: Options,
) -> list[Footprint]:
    def job(flat: Flattened | None, jvm: Jvm) -> Footprint:
        call = _Call(jvm.workspace.only_target(jvm.vm), factory, given)
        return _measure(jvm, call, setting(flat or jvm), objects, picture, flat, wanted)

    vms = [(each, Flattened.of(owner, each, options)) for each in each_vm(vm)]
    if not any(flat for _, flat in vms) and options.get("value"):
        raise InputError(NEEDS_VALUE_VM)
    if any(flat for _, flat in vms) and (objects or picture):
        raise InputError("with value classes there are only totals by class: the objects have no addresses to show")
    if any(flat for _, flat in vms) and any(wanted):
        raise InputError("with value classes, --retained and --advise need --live")
    return [
        on_jvm(partial(job, flat), owner, flat.stand_in, max_steps, seed, **options | {"value": ()})
        if flat
        else on_jvm(partial(job, None), owner, each, max_steps, seed, **options)
        for each, flat in vms
    ]


class DeepSizes:
    """Footprints of many classes of one build. Each is made on a JVM of its own, from files that are parsed once."""

    def __init__(self, workspace: Workspace, vm: VM) -> None:
        self._workspace, self._vm = workspace, vm

    def of(self, name: str, factory: str, arguments: Sequence[Argument], live: bool = False) -> Footprint:
        """With no `factory`, a constructor is called. The faults of the workspace as a whole are not repeated."""
        if live:
            from layoutinspect.simulation.live.measuring import measure_live

            given = self._workspace
            [found] = measure_live(
                given.targets, name, factory, arguments, self._vm, given.options, LIVE_TIMEOUT_SECONDS
            )
            return replace(Footprint(**found), problems=[], shadowed=[], warnings=[])
        with _offering("live = true"):
            return self._interpreted(_Call(name, factory, as_arguments(arguments)))

    def _interpreted(self, call: "_Call") -> Footprint:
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

    def __str__(self) -> str:
        return f"{self.item}#{self.factory}" if self.factory else str(self.item)

    def make(self, jvm: Jvm) -> HeapObject:
        made: Value
        if not self.factory:
            made = make(jvm, self.item, self.arguments)
        elif isinstance(self.item, str):
            made = from_static(jvm, self.item, self.factory, self.arguments)
        else:
            raise InputError(f"{self}: an array has no static methods")
        if not isinstance(made, HeapObject):
            raise InputError(f"{self} returned {'no object' if made is None else f'the primitive {made!r}'}")
        return made


def _decisive_facts(jvm: Jvm, call: _Call, sizes: _Sizes) -> list[Fact]:
    """Much code asks about its host, and little of that changes a size. So the call is made again on other hosts.

    All the facts are changed at once, and only where that makes a difference are they halved to find which did.
    """

    def decisive(otherwise: list[tuple[Fact, int | str]]) -> list[Fact]:
        with suppress(ExecutionError, InputError), jvm.on_other_host(dict(otherwise)) as other:
            made = call.make(other)
            if (other.graph(made).classes, other.off_heap(made)) == sizes:
                return []
        half = len(otherwise) // 2
        in_halves = decisive(otherwise[:half]) + decisive(otherwise[half:]) if half else []
        return in_halves or [fact for fact, _ in otherwise]

    found = [fact for fact in jvm.assumed if not fact.alternatives]
    for at in range(max((len(fact.alternatives) for fact in jvm.assumed), default=0)):
        if left := [
            (fact, fact.alternatives[at]) for fact in jvm.assumed if fact.alternatives[at:] and fact not in found
        ]:
            found += decisive(left)
    return [fact for fact in jvm.assumed if fact in found]


def _large_arrays(jvm: Jvm, graph: Graph) -> Iterator[LargeArray]:
    for klass, lengths in graph.array_lengths.items():
        assert klass.layout.elements
        if jvm.heap.array_size(klass, max(lengths)) > LEAST_HUMONGOUS:
            sizes = (jvm.heap.array_size(klass, length) for length in lengths)
            yield from (LargeArray(size, klass.layout.elements) for size in sizes if size > LEAST_HUMONGOUS)


def _measure(
    jvm: Jvm,
    call: _Call,
    findings: dict[str, Any],
    objects: bool = False,
    picture: bool = False,
    flat: Flattened | None = None,
    wanted: Wanted = ONLY_TOTALS,
) -> Footprint:
    graph = jvm.graph(made := call.make(jvm))
    classes, off_heap, caveats = graph.classes, jvm.off_heap(made), jvm.caveats_of(graph)
    caveats += (Caveat("assumed", each.assumption) for each in _decisive_facts(jvm, call, (classes, off_heap)))
    if flat:
        classes = flat.classes(jvm, graph)
        caveats = [*(each for each in caveats if each.kind != "estimated"), *flat.caveats(jvm)]
    result = Footprint(
        target=str(call),
        total=sum(each.bytes for each in classes),
        classes=classes,
        estimated=any(each.kind == "estimated" for each in caveats),
        output=jvm.output.decode("utf-8", "replace"),
        off_heap=off_heap,
        caveats=caveats,
        **findings,
    )
    result.notes += left_out_note(graph.left_out)
    if not flat:
        lost, notes = among(_large_arrays(jvm, graph), jvm.vm.machine)
        result.occupies = result.total + lost if lost else None
        result.notes += notes
    if any(wanted):
        from layoutinspect.simulation.insight import insight
        from layoutinspect.simulation.result import SimulatedResult

        so_far = findings | {"caveats": caveats, "notes": result.notes}
        result = replace(
            result, **insight(SimulatedResult(jvm, graph), result.target, jvm.workspace.registry, so_far, wanted)
        )
    if objects or (picture and len(graph) <= MOST_DRAWN_OBJECTS):
        result.objects = graph.objects()
    if picture and len(graph) > MOST_DRAWN_OBJECTS:
        offsets = graph.offsets
        last = max(offsets)
        result.map = heap_map(jvm.heap, set(offsets), last + jvm.heap.size_at(last, jvm.heap.klass_at(last)))
    return result
