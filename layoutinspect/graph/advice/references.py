"""The references among live objects: who holds what, and what would go if some led elsewhere."""

from typing import NamedTuple

import numpy as np

from layoutinspect.graph.advice.library import holds_contents, is_editable, is_node, points_back
from layoutinspect.graph.columns import column, rest
from layoutinspect.graph.compiled import Bytes, Indexes, Numbers, kernel
from layoutinspect.graph.links import ELEMENT, LINKS, label_at
from layoutinspect.graph.model import Member, Strength
from layoutinspect.graph.reach import Reach

_GARBAGE = int(Strength.GARBAGE)
_OTHER, _HOLDER, _CONTENTS, _BACK = range(4)


class Held(NamedTuple):
    """What a field refers to in all instances, and all that is in those arrays and collections. Nulls are left out."""

    holder: Member | None
    """None for what only local variables and the VM hold."""
    slots: Indexes
    objects: Indexes


class References:
    def __init__(self, reach: Reach) -> None:
        self._graph = graph = reach.graph
        self._roles = np.array([_CONTENTS, *map(_role, graph.members[1:])], np.uint8)
        self.counts = column(len(graph), np.uint32)
        """By object, the references to it from live ones."""
        is_part = np.array(list(map(is_node, graph.types)), np.uint8)
        places, nothing = np.zeros(len(graph.members), np.int64), np.empty(0, np.uint32)
        given = tuple(graph.links), self._roles, reach.strength, reach.holders, is_part
        _sort_by_holder(*given, places, self.counts, nothing, nothing)
        sizes, ends = places.copy(), np.cumsum(places)
        slots, objects = column(ends[-1], np.uint32), column(ends[-1], np.uint32)
        _sort_by_holder(*given, ends - sizes, nothing, slots, objects)
        self.held = [
            Held(graph.members[label] if label else None, slots[rows], objects[rows])
            for label in np.flatnonzero(sizes).tolist()
            if not label or is_editable(graph.members[label])
            for rows in [slice(ends[label] - sizes[label], ends[label])]
        ]
        self._targets, self._freed = column(len(graph.targets), np.uint32), column(len(graph), np.uint32)
        self._targets[:] = graph.targets
        rest(self._targets, slots, objects)

    def freed(self, slots: Indexes, targets: Indexes, is_freed: Bytes) -> Indexes:
        """What nothing would refer to if the slots had those targets; it is marked too. Of two targets, null wins."""
        links = tuple(self._graph.links._replace(targets=self._targets))
        count = _release(links, self._graph.targets, self._roles, self.counts, slots, targets, is_freed, self._freed)
        freed = self._freed[:count].copy()
        rest(self._freed)
        return freed


def _role(member: Member) -> int:
    if points_back(member):
        return _BACK
    return _HOLDER if member.is_holder else _CONTENTS if holds_contents(member) else _OTHER


@kernel(f"{LINKS}, u1[::1], u1[::1], u4[::1], u1[::1], i8[::1], u4[::1], u4[::1], u4[::1]")
def _sort_by_holder(
    links: tuple[Indexes, ...],
    roles: Bytes,
    strength: Bytes,
    holders: Indexes,
    is_node: Bytes,
    places: Numbers,
    counts: Indexes,
    slots: Indexes,
    objects: Indexes,
) -> None:
    """Called once to count, and once to fill `slots` and `objects`."""
    type_of, starts, targets = links[0], links[1], links[2]
    for source in range(len(type_of)):
        if strength[source] == _GARBAGE:
            continue
        for slot in range(starts[source], starts[source + 1]):
            target = targets[slot]
            if not target:
                continue
            label = label_at(links, source, slot)
            role = roles[label]
            if len(counts) and role != _BACK:
                counts[target] += 1
            if role == _HOLDER or (
                role == _CONTENTS and source and not (label == ELEMENT and is_node[type_of[target]])
            ):
                holder = label if role == _HOLDER else holders[source]
                if len(slots):
                    slots[places[holder]], objects[places[holder]] = slot, target
                places[holder] += 1


@kernel(f"{LINKS}, u4[::1], u1[::1], u4[::1], u4[::1], u4[::1], u1[::1], u4[::1]")
def _release(
    links: tuple[Indexes, ...],
    original: Indexes,
    roles: Bytes,
    counts: Indexes,
    slots: Indexes,
    replacements: Indexes,
    is_freed: Bytes,
    freed: Indexes,
) -> int:
    """By reference counts, as what is offered has no cycles but those inside collections. It undoes its edits."""
    starts, targets = links[1], links[2]
    for row in range(len(slots)):
        old = targets[slots[row]]
        if old:
            targets[slots[row]] = replacements[row]
            counts[old] -= 1
            counts[replacements[row]] += 1
    done, count = 0, 0
    for slot in slots:
        old = original[slot]
        if old and not counts[old] and not is_freed[old]:
            freed[count], is_freed[old] = old, 1
            count += 1
        while done < count:
            source = freed[done]
            done += 1
            for inner in range(starts[source], starts[source + 1]):
                target = targets[inner]
                if target and roles[label_at(links, source, inner)] != _BACK:
                    counts[target] -= 1
                    if not counts[target] and not is_freed[target]:
                        freed[count], is_freed[target] = target, 1
                        count += 1
    for source in freed[:count]:
        for inner in range(starts[source], starts[source + 1]):
            if targets[inner] and roles[label_at(links, source, inner)] != _BACK:
                counts[targets[inner]] += 1
    for slot in slots:
        counts[targets[slot]] -= 1
        counts[original[slot]] += 1
        targets[slot] = original[slot]
    return count
