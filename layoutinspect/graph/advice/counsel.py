"""The advisers and the models of collections that are registered, and the calls to them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from layoutinspect.errors import LayoutInspectError, PluginError
from layoutinspect.graph.advice import kinds
from layoutinspect.graph.advice.containers import CollectionModel
from layoutinspect.graph.advice.proposals import Adviser, Proposal
from layoutinspect.graph.advice.survey import Survey
from layoutinspect.vm.model import VM
from layoutinspect.vm.registry import BUILT_IN, Registry, crash_in_words


class Counsel:
    def __init__(self, registry: Registry) -> None:
        self.models: list[CollectionModel] = []
        self._advisers: list[Adviser] = []
        self._origins: dict[object, str] = {}
        for origin, provided in registry.provided("layoutinspect_advisers", kinds):
            with _blaming(origin):
                if isinstance(provided, type) and issubclass(provided, Adviser) and hasattr(provided, "name"):
                    self._advisers.append(adviser := provided())
                    self._origins[adviser] = origin
                elif (
                    isinstance(provided, type)
                    and issubclass(provided, CollectionModel)
                    and hasattr(provided, "classes")
                ):
                    self.models.append(model := provided())
                    self._origins[model] = origin
                else:
                    raise PluginError(
                        f"the plugin {origin} registers {provided!r}, which is neither an Adviser with a `name` nor a"
                        " CollectionModel with `classes`"
                    )

    def proposals(self, survey: Survey, vm: VM) -> list[Proposal]:
        self._try_models(survey)
        found = []
        for adviser in self._advisers:
            with _blaming(origin := self._origins[adviser]):
                for proposal in adviser.propose(survey, vm):
                    proposal.kind = adviser.name
                    if origin != BUILT_IN:
                        _check(proposal, survey)
                    found.append(proposal)
            survey.graph.rest()
        return found

    def _try_models(self, survey: Survey) -> None:
        """So that a plugin's fault is not laid at the door of the adviser that meets it."""
        for model, instances in survey.collections() if set(self._origins.values()) != {BUILT_IN} else ():
            with _blaming(self._origins[model]):
                if field := model.wraps or model.array:
                    survey.graph.length[instances[field]]
                if (
                    not model.wraps
                    and model.lengths(instances, model.sizes(instances)).shape != instances.objects.shape
                ):
                    raise ValueError(f"{type(model).__name__} must give one length for each instance")


def _check(proposal: Proposal, survey: Survey) -> None:
    """Kernels do not check their indexes."""
    graph = survey.graph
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
