"""Advice on a dump's graph, and what it needs to know of the dump besides."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.shape import Field
from layoutinspect.dumps.choices import Source, chosen, single_changes
from layoutinspect.dumps.graphed import GraphedHeap
from layoutinspect.dumps.results import DumpAdvice
from layoutinspect.errors import InputError, VMError
from layoutinspect.graph.advice.counsel import Counsel
from layoutinspect.graph.advice.ranking import Ranking
from layoutinspect.graph.columns import STRETCH
from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.model import Member, Type, with_edits
from layoutinspect.graph.objects import Graph
from layoutinspect.hotspot.regions import REGION_SIZES, region_size, states_region_size
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import Registry
from layoutinspect.workspace import VMs, Workspace

_TELLING_ARRAYS, _CACHED_INTEGERS = 2, 256
_LEAST_GAIN = 0.005
"""Of the heap, for another VM to be worth naming."""


class DumpOrigin:
    """See `Origin`."""

    def __init__(self, dumped: GraphedHeap, registry: Registry) -> None:
        self._dumped, self._heap, self._registry = dumped, dumped.heap, registry
        self._total = cache(lambda vm: dumped.weigh(vm).total)
        self.caveats: dict[str, list[Caveat]] = {}
        """By the spec of a VM whose regions were inferred."""

    def weights(self, vm: VM) -> Numbers:
        return self._dumped.weights(vm)

    def size(self, type_: Type, vm: VM, edits: Mapping[Member, str | None], added: Sequence[Member]) -> int:
        subclass = [Field(each.name, each.descriptor) for each in added]
        return self._heap.sizes(vm).edited(type_.key, lambda shape: with_edits(shape, edits), subclass).size

    def is_contended(self, type_: Type) -> bool:
        layout = self._dumped.layout(type_, self._heap.vm)
        return layout.contended or self._heap.instance_size(self._heap.vm, type_.key) != layout.size

    def leaner_vms(self, vm: VM) -> list[VM]:
        found = []
        for other, _ in single_changes(Source(vm, False, []), self._registry):
            with suppress(VMError):
                if self._total(other) < (1 - _LEAST_GAIN) * self._total(vm):
                    found.append(other)
        return sorted(found, key=self._total)

    def region_size(self, vm: VM, live: Indexes) -> int | None:
        """Unless the flags tell: the largest size at whose multiples all arrays of over half of it start."""
        size, graph, own = region_size(vm.machine), self._dumped.graph, self._heap.vm
        if size is None or states_region_size(vm.machine):
            return size
        if own.machine.reference_size == 4:  # ZGC aligns large arrays too
            sizes = self._dumped.scale(own).sizes(graph.type_of[live], graph.length[live])
            for region in reversed(REGION_SIZES):
                starts = graph.address[live[sizes > region // 2]]
                if len(starts) >= _TELLING_ARRAYS and not (starts % region).any():
                    text = f"By the addresses of large arrays, G1 made the dump, with regions up to {region >> 20} MiB."
                    self.caveats[vm.spec] = [Caveat("assumed", f"{text} Give its -Xmx with --vm to be sure.")]
                    return region
        return None


def advice_on(dumped: GraphedHeap, workspace: Workspace, vms: VMs = (), values: bool = False) -> list[DumpAdvice]:
    """Raises InputError if the fields were overwritten, or the JDK's basic classes lack one."""
    try:
        if dumped.heap.has_blank_fields or _integers_are_alike(dumped.graph):
            raise InputError("it was sanitised: its fields are overwritten, and advice rests on their values")
        return _advice_on(dumped, workspace, vms, values)
    except KeyError as error:
        raise InputError(f"its JDK classes are not those of any known release: {error.args[0]}") from None


def _integers_are_alike(graph: Graph) -> bool:
    """The JDK's own cache alone holds many that differ."""
    integers = graph.instances("java.lang.Integer")[:STRETCH]
    return len(integers) >= _CACHED_INTEGERS and not graph.values(integers, "value").any()


def _advice_on(dumped: GraphedHeap, workspace: Workspace, vms: VMs, values: bool) -> list[DumpAdvice]:
    choices, counsel = chosen(vms, dumped.heap.source, workspace.registry), Counsel(workspace.registry)
    origin = DumpOrigin(dumped, workspace.registry)
    survey, results = counsel.survey(dumped.graph, origin, dumped.advance), []
    for at, (vm, caveats) in enumerate(choices):
        stats, proposals = dumped.weigh(vm, caveats), counsel.proposals(survey, vm)
        if not at:
            dumped.advance()
        ranking = Ranking(survey, vm, proposals)
        advice, best = ranking.suggestions(values), ranking.best_vm
        caveats = [*stats.caveats, *dumped.unseen_stacks, *survey.caveats]
        if any(each.kind == "humongous" for each in advice):
            caveats += origin.caveats.get(vm.spec, [])
        if vm.machine.has_value_classes:
            caveats.append(Caveat("estimated", "An edit of a value class is priced as if no instance were flat."))
        found = dumped.findings(vm, caveats)
        found["notes"] += survey.notes
        results.append(
            DumpAdvice(
                **found,
                total=ranking.total + dumped.heap.dormant_mirrors(vm).bytes,
                saving=ranking.saving,
                saving_in_code=ranking.saving_in_code,
                best_vm=best.spec if best else None,
                advice=advice,
            )
        )
    dumped.advance()
    return results
