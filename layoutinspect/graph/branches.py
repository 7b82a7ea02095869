"""The dominator tree with the objects of one holder merged, which makes it small enough to read."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from layoutinspect.graph.columns import column
from layoutinspect.graph.compiled import Indexes, Numbers, kernel
from layoutinspect.graph.model import Branch, RetainedClass
from layoutinspect.graph.retention import Retained, Retention

LEAST_SHARE = 0.002
_MOST_KEYS, _MOST_NODES, _DEEPEST = 250, 30_000, 12
_PASSED_THROUGH, _TOO_SMALL, _FIRST_KEY = range(3)
_TOP, _NOWHERE, _FIRST_NODE = range(3)
_ABOVE, _KEY, _DEPTH, _OBJECTS, _BYTES = range(5)


def branches(retention: Retention, retained: Retained, classes: Sequence[RetainedClass]) -> list[Branch]:
    """No two branches side by side share a byte. A field that leads to itself again stays in its first branch."""
    graph, tree, least = retention.graph, retention.tree, LEAST_SHARE * retained.bytes
    holders = [each.holder for each in retained.holders()[:_MOST_KEYS] if each.retained >= least]
    names = ["", "", *holders, *(each.name for each in classes[:_MOST_KEYS] if each.retained >= least)]
    keys = {name: key for key, name in enumerate(names)}
    by_label = [keys.get(str(each), _TOO_SMALL) if each.is_holder else _PASSED_THROUGH for each in graph.members]
    by_type = [_PASSED_THROUGH if each.kind == "class" else keys.get(each.name, _TOO_SMALL) for each in graph.types]
    nodes, children = np.zeros((_MOST_NODES, 5), np.int64), np.zeros((_MOST_NODES, len(names)), np.uint32)
    columns = np.array(by_label, np.uint32), np.array(by_type, np.uint32), graph.type_of, tree.object, tree.parent
    count = _merge(*columns, retention.entry, retained.retained, column(len(tree.object), np.uint32), children, nodes)
    below: dict[int, list[Branch]] = defaultdict(list)
    for node in reversed(range(_FIRST_NODE, count)):
        above, key, _, objects, size = nodes[node].tolist()
        if size >= least:
            is_holder = key < _FIRST_KEY + len(holders)
            below[above].append(Branch(names[key], is_holder, objects, size, _largest_first(below[node])))
    return _largest_first(below[_TOP])


def _largest_first(siblings: list[Branch]) -> list[Branch]:
    return sorted(siblings, key=lambda each: (-each.retained, each.name))


@kernel(f"{'u4[::1], ' * 6}i8[::1], u4[::1], u4[:, ::1], i8[:, ::1]")
def _merge(
    by_label: Indexes,
    by_type: Indexes,
    type_of: Indexes,
    objects: Indexes,
    parent: Indexes,
    entry: Indexes,
    retained: Numbers,
    node_of: Indexes,
    children: Indexes,
    nodes: Numbers,
) -> int:
    """Returns the number of nodes. `children` says where a key leads from a node, and 0 that it was not yet tried."""
    count = _FIRST_NODE
    for place in range(1, len(objects)):
        above, key = node_of[parent[place]], by_label[entry[place]]
        if key == _PASSED_THROUGH and above == _TOP:
            key = by_type[type_of[objects[place]]]
        if above == _NOWHERE or key < _FIRST_KEY:
            node_of[place] = _NOWHERE if key == _TOO_SMALL else above
            continue
        if not children[above, key]:
            same: Any = np.int64(above)
            while same != _TOP and nodes[same, _KEY] != key:
                same = nodes[same, _ABOVE]
            if same != _TOP:
                children[above, key] = above
            elif count == len(nodes) or nodes[above, _DEPTH] == _DEEPEST:
                children[above, key] = _NOWHERE
            else:
                nodes[count, _ABOVE], nodes[count, _KEY], nodes[count, _DEPTH] = above, key, nodes[above, _DEPTH] + 1
                children[above, key] = count
                count += 1
        node = node_of[place] = children[above, key]
        if node != above:
            nodes[node, _OBJECTS] += 1
            nodes[node, _BYTES] += retained[place]
    return count
