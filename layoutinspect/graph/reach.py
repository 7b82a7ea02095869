"""What the roots reach: how strongly, by which shortest path, and through which holder."""

from functools import cached_property
from typing import Any

import numpy as np

from layoutinspect.graph.columns import column, rest
from layoutinspect.graph.compiled import Bytes, Indexes, kernel
from layoutinspect.graph.links import LINKS, label_at
from layoutinspect.graph.model import ROOT, Strength
from layoutinspect.graph.objects import Graph

_GARBAGE = int(Strength.GARBAGE)


class Reach:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.label_strength = np.array([each.strength for each in graph.members], np.uint8)
        self.is_holder = np.array([each.is_holder for each in graph.members], np.uint8)
        """By label."""
        self.strength = column(len(graph), np.uint8)
        """The `Strength` of each object. All but GARBAGE are live."""
        self.strength[1:] = _GARBAGE
        self.via = column(len(graph), np.uint32)
        """The object before each live one on a shortest path, among the strongest."""
        order, waiting = column(len(graph), np.uint32), column(len(graph), np.uint32)
        count = _search(tuple(graph.links), self.label_strength, self.strength, self.via, order, waiting)
        self.order = order[:count]
        """The live objects, each after the one that it is reached from."""
        rest(self.via, order)

    def live(self, objects: Indexes) -> Indexes:
        return objects.compress(self.strength[objects] != _GARBAGE)

    @cached_property
    def holders(self) -> Indexes:
        """For each object, the label of the last holder on its path: the field that someone would edit.

        What a collection holds has the collection's holder. 0 for garbage, and for what only a thread's frame holds.
        """
        holders = column(len(self.graph), np.uint32)
        _name_holders(tuple(self.graph.links), self.is_holder, self.order, self.via, holders)
        return holders


@kernel(f"{LINKS}, u1[::1], u1[::1], u4[::1], u4[::1], u4[::1]")
def _search(
    links: tuple[Indexes, ...], label_strength: Bytes, strength: Bytes, via: Indexes, order: Indexes, waiting: Indexes
) -> int:
    """Breadth first, once for each strength. `waiting` has the objects with references that were too weak so far."""
    starts, targets = links[1], links[2]
    done, count, waiting_count = 0, 1, 0
    for level in range(_GARBAGE):
        again, earlier = 0, waiting_count
        while again < earlier or done < count:
            is_new = again == earlier
            if is_new:
                source: Any = order[done]
                done += 1
            else:
                source = waiting[again]
                again += 1
            must_wait = False
            for slot in range(starts[source], starts[source + 1]):
                target = targets[slot]
                if strength[target] != _GARBAGE:
                    continue
                if label_strength[label_at(links, source, slot)] > level:
                    must_wait = True
                else:
                    strength[target], via[target], order[count] = level, source, target
                    count += 1
            if must_wait and is_new:
                waiting[waiting_count] = source
                waiting_count += 1
    return count


@kernel(f"{LINKS}, u1[::1], u4[::1], u4[::1], u4[::1]")
def _name_holders(links: tuple[Indexes, ...], is_holder: Bytes, order: Indexes, via: Indexes, holders: Indexes) -> None:
    starts, targets = links[1], links[2]
    for source in order:  # for those whose path has no holder, as when a local variable is the shortest way
        for slot in range(starts[source], starts[source + 1]):
            if targets[slot] != ROOT and not holders[targets[slot]]:
                label = label_at(links, source, slot)
                holders[targets[slot]] = label if is_holder[label] else 0
    for source in order:
        for slot in range(starts[source], starts[source + 1]):
            target = targets[slot]
            if target != ROOT and via[target] == source:
                label = label_at(links, source, slot)
                if is_holder[label]:
                    holders[target] = label
                elif not holders[target]:
                    holders[target] = holders[source]
