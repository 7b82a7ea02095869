"""Which objects are equal all the way down, by a 64-bit digest of each."""

from typing import Any

import numpy as np

from layoutinspect.caveats import Caveat
from layoutinspect.classfile.descriptors import PRIMITIVE_SIZES
from layoutinspect.graph.advice.library import STRING, is_of_the_jdk, may_be_value
from layoutinspect.graph.advice.values import DATA, FieldTable, signed
from layoutinspect.graph.columns import STRETCH, column, rest, stretches
from layoutinspect.graph.compiled import Bytes, Indexes, Numbers, helper, kernel, mixed
from layoutinspect.graph.model import Strength
from layoutinspect.graph.reach import Reach

_NEW, _OPEN, _OPEN_IN_CYCLE, _VALUE, _IDENTITY = range(5)
_GARBAGE = int(Strength.GARBAGE)
_HASH_NODES = ("java.util.HashMap$Node", "java.util.concurrent.ConcurrentHashMap$Node")
_TELLING_LENGTHS = 10


class Equality:
    """An object whose identity may matter equals only itself, and so does the first that is met of each cycle."""

    def __init__(self, reach: Reach, table: FieldTable) -> None:
        self._reach, self._graph, self._table = reach, reach.graph, table
        self.caveats: list[Caveat] = []
        self._is_value = np.array(list(map(may_be_value, self._graph.types)), np.uint8)
        self.known_by_identity = self._known_by_identity()
        """Objects that a weak reference or an IdentityHashMap tells from their equals."""
        self._digest()
        if doubted := [*self._hashed_by_identity(), *self._overwritten()]:
            self._is_value[doubted] = 0
            self._digest()

    def sharing(self, objects: Indexes, references: Indexes) -> Indexes:
        """For each, the equal one among them to keep: that with the most `references`, as it may have to stay."""
        size = 1 << (len(objects) * 3 // 2).bit_length()
        kept = np.empty(len(objects), np.uint32)
        _share(objects, self._digests, self._states, references, column(2 * size, np.uint32), kept)
        rest(self._digests)
        return kept

    def _digest(self) -> None:
        graph, table = self._graph, self._table
        self._digests, self._states = column(len(graph), np.int64), column(len(graph), np.uint8)
        self._states[self.known_by_identity] = self._states[0] = _IDENTITY
        widths = [PRIMITIVE_SIZES.get(each.element, 0) if each.kind == "array" else -1 for each in graph.types]
        columns, stack = (graph.type_of, graph.starts, graph.targets, graph.length), column(len(graph), np.uint32)
        by_type = self._is_value, np.array(widths, np.int64), table.starts, table.rows
        given = columns, graph.data, graph.position, self._reach.strength, *by_type, self._states, self._digests, stack
        for rows in stretches(len(graph)):
            _digest_all(*given, rows.start, rows.stop)
            rest(graph.data, graph.position, graph.length)

    def _known_by_identity(self) -> Indexes:
        graph, found = self._graph, [np.zeros(1, np.uint32)]
        for type_ in graph.types:
            weak = [each for each in type_.members if each.strength > Strength.SOFT]
            found += (graph.values(self._reach.live(graph.instances(type_)), each) for each in weak)
            if "java.util.IdentityHashMap" in type_.lineage and type_.kind == "instance":
                tables = graph.values(self._reach.live(graph.instances(type_)), "table")
                found.append(graph.elements(tables[tables != 0])[::2])
        return np.concatenate(found)

    def _hashed_by_identity(self) -> list[int]:
        """The types of which equal instances are keys under different hash codes."""
        graph, found = self._graph, []
        is_asked = np.array([not is_of_the_jdk(each.name) for each in graph.types]) & (self._is_value != 0)
        for type_ in graph.types:
            if type_.kind == "instance" and any(name in type_.lineage for name in _HASH_NODES):
                nodes = graph.instances(type_)
                nodes = self._reach.live(nodes[:: len(nodes) // STRETCH + 1])
                keys = graph.values(nodes, "key")
                asked = np.flatnonzero(is_asked[graph.type_of[keys]] & (self._states[keys] == _VALUE))
                asked = asked[np.argsort(self._digests[keys[asked]])]
                keys, hashes = keys[asked], graph.values(nodes[asked], "hash")
                differs = (np.diff(self._digests[keys]) == 0) & (np.diff(hashes) != 0)
                found += np.unique(graph.type_of[keys[1:][differs]]).tolist()
        return found

    def _overwritten(self) -> list[int]:
        """The types of primitive arrays, if strings of one length hardly ever differ, as after a sanitiser."""
        graph = self._graph
        strings = self._reach.live(graph.instances(STRING))
        texts = graph.values(strings[:STRETCH], "value")
        lengths = len(np.unique(graph.length[texts]))
        if lengths < _TELLING_LENGTHS or len(np.unique(self._digests[texts])) >= 2 * lengths:
            return []
        text = "The dump was sanitised: its contents are overwritten, so strings and primitive arrays are not compared."
        self.caveats.append(Caveat("partial", text))
        return [each.number for each in graph.types if each.element in PRIMITIVE_SIZES]


@helper
def _of_bytes(digest: Any, data: Bytes, start: Any, size: Any) -> Any:
    whole = start + size // 8 * 8
    for at in range(start, whole, 8):
        digest = mixed(digest, signed(data, at, 8))
    last = np.int64(0)
    for at in range(whole, start + size):
        last = last << 8 | np.int64(data[at])
    return mixed(digest, last)


@kernel(
    f"UniTuple(u4[::1], 4), {DATA}, i8[::1], u1[::1], u1[::1], i8[::1], i8[::1], i8[:, ::1], u1[::1], i8[::1], u4[::1],"
    " i8, i8"
)
def _digest_all(
    columns: tuple[Indexes, ...],
    data: Bytes,
    position: Numbers,
    strength: Bytes,
    is_value: Bytes,
    widths: Numbers,
    row_starts: Numbers,
    rows: Numbers,
    states: Bytes,
    digests: Numbers,
    stack: Indexes,
    start: int,
    stop: int,
) -> None:
    """Depth first. While an object waits for another, its digest is the field or element that it has come to."""
    type_of, starts, targets, length = columns
    for first in range(start, stop):
        if strength[first] == _GARBAGE or states[first] != _NEW or not is_value[type_of[first]]:
            continue
        stack[0], depth, states[first] = first, 1, _OPEN
        while depth:
            object_ = stack[depth - 1]
            type_, end = type_of[object_], np.int64(starts[object_ + 1])
            width, row = widths[type_], row_starts[type_]
            parts = row_starts[type_ + 1] - row if width < 0 else 0 if width else np.int64(length[object_])
            part, waits = digests[object_], False
            while part < parts and not waits:
                if not width or not rows[row + part, 1]:
                    target = targets[end + rows[row + part, 0] if width else starts[object_] + part]
                    if states[target] == _OPEN:
                        states[target] = _OPEN_IN_CYCLE
                    elif states[target] == _NEW and is_value[type_of[target]]:
                        stack[depth], states[target], waits = target, _OPEN, True
                        depth += 1
                part += 1
            if waits:
                digests[object_] = part
                continue
            depth -= 1
            digest = mixed(np.uint64(type_) << np.uint64(32), length[object_])
            if width > 0:
                digest = _of_bytes(digest, data, position[object_], width * length[object_])
            for part in range(parts):
                if width and rows[row + part, 1]:
                    digest = mixed(digest, signed(data, position[object_] + rows[row + part, 0], rows[row + part, 1]))
                else:
                    target = targets[end + rows[row + part, 0] if width else starts[object_] + part]
                    digest = mixed(digest, digests[target] if states[target] == _VALUE else np.int64(target))
            digests[object_], states[object_] = np.int64(digest), _VALUE if states[object_] == _OPEN else _IDENTITY


@kernel("u4[::1], i8[::1], u1[::1], u4[::1], u4[::1], u4[::1]")
def _share(
    objects: Indexes, digests: Numbers, states: Bytes, references: Indexes, table: Indexes, kept: Indexes
) -> None:
    """The table has pairs: the top of a digest, and the object to keep. `kept` first holds places in it."""
    mask = len(table) // 2 - 1
    for row in range(len(objects)):
        object_ = objects[row]
        if states[object_] == _VALUE:
            digest = digests[object_]
            place, top = digest & mask, digest >> 32 & 0xFFFFFFFF
            while table[2 * place + 1] and (table[2 * place] != top or digests[table[2 * place + 1]] != digest):
                place = place + 1 & mask
            rival = table[2 * place + 1]
            if not rival or references[object_] > references[rival]:
                table[2 * place], table[2 * place + 1] = top, object_
            kept[row] = place
    for row in range(len(objects)):
        kept[row] = table[2 * np.int64(kept[row]) + 1] if states[objects[row]] == _VALUE else objects[row]
