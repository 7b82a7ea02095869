"""The objects that another VM would not have, or would have in another form: flat values, and the arrays of strings."""

from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from layoutinspect.graph.columns import column
from layoutinspect.graph.compiled import DUMPED, Bytes, Indexes, Numbers, kernel
from layoutinspect.graph.flat import INLINED, flat_slots, mark_uses
from layoutinspect.graph.links import LINKS, label_at
from layoutinspect.graph.model import ROOT, Type
from layoutinspect.graph.objects import Graph
from layoutinspect.hprof.census import INLINED_BITS, PERIOD, STRING, Arrays, Census
from layoutinspect.vm.records import ClassLayout

_TEXTS = (STRING, "java.lang.AbstractStringBuilder")
_SEVERAL = 2**32 - 1
_NOTHING = np.empty(0, np.uint32)

_mark_uses = kernel("u4[::1], u4[::1], u4[::1], u4[::1], b1[::1], u1[::1]")(mark_uses)


class Projection(NamedTuple):
    inlined: Indexes = _NOTHING
    """The values that are no objects any more."""
    recoded: Indexes = _NOTHING
    """The char[] of strings, which become byte[] of `recoded_length`."""
    recoded_length: Numbers = np.empty(0, np.int64)

    def census(self, before: Census, graph: Graph) -> Census:
        instances, arrays = dict(before.instances), deepcopy(before.arrays)
        for type_, gone in zip(graph.types, np.bincount(graph.type_of[self.inlined]).tolist(), strict=False):
            if gone:
                instances[type_.key] = replace(instances[type_.key], count=instances[type_.key].count - gone)
        if len(self.recoded):
            _count(arrays["char[]"], graph.length[self.recoded].astype(np.int64), -1)
            _count(arrays.setdefault("byte[]", Arrays()), self.recoded_length, +1)
        return replace(
            before,
            instances={key: each for key, each in instances.items() if each.count},
            arrays={name: each for name, each in arrays.items() if each.by_residue.total()},
        )


def _count(arrays: Arrays, lengths: Numbers, sign: int) -> None:
    arrays.elements += sign * int(lengths.sum())
    arrays.by_residue.update(Counter(dict(enumerate((sign * np.bincount(lengths % PERIOD)).tolist()))))


def inlined_values(graph: Graph, layout_of: Callable[[Type], ClassLayout | None]) -> Indexes:
    starts, flags = flat_slots(graph.types, layout_of)
    uses = column(len(graph), np.uint8)
    _mark_uses(graph.type_of, graph.starts, graph.targets, np.array(starts, np.uint32), np.array(flags), uses)
    found = np.flatnonzero(uses == INLINED).astype(np.uint32)
    return found.compress(np.array([each.kind == "instance" for each in graph.types])[graph.type_of[found]])


def held_classes(graph: Graph, only_inlined: bool) -> dict[tuple[str, str], str]:
    """By class and field: the class of everything that the field refers to, where that is one class."""
    held = np.zeros(len(graph.members), np.uint32)
    _find_held(tuple(graph.links), graph.address, INLINED_BITS if only_inlined else 0, held)
    return {
        (member.declared_by, member.name): graph.types[number].name
        for member, number in zip(graph.members, held.tolist(), strict=True)
        if number not in (ROOT, _SEVERAL) and not member.is_static and graph.types[number].kind == "instance"
    }


def compacted_strings(graph: Graph) -> Projection:
    """Those of builders too. A byte for each character where all are Latin-1, and otherwise two."""
    is_text = column(len(graph), np.bool_)
    for type_ in graph.types:
        value = type_.member("value")
        if value and value.declared_by in _TEXTS and value.is_reference and not value.is_static:
            is_text[graph.values(graph.instances(type_), value)] = True
    marked = np.flatnonzero(is_text).astype(np.uint32)
    arrays = marked.compress(np.array([each.element == "C" for each in graph.types])[graph.type_of[marked]])
    lengths = graph.length[arrays].astype(np.int64)
    _widen(graph.data, graph.position[arrays], lengths)
    return Projection(recoded=arrays, recoded_length=lengths)


@kernel(f"{DUMPED}, i8[::1], i8[::1]")
def _widen(data: Bytes, positions: Numbers, lengths: Numbers) -> None:
    """Doubles the length of each char[] that has a character beyond Latin-1."""
    for row in range(len(positions)):
        for at in range(positions[row], min(positions[row] + 2 * lengths[row], len(data)), 2):
            if data[at]:
                lengths[row] *= 2
                break


@kernel(f"{LINKS}, i8[::1], i8, u4[::1]")
def _find_held(links: tuple[Indexes, ...], address: Numbers, wanted_bits: int, held: Indexes) -> None:
    type_of, starts, targets = links[0], links[1], links[2]
    for source in range(len(type_of)):
        for slot in range(starts[source], starts[source + 1]):
            target = targets[slot]
            if target != ROOT and (not wanted_bits or address[target] & wanted_bits):
                label = label_at(links, source, slot)
                held[label] = _SEVERAL if held[label] and held[label] != type_of[target] else type_of[target]
