"""The way from a root to an object, in the names of holders."""

from typing import Any

import numpy as np

from layoutinspect.graph.columns import column
from layoutinspect.graph.compiled import Bytes, Indexes, kernel
from layoutinspect.graph.links import ELEMENT, LINKS, counts, label_at
from layoutinspect.graph.model import ROOT
from layoutinspect.graph.reach import Reach

_ENDS = 6
"""The steps that are kept at each end of a long path."""


class Paths:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._is_shown = np.array([not each.is_internal for each in reach.graph.members], np.uint8)
        self._steps = column(3 * len(reach.order), np.uint32).reshape(-1, 3)

    def to(self, object_: int) -> str:
        """Of a live object, such as `Shop.orders[*] > Order.lines[2] > Line.next x 40`."""
        reach, graph = self._reach, self._reach.graph
        columns = reach.label_strength, reach.strength, reach.via, self._is_shown
        count, root = _walk(tuple(graph.links), *columns, object_, self._steps)
        steps, first = self._steps[:count][::-1], graph.type(graph.targets[root])
        if first.kind != "class":
            start = [graph.describe_root(root)]
        else:
            start = [] if count and graph.members[steps[0, 0]].is_static else [f"class {first.lineage[0]}"]
        if count <= 3 * _ENDS:
            return self._spelt(start, steps)
        left_out = f"({steps[_ENDS:-_ENDS, 1].sum():,} more)"
        return self._spelt([self._spelt(start, steps[:_ENDS]), left_out], steps[-_ENDS:])

    def _spelt(self, parts: list[str], steps: Indexes) -> str:
        for label, repeats, index in steps.tolist():
            member = self._reach.graph.members[label]
            if label == ELEMENT:
                parts[-1] += f"[{index - 1}]" if index else "[*]"
            elif member.strength:
                parts.append(f"({member.strength.name.lower()} reference)")
            else:
                name = member.name if member.is_of_the_vm and not member.is_static else str(member)
                parts.append(f"{name} x {repeats:,}" if repeats > 1 else name)
        return " > ".join(parts)


@kernel(f"{LINKS}, u1[::1], u1[::1], u4[::1], u1[::1], i8, u4[:, ::1]")
def _walk(
    links: tuple[Indexes, ...],
    label_strength: Bytes,
    strength: Bytes,
    via: Indexes,
    is_shown: Bytes,
    target: Any,
    steps: Indexes,
) -> tuple[int, int]:
    """Returns the number of steps, which run backwards, and the root's slot.

    A step is a label, how often it repeats, and 1 more than the index if it is one element. Internals become ELEMENT.
    """
    starts, targets, count = links[1], links[2], 0
    while True:
        source = np.int64(via[target])
        slot = np.int64(starts[source])
        while targets[slot] != target or not counts(
            label_strength[label_at(links, source, slot)], strength[source], strength[target]
        ):
            slot += 1
        if source == ROOT:
            return count, int(slot)
        label = label_at(links, source, slot)
        shown = label if is_shown[label] else ELEMENT
        if count and steps[count - 1, 0] == shown:
            steps[count - 1, 1] += 1
            steps[count - 1, 2] = 0
        else:
            steps[count, 0], steps[count, 1] = shown, 1
            steps[count, 2] = slot - starts[source] + 1 if label == ELEMENT else 0
            count += 1
        target = source
