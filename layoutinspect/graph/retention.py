"""Retained bytes by holder, by class and by object."""

from collections.abc import Callable, Sequence

import numpy as np

from layoutinspect.graph.columns import column, rest, stretches
from layoutinspect.graph.compiled import Bytes, Indexes, Numbers, kernel
from layoutinspect.graph.dominators import Dominators
from layoutinspect.graph.links import ELEMENT, LINKS, counts, label_at
from layoutinspect.graph.model import ROOT, RetainedClass, RetainedHolder, RetainedObject, Strength
from layoutinspect.graph.objects import Graph
from layoutinspect.graph.paths import Paths
from layoutinspect.graph.reach import Reach

_OUTSIDE, _INSIDE, _CHOSEN = range(3)


class Retention:
    """Who keeps what in a graph. This much does not depend on a VM."""

    def __init__(self, graph: Graph, advance: Callable[[], None] = lambda: None) -> None:
        """`advance` is called after each of three stages."""
        self.graph = graph
        self.reach = reach = Reach(graph)
        advance()
        self.tree = tree = Dominators(reach)
        advance()
        self.paths = Paths(reach)
        self.entry = column(len(tree.object), np.uint32)
        """By place: the label that all references to the object have, but for those from what it keeps; or ELEMENT."""
        columns = reach.label_strength, reach.strength, tree.place, tree.end
        _enter(tuple(graph.links), *columns, column(len(tree.object), np.uint8), self.entry)
        graph.rest()
        rest(*columns, self.entry)
        advance()

    def held_by(self, holder: str) -> Indexes:
        """The objects that only this field leads to."""
        is_wanted = np.array([str(each) == holder for each in self.graph.members])
        return np.concatenate(
            [self.tree.object[rows][is_wanted[self.entry[rows]]] for rows in stretches(len(self.entry))]
        )


class Retained:
    """On one VM, within what the `chosen` live objects keep; or else in the whole graph."""

    def __init__(self, retention: Retention, weights: Numbers, chosen: Indexes | None = None) -> None:
        self._retention, self._weights = retention, weights
        tree, strength = retention.tree, retention.reach.strength
        self.by_strength = dict.fromkeys(Strength, 0)
        """The bytes of the whole graph."""
        for rows in stretches(len(weights)):
            for level, total in enumerate(np.bincount(strength[rows], weights[rows]).tolist()):
                self.by_strength[Strength(level)] += int(total)
        self.retained = tree.retained(weights)
        """By place."""
        self._region = column(len(tree.object), np.uint8)
        self._region[ROOT if chosen is None else tree.place[chosen]] = _CHOSEN
        self.bytes = _spread(tree.parent, self.retained, self._region)
        """What the chosen objects keep."""
        rest(tree.parent)

    def holders(self) -> list[RetainedHolder]:
        """What would go if the field were null everywhere, short of what only several of its targets keep together."""
        members, entry = self._retention.graph.members, self._retention.entry
        names, keys = _numbered([str(each) if each.is_holder else "" for each in members])
        totals = self._add_up(keys, entry, False)
        found = [
            RetainedHolder(name, total) for name, (_, _, total) in zip(names, totals, strict=False) if name and total
        ]
        return sorted(found, key=lambda each: (-each.retained, each.holder))

    def classes(self, type_of: Indexes, type_names: Sequence[str]) -> list[RetainedClass]:
        """An instance that another one keeps is not counted twice."""
        names, keys = _numbered(type_names)
        totals = self._add_up(keys, type_of, True)
        found = [RetainedClass(name, *row) for name, row in zip(names, totals, strict=False) if row[0]]
        return sorted(found, key=lambda each: (-each.retained, each.name))

    def objects(self, top: int) -> list[RetainedObject]:
        """The largest, without those that are most of their dominator and of its class or among its internals."""
        graph, tree, places = self._retention.graph, self._retention.tree, np.empty(0, np.int64)
        is_internal = np.array([each.is_internal for each in graph.members])
        for rows in stretches(len(tree.object) if top > 0 else 0):
            least = self.retained[places[-1]] if len(places) == top else 0
            new = np.flatnonzero((self.retained[rows] > least) & (self._region[rows] != _OUTSIDE)) + rows.start
            above = tree.parent[new]
            is_like = graph.type_of[tree.object[new]] == graph.type_of[tree.object[above]]
            is_part = (is_like | is_internal[self._retention.entry[new]]) & (
                2 * self.retained[new] > self.retained[above]
            )
            is_asked_for = (self._region[new] == _CHOSEN) | (self._region[above] == _CHOSEN)
            places = np.append(places, new[(new != ROOT) & (is_asked_for | ~is_part)])
            places = places[np.argsort(-self.retained[places], kind="stable")[:top]]
        return [self.object(place) for place in places.tolist()]

    def object(self, place: int) -> RetainedObject:
        graph, object_ = self._retention.graph, int(self._retention.tree.object[place])
        address, path = int(graph.address[object_]) % 2**64, self._retention.paths.to(object_)
        return RetainedObject(
            graph.type(object_).name, address, int(self._weights[object_]), int(self.retained[place]), path
        )

    def _add_up(self, keys: Indexes, of: Indexes, is_by_object: bool) -> list[list[int]]:
        tree, totals = self._retention.tree, np.zeros((len(keys), 4), np.int64)
        _add_up(keys, of, is_by_object, tree.object, tree.end, self._region, self._weights, self.retained, totals)
        rest(of)
        return totals[:, :3].tolist()  # type: ignore[no-any-return]


def _numbered(names: Sequence[str]) -> tuple[list[str], Indexes]:
    """The distinct names, and which of them each is."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(numbers), np.array([numbers[name] for name in names], np.uint32)


@kernel(f"{LINKS}, u1[::1], u1[::1], u4[::1], u4[::1], u1[::1], u4[::1]")
def _enter(
    links: tuple[Indexes, ...],
    label_strength: Bytes,
    strength: Bytes,
    place: Indexes,
    end: Indexes,
    is_seen: Bytes,
    entry: Indexes,
) -> None:
    starts, targets = links[1], links[2]
    for source in range(len(place)):
        for slot in range(starts[source], starts[source + 1]):
            target = targets[slot]
            here = place[target]
            if not here or here <= place[source] < end[here]:
                continue
            label = label_at(links, source, slot)
            if counts(label_strength[label], strength[source], strength[target]):
                entry[here] = ELEMENT if is_seen[here] and entry[here] != label else label
                is_seen[here] = True


@kernel("u4[::1], i8[::1], u1[::1]")
def _spread(parent: Indexes, retained: Numbers, region: Bytes) -> int:
    """Marks all below the chosen places. Returns their bytes."""
    total = retained[ROOT] if region[ROOT] else 0
    for place in range(1, len(parent)):
        if region[parent[place]]:
            region[place] = _INSIDE
        elif region[place]:
            total += retained[place]
    return int(total)


@kernel("u4[::1], u4[::1], b1, u4[::1], u4[::1], u1[::1], i8[::1], i8[::1], i8[:, ::1]")
def _add_up(
    keys: Indexes,
    of: Indexes,
    is_by_object: bool,
    objects: Indexes,
    end: Indexes,
    region: Bytes,
    weights: Numbers,
    retained: Numbers,
    totals: Numbers,
) -> None:
    """For each key: count, bytes, retained bytes, and the place up to which those are counted."""
    for place in range(1, len(objects)):
        if region[place]:
            key, weight = keys[of[objects[place] if is_by_object else place]], weights[objects[place]]
            totals[key, 0] += weight > 0
            totals[key, 1] += weight
            if place >= totals[key, 3]:
                totals[key, 2] += retained[place]
                totals[key, 3] = end[place]
