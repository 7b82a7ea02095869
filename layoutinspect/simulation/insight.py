"""Retained sizes and advice for a footprint, by the code that gives them for a heap dump."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from layoutinspect.dumps.choices import Source, single_changes
from layoutinspect.dumps.results import DumpAdvice
from layoutinspect.errors import VMError
from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.model import ROOT, Member, Type
from layoutinspect.graph.objects import Graph
from layoutinspect.hotspot.regions import region_size, states_region_size
from layoutinspect.simulation.making import Wanted
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import Registry


class Result(Protocol):
    """A graph whose only root is the last, and where all that the footprint leaves out weighs nothing. See `Origin`."""

    graph: Graph

    def weights(self, vm: VM) -> Numbers: ...

    def size(self, type_: Type, vm: VM, edits: Mapping[Member, str | None], added: Sequence[Member]) -> int: ...

    def is_contended(self, type_: Type) -> bool: ...


def insight(
    result: Result, target: str, registry: Registry, findings: Mapping[str, Any], wanted: Wanted
) -> dict[str, Any]:
    """Further keywords for the `Footprint` that starts with `findings`."""
    found: dict[str, Any] = {}
    if wanted.retained:
        from layoutinspect.graph.retention import Retained, Retention

        found["holders"] = Retained(Retention(result.graph), result.weights(findings["vm"])).holders()
    if wanted.advise:
        found["advice"] = advice = _advice(result, target, registry, findings)
        found |= {"notes": advice.notes, "caveats": advice.caveats}
    return found


def _advice(result: Result, target: str, registry: Registry, findings: Mapping[str, Any]) -> DumpAdvice:
    from layoutinspect.graph.advice.counsel import Counsel
    from layoutinspect.graph.advice.ranking import Ranking

    counsel, vm = Counsel(registry), findings["vm"]
    survey = counsel.survey(_held_by(target, result.graph), _Origin(result, registry), lambda: None)
    ranking = Ranking(survey, vm, counsel.proposals(survey, vm))
    advice = DumpAdvice(
        **{**findings, "caveats": [*findings["caveats"], *survey.caveats]},
        total=ranking.total,
        saving=ranking.saving,
        saving_in_code=ranking.saving_in_code,
        best_vm=ranking.best_vm.spec if ranking.best_vm else None,
        advice=ranking.suggestions(values=False),
    )
    advice.notes += survey.notes
    if vm.machine.has_value_classes:
        advice.rest_on("estimated", "An edit of a value class is priced as if no instance were flat.")
    return advice


def _held_by(target: str, graph: Graph) -> Graph:
    """Advice names a holder. For what the result holds itself, that is the field or the method that it came from."""
    owner, _, name = target.partition("#")
    holder = Member(owner, name or "new", graph.types[ROOT].element, is_static=True)
    root = Type(ROOT, "<roots>", "root", (holder,), (-1,), holder.descriptor)
    return replace(graph, types=[root, *graph.types[1:]])


class _Origin:
    def __init__(self, result: Result, registry: Registry) -> None:
        self.weights, self.size, self.is_contended = result.weights, result.size, result.is_contended
        self._registry = registry

    def leaner_vms(self, vm: VM) -> list[VM]:
        """Of this release only: the code of another would make other objects."""
        totals, own = {}, self.weights(vm).sum()
        for other, _ in single_changes(Source(vm, False, []), self._registry):
            with suppress(VMError):
                if other.machine.release == vm.machine.release:
                    totals[other] = self.weights(other).sum()
        return sorted((each for each in totals if totals[each] < own), key=totals.__getitem__)

    def region_size(self, vm: VM, live: Indexes) -> int | None:
        return region_size(vm.machine) if states_region_size(vm.machine) else None
