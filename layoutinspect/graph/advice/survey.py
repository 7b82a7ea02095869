"""What advisers are given: a live heap, and what was found out about it once."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from layoutinspect.caveats import Caveat
from layoutinspect.errors import some_of
from layoutinspect.graph.advice.containers import CollectionModel, Instances
from layoutinspect.graph.advice.equality import Equality
from layoutinspect.graph.advice.references import References
from layoutinspect.graph.advice.values import FieldTable, FieldValues, field_values, padding
from layoutinspect.graph.columns import column, rest, stretches, threads
from layoutinspect.graph.compiled import Indexes, Numbers
from layoutinspect.graph.model import Member, Strength, Type
from layoutinspect.graph.objects import Graph
from layoutinspect.graph.reach import Reach
from layoutinspect.vm.model import VM

LEAST_SAVING = 1024
"""Bytes. Less is not worth a line."""
FEWEST = 16
"""Instances, below which their values say nothing about a field."""
_DEEPEST_WRAPPING = 3


class Origin(Protocol):
    """What only the source of a graph knows."""

    def weights(self, vm: VM) -> Numbers:
        """The bytes of each object."""

    def size(self, type_: Type, vm: VM, edits: Mapping[Member, str | None], added: Sequence[Member]) -> int:
        """Of an instance whose fields have other descriptors, or are gone; `added` are those of a new subclass."""

    def is_contended(self, type_: Type) -> bool: ...

    def leaner_vms(self, vm: VM) -> Sequence[VM]:
        """Those that differ in one flag or in their release, and make the heap smaller; the smallest first."""

    def region_size(self, vm: VM, live: Indexes) -> int | None:
        """G1's, if that is the collector and the size can be told. `live` are the long arrays."""


class Survey:
    def __init__(self, graph: Graph, origin: Origin, advance: Callable[[], None]) -> None:
        self.graph, self.origin = graph, origin
        self.collections: list[tuple[CollectionModel, Instances]] = []
        """For each type that has a model, its own or a superclass's."""
        self.notes: list[str] = []
        self.reach = reach = Reach(graph)
        self.counts = np.zeros(len(graph.types), np.int64)
        """Of live objects, by type."""
        for rows in stretches(len(graph)):
            live = graph.type_of[rows].compress(reach.strength[rows] != Strength.GARBAGE)
            self.counts += np.bincount(live, minlength=len(graph.types))
        advance()
        table = FieldTable(graph)
        with ThreadPoolExecutor(min(threads(), 2)) as pool:
            equality, references = pool.submit(Equality, reach, table), pool.submit(References, reach)
            fields = pool.submit(field_values, graph, table, reach.strength, self.counts)
            self.equality, self.references = equality.result(), references.result()
            self.fields = self._without_padding([each for each in fields.result() if each.count >= FEWEST])
            """Those that someone could edit."""
        self.held = self.references.held
        graph.rest()
        rest(reach.order, reach.via, reach.holders)
        advance()

    @property
    def caveats(self) -> list[Caveat]:
        return self.equality.caveats

    def live(self, type_: Type) -> Indexes:
        return self.reach.live(self.graph.instances(type_))

    def having(self, field: FieldValues) -> Indexes:
        return np.concatenate([self.live(each) for each in field.types])

    def slots(self, type_: Type, objects: Indexes, member: Member) -> Indexes:
        """Where objects of one type have a reference field."""
        from_end = len(type_.references) - type_.references.index(member)
        return self.graph.starts[1:][objects] - np.uint32(from_end)

    def types_among(self, objects: Indexes) -> dict[str, int]:
        """How many each class has, the commonest first."""
        counts, found = np.bincount(self.graph.type_of[objects]), dict[str, int]()
        for number in sorted(np.flatnonzero(counts).tolist(), key=lambda number: -counts[number]):
            name = self.graph.types[number].name
            found[name] = found.get(name, 0) + int(counts[number])
        return found

    @cached_property
    def is_empty(self) -> NDArray[np.bool_]:
        """By object: whether it is an array or a collection with nothing in it, that another could stand for."""
        graph, is_empty = self.graph, column(len(self.graph), np.bool_)
        is_array = np.array([each.kind == "array" for each in graph.types])
        for rows in stretches(len(graph)):
            is_empty[rows] = is_array[graph.type_of[rows]] & (graph.length[rows] == 0)
        wrappers = []
        for model, instances in self.collections:
            if model.is_shareable and instances.type.name in model.classes:
                if model.wraps:
                    wrappers.append((instances.objects, instances.references(model.wraps)))
                else:
                    is_empty[instances.objects] = model.sizes(instances) == 0
        for objects, inner in wrappers * _DEEPEST_WRAPPING:
            is_empty[objects] = is_empty[inner]
        is_empty[self.equality.known_by_identity] = False
        return is_empty

    def _without_padding(self, fields: list[FieldValues]) -> list[FieldValues]:
        """Any edit of a padded class could move a field next to the one that it was kept from."""
        padded = {type_ for each in padding(fields) for type_ in each.types}
        padded.update(filter(self.origin.is_contended, {type_ for each in fields for type_ in each.types}))
        if padded:
            names = some_of(sorted({each.name for each in padded}), 3)
            self.notes.append(f"The fields of {names} are left alone, as they seem padded against false sharing.")
        return [each for each in fields if padded.isdisjoint(each.types)]
