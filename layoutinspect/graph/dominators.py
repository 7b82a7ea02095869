"""The dominator tree, by Lengauer and Tarjan's algorithm with explicit stacks.

Semi-NCA is simpler, but quadratic on a long list whose items an index holds too.
"""

from typing import Any

import numpy as np

from layoutinspect.graph.columns import column, rest
from layoutinspect.graph.compiled import Bytes, Indexes, Numbers, helper, kernel
from layoutinspect.graph.links import LINKS, counts, label_at
from layoutinspect.graph.model import ROOT
from layoutinspect.graph.reach import Reach


class Dominators:
    """The live objects in an order in which those that one keeps alive follow it. Its columns are by that `place`.

    A reference counts unless its target is held more strongly some other way. The tree is the same on every VM.
    """

    def __init__(self, reach: Reach) -> None:
        graph, count = reach.graph, len(reach.order)

        def new(length: int = count) -> Indexes:
            return column(length, np.uint32)

        self.place = new(len(graph))
        """By object; 0 for garbage."""
        parent, first, others = new(), new(), new(2 * (len(graph.targets) - count + 2))
        _number(tuple(graph.links), reach.label_strength, reach.strength, self.place, parent, first, others, new())
        graph.rest()
        rest(self.place, reach.strength)
        dominator = new()
        _dominate(parent, first, others, new(), new(), new(), new(), dominator)
        del others
        self.object, self.end = new(), new()
        """`end` is the place after the last object that one keeps alive."""
        self.parent = parent
        """The place of the immediate dominator."""
        _arrange(dominator, first, self.place, self.object, self.parent, self.end)

    def dominator(self, objects: Indexes) -> Indexes:
        """The nearest object that is on every path to each; 0 if there is none."""
        return self.object[self.parent[self.place[objects]]]

    def retained(self, weights: Numbers) -> Numbers:
        """By place, from weights by object: the bytes that would go with each."""
        retained = column(len(self.object), np.int64)
        _add_up(self.object, self.parent, weights, retained)
        return retained


@kernel(f"{LINKS}, u1[::1], u1[::1], u4[::1], u4[::1], u4[::1], u4[::1], u4[::1]")
def _number(
    links: tuple[Indexes, ...],
    label_strength: Bytes,
    strength: Bytes,
    number: Indexes,
    parent: Indexes,
    first: Indexes,
    others: Indexes,
    stack: Indexes,
) -> None:
    """Depth first. The references outside the tree become a list for each target: pairs of source and next pair."""
    starts, targets = links[1], links[2]
    source: Any = np.int64(ROOT)
    slot: Any = np.int64(0)
    depth, count, pairs = 0, 1, 1
    while True:
        if slot == starts[source + 1]:
            if not depth:
                return
            depth -= 1  # the stack has the slots that were followed, which also tell their sources
            slot, source = np.int64(stack[depth]) + 1, np.int64(targets[stack[depth - 1]] if depth else ROOT)
            continue
        target = targets[slot]
        if target != ROOT and counts(label_strength[label_at(links, source, slot)], strength[source], strength[target]):
            if not number[target]:
                number[target], parent[count], stack[depth] = count, number[source], slot
                count, depth = count + 1, depth + 1
                source, slot = np.int64(target), np.int64(starts[target])
                continue
            if parent[number[target]] != ROOT:  # nothing can lower such a dominator
                others[2 * pairs], others[2 * pairs + 1] = number[source], first[number[target]]
                first[number[target]] = pairs
                pairs += 1
        slot += 1


@helper
def _lowest(start: Any, done: Any, ancestor: Indexes, semi: Indexes, best: Indexes, stack: Indexes) -> Any:
    """Of the vertices above `done` on the way up from `start`, that with the least semidominator. Shortens the way."""
    depth, vertex = 0, start
    while ancestor[vertex] > done:
        stack[depth] = vertex
        depth, vertex = depth + 1, ancestor[vertex]
    while depth:
        depth -= 1
        below = stack[depth]
        if semi[best[vertex]] < semi[best[below]]:
            best[below] = best[vertex]
        ancestor[below], vertex = ancestor[vertex], below
    return best[start]


@kernel(", ".join(["u4[::1]"] * 8))
def _dominate(
    ancestor: Indexes,
    first: Indexes,
    others: Indexes,
    semi: Indexes,
    best: Indexes,
    bucket: Indexes,
    stack: Indexes,
    dominator: Indexes,
) -> None:
    """`ancestor` starts as the parents. A bucket's vertices are chained through `dominator` until they leave it."""
    for vertex in range(len(ancestor) - 1, -1, -1):
        waiting = bucket[vertex]
        while waiting:
            lowest, following = _lowest(waiting, vertex, ancestor, semi, best, stack), dominator[waiting]
            dominator[waiting] = lowest if semi[lowest] < vertex else vertex
            waiting = following
        least, pair = ancestor[vertex], np.int64(first[vertex])
        while pair:
            source, pair = others[2 * pair], np.int64(others[2 * pair + 1])
            least = min(
                least, semi[_lowest(source, vertex, ancestor, semi, best, stack)] if source > vertex else source
            )
        semi[vertex], best[vertex] = least, vertex
        if least == ancestor[vertex] or not least:
            dominator[vertex] = least
        else:
            dominator[vertex], bucket[least] = bucket[least], vertex
    for vertex in range(1, len(ancestor)):
        if dominator[vertex] != semi[vertex]:
            dominator[vertex] = dominator[dominator[vertex]]


@kernel(", ".join(["u4[::1]"] * 6))
def _arrange(
    dominator: Indexes, moved: Indexes, place: Indexes, objects: Indexes, parent: Indexes, end: Indexes
) -> None:
    """From depth-first numbers to places. `moved` holds the size of each subtree until it gets the place."""
    moved[:] = 1
    for vertex in range(len(dominator) - 1, 0, -1):
        moved[dominator[vertex]] += moved[vertex]
    moved[ROOT], end[ROOT] = 0, 1
    for vertex in range(1, len(dominator)):  # `end` grows as the children are placed
        above = moved[dominator[vertex]]
        here = end[above]
        end[above] += moved[vertex]
        moved[vertex], parent[here], end[here] = here, above, here + 1
    for object_ in range(len(place)):
        if place[object_]:
            place[object_] = moved[place[object_]]
            objects[place[object_]] = object_


@kernel("u4[::1], u4[::1], i8[::1], i8[::1]")
def _add_up(objects: Indexes, parent: Indexes, weights: Numbers, retained: Numbers) -> None:
    for place in range(len(objects) - 1, 0, -1):
        retained[place] += weights[objects[place]]
        retained[parent[place]] += retained[place]
