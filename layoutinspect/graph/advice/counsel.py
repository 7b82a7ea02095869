"""The advisers and the models of collections that are registered, and the calls to them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from layoutinspect.errors import LayoutInspectError, PluginError
from layoutinspect.graph.advice.containers import CollectionModel, Instances
from layoutinspect.graph.advice.proposals import Proposal
from layoutinspect.graph.advice.survey import FEWEST, Origin, Survey
from layoutinspect.graph.objects import Graph
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import BUILT_IN, Registered, Registry, crash_in_words


class Counsel:
    def __init__(self, registry: Registry) -> None:
        self._advisers, self._models = (
            {_made(each): each.origin for each in registry.extensions(kind).values()}
            for kind in ("advice", "collection")
        )

    def survey(self, graph: Graph, origin: Origin, advance: Callable[[], None]) -> Survey:
        survey = Survey(graph, origin, advance)
        by_name = {name: model for model in self._models for name in model.classes}
        for type_ in graph.types:
            model = next((by_name[name] for name in type_.lineage if name in by_name), None)
            if model and type_.kind == "instance" and survey.counts[type_.number]:
                objects = survey.live(type_)
                with _blaming(self._models[model]):
                    try:
                        _try(model, Instances(graph, type_, objects[:FEWEST]))
                        survey.collections.append((model, Instances(graph, type_, objects)))
                    except KeyError as error:
                        survey.notes.append(f"A collection is passed over: {error.args[0]}.")
        return survey

    def proposals(self, survey: Survey, vm: VM) -> list[Proposal]:
        found = []
        for adviser, origin in self._advisers.items():
            with _blaming(origin):
                for proposal in adviser.propose(survey, vm):
                    proposal.kind = adviser.name
                    if origin != BUILT_IN:
                        _check(proposal, survey)
                    found.append(proposal)
            survey.graph.rest()
        return found


def _made(offer: Registered) -> Any:
    with _blaming(offer.origin):
        return offer.provided()


def _try(model: CollectionModel, instances: Instances) -> None:
    """So that a model's fault is not laid at the door of the adviser that meets it."""
    for name in filter(None, (model.wraps, model.array)):
        if not any(each.name == name and each.is_reference for each in instances.type.members):
            raise KeyError(f"{instances.type.name} has no reference field {name}")
    if not model.wraps and model.lengths(instances, model.sizes(instances)).shape != instances.objects.shape:
        raise ValueError(f"{type(model).__name__} must give one length for each instance")


def _check(proposal: Proposal, survey: Survey) -> None:
    """Kernels do not check their indexes."""
    graph = survey.graph
    if proposal.lesser:
        _check(proposal.lesser, survey)
    for slots, targets in proposal.redirects:
        if len(slots) != len(targets) or np.any(slots < 0) or np.any(targets < 0):
            raise ValueError("a Redirect needs one target for each slot, and no negative number")
        graph.targets[slots], graph.type_of[targets]
    for objects, _, lengths in proposal.resizes:
        if graph.type_of[objects].shape != lengths.shape:
            raise ValueError("a Resize needs one length for each object")


@contextmanager
def _blaming(origin: str) -> Iterator[None]:
    try:
        yield
    except (LayoutInspectError, MemoryError):
        raise
    except Exception as error:
        if origin == BUILT_IN:
            raise
        raise PluginError(f"the plugin {origin} raised {crash_in_words(error)}") from error
